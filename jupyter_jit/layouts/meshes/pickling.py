"""Pickles of meshes and their parts, in the user's numbering.

They keep the patches too, since the order of a loop shows in the last digits of its sums.
They name the functions that start with `load`, so those must stay here and read every version.
"""

from typing import Any

from jupyter_jit.layouts.meshes.attribute import Attribute, mesh_local, zeros
from jupyter_jit.layouts.meshes.elements import Element, Elements, elements_of
from jupyter_jit.layouts.meshes.mesh import Mesh
from jupyter_jit.layouts.meshes.topology import Topology
from jupyter_jit.layouts.pickling import admit

VERSION = 1


def reduce_topology(topology: Topology) -> tuple[Any, ...]:
    saved = {name: getattr(topology, name) for name in ("vertices", "cells", "order", "sizes")}
    return load_topology, (VERSION, saved)


def load_topology(version: int, saved: dict[str, Any]) -> Topology:
    admit(version, VERSION)
    return Topology(**saved)


def reduce_mesh(mesh: Mesh) -> tuple[Any, ...]:
    return load_mesh, (VERSION, {"points": mesh.points})


def load_mesh(version: int, saved: dict[str, Any]) -> Mesh:
    admit(version, VERSION)
    mesh = Mesh.__new__(Mesh)
    mesh._begin(saved["points"])
    return mesh


def reduce_elements(elements: Elements) -> tuple[Any, ...]:
    return load_elements, (VERSION, {"topology": elements._topology, "kind": elements._kind})


def load_elements(version: int, saved: dict[str, Any]) -> Elements:
    admit(version, VERSION)
    return elements_of(saved["topology"], saved["kind"])


def reduce_element(element: Element) -> tuple[Any, ...]:
    saved = {"topology": element._topology, "kind": element._kind, "index": element.index}
    return load_element, (VERSION, saved)


def load_element(version: int, saved: dict[str, Any]) -> Element:
    number: int = saved["index"]
    return load_elements(version, saved)[number]


def reduce_attribute(attribute: Attribute) -> tuple[Any, ...]:
    if attribute._plain is not None:
        return load_local, (VERSION, {"attribute": attribute._plain})
    saved = {"topology": attribute._topology, "kind": attribute._kind, "name": attribute.name}
    return load_attribute, (VERSION, saved | {"values": attribute.to_numpy()})


def load_attribute(version: int, saved: dict[str, Any]) -> Attribute:
    admit(version, VERSION)
    values = saved["values"]
    attribute = zeros(
        saved["topology"], saved["kind"], saved["name"], (values.dtype, values.shape[1:])
    )
    attribute.from_numpy(values)
    return attribute


def load_local(version: int, saved: dict[str, Any]) -> Attribute:
    admit(version, VERSION)
    return mesh_local(saved["attribute"])
