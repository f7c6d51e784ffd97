"""Derivatives by sparse fields. To the IR, a field's values are one array: its plane."""

from typing import Any

import numpy as np

from jupyter_jit.layouts import Field
from jupyter_jit.layouts.field import Access, field_of
from jupyter_jit.layouts.index import LINKS, WANTED, Index
from jupyter_jit.layouts.tree import Storage, Tree


def with_plane(like: Field, plane: Any) -> Field:
    """Returns a new field with the same active cells, and this plane's values in them."""
    old = like._tree
    _, blocks, active = old.active_blocks()
    values = np.zeros(plane.shape, plane.dtype)
    values[:, blocks] = np.where(active, plane[:, blocks], 0)
    tree = Tree(old.layout, old.geometry, {like.name: like._format})
    tree.storage = Storage(Index(*map(np.copy, old.index)), (values,))
    return field_of(tree, 0, Access())


def plane_for(like: Field, field: Field) -> Any:
    """Returns a field's values in the cells that are active in another, as that one keeps them."""
    tree, other = like._tree, field._tree
    corners, blocks, active = tree.active_blocks()
    found = other.storage.planes[field._number][:, other.index.locate_all(tree.geometry, corners)]
    plane = np.zeros(tree.storage.planes[like._number].shape, like.dtype)
    plane[:, blocks] = np.where(active, found, 0)
    return plane


def make_room(tree: Tree) -> None:
    """Gives a tree at least twice the spare memory, which the copies that runs work on inherit."""
    geometry, index = tree.geometry, tree.index
    if geometry.is_paged:
        index.counts[WANTED] = 2 * len(index.directory) // geometry.blocks_per_page
        index.counts[LINKS] = len(index.links)
        tree._lay_out(np.zeros((0, geometry.rank), np.int64))
