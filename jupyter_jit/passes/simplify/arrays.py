"""Rules that address the base array, so that analysis sees `row = a[i]; row[j]` as `a[i, j]`."""

from jupyter_jit.ir import Op, Rewriter, Rule


def _through_relax(op: Op, rewriter: Rewriter) -> None:
    if relax := op.operands[0].made_by("relax"):
        rewriter.set_operands(op, [relax.operands[0], *op.operands[1:]])


def _through_view(op: Op, rewriter: Rewriter) -> None:
    view = op.operands[0].made_by("view")
    if view is None:
        return
    base, *geometry = view.operands
    indices, steps = geometry[: base.array.rank], geometry[base.array.rank + 1 :: 2]
    first = 1 if op.name == "load" else 2
    with rewriter.before(op) as b:
        for axis, index, step in zip(view.attrs["axes"], op.operands[first:], steps, strict=True):
            if axis is not None:
                indices[axis] = b.op("add", indices[axis], b.op("mul", index, step))
    rewriter.set_operands(op, [base, *op.operands[1:first], *indices])


RULES: dict[str, list[Rule]] = {
    "dim": [_through_relax],
    "load": [_through_relax, _through_view],
    "store": [_through_relax, _through_view],
}
