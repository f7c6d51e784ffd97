"""Numbers and names as every view writes them."""

from collections.abc import Iterator

from jupyter_jit.report import RegionReport, Report


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, scale in (("µs", 1e-6), ("ms", 1e-3), ("s", 1.0)):
        if seconds / scale < 999.5:
            return f"{round(seconds / scale, 2):.3g} {unit}"
    return f"{seconds:,.0f} s"


def size(number: int) -> str:
    """Returns a number of bytes."""
    for unit, scale in (("B", 1), ("kB", 1e3), ("MB", 1e6), ("GB", 1e9)):
        if number / scale < 999.5:
            return f"{number / scale:.3g} {unit}"
    return f"{number / 1e9:,.0f} GB"


def flags(report: Report) -> Iterator[str]:
    """Yields the options that are not at their defaults, as they are typed."""
    for name, value in report.options.items():
        if value is True:
            yield f"--{name}"
        elif value and value != "auto":
            yield f"--{name} {value}"


def title(region: RegionReport) -> str:
    first, last = region.span.line, region.last_line
    lines = f"lines {first}-{last}" if last > first else f"line {first}"
    name = region.name.replace(".<locals>", "")
    if region.kind == "function":
        return f"{name}, {lines}"
    # Names in angle brackets are Python's for code that has none.
    is_named = region.kind == "loop" and region.name[:1] != "<" and region.name != "top level"
    return f"{region.kind.capitalize()}{f' in {name}' if is_named else ''}, {lines}"
