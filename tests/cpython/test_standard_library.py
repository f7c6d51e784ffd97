"""The standard library as a corpus that nobody wrote with this package in mind."""

import random
import sys
import sysconfig
from pathlib import Path
from types import CodeType, ModuleType

import pytest

from jupyter_jit.cpython import decode, patch, stack_effect
from jupyter_jit.cpython.assembler import assemble
from jupyter_jit.cpython.instructions import read
from jupyter_jit.cpython.layout import logical_size
from tests.cpython.interpreter import Probe

MODULES = ["argparse", "asyncio.base_events", "contextlib", "dataclasses", "tarfile", "typing"]

SAMPLE = "def f(a, b=2):\n    return [x ** b for x in a if x]  # squares\n" * 3
WORKLOADS = {
    "difflib": lambda m: list(m.ndiff(SAMPLE.split(), SAMPLE.replace("x", "xs").split())),
    "textwrap": lambda m: m.fill(SAMPLE, 17, max_lines=5),
    "pprint": lambda m: m.pformat({n: [SAMPLE, (n, {n})] for n in range(3)}, width=30),
    "re._parser": lambda m: repr(m.parse(r"(?P<a>[a-f\d]+|x{2,3}?)(?!y)\1$")),
    "shlex": lambda m: m.split('a \'b c\' "d\\"e" # f', comments=True),
    "calendar": lambda m: m.TextCalendar().formatmonth(2024, 2),
    "graphlib": lambda m: list(m.TopologicalSorter({n: range(n) for n in range(6)}).static_order()),
}


def compiled(name):
    path = Path(sysconfig.get_path("stdlib"), *name.split(".")).with_suffix(".py")
    return compile(path.read_bytes(), str(path), "exec", dont_inherit=True)


def walk(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from walk(constant)


def check_stack_heights(program):
    """The steps' own effects must agree with the layouts, which come from `dis`."""
    for block in program.blocks.values():
        height = None
        for k in range(block.start, block.stop):
            if site := program.translation.sites[k]:
                assert height in (None, logical_size(site.layout)), (program, k)
                height = logical_size(site.layout)
            if program.steps[k].kind == "unsupported":
                height = None
            elif height is not None:
                pops, pushes = stack_effect(program.steps[k])
                height += pushes - pops


def check_reassembly(code):
    instructions = read(code)
    labels = {index: index for index in range(len(instructions))}
    again = code.replace(**assemble(instructions, labels, code.co_firstlineno))
    assert [each._replace(arg=0) if each.target else each for each in read(again)] == [
        each._replace(arg=0) if each.target else each for each in instructions
    ]


@pytest.mark.parametrize("name", MODULES)
def test_decode_and_patch(name):
    module, entries = compiled(name), []
    patch(module, lambda entry: entries.append(entry) or object())
    probed = {(entry.program.key, entry.start) for entry in entries}
    for code in walk(module):
        program = decode(code)
        check_stack_heights(program)
        check_reassembly(code)
        ordinary = program.is_function and not program.suspends and code.co_name != "__annotate__"
        if ordinary and not code.co_cellvars:
            assert all((program.key, header) in probed for header in program.loops)


@pytest.mark.parametrize("name", WORKLOADS)
def test_running_with_random_stops(name, monkeypatch):
    def load(code):
        module = ModuleType(f"{name}_copy")
        module.__package__ = name.rpartition(".")[0]
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(code, vars(module))
        return module

    def make_probe(entry):
        # The step interpreter makes its calls from its own frame, and cannot raise NameError.
        needs_frame = {"super", "globals", "locals", "NameError"} & {*entry.program.code.co_names}
        if entry.program.is_function and not needs_frame:
            return Probe(entry, lambda *_: chance.random() < 0.1)

    chance, code = random.Random(0), compiled(name)
    expected = WORKLOADS[name](load(code))
    patched = load(patch(code, make_probe))
    for _ in range(3):
        assert WORKLOADS[name](patched) == expected
