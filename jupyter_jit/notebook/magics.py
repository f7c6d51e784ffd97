"""The magics as IPython sees them: their help and their `%config` settings."""

import ast
import io
import sys
from typing import TYPE_CHECKING, Any

from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import (
    Magics,
    cell_magic,
    line_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)
from traitlets import Bool, Enum, Float, Int, observe

from jupyter_jit.notebook import explaining
from jupyter_jit.notebook.compile_hook import file_label, remember_source
from jupyter_jit.notebook.options import TARGETS, parse_options
from jupyter_jit.notebook.watching import Watcher
from jupyter_jit.runtime import Announcer, Unit, limits
from jupyter_jit.views import text

if TYPE_CHECKING:
    from jupyter_jit.notebook.displaying import Displays


@magics_class
class JitMagics(Magics):
    """`%%jit` and `%jit_explain`."""

    target = Enum(TARGETS, "auto", help="The default for --target.").tag(config=True)
    threads = Int(
        None, allow_none=True, min=1, help="The default for --threads. None means all cores."
    ).tag(config=True)
    fast = Bool(False, help="Turns on --fast in every %%jit cell.").tag(config=True)
    eager = Bool(False, help="Turns on --eager in every %%jit cell.").tag(config=True)
    strict = Bool(False, help="Turns on --strict in every %%jit cell.").tag(config=True)
    quiet = Bool(False, help="Turns on --quiet in every %%jit cell.").tag(config=True)

    hot_seconds = Float(
        limits.hot_seconds, min=0, help="How long code runs in Python before it is compiled."
    ).tag(config=True)
    max_variants = Int(
        limits.max_variants,
        min=1,
        help="How many times one function or loop is compiled for other kinds of input. "
        "Further kinds run in Python.",
    ).tag(config=True)
    max_inline_depth = Int(
        limits.max_inline_depth, min=0, help="How deep nested calls are compiled into their caller."
    ).tag(config=True)
    max_operations = Int(
        limits.max_operations,
        min=1,
        help="How large a function or loop is compiled, with all that it calls.",
    ).tag(config=True)
    max_unrolled = Int(
        limits.max_unrolled, min=0, help="How many operations unrolling may add to it."
    ).tag(config=True)
    max_compile_seconds = Float(
        limits.max_compile_seconds, min=0, help="When a compilation is given up."
    ).tag(config=True)
    cache_megabytes = Int(
        limits.cache_megabytes, min=0, help="How much compiled code is kept on disk. 0 is no cache."
    ).tag(config=True)

    shell: InteractiveShell

    def __init__(self, shell: InteractiveShell) -> None:
        self.watcher = Watcher(shell)
        self.displays: Displays | None = None
        self._last_cell: Unit | None = None
        self._announce = Announcer("%%jit")
        self._replaced_limits: dict[str, object] = {}
        super().__init__(shell)

    @no_var_expand
    @cell_magic
    def jit(self, line: str, cell: str) -> object:
        """Run this cell as native code, with the results that Python gives.

        Usage::

            %%jit [--target auto|cpu|gpu] [--threads N] [--fast] [--eager] [--strict] [--quiet]

        The cell's loops, and the functions that it defines, are compiled once they have run long
        enough to be worth it. What cannot be compiled runs in Python: %jit_explain says which
        lines and why.

        --target   Where the code runs. The default is auto; gpu implies --fast.
        --threads  Use at most N threads. The default is all cores.
        --fast     Let floating-point arithmetic be regrouped, which can change the last digits.
        --eager    Compile at first use.
        --strict   Raise StrictError where a loop would stay in Python.
        --quiet    Display nothing but the cell's own output.

        `%config JitMagics` lists the defaults and the limits.
        """
        # Only `run_cell_magic` gets here: a typed cell has lost its magic line by now. Like any
        # magic, this returns the last value and lets exceptions through, as `run_cell` would not.
        shell = self.shell
        source = shell.transform_cell(f"%%jit {line}\n{cell}")
        file = remember_source(shell, source)
        statements = shell.transform_ast(shell.compile.ast_parse(source, file)).body
        value = None
        for statement in statements:
            tree: Any
            if statement is statements[-1] and isinstance(statement, ast.Expr):
                tree, mode = ast.Expression(statement.value), "eval"
            else:
                tree, mode = ast.Module([statement], []), "exec"
            value = eval(shell.compile(tree, file, mode), shell.user_global_ns, shell.user_ns)
        return None if DisplayHook.semicolon_at_end_of_expression(source) else value

    @no_var_expand
    @needs_local_scope
    @line_magic
    def jit_explain(self, line: str, local_ns: dict[str, Any] | None = None) -> None:
        """Show what ran as native code, what did not, and why.

        Usage::

            %jit_explain [NAME | CALL] [--json] [--ir] [--asm] [--cuda] [--compare]

        Without an argument, this explains the last %%jit cell. NAME is a function, a method or a
        class. CALL, such as `step(grid, 0.1)`, is run once, and then its function is explained.

        --json     Print the report as JSON.
        --ir       Include the compiler's intermediate representation.
        --asm      Include the machine code, as assembly.
        --cuda     Print the kernels for a GPU, as one CUDA source file. This needs no GPU.
        --compare  Run CALL as plain Python and compiled, several times each, on copies of its
                   inputs. Say whether the results agree, and how long each way takes.
        """
        request = explaining.parse(line)
        fetch = explaining.resolve(request, self._last_cell, self.shell.user_global_ns, local_ns)
        report = fetch(ir=request.ir, asm=request.asm, cuda=request.cuda)
        if request.json:
            print(report.to_json())
        elif request.cuda:
            print(explaining.kernels(report), end="")
        elif self.displays and not (self.displays.is_captured or _is_redirected()):
            self.displays.explain(report, text.render(report), fetch)
        else:
            print(text.render(report))

    def start_cell(self, file: str, line: str) -> Unit:
        """Returns the unit for a cell that is about to run, given the text after its `%%jit`."""
        options = parse_options(line, self, self.shell.var_expand)
        label = file_label(self.shell.compile, file)
        unit = self._last_cell = Unit(label, options, file, self._announce)
        self.watcher.add(unit)
        return unit

    def restore_limits(self) -> None:
        """Undoes what `%config` did to the limits, which belong to the whole process."""
        for name, value in self._replaced_limits.items():
            setattr(limits, name, value)

    @observe(*vars(limits), "cache_megabytes")
    def _set_limit(self, change: dict[str, Any]) -> None:
        self._replaced_limits.setdefault(change["name"], getattr(limits, change["name"]))
        setattr(limits, change["name"], change["new"])


def _is_redirected() -> bool:
    """Whether a program is reading what is printed, as with `contextlib.redirect_stdout`."""
    return isinstance(sys.stdout, io.StringIO)
