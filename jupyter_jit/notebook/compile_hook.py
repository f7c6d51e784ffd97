"""Patches the code of marked cells as IPython compiles it.

IPython parses a cell once, then compiles and runs its statements one by one, and any of them may
run other cells. So there is no current cell: each statement's syntax tree says whose it is.
"""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType
from typing import Any
from weakref import WeakKeyDictionary

from IPython.core.compilerop import CachingCompiler
from IPython.core.interactiveshell import InteractiveShell

from jupyter_jit.notebook.transformer import marked_options
from jupyter_jit.runtime import Unit

# The file names under which `%%time` and `%%timeit` compile their body.
_TIME_FILES = ("<timed exec>", "<timed eval>")
_TIMEIT_FILE = "<magic-timeit>"


@dataclass
class _Cell:
    """One run of a marked cell. `file` is where linecache has its source, once it does."""

    source: str
    options: str
    file: str
    unit: Unit | None = None


class CompileHook:
    """`start` takes a cell's file name and the text of its options, and returns its unit."""

    def __init__(self, shell: InteractiveShell, start: Callable[[str, str], Unit]) -> None:
        self._shell = shell
        self._start = start
        self._cells: WeakKeyDictionary[ast.AST, _Cell] = WeakKeyDictionary()
        self._installed = False
        self._plain = type(shell.compile)
        self._hooked = self._subclass()

    def install(self) -> None:
        self._installed = True
        # The compiler holds state, such as `__future__` imports, so it must stay the same object.
        self._shell.compile.__class__ = self._hooked
        self._shell.compiler_class = self._hooked  # `%run` makes a new compiler for each cell

    def uninstall(self) -> None:
        """If another extension has built on our class since, that class stays and does nothing."""
        self._installed = False
        if type(self._shell.compile) is self._hooked:
            self._shell.compile.__class__ = self._plain
        if self._shell.compiler_class is self._hooked:
            self._shell.compiler_class = self._plain

    def _subclass(self) -> type[CachingCompiler]:
        hook = self

        class JitCompiler(self._plain):  # type: ignore[name-defined, misc]
            def ast_parse(
                self, source: str, filename: str = "<unknown>", symbol: str = "exec"
            ) -> ast.AST:
                tree: ast.AST = super().ast_parse(source, filename, symbol)
                hook._claim(tree, source, filename)
                return tree

            def __call__(self, source: Any, filename: str, *args: Any, **kwargs: Any) -> CodeType:
                plain = super().__call__
                return hook._compile(
                    source, filename, lambda file: plain(source, file, *args, **kwargs)
                )

        return JitCompiler

    def _claim(self, tree: ast.AST, source: str, file: str) -> None:
        if not (self._installed and isinstance(tree, ast.Module) and isinstance(source, str)):
            return
        options = marked_options(source)
        if options is None:
            return
        cell = _Cell(source, options, file)
        if not tree.body:
            # Options are checked when a statement is compiled, so there has to be one.
            tree.body.append(ast.fix_missing_locations(ast.Pass()))
        for statement in tree.body:
            # Its parts too: `%%time` and AST transformers put them into statements of their own.
            for node in (statement, *ast.iter_child_nodes(statement)):
                if isinstance(node, ast.stmt | ast.expr):
                    self._cells[node] = cell

    def _owner(self, tree: object) -> _Cell | None:
        if not (self._cells and isinstance(tree, ast.AST)):
            return None
        return next((self._cells[node] for node in ast.walk(tree) if node in self._cells), None)

    def _compile(self, tree: object, file: str, build: Callable[[str], CodeType]) -> CodeType:
        cell = self._owner(tree)
        timed = file in _TIME_FILES or file == _TIMEIT_FILE
        if cell is None or not (timed or file == cell.file):
            return build(file)
        if cell.unit is None:
            if timed:  # those magics keep no source, and the report shows it
                cell.file = remember_source(self._shell, cell.source)
            cell.unit = self._start(cell.file, cell.options)
        # An embedded shell and `%%timeit` run their code with locals that are not its globals.
        top_level = self._shell.user_ns is self._shell.user_global_ns and file != _TIMEIT_FILE
        return cell.unit.patch(build(cell.file), top_level=top_level)


def remember_source(shell: InteractiveShell, source: str) -> str:
    """Returns a file name under which linecache has `source`, as part of the running cell."""
    return shell.compile.cache(source, max(shell.execution_count - 1, 0))


def file_label(compiler: CachingCompiler, file: str) -> str:
    """Returns what tracebacks call a file: `In[3]` for a cell."""
    label = compiler.format_code_name(file)
    return label[1] if label else file
