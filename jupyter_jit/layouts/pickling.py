"""Pickles of layouts and fields, which hold what the user can see and nothing of the storage.

They name the functions that start with `load`, so those must stay here and read every version.
"""

from math import prod
from typing import Any

import numpy as np

from jupyter_jit.layouts import conversion
from jupyter_jit.layouts.field import Access, Field, field_of
from jupyter_jit.layouts.levels import Layout
from jupyter_jit.layouts.tree import Tree

VERSION = 1


def admit(version: int, latest: int = VERSION) -> None:
    if version > latest:
        raise ValueError(f"this was saved in format {version}; upgrade jupyter-jit to open it")


def reduce_layout(layout: Layout) -> tuple[Any, ...]:
    levels = [tuple(level) for level in layout._levels]
    saved = {"levels": levels, "bits": layout._bits, "step": layout._step}
    return load_layout, (VERSION, saved | {"interleaved": layout._interleaved})


def load_layout(version: int, saved: dict[str, Any]) -> Layout:
    admit(version)
    layout = Layout()
    for kind, sizes in saved["levels"]:
        layout = getattr(layout, kind)(*sizes)
    if saved["bits"]:
        layout = layout.quant(bits=saved["bits"], step=saved["step"])
    return layout.interleaved() if saved["interleaved"] else layout


def reduce_tree(tree: Tree) -> tuple[Any, ...]:
    """The active cells are given as boxes and a bit for each of their cells. Codes stay codes."""
    corners, blocks, active = tree.active_blocks()
    formats = list(zip(tree.names, tree.formats, strict=True))
    saved = {
        "layout": tree.layout,
        "dtypes": {name: (format.dtype.name, format.vector) for name, format in formats},
        "box": tree.geometry.block,
        "corners": corners,
        "active": np.packbits(active),
        "values": [tree.read(number, blocks)[:, active] for number in range(len(formats))],
    }
    return load_tree, (VERSION, saved)


def load_tree(version: int, saved: dict[str, Any]) -> Tree:
    admit(version)
    tree: Tree = saved["layout"].fields(**saved["dtypes"])[0]._tree
    corners, size = saved["corners"], prod(saved["box"])
    active = np.unpackbits(saved["active"], count=len(corners) * size).reshape(-1, size)
    cells = conversion.cells_of(corners, saved["box"], active)
    for number, kept in enumerate(saved["values"]):
        conversion.scatter(tree, number, cells, kept.T)
    return tree


def reduce_field(field: Field) -> tuple[Any, ...]:
    saved = {"tree": field._tree, "name": field.name}
    return load_field, (VERSION, saved | field._access._asdict())


def load_field(version: int, saved: dict[str, Any]) -> Field:
    admit(version)
    tree = saved["tree"]
    access = Access(saved["read_only"], saved["halo"])
    return field_of(tree, tree.names.index(saved["name"]), access)
