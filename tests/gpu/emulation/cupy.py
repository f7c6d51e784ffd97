"""The part of CuPy 14 that the back end calls, on the host.

Work is queued, and done only when someone waits for it, so a missing wait gives a wrong answer. New
memory holds garbage, and ends at a page that cannot be touched.
"""

import ctypes
import mmap
import time
import types
from collections import Counter, deque

import numpy as np

from tests.gpu.emulation import compilers

_libc = ctypes.CDLL(None)
_GARBAGE, _ALIGNMENT = 0xCD, 16
_MOST_PARAMETER_BYTES = 32764


class OutOfMemoryError(MemoryError):
    pass


class Machine:
    """`cupy` is the module. `calls` counts what was asked of it, and `sources` are the kernels."""

    def __init__(self):
        self.queue = deque()
        self.calls = Counter()
        self.sources = []
        self.capacity, self.used, self.peak = 1 << 40, 0, 0
        self.cupy = _module(self)

    def run_until(self, event=None):
        while self.queue and not (event and event.time):
            self.queue.popleft()()

    def synchronize(self):
        self.calls["synchronize"] += 1
        self.run_until()

    def record(self):
        event = types.SimpleNamespace(time=None, synchronize=lambda: self.run_until(event))
        self.queue.append(lambda: setattr(event, "time", time.perf_counter()))
        return event

    def alloc(self, size):
        if self.used + size > self.capacity:
            raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes")
        return MemoryPointer(Memory(self, size), 0)

    def compile_using_nvrtc(self, source, options=()):
        assert isinstance(options, tuple)
        self.sources += [source] * ("namespace jj" in source)
        return source.encode(), None

    def matmul(self, a, b, out):
        self.calls["matmul"] += 1
        self.queue.append(
            lambda: _quiet_matmul(a.on_the_host(), b.on_the_host(), out.on_the_host())
        )


def _quiet_matmul(a, b, out):
    with np.errstate(all="ignore"):
        np.matmul(a, b, out=out)


class Memory:
    def __init__(self, machine, size):
        self.machine, self.size = machine, size
        length = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
        self._pages = mmap.mmap(-1, length + mmap.PAGESIZE)
        start = ctypes.addressof(ctypes.c_char.from_buffer(self._pages))
        ctypes.memset(start, _GARBAGE, length)
        assert not _libc.mprotect(ctypes.c_void_p(start + length), mmap.PAGESIZE, 0)
        self.ptr = (start + length - size) & -_ALIGNMENT
        machine.used += size
        machine.peak = max(machine.peak, machine.used)

    def __del__(self):
        """As in CuPy's pool, work that is queued may still use it."""
        self.machine.used -= self.size
        self.machine.queue.append(self._pages.close)


class MemoryPointer:
    def __init__(self, mem, offset):
        self.mem, self.ptr = mem, mem.ptr + offset

    def __add__(self, offset):
        return MemoryPointer(self.mem, self.ptr - self.mem.ptr + offset)

    def _span(self, size):
        assert type(size) is int
        assert 0 <= self.ptr - self.mem.ptr <= self.mem.size - size
        return self.ptr

    def _move(self, what, target, source, size):
        assert type(target) is type(source) is int
        self.mem.machine.calls[what] += 1
        self.mem.machine.queue.append(lambda: ctypes.memmove(target, source, size))

    def memset_async(self, value, size):
        address = self._span(size)
        self.mem.machine.queue.append(lambda: ctypes.memset(address, value, size))

    def copy_from_device_async(self, src, size):
        self._move("copy", self._span(size), src._span(size), size)

    def copy_from_host_async(self, mem, size):
        self._move("upload", self._span(size), mem, size)

    def copy_to_host_async(self, mem, size):
        self._move("download", mem, self._span(size), size)


def _module(machine):
    class Module:
        def load(self, binary):
            self.source = binary.decode()

        def get_function(self, name):
            entry, signature = compilers.for_the_host(self.source, name)

            def launch(grid, block, args):
                assert type(grid) is type(block) is tuple
                assert all(isinstance(x, np.generic) for x in args)
                assert 8 * len(args) <= _MOST_PARAMETER_BYTES
                assert "".join(x.dtype.str[1:] for x in args) == signature
                words = b"".join(x.tobytes().ljust(8, b"\0") for x in args)
                machine.calls["launch"] += 1
                machine.queue.append(lambda: _launch(entry, words, *grid, *block))

            return launch

    class ndarray:  # noqa: N801
        device = types.SimpleNamespace(id=0)

        def __init__(self, shape, dtype=float, memptr=None, strides=None):
            packed = np.empty(shape, dtype)
            like = np.lib.stride_tricks.as_strided(packed, shape, strides)
            for name in (
                "shape",
                "strides",
                "dtype",
                "size",
                "ndim",
                "itemsize",
                "nbytes",
            ):
                setattr(self, name, getattr(like, name))
            self.flags = types.SimpleNamespace(
                c_contiguous=like.flags.c_contiguous, f_contiguous=like.flags.f_contiguous
            )
            self.data = memptr or machine.alloc(packed.nbytes)

        def on_the_host(self):
            mem = self.data.mem
            buffer = (ctypes.c_char * mem.size).from_address(mem.ptr)
            return np.ndarray(self.shape, self.dtype, buffer, self.data.ptr - mem.ptr, self.strides)

        def __getitem__(self, key):
            whole = self.on_the_host()
            part = whole[key]
            start = self.data + (part.ctypes.data - whole.ctypes.data)
            return ndarray(part.shape, part.dtype, start, part.strides)

        def __setitem__(self, key, value):
            machine.synchronize()
            self.on_the_host()[key] = value

        def __len__(self):
            return self.shape[0]

        def get(self):
            machine.synchronize()
            return self.on_the_host().copy()

    def asarray(value):
        array = ndarray(np.shape(value), np.asarray(value).dtype)
        array.on_the_host()[...] = value
        return array

    def through_numpy(name):
        def function(*args, **keywords):
            machine.calls["cupy's own"] += 1
            args = (x.get() if isinstance(x, ndarray) else x for x in args)
            return asarray(getattr(np, name)(*args, **keywords))

        return function

    stream = types.SimpleNamespace(synchronize=machine.synchronize, record=machine.record)
    cupy = types.ModuleType("cupy")
    cupy.ndarray, cupy.asarray, cupy.matmul = ndarray, asarray, machine.matmul
    vars(cupy).update({name: through_numpy(name) for name in ("exp", "roll", "sum", "zeros")})
    cupy.linalg = types.SimpleNamespace()
    cupy.cuda = types.SimpleNamespace(
        is_available=lambda: True,
        runtime=types.SimpleNamespace(getDevice=lambda: 0),
        Device=lambda number: types.SimpleNamespace(attributes={"MultiProcessorCount": 1}),
        compiler=types.SimpleNamespace(compile_using_nvrtc=machine.compile_using_nvrtc),
        Module=Module,
        alloc=machine.alloc,
        get_current_stream=lambda: stream,
        get_elapsed_time=lambda start, end: 1000 * (end.time - start.time),
    )
    return cupy


def _launch(entry, words, blocks, threads):
    assert blocks > 0
    met = compilers.threads().emulated_launch(entry, words, blocks, threads)
    assert met, "some threads wait at a barrier that others never reach"
