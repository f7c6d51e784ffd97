"""Random loops over meshes, which gather, scatter, warn and raise."""

import textwrap

from tests.generated.outcomes import Program

_SETUP = """
import jupyter_jit as jj
from benchmarks.meshes.workloads import mesh_for
mesh = jj.Mesh(*mesh_for({name!r}, {cells}))
rng, total, kinds = np.random.default_rng(0), 0, "vertices edges faces cells".split()
everything = [getattr(mesh, kind).attributes(s=float, t="f4", w=(float, 2)) for kind in kinds]
for attribute in (each for group in everything for each in group):
    attribute.from_numpy(rng.normal(size=attribute.shape))
(s0, t0, w0), (s1, t1, w1), (s2, t2, w2), (s3, t3, w3) = everything
plain = np.zeros({cells})
{aliases}
"""
_KINDS = ("vertices", "edges", "faces", "cells")
_ALIASES = ["t0 = s0", "t0 = jj.mesh_local(s0)", "w0 = jj.mesh_local(w0)", "t3 = jj.mesh_local(t3)"]
_STEPS = [
    *("s@ += VALUE", "s@ += VALUE", "w@ -= VALUE * w@", "s@ = 0.5 * s@ + VALUE", "t@ = VALUE"),
    *("w@ = VALUE, VALUE", "total += VALUE", "plain[i] += VALUE", "s@ += 1 / (# - 33)"),
    *("if # == 41:\n    break", "if VALUE > 0:\n    continue", "w@ /= # % 29", "s@ += 3 ** #> 9"),
]
_VALUES = ["t@", "t@", "w@[1]", "s@", "#", "0.1", "math.sqrt(t@ + 2.5)"]
_ENDING = "values = [each.to_numpy() for group in everything for each in group]"


def program(rng, cells=140):
    def filled(text, elements):
        """Within a step `@` is one element's, and `#` any element's number."""
        name, kind = rng.choice(elements)
        first, *others = text.replace("@", f"{kind}[{name}]").split("VALUE")
        text = first + "".join(filled(rng.choice(_VALUES), elements) + other for other in others)
        return text.replace("#", f"{rng.choice(elements)[0]}.index")

    def body(elements):
        lines = [filled(rng.choice(_STEPS), elements) for _ in range(rng.randint(0, 2))]
        if len(elements) < rng.choice([2, 2, 3]):
            owner, of = elements[-1]
            name, kind = (
                f"e{len(elements)}",
                rng.choice([0, 0, rng.randrange(of + 1), rng.randrange(4)]),
            )
            inner = textwrap.indent(body([*elements, (name, kind)]), "    ")
            lines.insert(
                rng.randint(0, len(lines)), f"for {name} in {owner}.{_KINDS[kind]}:\n{inner}"
            )
        return "\n".join(lines or [filled(_STEPS[0], elements[-1:] * 3 + elements)])

    elements = [(name, rng.randrange(4)) for name in ("a", "b")[: rng.choice([1, 1, 1, 2])]]
    names, wholes = zip(*((name, f"mesh.{_KINDS[kind]}") for name, kind in elements))
    loop = f"for i, ({', '.join(names)},) in enumerate(zip({', '.join(wholes)})):\n"
    loop += textwrap.indent(body(elements), "    ")
    if rng.random() < 0.7:
        loop = textwrap.indent(f"{loop}\nreturn total", "    ")
        loop = f"def run(total):\n{loop}\ntotal = run(total)"
    name, aliases = rng.choice(["meshes_normals", "meshes_forces"]), rng.sample(_ALIASES, 2)
    setup = _SETUP.format(name=name, cells=cells, aliases="\n".join(aliases[: rng.randrange(3)]))
    cell = f"try:\n{textwrap.indent(loop, '    ')}\nfinally:\n    {_ENDING}"
    return Program(setup, cell, rng.choice([None, None, 70]))


def long_program(rng):
    """Its waves have several patches."""
    return program(rng, 1500)
