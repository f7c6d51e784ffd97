import pytest

from jupyter_jit.passes import dce, fuse, reuse
from tests.passes.rewrites import rewrites

FOR = "for[independent=True]"
NEW = "%u: f64[1C] = alloc[cause=0, zeroed=False] %n"


def loop(name, *lines):
    return "\n".join(
        [f"{FOR} ^{name} 0, %n, 0 -> (%{name}: i64) {{", *lines, f"yield ^{name}", "}"]
    )


CASES = {
    "a temporary array goes, and the next allocation comes first": f"""
      - %t: f64[1C] = alloc 99 state 1()
      + %u: f64[1C] = alloc 98 state 1()
        {FOR} ^i 0, %n, 0 -> (%i: i64) {{
          %1: f64 = load %a, %i
          %2: f64 = neg %1
      -   store %t, %2, %i
      -   yield ^i
      - }}
      - %u: f64[1C] = alloc 98 state 2(%t)
      - {FOR} ^j 0, %n, 0 -> (%j: i64) {{
      -   %3: f64 = load %t, %j
      -   %4: f64 = load %a, %j
      -   %5: f64 = add %3, %4
      -   store %u, %5, %j
      -   yield ^j
      +   %5: f64 = add %2, %1
      +   store %u, %5, %i
      +   yield ^i
        }}
        return %u
    """,
    "two sums": f"""
      - %s: f64 = {FOR} ^i 0, %n, 0, 0.0 -> (%i: i64, %p: f64) {{
      + %s: f64, %t: f64 = {FOR} ^i 0, %n, 0, 0.0, 1.0 -> (%i: i64, %p: f64, %q: f64) {{
          %1: f64 = load %a, %i
          %2: f64 = add %p, %1
      -   yield ^i %2
      - }}
      - %t: f64 = {FOR} ^j 0, %n, 0, 1.0 -> (%j: i64, %q: f64) {{
      -   %3: f64 = load %a, %j
      -   %4: f64 = sub %q, %3
      -   yield ^j %4
      +   %4: f64 = sub %q, %1
      +   yield ^i %2, %4
        }}
        return %s, %t
    """,
    "the second needs the sum": f"""
        %s: f64 = {FOR} ^i 0, %n, 0, 0.0 -> (%i: i64, %p: f64) {{
          %1: f64 = load %a, %i
          %2: f64 = add %p, %1
          yield ^i %2
        }}
        %t: f64 = {FOR} ^j 0, %n, 0, %s -> (%j: i64, %q: f64) {{
          %3: f64 = load %a, %j
          %4: f64 = sub %q, %3
          yield ^j %4
        }}
        return %t
    """,
    "the second reads a neighbour": f"""
        %t: f64[1C] = alloc 99
        {loop("i", "store %t, %x, %i")}
        {loop("j", "%1: i64 = add %j, 1", "%2: f64 = load %t, %1", "store %b, %2, %j")}
        return
    """,
    "inputs may overlap": f"""
        {loop("i", "store %a, %x, %i")}
        {loop("j", "%1: f64 = load %a, %j", "store %b, %1, %j")}
        return
    """,
    "a check after a store has no earlier state to take": f"""
        store %b, %x, 0
        {loop("i", "store %a, %x, %i")}
        check %c
        {loop("j", "%1: f64 = load %a, %j", "%2: f64 = neg %1", "store %a, %2, %j")}
        return
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_fuse(name):
    rewrites(CASES[name], fuse, dce)


def dividing(index, seen):
    return f"""
        %t: f64[1C] = alloc %n
        fill %t, %x
        {NEW}
        {loop("i", f"%1: f64 = load %t, {index}", "%2: f64 = div %1, %y", "store %u, %2, %i")}
        return {seen}
    """


def test_a_spent_temporary_array_holds_the_result():
    before = dividing("%i", "%u")
    after = before.replace(NEW, "").replace("%u", "%t")
    marked = [f"{mark} {x}" for mark, text in zip("-+", (before, after)) for x in text.split("\n")]
    rewrites("\n".join(marked), reuse)


@pytest.mark.parametrize(("index", "seen"), [("0", "%u"), ("%i", "%u, %t")])
def test_a_temporary_array_that_is_still_needed_stays(index, seen):
    rewrites(dividing(index, seen), reuse)
