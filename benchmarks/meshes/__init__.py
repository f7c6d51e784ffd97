"""Meshes in shuffled order beside tuned Numba's index arrays, and what making one costs."""

import numpy as np

from benchmarks import processes, tables
from benchmarks.meshes.workloads import CELLS, NAMES

__all__ = ["NAMES", "main"]

_ROUNDS, _SECONDS = 5, 0.2


def _ours(name):
    from benchmarks.meshes.ours import Ours

    return Ours(name, CELLS)


def _numba(name, reordered):
    from benchmarks.meshes.peer import Numba

    return Numba(name, CELLS, reordered)


def _measure(name, with_numba):
    """Returns milliseconds and ratios. Results are compared before anything is timed."""
    makers = {"ours": (_ours, name)}
    if with_numba:
        makers |= {"shuffled": (_numba, name, False), "reordered": (_numba, name, True)}
    with processes.started(makers) as remotes:
        expected = remotes["ours"].call("result")
        for key, remote in remotes.items():
            slack = 1e-9 * np.abs(expected).max()
            np.testing.assert_allclose(remote.call("result"), expected, 0, slack, err_msg=key)
        best = processes.take_turns(remotes, _ROUNDS, _SECONDS)
        set_up = remotes["ours"].call("seconds_to_set_up")
    ours, peer, reordered = map(best.get, ("ours", "shuffled", "reordered"))
    ratios = (each and each / ours for each in (peer, reordered))
    return 1000 * set_up, 1000 * ours, peer and 1000 * peer, *ratios


def main(names, options):
    headings = ["Set-up, ms", "%%jit, ms", "Numba, ms", "× Numba", "× Numba in our order"]
    table, rows = tables.Table("Meshes", 18, headings), []
    for name in names:
        rows.append(_measure(name, "Numba" in options.peers))
        table.row(name, *rows[-1])
    table.row("Geometric mean", None, None, None, *map(tables.summary, [*zip(*rows)][3:]))
