"""The offsets and constants that generated code and the support library share."""

import sys

from jupyter_jit.ir.types import MAX_EXTENT

WORD = 8

# Our own records, all of whose fields are words.
_RECORDS = {
    # One entry into native code. `thread` is Python's thread state while the GIL is released.
    "run": "functions sources thread may_release started ticked stop error threads",
    # One thread's part in a run. Behind it lie its object slots, handle slots and warning flags,
    # of which `objects`, `handles` and `flags` are the counts. `live` and `peak` are the bytes of
    # the arrays that it has made.
    "frame": "run role job budget progress cause objects handles flags "
    "log logged log_room contributed spares live peak",
    # If native code made the array, its shape lies behind this, and then any private memory. `kind`
    # stands for its dtype, rank and order.
    "handle": "count array owns data geometry rank fortran bytes kind unseen dirty next",
    # An array on its way to Python, followed by its shape and strides. `number` is the dtype's.
    "view": "handle data whole number rank",
    # What `finish` is told before the values of the frame state.
    "exit": "point cause progress elapsed threads flags error",
    # The second line is for jobs in order, and the third for sweeps. The leader has `led` so much
    # of what is `done`, and has `waited` so many nanoseconds.
    "job": "worker parent captured carried first end helpers failed "
    "chunk deadline claimed committed "
    "function seats parts tiles results carried_bytes frame_bytes exit_bytes words point contest "
    "cycles threads led done waited",
    "contest": "lap laps since sweeps work anchor helped alone helpers_won",
    # Some letters of `width` bytes each, none above `top`. A single one lies in the record itself.
    "span": "data width length top letter",
    "deferred": "address bits bytes",
    # The pool's seats lie behind it. Each has a cache line to itself.
    "pool": "leased helpers shy_until shyness credit latest _ _",
    "seat": "state lock job share _ _ _ _",
}
EXIT_KINDS = "iiiiioo"

# CPython's and NumPy's objects, as their C headers lay them out on 64-bit machines.
_FOREIGN = {
    "object.class": 8,
    "object.length": 16,
    "object.value": 16,
    "object.count": 0,
    "class.hash": 120,
    "class.compare": 200,
    "class.weak": 208,
    "class.next": 224,
    "class.new": 312,
    "int.digits": 24,
    "str.hash": 24,
    "str.state": 32,
    "str.ascii": 40 if sys.version_info >= (3, 12) else 48,
    "str.wide": str.__basicsize__ - WORD,
    "bytes.data": 32,
    "bytearray.data": 40,
    "bytearray.exports": 48,
    "bytearray.room": 24,
    "bytearray.bytes": 32,
    "bytearray.size": bytearray.__basicsize__,
    "dict.tag": 24,
    "dict.keys": 32,
    "defaultdict.factory": dict.__basicsize__,
    "keys.size": 8,
    "keys.index_bytes": 9,
    "keys.kind": 10,
    "keys.indices": 32,
    "set.length": 24,
    "set.mask": 32,
    "set.table": 40,
    "list.items": 24,
    "list.room": 32,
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
    "EXIT_FIELDS": len(EXIT_KINDS),
    # A run's table holds these, and then the functions of its opaque calls.
    "table.finish": 0,
    "table.changed": 1,
    "table.threads": 2,
    "table.calls": 3,
    # A frame's role: alone, or in a job, where only the leader may talk to Python. A helper's is
    # the leader's plus the number of its seat.
    "SERIAL": 0,
    "LEADER": 1,
    "MOST_THREADS": 256,
    # What a loop's function returns instead of a resume point.
    "COMPLETED": -1,
    # A seat's state.
    "IDLE": 0,
    "ASLEEP": 1,
    "CALLED": 2,
    "WORKING": 3,
    # The budget that a routine gives back if it has exited.
    "UNWOUND": -(1 << 63),
    # Iterations between looks at the clock.
    "BUDGET": 1 << 14,
    # Times are in nanoseconds.
    "TICK": 10_000_000,  # between calls to Python for signals
    "WAVE": 30_000_000,  # after which a job hands out no more chunks until it is started again
    "LONG_WAVE": 60_000_000,
    "SPIN": 300_000,  # for which an idle helper stays awake
    "COURTESY": 5_000,  # after which it gives way to other threads
    "PATIENCE": 200_000,  # after which a thread that waits within a job does
    "CREDIT": 10_000_000,  # the most that helpers are owed
    "SHYNESS": 50_000_000,  # the longest that they are left out
    "CROWDING": 4,  # helpers that did not work beside the leader cost a job one part in so many
    "CYCLES_PER_GAIN": 8,  # estimated cycles, in which helpers are taken to save at most 1 ns
    # A contest's laps: the least time and the fewest sweeps in one, and the sweeps after which one
    # may end at any loop. Then how many have helpers, are contested, and lie between two contests.
    "LAP": 100_000,
    "LAP_SWEEPS": 8,
    "MOST_LAP_SWEEPS": 64,
    "HELPED_LAPS": 4,
    "CONTESTED_LAPS": 6,
    "FEWEST_LAPS": 32,
    "MOST_LAPS": 1024,
    # Sweeps, in estimated cycles.
    "BRIEF_SWEEP": 500_000,  # is alone not worth waking a helper
    "LONG_SWEEP": 5_000_000,  # drops the GIL
    "VAST_SWEEP": 100_000_000,  # gains from helpers even on a busy machine
    # Bytes: of spare arrays that may always be kept, from which NumPy asks for large pages, and
    # from which the C library takes new zeros from the system.
    "FEW_BYTES": 1 << 17,
    "LARGE_PAGES": 1 << 22,
    "LAZY_ZEROS": 1 << 25,
    "MOST_SPARES": 32,
    "MAX_EXTENT": MAX_EXTENT,
    "SWAPPED": ord(">" if sys.byteorder == "little" else "<"),
    # NumPy's array flags.
    "C_CONTIGUOUS": 0x1,
    "F_CONTIGUOUS": 0x2,
    "ALIGNED": 0x100,
    "WRITEABLE": 0x400,
}
