"""Compiles a kernel's source for the host, and for real devices."""

import ctypes
import functools
import itertools
import subprocess
import tempfile
from pathlib import Path

from jupyter_jit.backends import cuda

ARCHITECTURES = "sm_80", "sm_90"

# Something is unused, or the user's constant is a zero to divide by or to compare with.
_HARMLESS = b"--diag-suppress=177,550,39,186"
_HERE = Path(__file__).parent
_folder = tempfile.TemporaryDirectory(prefix="emulated-gpu-")
_numbers = itertools.count()


def _library(source, *flags):
    path = Path(_folder.name, f"{next(_numbers)}.so")
    command = ["g++", "-std=c++20", "-shared", "-fPIC", "-pipe", *flags, "-o", path, "-xc++", "-"]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    assert not done.returncode, f"{done.stderr[:3000]}\n{source[source.rfind('extern') :]}"
    return ctypes.CDLL(path, ctypes.RTLD_GLOBAL * ("-pthread" in flags))


@functools.cache
def threads():
    library = _library((_HERE / "threads.cpp").read_text(), "-O1", "-pthread")
    library.emulated_launch.argtypes = [ctypes.c_void_p] * 2 + [ctypes.c_uint] * 2
    library.emulated_launch.restype = ctypes.c_bool
    return library


@functools.cache
def for_the_host(source, name):
    """Returns the kernel's entry, which takes its arguments as words, and their dtypes."""
    threads()
    entries = f"""
        extern "C" void entry(const long long* words) {{ emulated::call({name}, words); }}
        extern "C" const char* signature() {{ return emulated::signature({name}); }}
    """
    flags = "-ffp-contract=off", "-fno-builtin", "-fno-gnu-unique", "-Wl,-Bsymbolic", "-nostdlib"
    library = _library(source + entries, *flags, "-include", _HERE / "cuda.h", "-Wno-narrowing")
    library.signature.restype = ctypes.c_char_p
    return library.entry, library.signature().decode()


def by_nvrtc(source, architecture, *flags):
    """Returns the machine code. A warning counts as an error, unless it is harmless."""
    from cuda.bindings import nvrtc

    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"kernels.cu", 0, [], [])
    options = [b"--std=c++17", f"-arch={architecture}".encode(), _HARMLESS, *flags]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    log = bytes(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    assert not status, log.decode()
    assert b"warning" not in log, log.decode()
    binary = bytes(nvrtc.nvrtcGetCUBINSize(program)[1])
    nvrtc.nvrtcGetCUBIN(program, binary)
    nvrtc.nvrtcDestroyProgram(program)
    return binary


def check_with_nvrtc(sources):
    """Kernels with the same macros are compiled together and hardly optimised, for speed."""
    by_macros = {}
    for source in sources:
        macros, mark, rest = source.partition("//")
        by_macros.setdefault(macros, []).append(mark + rest)
    for (macros, group), architecture in itertools.product(by_macros.items(), ARCHITECTURES):
        assert by_nvrtc(macros + cuda.one_file(group), architecture, b"--Ofast-compile=max")
