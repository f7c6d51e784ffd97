"""The offsets and constants that generated code and the support library share."""

import sys

from jupyter_jit.ir.types import MAX_EXTENT

WORD = 8

# Our own records, all of whose fields are words.
_RECORDS = {
    # One entry into native code. `thread` is Python's thread state while the GIL is released.
    "run": "functions sources thread may_release started ticked stop error threads",
    # One thread's part in a run. Behind it lie its object slots, handle slots and warning flags,
    # of which `objects`, `handles` and `flags` are the counts.
    "frame": "run role job budget progress cause objects handles flags "
    "log logged log_room contributed",
    # For private memory, the array's shape lies behind it, and then the memory.
    "handle": "count array owns data geometry rank fortran bytes",
    # An array on its way to Python, followed by its shape and strides. `number` is the dtype's.
    "view": "handle data whole number rank",
    # What `finish` is told before the values of the frame state.
    "exit": "point cause progress elapsed threads flags error",
    # `led` and `waited` are the leader's iterations and its idle nanoseconds.
    "job": "worker parent captured carried first end chunk deadline "
    "claimed committed failed threads led waited",
    "deferred": "address bits bytes",
    # The pool's seats lie behind it. Each has a cache line to itself.
    "pool": "leased job seats shy_until hindered _ _ _",
    "seat": "state lock _ _ _ _ _ _",
}
EXIT_KINDS = "iiiiioo"

# CPython's and NumPy's objects, as their C headers lay them out on 64-bit machines.
_FOREIGN = {
    "object.class": 8,
    "object.length": 16,
    "object.value": 16,
    "list.items": 24,
    "tuple.items": tuple.__basicsize__,
    "array.data": 16,
    "array.rank": 24,
    "array.shape": 32,
    "array.strides": 40,
    "array.dtype": 56,
    "array.flags": 64,
    "dtype.class": 16,
    "dtype.order": 26,
    "ufunc.loops": 32,
    "ufunc.data": 40,
}

CONSTANTS: dict[str, int] = {
    **{
        f"{record}.{field}": WORD * position
        for record, fields in _RECORDS.items()
        for position, field in enumerate([*fields.split(), "size"])
    },
    **_FOREIGN,
    # A run's table holds these, and then the functions of its opaque calls.
    "table.finish": 0,
    "table.changed": 1,
    "table.threads": 2,
    "table.calls": 3,
    # A frame's role: alone, or in a job, where only the leader may talk to Python.
    "SERIAL": 0,
    "LEADER": 1,
    "HELPER": 2,
    # A seat's state.
    "IDLE": 0,
    "ASLEEP": 1,
    "CALLED": 2,
    "WORKING": 3,
    # Iterations between looks at the clock.
    "BUDGET": 1 << 14,
    # Nanoseconds: between calls to Python for signals, after which a job hands out no more chunks
    # until it is started again, for which a helper stays awake, and after which a waiting thread
    # gives way to others.
    "TICK": 10_000_000,
    "WAVE": 30_000_000,
    "LONG_WAVE": 60_000_000,
    "SPIN": 300_000,
    "PATIENCE": 200_000,
    # How many times as long as the time that they lost helpers are left out.
    "SHYNESS": 10,
    "MAX_EXTENT": MAX_EXTENT,
    "SWAPPED": ord(">" if sys.byteorder == "little" else "<"),
    # NumPy's array flags.
    "C_CONTIGUOUS": 0x1,
    "F_CONTIGUOUS": 0x2,
    "ALIGNED": 0x100,
    "WRITEABLE": 0x400,
}
