"""The IPython extension: `%%jit`, `%jit_explain` and their settings.

A cell magic cannot run a cell as IPython does, so `%%jit` leaves that to IPython. `transformer`
turns the magic's line into a comment, and `compile_hook` has the code under that comment patched
as IPython compiles it.
"""

from jupyter_jit.notebook.extension import load, unload

__all__ = ["load", "unload"]
