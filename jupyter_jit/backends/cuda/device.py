"""Every call into CuPy. All work goes to CuPy's current device and stream, and so runs in order."""

import importlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from jupyter_jit.report import Reason

Memory = Any
"""A `cupy.cuda.MemoryPointer`. It has an address `ptr`, moves on with +, and frees itself."""

_NO_CUPY = Reason(
    "no-cupy",
    "the GPU needs CuPy, which is not installed",
    "install jupyter-jit with its extra, as `jupyter-jit[gpu]`",
)
NO_ROOM = Reason(
    "gpu-memory",
    "the arrays do not fit in the GPU's free memory",
    "use smaller arrays or float32, or stop other programs that use the GPU",
)
# Only CuPy's pool raises MemoryError. A context, a module and cuBLAS take memory from outside it.
_FULL = {("CUDARuntimeError", 2), ("CUDADriverError", 2), ("CUBLASError", 3)}
_TEST = 'extern "C" __global__ void test() {}'


class Unavailable(Exception):
    """There is no GPU that we can use."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.text)
        self.reason = reason


def find() -> "Device":
    """Returns the current device, or raises Unavailable."""
    try:
        cupy = importlib.import_module("cupy")
        if cupy.cuda.is_available():
            return _open(cupy, cupy.cuda.runtime.getDevice())
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            raise Unavailable(_NO_CUPY) from None
        if lacks_memory(error):
            raise Unavailable(NO_ROOM) from None
        text = f"CuPy cannot run a kernel ({type(error).__name__}: {error})"
        remedy = "install the CuPy package for the CUDA version that `nvidia-smi` shows"
        raise Unavailable(Reason("broken-cupy", text, remedy)) from None
    remedy = (
        "check that `nvidia-smi` lists one, with a CUDA version no older than CuPy's, "
        "and that CUDA_VISIBLE_DEVICES does not hide it"
    )
    raise Unavailable(Reason("no-gpu", "CuPy finds no NVIDIA GPU", remedy))


def lacks_memory(error: Exception) -> bool:
    kind = type(error).__name__, getattr(error, "status", None)
    return isinstance(error, MemoryError) or kind in _FULL


def is_present() -> bool:
    with suppress(Unavailable):
        return bool(find())
    return False


@cache
def _open(cupy: Any, number: int) -> "Device":
    device = Device(cupy, number)
    device.compile(_TEST, "test")((1,), (1,), ())
    device.wait()
    return device


def is_array(value: object) -> bool:
    """Whether this is one of CuPy's arrays. It does not import CuPy."""
    return type(value) is getattr(sys.modules.get("cupy"), "ndarray", None)


class Device:
    """`kernels` is for its users to keep what it has compiled."""

    def __init__(self, cupy: Any, number: int) -> None:
        self._cupy, self._cuda = cupy, cupy.cuda
        self.number = number
        self.processors: int = cupy.cuda.Device(number).attributes["MultiProcessorCount"]
        self.kernels: dict[str, Callable[..., None]] = {}

    def compile(self, source: str, name: str) -> Callable[..., None]:
        """Returns a function of the grid's shape, the block's, and a tuple of NumPy's scalars.

        `cupy.RawKernel` always compiles with -ftz=true, which would turn tiny float32s into zeros.
        """
        binary, _ = self._cuda.compiler.compile_using_nvrtc(source, ("--std=c++17",))
        module = self._cuda.Module()
        module.load(binary)
        function: Callable[..., None] = module.get_function(name)
        return function

    def allocate(self, size: int) -> Memory:
        """Takes memory from CuPy's pool, or raises MemoryError."""
        return self._cuda.alloc(size)

    def clear(self, memory: Memory, size: int) -> None:
        memory.memset_async(0, size)

    def copy(self, target: Memory, source: Memory, size: int) -> None:
        target.copy_from_device_async(source, size)

    def upload(self, target: Memory, address: int, size: int) -> None:
        target.copy_from_host_async(address, size)
        self.wait()

    def download(self, address: int, source: Memory, size: int) -> None:
        source.copy_to_host_async(address, size)
        self.wait()

    def wait(self) -> None:
        self._cuda.get_current_stream().synchronize()

    def mark(self) -> Any:
        """Returns an event, whose `synchronize` waits for the work that has been queued so far."""
        return self._cuda.get_current_stream().record()

    def seconds_between(self, start: Any, end: Any) -> float:
        end.synchronize()
        return float(self._cuda.get_elapsed_time(start, end)) / 1000

    def array(self, like: np.ndarray[Any, Any], memory: Memory) -> Any:
        """Returns CuPy's array with this geometry, whose first element is in this memory."""
        strides = like.strides if like.size else None
        return self._cupy.ndarray(like.shape, like.dtype, memory, strides)

    def matmul(self, target: Any, a: Any, b: Any) -> None:
        """By cuBLAS, which needs room for itself, and to pack a strided factor."""
        self._cupy.matmul(a, b, out=target)
