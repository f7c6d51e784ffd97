import json

import pytest

from jupyter_jit.report import (
    Launch,
    LoopReport,
    Reason,
    RegionReport,
    Report,
    Span,
    Timing,
    Transfers,
    VariantReport,
    Verdict,
)
from jupyter_jit.views.outline import outline
from tests.notebook.conftest import notebook  # noqa: F401

CELL = """\
%%jit --eager
def square(x):
    return x * x
def unused():
    def inner():
        for i in range(3):
            pass
total = 0
for i in range(100):
    for j in range(7):
        total += square(j)
for i in range(2):
    print(i, id(i))
"""


@pytest.fixture
def parts(notebook):  # noqa: F811
    assert notebook.run(CELL).native
    (cell,) = notebook.shell.magics_manager.registry["JitMagics"].watcher.cells()
    return json.loads(json.dumps(outline(cell.report())))["parts"]


def test_loops_belong_to_their_function_or_outermost_loop(parts):
    assert [(part["name"], part["state"]) for part in parts] == [
        ("square", "native"),  # in its caller
        ("unused", "cold"),
        ("unused.<locals>.inner", "cold"),
        ("for i in range(100):", "native"),
        ("for i in range(2):", "mixed"),
    ]
    (variant,) = parts[3]["regions"][0]["variants"]
    assert variant["loops"][0]["place"] == {"file": "In[1]", "line": 9, "text": parts[3]["name"]}


def test_a_line_is_one_problem_however_many_calls_it_has(parts):
    (trouble,) = parts[-1]["troubles"]
    assert parts[-1]["problems"] == 1
    assert trouble["place"]["text"] == "print(i, id(i))"
    assert len(trouble["notes"]) > 1


def test_the_gpu():
    span, yes = Span("cell", 2), Verdict(True, Reason("applied", "each iteration is a thread"))
    loop = LoopReport(span, 0, yes, yes, gpu=yes, launch=Launch(3, 40, 256))
    variant = VariantReport([], loops=[loop], transfers=Transfers(2, 1, 8000, 4000))
    timing = Timing(native=1.0, kernel=0.5, transfer=0.25)
    region = RegionReport("f", "function", span, 2, "native", variants=[variant], timing=timing)
    (part,) = outline(Report("In[1]", {}, [region]))["parts"]
    (shown,) = part["regions"][0]["variants"]
    assert "GPU" in part["features"]
    assert [part["seconds"][name] for name in ("total", "kernel", "transfer")] == [1, 0.5, 0.25]
    assert shown["transfers"]["up"] == {"count": 2, "bytes": 8000}
    assert shown["loops"][0]["facts"] == ["launched 3 times", "up to 40 blocks of 256 threads"]
