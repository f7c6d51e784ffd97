"""Why capture stops, leaves a step to Python, or takes a side exit, in the user's words."""

from jupyter_jit.report import Reason

FINISHED = Reason("finished", "the region ran to its end")
UNREACHABLE = Reason("unreachable", "no path comes here")
INTERRUPTED = Reason("interrupted", "a signal or another thread needed Python")
RAISED = Reason("raised", "a call into Python raised an exception")
CHANGED = Reason(
    "changed",
    "Python code changed a variable, attribute or array shape that native code relies on",
    "return the new value instead, or change it outside the loop",
)
UNEXPECTED_TYPE = Reason(
    "unexpected-type",
    "a value had another type than those before it",
    "keep to one type of number in a list, or use a NumPy array",
)
UNSEEN_ITEMS = Reason(
    "python-call", "Python is shown this container's items until it is known what type they have"
)
NEEDS_PYTHON = Reason(
    "object-operation",
    "an operation on a container, a string or an object raised, or had to call one of your methods",
    "use numbers, strings and tuples of them as keys, and as what is sorted",
)
OWN_DEFAULT = Reason("default", "a `defaultdict` called a function of yours")
NO_KEY = Reason("missing", "a key was not there", "test for it with `in`, or use `get`")
NO_ITEM = Reason(
    "missing",
    "an item was not there",
    "if that is meant to happen, test with `in` instead of catching the error",
)
NOTHING_LEFT = Reason("missing", "there was no item left to take", "test for that first")
NO_SUBSTRING = Reason("missing", "some text was not there", "test for it with `in`, or use `find`")
NOT_A_NUMBER = Reason("not-a-number", "some text did not spell a number")
NOT_A_LETTER = Reason("not-a-letter", "`ord` or `chr` was given what is not one character")
NOT_ASCII = Reason("not-ascii", "a character outside ASCII had its case changed")
NAN_IDENTITY = Reason(
    "nan-identity",
    "a NaN is found by its identity, so Python has to keep hold of it",
    "test for it with `math.isnan`",
)
OUT_OF_BOUNDS = Reason(
    "index",
    "an index was out of range",
    "if that is meant to happen, test the index instead of catching the error",
)
ONE_OUT_OF_BOUNDS = Reason("index", "an array of indices had one that was out of range")
NO_ROOM = Reason("field-grew", "a field needed more memory, which Python gave it")
OTHER_LAYOUT = Reason(
    "field-layout",
    "the layout of a field or a mesh is not known until here, so this loop is compiled by itself",
)
READ_ONLY = Reason("read-only", "this writes to a field that was declared read_only, which raises")
TOO_FEW_BITS = Reason(
    "quant", "a value did not fit the bits of its field", "give `quant` more bits"
)
BAD_SHAPE = Reason("shape", "an array's shape was negative, or too large for memory")
OTHER_EXTENT = Reason("extent", "a short axis, or a small number that shapes an array, changed")
SHAPES_DIFFER = Reason("broadcast", "the shapes of arrays did not fit together as they had before")
OVERLAP = Reason(
    "overlap", "an assignment read memory that it was overwriting", "assign from a `.copy()`"
)
CLIPPED = Reason("clipped", "a short slice reached past the end of its array")
EMPTY = Reason("empty", "there were too few elements to reduce")
OTHER_POWER = Reason("exponent", "an exponent changed to or from one that NumPy treats specially")
NOT_FINITE = Reason("product", "a matrix product was not finite, so NumPy may have to warn")
UNORDERED = Reason(
    "sort-nan",
    "there was a NaN among the numbers to sort or search",
    "drop them first, as with `a[~np.isnan(a)]`",
)
NEGATIVE_ZERO = Reason("sort-zero", "there was a -0.0 among the numbers to sort")
ODD_RANGE = Reason("odd-range", "a range of floats was vast, not finite, or had next to no step")
TOLERANCE = Reason("tolerance", "a tolerance was negative or very large")
BAD_RANGE = Reason("range", "a range had a step of zero, or was longer than 64 bits can count")
ODD_SLICE = Reason("range", "`islice` had a negative bound, or began beyond its end")
NO_NEXT = Reason("missing", "`next` found no item", "give it a default")
LENGTHS_DIFFER = Reason("length", "a sequence did not have the number of items expected")
LIST_RESIZED = Reason(
    "list-resized",
    "the list changed its length while the loop went over it",
    "go over a copy of the list, or build a new one",
)
ODD_ARGUMENT = Reason("draw", "the arguments of a random draw were invalid, or extremely large")
GENERATOR_BUSY = Reason(
    "generator-busy",
    "another thread was using the random generator, or its state was unusual",
    "give each thread a generator of its own",
)
NO_LABEL = Reason(
    "label",
    "a label was missing from the index, or was there more than once",
    "make the table at its full size first, or go by position with `iloc`",
)
ELSEWHERE = Reason("date", "a date had to be looked up in the index")
OTHER_COLUMN = Reason("column", "a column had another dtype than most, or shared its memory")
SHARED_COLUMN = Reason("copy-on-write", "pandas had to copy a column before it was written to")
LOSSY = Reason("lossy", "a value did not fit its column's dtype exactly")
MISSING = Reason("missing", "a value was missing, which pandas sees to", "drop or fill it first")
PART_NEEDED = Reason(
    "part", "a call into Python might use a row or column, so pandas had to make it"
)
NEW_BAR = Reason("new-bar", "Python makes the progress bar, and its loop is compiled by itself")
NOT_YET = Reason("not-yet", "pandas makes the first item, and native code may start at the second")
TABLE_LOOP = Reason("table-loop", "a loop over a table's rows is compiled by itself")
NO_OPERATOR = Reason("operator", "a class had no valid answer to an operator, which raises")
USES_NONE = Reason("none", "None is used as a value here, which raises")
NO_ITEMS_IN_IT = Reason("no-container", "a number or None was used as a container")
IRREDUCIBLE = Reason("irreducible", "this loop can be entered in the middle")
TOO_COMPLEX = Reason(
    "too-complex",
    "the code is nested too deeply, or its variables never settle on a type",
    "move inner parts into functions of their own",
)
TWO_NAMES = Reason(
    "two-names",
    "an attribute is also used as an entry of its object's `__dict__`",
    "use it in only one of these ways",
)
HANDS_OVER_ITEMS = Reason(
    "unsupported",
    "this generator expression hands each of its items to Python",
    "write it as a `for` loop",
)
MANY_ITEMS = Reason("many-items", "a generator gave more items than native code keeps at once")
RUNS_ONCE = Reason("runs-once", "this loop never repeats")
RECURSIVE = Reason(
    "recursion",
    "the function calls itself too deeply, or with ever new kinds of value",
    "write the recursion as a loop",
)
FROM_ITS_START = Reason(
    "in-recursion", "the function calls itself, so it is compiled as a whole, from its start"
)
NEAR_THE_LIMIT = Reason("recursion-limit", "calls were nested nearly as deep as Python allows")


def unsupported(what: str) -> Reason:
    return Reason("unsupported", f"{what} runs in Python", "keep it out of the innermost loop")


def undefined(name: str) -> Reason:
    return Reason("undefined", f"`{name}` has no value here")


def reads_frames(name: str) -> Reason:
    return Reason(
        "reads-frames",
        f"`{name}` looks at the running function, so Python runs it",
        "call it outside the loop",
    )


def python_call(what: str) -> Reason:
    remedy = "if it runs often, move it out of the loop, or use numbers and arrays"
    return Reason("python-call", f"{what} is left to Python", remedy)


def whole_array(what: str) -> Reason:
    return Reason("whole-array", f"{what} on a whole array is left to NumPy")
