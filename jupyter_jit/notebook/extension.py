"""Attaches our parts to a shell, and detaches them again."""

from contextlib import ExitStack
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from jupyter_jit import runtime
from jupyter_jit.notebook.compile_hook import CompileHook
from jupyter_jit.notebook.completion import ArgumentCompleter
from jupyter_jit.notebook.magics import JitMagics
from jupyter_jit.notebook.sidebar import Sidebar
from jupyter_jit.notebook.transformer import Transformer

_loaded: dict[InteractiveShell, ExitStack] = {}


def load(shell: InteractiveShell) -> None:
    """Does nothing if the shell has the extension already."""
    if shell in _loaded:
        return
    with ExitStack() as undo:
        magics = JitMagics(shell)
        undo.callback(magics.restore_limits)
        runtime.prepare()  # only now, since a profile may have turned the cache off
        shell.register_magics(magics)
        undo.callback(_unregister, shell, magics)

        magics.watcher.attach()
        undo.callback(magics.watcher.close)
        if hasattr(shell, "kernel"):
            from jupyter_jit.notebook.displaying import Displays  # a terminal needs no ipywidgets

            magics.displays = Displays(shell, magics.watcher)
            undo.callback(magics.displays.close)
        kernel: Any = getattr(shell, "kernel", None)
        if hasattr(kernel, "control_handlers"):  # ipykernel
            sidebar = Sidebar([kernel.shell_handlers, kernel.control_handlers], magics.watcher)
            sidebar.attach()
            undo.callback(sidebar.close)

        hook = CompileHook(shell, magics.start_cell)
        hook.install()
        undo.callback(hook.uninstall)

        # Line transforms come after the completeness check has seen that this is a cell magic, so
        # a terminal waits for a blank line. Ours must come before the one for other cell magics.
        transformer = Transformer(shell)
        _prepend(shell.input_transformer_manager.line_transforms, transformer.mark, undo)
        _prepend(shell.input_transformers_post, transformer.prefilter, undo)

        _prepend(shell.Completer.custom_matchers, ArgumentCompleter(magics).match, undo)

        shell.events.register("pre_execute", runtime.reopen)
        undo.callback(shell.events.unregister, "pre_execute", runtime.reopen)
        _loaded[shell] = undo.pop_all()


def unload(shell: InteractiveShell) -> None:
    """Does nothing if the shell does not have the extension."""
    if undo := _loaded.pop(shell, None):
        undo.close()


def _prepend(steps: list[Any], step: object, undo: ExitStack) -> None:
    steps.insert(0, step)
    undo.callback(steps.remove, step)


def _unregister(shell: InteractiveShell, magics: JitMagics) -> None:
    """IPython can register magics, but has no call for the reverse."""
    manager: Any = shell.magics_manager
    for kind, table in magics.magics.items():
        for name, function in table.items():
            if manager.magics[kind].get(name) == function:
                del manager.magics[kind][name]
    manager.registry.pop(type(magics).__name__, None)
    shell.configurables.remove(magics)  # type: ignore[arg-type]
