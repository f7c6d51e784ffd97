"""Meshes in plain Python, which say what compiled code has to do.

The user knows an element by its *number*, and we keep it in a *slot*. `ordering` puts the cells in
patches, and a `topology` derives all other slots and the relations between them. An `attribute` has
a row for each slot. All of that is NumPy arrays, on which native code works too.
"""

from jupyter_jit.layouts.meshes.attribute import Attribute, mesh_local
from jupyter_jit.layouts.meshes.elements import Element, Elements, Related
from jupyter_jit.layouts.meshes.mesh import Mesh

__all__ = ["Attribute", "Element", "Elements", "Mesh", "Related", "mesh_local"]
