"""Every operation, declared once: its signature, its effects and what it means.

The evaluator and the back ends are tables over these names. Scalar operations are total and
machine-like: integers wrap, and nothing traps. Python's and NumPy's rules are built from them, with
`check` for what must not happen.
"""

from typing import Any

from jupyter_jit.ir import objects
from jupyter_jit.ir.effects import Effect, Operation
from jupyter_jit.ir.types import Scalar


def _scalar(signature: str, *names: str) -> dict[str, Operation]:
    return dict.fromkeys(names, Operation(signature, speculative=True))


_RUNS_A_ROUTINE = (
    Effect.READS_ARRAYS | Effect.WRITES_ARRAYS | Effect.WRITES_OBJECTS | Effect.ALLOCATES
)
_INDEX = " ".join(["array"] * 7)

OPERATIONS: dict[str, Operation] = {
    # Arithmetic. Float operations are IEEE 754's.
    **_scalar("N N -> N", "add", "sub", "mul"),
    **_scalar("N -> N", "neg", "abs"),
    **_scalar("F F -> F", "div", "copysign"),
    # a * b + c, rounded once, for f32 or f64.
    **_scalar("F F F -> F", "fma"),
    # What rounding takes from a + b, so that a sum can carry its own error. NaN if it overflows.
    **_scalar("F F -> F", "residue"),
    **_scalar("F -> F", "sqrt", "floor", "ceil", "trunc", "rint"),
    # Rounding towards minus infinity, as in Python. A zero divisor gives zero.
    **_scalar("I I -> I", "floordiv", "mod"),
    # A shift by a negative count, or by the width or more, shifts every bit out.
    # A `min` with attrs["tight"] bounds a loop by a length that it comes close to.
    **_scalar("I I -> I", "min", "max", "shl", "shr"),
    # The exponent is read as unsigned.
    **_scalar("I I -> I", "pow"),
    **_scalar("I I -> bool", "add_overflows", "sub_overflows", "mul_overflows", "pow_overflows"),
    # a * b % m and a ** b % m, exactly. A zero modulus gives zero.
    **_scalar("u64 u64 u64 -> u64", "mul_mod", "pow_mod"),
    **_scalar("B B -> B", "and", "or", "xor"),
    **_scalar("B -> B", "not"),
    # Only `ne` holds for a NaN. Bools compare as 0 and 1.
    **_scalar("T T -> bool", "eq", "ne", "lt", "le"),
    **_scalar("F -> bool", "finite"),
    **_scalar("bool T T -> T", "select"),
    # Integers wrap. Floats round to nearest, or truncate into an integer, which is any one if the
    # float is out of range. To bool is `!= 0`.
    **_scalar("any -> any", "cast"),
    # wrap(i, n) is i + n if i < 0, else i. below(i, n) is 0 <= i < n, where n is never negative.
    **_scalar("i64 i64 -> i64", "wrap"),
    **_scalar("i64 i64 -> bool", "below"),
    # within(i, lo, hi) is lo <= i < hi. See `if`.
    **_scalar("i64 i64 i64 -> bool", "within"),
    # The C library's function attrs["name"], for f32 or f64. attrs["rare"]: its block seldom runs.
    "libm": Operation("F ... -> F", speculative=True),
    # The same, to within the error that elementary.py states, and the same bits in every lane.
    "elementary": Operation("F ... -> F", speculative=True),
    # NumPy's own inner loop attrs["loop"], such as "dd->d", of the ufunc attrs["name"], on one
    # element. A complex number is two operands or results. Loops pick their algorithm by stride,
    # so pass what NumPy does for scalars: zero for an input, and the item size for an output.
    "ufunc": Operation("any ... -> any ...", speculative=True),
    # Arrays. Indices are in bounds, for checks come first. attrs["part"] picks a complex half.
    "dim": Operation("array -> i64", speculative=True),
    "load": Operation("array i64 ... -> any", Effect.READS_ARRAYS),
    "store": Operation("array any i64 ... ->", Effect.WRITES_ARRAYS),
    # accumulate(a, x, indices...) adds to an element atomically, and gives what it held before.
    "accumulate": Operation("array N i64 ... -> N", Effect.READS_ARRAYS | Effect.WRITES_ARRAYS),
    # view(a, one start per axis of a, then a length and a step per axis of the view).
    # attrs["axes"] names the axis of `a` that each axis of the view runs along, or None if new.
    "view": Operation("array i64 ... -> array", speculative=True),
    # reshape(a, extents...): the elements of an array in C order, under a shape of the same size.
    "reshape": Operation("array i64 ... -> array", speculative=True),
    # The same array under a type with a less precise layout.
    "relax": Operation("array -> array", speculative=True),
    # The same float or array, but no derivative passes through it. With attrs["holds"], none
    # passes through any read of the array from here on in the block, or if that is false, all do.
    "detach": Operation("T -> T", speculative=True),
    # False only if the two share no memory. Of just one, only if no two of its elements do.
    "overlap": Operation("array ... -> bool", speculative=True),
    # attrs["zeroed"]. With attrs["shared"], Python will see it, so NumPy allocates it. It exits if
    # an extent is negative or the memory cannot be had.
    "alloc": Operation("i64 ... -> array", Effect.ALLOCATES | Effect.EXITS),
    # copy(target, source), which are of one shape and apart. The target is contiguous.
    "copy": Operation("array array ->", Effect.READS_ARRAYS | Effect.WRITES_ARRAYS),
    # divert(a, new, old) says that the elements of `a`, which were in `old`, are now in `new`. All
    # are of one shape, in C order. Until settle(a, new) copies them to `a`, an exit does so first.
    "divert": Operation("array array array ->", Effect.READS_ARRAYS | Effect.WRITES_ARRAYS),
    "settle": Operation("array array ->", Effect.READS_ARRAYS | Effect.WRITES_ARRAYS),
    # Sets every element of a contiguous array. A complex value is two operands.
    "fill": Operation("array any ... ->", Effect.WRITES_ARRAYS),
    # matmul(target, a, b) on matrices of one element type, by NumPy's own loop and so by BLAS. The
    # target is apart from the others. With attrs["terms"], it has about so many, which is too few
    # for BLAS to use threads.
    "matmul": Operation("array array array ->", Effect.READS_ARRAYS | Effect.WRITES_ARRAYS),
    # sort_rows(table, n) orders the first n rows of a contiguous i64 table of attrs["columns"].
    "sort_rows": Operation("array i64 ->", Effect.READS_ARRAYS | Effect.WRITES_ARRAYS),
    # Fields. Each has attrs["geometry"], and first takes the arrays of a `layouts.index.Index`.
    # Values are loaded and stored by component, block and place. These attributes mark accesses:
    # "field" has the user's indices as text, "width" the length of the plane's rows, and "halo"
    # what `block_local` declared. An "activity" is a load of whether cells are active, an
    # "idempotent" store only ever sets a flag, and one with "links" changes what lookups find.
    # What makes a cell inactive has "deactivates", and what holds or fills a halo is "staged".
    # listed(index, corners, n) is cell number n of the blocks that start at these corners.
    "listed": Operation(f"{_INDEX} array i64 -> i64 ...", Effect.READS_ARRAYS),
    # locate(index, cell...) gives the block of a cell that is in bounds, and the place in it.
    "locate": Operation(f"{_INDEX} i64 ... -> i64 i64", Effect.READS_ARRAYS),
    # activate(index, block, place, cell...) takes what a `locate` gave at any time before, and
    # gives the block of the cell, which is now active. It exits if there is no room for that.
    "activate": Operation(
        f"{_INDEX} i64 ... -> i64", Effect.READS_ARRAYS | Effect.WRITES_ARRAYS | Effect.EXITS
    ),
    # Meshes. A table of runs has, for each patch, the starts and stops of some runs of slots.
    # patch_of(owned, waves, largest, slot) is the patch whose one run in `owned` has the slot.
    "patch_of": Operation("array array i64 i64 -> i64", speculative=True),
    # in_patch(runs, patch, slot) is the slot, and says that it is in one of that patch's runs.
    # Those of two patches in one wave never meet.
    "in_patch": Operation("array i64 i64 -> i64", speculative=True),
    # member(members, patch, place, slot) is the slot, and says that it is members[patch, place].
    "member": Operation("array i64 i64 i64 -> i64", speculative=True),
    **objects.OPERATIONS,
    # draw(generator, arguments...) is the draw attrs["name"] of draws.py. It follows a `can_draw`
    # that holds, with no Python in between, and its arguments must be in their domains.
    "draw": Operation("object any ... -> any ...", Effect.READS_OBJECTS | Effect.WRITES_OBJECTS),
    "can_draw": Operation("object -> bool", Effect.READS_OBJECTS),
    # Calls the run's Python function number attrs["site"]. If that raises, exits with the error.
    # With attrs["harmless"] it changes nothing but the contents of arrays and lists, and with
    # attrs["blind"] it touches the elements of no array but its operands.
    "call": Operation("any ... -> object", Effect.PYTHON),
    # Exits if Python code has changed something that was assumed on entry.
    "recheck": Operation("->", Effect.READS_OBJECTS | Effect.EXITS),
    # Sets flag 1 of the run's warning number attrs["site"] if the operand is true.
    "warn": Operation("bool ->", Effect.WARNS),
    # warn_float(result, inputs...) sets flag 1 for a NaN from numbers, and for an infinity from
    # finite inputs flag 2 if one of them is zero, else flag 4. If the result was worked out in
    # another way, attrs["of"] names the operation on the inputs that it stands for.
    "warn_float": Operation("F ... ->", Effect.WARNS),
    # Side exits. attrs["cause"] numbers the reason, for the report.
    "check": Operation("bool ->", Effect.EXITS),
    "exit": Operation("->", Effect.EXITS, terminates=True),
    # Lets signals and other threads in now and then, and exits if they ask for it. It is the first
    # operation of a loop's body, and may be dropped where the work is bounded and small.
    "poll": Operation("->", Effect.EXITS),
    # For the GPU; passes/offload has the whole form. admit(wanted, arrays...) is `wanted`, unless
    # the device has no room for the arrays, or it is attrs["optional"] and has none of them.
    # A checkpoint does nothing, but if a later kernel fails,
    # all since is undone and the run exits there.
    "admit": Operation("bool array ... -> bool", Effect.ALLOCATES),
    "checkpoint": Operation("->", Effect.EXITS),
    # Control. A scope's results, or a loop's next carried values, are the operands of a `yield`
    # that targets it from any depth.
    "scope": Operation("-> any ..."),
    "yield": Operation("any ... ->", terminates=True),
    # Recursion. routine(arguments...) runs its block, which begins by taking the `arguments`, and
    # gives what that is to `return`. A `recurse` within it, of the same attrs["routine"], runs the
    # block afresh, with a `poll` of its own. An exit from the block appends its values and then its
    # point to the run's sources, and becomes an exit, for the same cause, of what ran the block.
    "routine": Operation("any ... -> any ...", _RUNS_A_ROUTINE | Effect.EXITS),
    "recurse": Operation("any ... -> any ...", _RUNS_A_ROUTINE | Effect.EXITS),
    "arguments": Operation("-> any ...", _RUNS_A_ROUTINE),
    "return": Operation("any ... ->", _RUNS_A_ROUTINE, terminates=True),
    # Whether the run has taken fewer than so many bytes of the machine's stack.
    "has_stack": Operation("i64 -> bool", Effect.READS_ARRAYS),
    # Runs its first block or its second, and neither comes back. With attrs["split"], it is all
    # that follows the poll in a counted loop: the condition is `within(index, lo, hi)` with
    # invariant bounds, and the first block is a cheaper form of the second, valid in that range.
    # A block seldom runs if one of its own operations has attrs["seldom"].
    "if": Operation("bool ->", terminates=True),
    # while(initial...) repeats until something yields to an enclosing construct.
    "while": Operation("any ... ->", terminates=True),
    # for(lo, hi, work, initial...) counts from lo up to hi, and gives the last carried values.
    # `work` is zero, or says that iterations may run in parallel and what one costs.
    # analysis/plan.py describes attrs["plan"], and the extra operands that it puts after `work`.
    # attrs["peeled"] tells the report that the iteration before lo has been run apart.
    # A loop that stands for a NumPy operation has no poll, and may have these:
    # attrs["independent"]: no iteration touches an element that another writes, and if one exits,
    # nothing sees what any has written.
    # attrs["regroup"]: the floats that it accumulates may be combined in any order.
    # attrs["spare"] marks a loop that runs only where a reordered copy of it may not, and
    # attrs["minor"] one that takes too little of the time to be planned or reported.
    # attrs["cells"] marks a loop over a field, and attrs["unlisted"] the others that it is made
    # into. attrs["apart"]: no field that it writes is touched under another name.
    # attrs["patches"] marks a loop over a mesh's patches, with "unlisted" ones around and in it.
    "for": Operation("i64 i64 i64 any ... -> any ..."),
}

DISTURBING = {"poll", "recheck"} | {
    name
    for name, operation in OPERATIONS.items()
    if operation.effects & Effect.WRITES_OBJECTS or objects.MAKES in operation.effects
}
"""After these, any object may have changed: they write, or let in threads or the collector."""

GPU_ONLY = ("accumulate", "admit", "checkpoint")
"""The operations that the CPU's back end is never given."""

RECURSION = ("routine", "recurse", "arguments", "return", "has_stack")
"""The operations that only the CPU's back end is given."""

CALLS = ("call", "routine", "recurse")
"""The operations that run other code. Their frame state is the one after them."""

VIEWS = ("view", "reshape", "relax", "detach")
"""The operations whose result is their first operand's memory."""

ON_FIELDS = ("listed", "locate", "activate")
"""The operations that the `levels` pass lowers, so that no back end sees them."""

FOR_GRADIENTS = ("detach",)
"""The operations that `autodiff` removes, so that no back end sees them."""

ON_MESHES = ("patch_of", "in_patch", "member")
"""The operations that the `patches` passes remove."""


def halves(element: Scalar) -> list[dict[str, Any]]:
    """Returns the attributes of each load or store that it takes to move one element."""
    return [{"part": 0}, {"part": 1}] if element.kind == "c" else [{}]
