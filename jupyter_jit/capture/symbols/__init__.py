"""What capture knows about a Python value: its class and structure, around IR values.

Symbols are immutable trees. Their IR values are their *leaves*.
"""

from jupyter_jit.capture.symbols.arrays import AnyArray, Arr, Fld, Lazy, Small
from jupyter_jit.capture.symbols.streams import (
    Counted,
    Counting,
    Generator,
    Indexing,
    Numbered,
    Piped,
    Pushing,
    Stream,
    Suspended,
    Tabular,
    Visiting,
    Zipped,
)
from jupyter_jit.capture.symbols.trees import (
    computed_in,
    lazy_in,
    leaves,
    substitute,
    transform,
    walk,
)
from jupyter_jit.capture.symbols.union import (
    ANYTHING,
    NONE,
    TRANSIENT,
    UNBOUND,
    UNTOUCHED,
    Sym,
    boolean,
    class_of,
    integer,
    known,
    literal,
)
from jupyter_jit.capture.symbols.values import (
    Birth,
    Bound,
    Cell,
    Closure,
    Cursor,
    Either,
    Formula,
    Growing,
    Instance,
    Keywords,
    Known,
    Letter,
    Long,
    Lst,
    Method,
    Obj,
    Packed,
    Part,
    Range,
    Ref,
    Row,
    Site,
    Slice,
    Super,
    Tup,
    View,
    Virtual,
    Window,
)

__all__ = [
    "ANYTHING", "NONE", "TRANSIENT", "UNBOUND", "UNTOUCHED", "AnyArray", "Arr", "Birth", "Bound",
    "Cell", "Closure", "Counted", "Counting", "Cursor", "Either", "Fld", "Formula", "Generator",
    "Growing", "Indexing", "Instance", "Keywords", "Known", "Lazy", "Letter", "Long", "Lst",
    "Method", "Numbered", "Obj", "Packed", "Part", "Piped", "Pushing", "Range", "Ref", "Row",
    "Site", "Slice", "Small", "Stream", "Super", "Suspended", "Sym", "Tabular", "Tup", "View",
    "Virtual", "Visiting", "Window", "Zipped", "boolean", "class_of", "computed_in", "integer",
    "known", "lazy_in", "leaves", "literal", "substitute", "transform", "walk",
]  # fmt: skip
