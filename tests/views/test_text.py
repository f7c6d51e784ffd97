from dataclasses import replace

from jupyter_jit.report import (
    Comparison,
    Difference,
    GuardReport,
    LoopReport,
    Period,
    Reason,
    Reduction,
    RegionReport,
    Report,
    SourceFile,
    Span,
    Stop,
    Timing,
    Trips,
    VariantReport,
    Verdict,
)
from jupyter_jit.views.text import render

FILES = {
    "<cell>": """\
#> %%jit
def smooth(a, dt):
    for i in range(1, len(a)):
        for j in range(9):
            a[i, j] += dt * a[i - 1, j]

        log(i)
""",
    "<other>": "def log(i):\n    print(i)\n",
    "<long>": "".join(f"x{n} = {n}\n" for n in range(1, 201)),
}


SOURCES = [
    SourceFile(file, label, 1, tuple(FILES[file].splitlines()))
    for file, label in zip(FILES, ("In[2]", "In[1]", "long.py"))
]


def at(line):
    return Span("<cell>", line)


def verdict(applied, text, remedy=""):
    return Verdict(applied, Reason("kind", text, remedy))


CARRIED = verdict(False, "iteration i reads a[i - 1], which i - 1 writes", "write to a new array")
NATIVE = VariantReport(
    guards=[GuardReport("a", "is a 2-d array of float64"), GuardReport("dt", "is a float")],
    runs=1200,
    threads=2,
    lines=(at(3), at(4), at(5), at(7)),
    loops=[
        LoopReport(
            at(3),
            0,
            CARRIED,
            CARRIED,
            trips=Trips(99, "len(a) - 1", "measured"),
            reductions=(Reduction("s", "sum"),),
        ),
        LoopReport(
            at(4),
            1,
            verdict(True, "4 at a time"),
            verdict(False, "too little work"),
            lines=(at(4), at(5)),
        ),
    ],
    calls=[Stop(Span("<other>", 2), Reason("call", "print runs in Python"))],
    stops=[Stop(at(5), Reason("index", "the index is out of range"), count=1)],
    timing=Timing(capture=0.004, passes=0.00025, compile=0.2, native=1.5),
)
SMOOTH = RegionReport("smooth", "function", at(2), 7, "native", variants=[NATIVE])
DECLINED = Stop(at(5), Reason("type", "dt is a Decimal", "convert it to float"))


def draw(*regions, options=None, notices=(), **fields):
    return render(
        Report("In[2]", options or {}, list(regions), list(notices), sources=SOURCES, **fields)
    )


def test_native_function():
    options = {"target": "auto", "threads": 2, "fast": True, "eager": False}
    expected = """\
In[2] --threads 2 --fast

smooth, lines 2-7: native
  native            2 | def smooth(a, dt):
  native            3 |     for i in range(1, len(a)):
  vector            4 |         for j in range(9):
  Python, vector    5 |             a[i, j] += dt * a[i - 1, j]
  native            7 |         log(i)

  Assumes  a is a 2-d array of float64
           dt is a float
  Time     1,200 runs in 1.5 s, on 2 threads
           compiled in 204 ms (capture 4 ms, passes 250 µs, machine code 200 ms)
  Loops    line 3: for i in range(1, len(a)):
             - 99 iterations when it last ran (len(a) - 1)
             - reduces: sum in `s`
             - not vector, not parallel: iteration i reads a[i - 1], which i - 1 writes
               Remedy: write to a new array
             line 4: for j in range(9):
               - vector: 4 at a time
               - not parallel: too little work
  Calls    In[1], line 2: print(i)
             - print runs in Python
  Stops    line 5: a[i, j] += dt * a[i - 1, j]
             - the index is out of range (1 time)"""
    assert draw(SMOOTH, options=options) == expected


def test_recompile_names_its_guard_and_a_declined_variant_its_reason():
    second = VariantReport([], declined=DECLINED, trigger="dt was a float, and is now a Decimal")
    text = draw(replace(SMOOTH, variants=[NATIVE, second], problem=DECLINED))
    assert text.endswith("""\
  Variant 2 of 2, 0 hits
  Because  dt was a float, and is now a Decimal
  Python   line 5: a[i, j] += dt * a[i - 1, j]
             - dt is a Decimal
               Remedy: convert it to float""")


def test_region_that_stays_in_python():
    text = draw(RegionReport("smooth", "loop", at(4), 5, "python", problem=DECLINED))
    assert "Loop in smooth, lines 4-5: runs in Python" in text
    assert "Python    5 |     a[i, j] += dt * a[i - 1, j]" in text
    assert "Remedy: convert it to float" in text


def test_cold_regions_share_one_line():
    cold = [
        replace(SMOOTH, state="cold", variants=[]),
        RegionReport("smooth", "loop", at(3), 7, "cold"),
        *(RegionReport("<module>", "statement", at(n), n, "cold") for n in range(10, 18)),
    ]
    last = draw(SMOOTH, *cold).splitlines()[-1]
    assert last.endswith(": line 10, line 11, line 12, line 13, line 14, line 15 and 2 more")
    assert "--eager" in draw(*cold)
    assert "--eager does" not in draw(*cold, options={"eager": True})


def test_empty_report_and_notices():
    assert "nothing to compile" in draw()
    notice = Reason("gpu", "There is no GPU", "Use the CPU")
    assert draw(notices=[notice]) == "In[2]\nNote: There is no GPU. Use the CPU."


def test_long_region_shows_only_the_lines_that_matter():
    stop = Stop(Span("<long>", 150), Reason("kind", "word " * 80))
    text = draw(RegionReport("<module>", "statement", Span("<long>", 1), 200, "python", stop))
    assert "Python  150 | x150 = 150" in text
    assert "(198 other lines)" in text
    assert max(map(len, text.splitlines())) <= 100


def test_source_that_cannot_be_found():
    span = Span("<gone>", 3)
    variant = VariantReport([], loops=[LoopReport(span, 0, CARRIED, CARRIED)])
    text = draw(RegionReport("f", "function", span, 9, "native", variants=[variant]))
    assert "|" not in text
    assert "Loops    line 3\n" in text
    assert "not run yet" in text


def test_python_time_and_history():
    history = [Period(n, f"In[{n}]", 1, Timing(native=n)) for n in (3, 5)]
    assert draw(replace(SMOOTH, timing=Timing(python=0.01), history=history)).endswith(
        "  Overall  at least 10 ms in Python\n           by cell: In[3] 3 s, In[5] 5 s"
    )


def test_comparison_shows_a_speed_up_only_if_it_has_one():
    result = Difference("the result", "rounding", "differs by 2.0e-16 of its size", 2e-16)
    found = Comparison("f(a)", "rounding", (result,), 1.0, 0.04, 0.2, True, 25.0, 1, 5)
    assert draw(comparison=found).endswith("""\
f(a), both ways: the results agree, but for rounding
  Results  the result differs by 2.0e-16 of its size
  Time     1 s as Python (one run)
           40 ms compiled (best of 5 runs)
           25.0 times as fast
           compiling took another 200 ms""")
    assert "as fast" not in draw(comparison=replace(found, speedup=None))


def test_ir_and_assembly():
    text = draw(replace(SMOOTH, variants=[replace(NATIVE, ir="%0 = add\n", asm="f:\n\tret\n")]))
    assert text.endswith("  IR\n    %0 = add\n  Assembly\n    f:\n            ret")
