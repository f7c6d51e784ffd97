"""Random draws, from the state inside the user's own generator object.

Each draw is a small routine that is linked once, when it is first wanted. `twister` writes those of
Python's `random`, and `numpys` those of NumPy. `checking` tries one against the library.

A region that draws holds the GIL, which is all that guards a `random.Random`.
"""

from jupyter_jit.backends.cpu.draws.checking import is_faithful
from jupyter_jit.backends.cpu.draws.routines import RULES

__all__ = ["RULES", "is_faithful"]
