import importlib.util
import sys

import pytest

from jupyter_jit.backends import cuda
from jupyter_jit.runtime import notices
from tests.gpu.emulation import compilers
from tests.gpu.emulation.cupy import Machine

pytest.register_assert_rewrite("tests.gpu.checking")

_HAS_HARDWARE = bool(importlib.util.find_spec("cupy")) and cuda.is_present()
_checked = set()


def pytest_itemcollected(item):
    if "device" in item.fixturenames:
        item.add_marker(pytest.mark.device)


@pytest.fixture
def emulated(monkeypatch):
    """Puts the emulation in CuPy's place. Each kernel that it runs must compile for devices too."""
    machine = Machine()
    monkeypatch.setitem(sys.modules, "cupy", machine.cupy)
    monkeypatch.setattr(notices.announce, "_told", set())
    yield machine
    machine.run_until()
    compilers.check_with_nvrtc([source for source in machine.sources if source not in _checked])
    _checked.update(machine.sources)


@pytest.fixture
def device(request):
    """The machine's GPU if it has one, and else the emulation."""
    if not _HAS_HARDWARE:
        request.getfixturevalue("emulated")
    return importlib.import_module("cupy")
