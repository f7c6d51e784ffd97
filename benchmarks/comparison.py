"""The kernels under NumPy, Numba, JAX and us, side by side."""

from contextlib import ExitStack
from dataclasses import dataclass

from benchmarks import contenders
from benchmarks.checks import assert_agrees
from benchmarks.memory import Triad
from benchmarks.processes import Remote, take_turns
from benchmarks.tables import Table, summary

PEERS = {"NumPy": contenders.NumPy, "Numba": contenders.Numba, "JAX": contenders.Jax}
OURS = "%%jit"
LARGE = 10
# How many turns each contender gets, and for how many seconds it repeats each form in a turn.
TURNS, LARGE_TURNS = (4, 0.1), (2, 0.3)


@dataclass
class Figures:
    """What was measured of a kernel."""

    seconds: dict[str, float]
    is_native: bool
    memory: float | None  # our peak over NumPy's
    bandwidth: float | None  # the share of the machine's that we reach
    explanation: str | None = None


def measure(name, options, triad):
    with ExitStack() as stack:
        remotes = {
            peer: stack.enter_context(Remote(PEERS[peer], name))
            for peer in ("NumPy", *options.peers)
        }
        ours = stack.enter_context(Remote(contenders.Ours, name))
        remotes[OURS] = ours
        for remote in remotes.values():
            remote.wait()
        ours.call("warm")

        memory = _grow(remotes) if options.large else None
        seconds = take_turns(remotes, *(LARGE_TURNS if options.large else TURNS))
        _check(name, remotes)
        traffic, footprint = ours.call("traffic")
        share = traffic and traffic / seconds[OURS] / triad.call("bandwidth", footprint)
        figures = Figures(seconds, ours.call("was_native"), memory, share)
        if options.explain is not None:
            figures.explanation = ours.call("explain", options.explain)
        elif not options.large:
            figures.memory = _grow(remotes)
        return figures


def _grow(remotes):
    """Moves NumPy and us to the large size, and returns the ratio of the first calls' peaks.

    The system counts too coarsely for the small size, and later calls could find buffers ready.
    """
    peaks = []
    for label in (OURS, "NumPy"):
        remotes[label].call("resize", LARGE)
        peaks.append(remotes[label].call("peak"))
    return peaks[0] and peaks[0] / peaks[1]


def _check(name, remotes):
    (expected,) = remotes["NumPy"].call("answers")
    for label in remotes.keys() - {"NumPy"}:
        for number, answer in enumerate(remotes[label].call("answers"), 1):
            assert_agrees(answer, expected, f"{name} under {label}, form {number}")


def main(names, options):
    peers = ["NumPy", *options.peers]
    labels = [*peers, OURS]
    headings = [f"{label}, ms" for label in labels]
    headings += ["× NumPy", "× best peer", "Memory / NumPy's", "Bandwidth, %"]
    table, measured, rows = Table("Kernel", 18, headings), {}, []
    with Remote(Triad) as triad:
        for name in names:
            figures = measured[name] = measure(name, options, triad)
            ratios = [figures.seconds[peer] / figures.seconds[OURS] for peer in peers]
            rows.append([ratios[0], min(ratios), figures.memory])
            table.row(
                name if figures.is_native else f"{name} †",
                *(figures.seconds[label] * 1e3 for label in labels),
                *rows[-1],
                figures.bandwidth and figures.bandwidth * 100,
            )

    if len(rows) > 1:
        blank, columns = [None] * len(labels), list(zip(*rows))
        table.row("Geometric mean", *blank, *map(summary, columns), None)
        table.row("Worst", *blank, *map(summary, columns, (min, min, max)), None)
    if not all(figures.is_native for figures in measured.values()):
        print("\n† No native code ran.")
    for figures in measured.values():
        if figures.explanation:
            print(f"\n{figures.explanation}", end="")
    if options.chart:
        from benchmarks.chart import draw

        draw({name: figures.seconds for name, figures in measured.items()}, options.chart)
