"""The products of matrices that a derivative adds up: of a change and a slope, in either order."""

from jupyter_jit.autodiff.programs import Writer
from jupyter_jit.autodiff.slopes import guarded_product
from jupyter_jit.ir import Array, Const, Op, Value, const


def add(
    w: Writer, op: Op, target: Value, a: Value, b: Value, *, changes: int, careful: bool
) -> None:
    """Adds `a @ b` for the derivative of a `matmul`. `changes` is 0 if `a` is the change, else 1.

    If `careful`, an element that is not finite is summed again, and no change then adds nothing.
    """
    element = target.array.element
    product = w.allocate(Array(element, 2, "C"), w.dims(target))
    w.emit("matmul", [product, a, b], state=None, **op.attrs)

    def mend(i: Value, j: Value) -> None:
        scope = w.scope()
        with w.inside(scope.body):
            keeping, summing = w.branch(w.op("finite", w.load(product, [i, j])))
        with w.inside(summing):
            loop = w.loop([Const(element)], (const(0), w.dims(a)[1]))
            with w.inside(loop.body):
                pair = w.load(a, [i, loop.index]), w.load(b, [loop.index, j])
                term = guarded_product(w, pair[changes], pair[1 - changes])
                w.yield_to(loop, [w.op("add", *loop.carried, term)])
            w.store(product, loop.result, [i, j])
        for block in keeping, summing:
            with w.inside(block):
                w.yield_to(scope)

    if careful:
        rows, columns = w.dims(target)
        with w.counting(rows) as i, w.counting(columns) as j:
            mend(i, j)
    w.each([target, product], lambda x, index: w.add_to(x[0], w.load(x[1], index), index))
