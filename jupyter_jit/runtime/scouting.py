"""Under `--target auto`, notices when a variant's work on the CPU would pay for the GPU.

The region is then captured again for the GPU, with the promise of the mode in force.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from jupyter_jit.backends import cuda
from jupyter_jit.runtime.offloading import Offload, Run

if TYPE_CHECKING:
    from jupyter_jit.runtime.regions import Region
    from jupyter_jit.runtime.variants import Variant

IS_ON = False
"""The back end has not run on a real GPU, and the figures below are guesses until it has."""

# The seconds on the CPU that repay starting CuPy and compiling kernels.
_REPAID = 2.0
# A run must take so many times as long as a copy of its arrays each way, and a launch's delay.
_MARGIN, _BYTES_PER_SECOND, _DELAY = 4, 8e9, 0.001
# Once the GPU is chosen, it gets the runs whose arrays are at least this share as large.
_STILL_LARGE = 0.25


def size_of(inputs: Iterable[object]) -> int:
    return sum(value.nbytes for value in inputs if type(value) is np.ndarray)


class Scout:
    """Times a variant's runs, until it has made up its mind."""

    def __init__(self, region: Region, variant: Variant) -> None:
        self._region, self._variant = region, variant
        self._start, self._size = 0.0, 0
        self._has_decided = False

    def timing(self, run: Run) -> Run:
        def timed(arguments: tuple[Any, ...]) -> Any:
            self._start, self._size = time.perf_counter(), size_of(arguments)
            payload = run(arguments)
            self._consider(unrecorded=False)
            return payload

        return timed

    def watching(self, changed: Callable[[list[Any]], bool]) -> Callable[[list[Any]], bool]:
        """Native code asks this now and then, so a long run can change over midway."""

        def look(sources: list[Any]) -> bool:
            self._consider(unrecorded=True)
            return changed(sources)

        return look

    def _consider(self, *, unrecorded: bool) -> None:
        variant, seconds = self._variant, time.perf_counter() - self._start
        is_repaid = variant.nanoseconds / 1e9 + seconds * unrecorded >= _REPAID
        cost = _DELAY + 2 * self._size / _BYTES_PER_SECOND
        if self._has_decided or not is_repaid or seconds < _MARGIN * cost:
            return
        self._has_decided = True
        assert variant.unoptimised
        if cuda.is_present() and Offload(variant.captured, variant.unoptimised).is_whole:
            self._region.experience.bytes_for_gpu = int(self._size * _STILL_LARGE)
            self._region.outgrow(variant)


def by_size(least: int, on_the_gpu: Run, on_the_cpu: Run) -> Run:
    return lambda arguments: (on_the_gpu if size_of(arguments) >= least else on_the_cpu)(arguments)
