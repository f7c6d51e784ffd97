"""Sparse fields beside Taichi's on the same layouts, and what a larger domain costs them."""

import numpy as np

from benchmarks import processes, tables
from benchmarks.fields.workloads import NAMES, WORKLOADS

__all__ = ["NAMES", "main"]

_ROUNDS, _SECONDS = 5, 0.3
# So many times as long along the first axis.
_LARGER = 10


def _ours(name, stretch):
    from benchmarks.fields.ours import Ours

    return Ours(name, stretch)


def _taichi(name):
    from benchmarks.fields.peer import Taichi

    return Taichi(name)


def _measure(name, with_taichi):
    """Returns milliseconds and ratios. Results are compared before anything is timed."""
    makers = {"ours": (_ours, name, 1), "larger": (_ours, name, _LARGER)}
    makers |= {"taichi": (_taichi, name)} if with_taichi else {}
    with processes.started(makers) as remotes:
        expected = remotes["ours"].call("result")
        for key, remote in remotes.items():
            slack = WORKLOADS[name].tolerance * np.abs(expected).max()
            np.testing.assert_allclose(remote.call("result"), expected, 0, slack, err_msg=key)
        best = processes.take_turns(remotes, _ROUNDS, _SECONDS)
        (cells, small), (_, large) = (remotes[key].call("size") for key in ("ours", "larger"))
    peer = best.get("taichi")
    speeds = 1000 * best["ours"], peer and 1000 * peer, peer and peer / best["ours"]
    return f"{cells:,}", *speeds, best["larger"] / best["ours"], large / small


def main(names, options):
    larger = f"{_LARGER} × domain"
    headings = ["Active cells", "%%jit, ms", "Taichi, ms", "× Taichi"]
    table = tables.Table("Fields", 18, [*headings, f"{larger}: time", f"{larger}: memory"])
    rows = []
    for name in names:
        rows.append(_measure(name, options.taichi))
        table.row(name, *rows[-1])
    table.row("Geometric mean", None, None, None, *map(tables.summary, [*zip(*rows)][3:]))
