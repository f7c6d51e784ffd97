"""Numbers and names as every view writes them."""

from collections.abc import Iterator

from jupyter_jit.report import (
    Launch,
    LayoutReport,
    LevelReport,
    MeshReport,
    RegionReport,
    Report,
    Transfers,
)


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
    return f"{number / 1e9:,.0f} GB" if number < 1e15 else f"{number:.1e} B"


def shape(layout: LayoutReport) -> str:
    return " \N{MULTIPLICATION SIGN} ".join(
        "unbounded" if n is None else str(n) for n in layout.shape
    )


def occupancy(level: LevelReport) -> str:
    return "unbounded" if level.cells is None else _percent(level.active, level.cells)


def against_dense(layout: LayoutReport) -> str:
    used, dense = sum(level.nbytes for level in layout.levels), layout.dense_bytes
    if dense is None:
        return f"{size(used)} in all. No dense array could hold it."
    share = f"{_percent(used, dense)} of the {size(dense)} that dense arrays take"
    return f"{size(used)} in all, or {share}."


def _percent(part: int, whole: int) -> str:
    percent = 100 * part / whole
    return (
        "under 0.01%"
        if 0 < percent < 0.01
        else f"{percent:,.0f}%"
        if percent >= 10
        else f"{percent:.2g}%"
    )


def launches(launch: Launch) -> str:
    times = "1 launch" if launch.count == 1 else f"{launch.count:,} launches"
    return f"{times} of up to {count(launch.blocks, 'block')} of {count(launch.threads, 'thread')}"


def transfers(moved: Transfers) -> list[str]:
    return [
        f"{size(moved.bytes_up)} to the GPU in {count(moved.uploads, 'transfer')}",
        f"{size(moved.bytes_down)} back in {count(moved.downloads, 'transfer')}",
    ]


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


def patches(mesh: MeshReport) -> str:
    patches = f"{mesh.patches:,} patch" + "es" * (mesh.patches != 1)
    return f"{patches} in {mesh.waves:,} wave" + "s" * (mesh.waves != 1)
