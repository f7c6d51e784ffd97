"""Sparse fields in plain Python, which say what compiled code has to do.

`levels` is what the user writes, and `geometry` its normal form. A `tree` holds fields that share
their activation: `index` finds a cell's block, and `planes` keep the values. All of that is a few
NumPy arrays, on which native code works too. `meshes` is the same for meshes.
"""

from jupyter_jit.layouts.cells import Cells
from jupyter_jit.layouts.field import Field, block_local, read_only
from jupyter_jit.layouts.geometry import Geometry
from jupyter_jit.layouts.levels import Layout, layout
from jupyter_jit.layouts.meshes import Mesh, mesh_local

__all__ = [
    "Cells",
    "Field",
    "Geometry",
    "Layout",
    "Mesh",
    "block_local",
    "layout",
    "mesh_local",
    "read_only",
]
