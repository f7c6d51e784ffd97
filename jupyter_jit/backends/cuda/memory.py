"""Keeps arrays on the device for as long as a run lasts.

Every array exists on the host, even a temporary one, whose pages are then never touched. A *mirror*
is the device's copy of a range of the host's addresses. So views and aliases meet on the device
exactly as they do on the host, and a mirror goes when its array does.
"""

import ctypes
import time
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from jupyter_jit.backends.cuda.device import Device, Memory
from jupyter_jit.backends.cuda.usage import Usage

NDArray = np.ndarray[Any, Any]

# No element needs more, so a mirror that starts at the same remainder keeps them all aligned.
ALIGNMENT = 16


class Extent(NamedTuple):
    """The bytes that an array spans. If it leaves gaps, the last three say where."""

    lo: int
    hi: int
    first: int
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()

    @staticmethod
    def of(array: NDArray) -> "Extent":
        return Extent.spanning(array.__array_interface__["data"][0], array)

    @staticmethod
    def spanning(first: int, array: Any) -> "Extent":
        lo = hi = first
        if array.flags.c_contiguous or array.flags.f_contiguous:
            return Extent(lo, lo + array.nbytes, first)
        for length, stride in zip(array.shape, array.strides, strict=True):
            lo, hi = lo + min((length - 1) * stride, 0), hi + max((length - 1) * stride, 0)
        size = array.itemsize
        return Extent(lo, hi + size, first, (*array.shape, size), (*array.strides, 1))

    def within(self, span: Any) -> NDArray:
        """Returns its bytes, out of a buffer that holds all from `lo` to `hi`."""
        return np.ndarray(self.shape, np.uint8, span, self.first - self.lo, self.strides)


@dataclass(eq=False)
class Mirror:
    """The device is ahead of the host in the parts that are `written`, and behind if it `needs`.

    `saved` is what a failure goes back to: the number of the checkpoint, and the two as they were.
    """

    lo: int
    hi: int
    needs: Literal["upload", "zeros", None]
    is_visible: bool
    memory: Memory | None = None
    written: set[Extent] = field(default_factory=set)
    owners: list[object] = field(default_factory=list)
    saved: tuple[int, Memory | None, set[Extent]] | None = None
    is_borrowed: bool = False

    def at(self, address: int) -> Memory:
        assert self.memory is not None
        return self.memory + (address - self.lo)

    def discard(self, *ignored: object) -> None:
        self.lo = self.hi = 0
        self.memory = self.saved = None
        self.written, self.owners = set(), []


class Place(NamedTuple):
    """Where an admitted array is. `address` is that of its first element on the device."""

    array: Callable[[], object]
    extent: Extent
    mirror: Mirror
    address: np.uint64

    @property
    def memory(self) -> Memory:
        return self.mirror.at(self.extent.first)


class Mirrors:
    """Both `drain` and `synchronise` wait for the kernels. The latter raises if one has failed."""

    def __init__(
        self,
        device: Device,
        usage: Usage,
        synchronise: Callable[[], None],
        drain: Callable[[], None],
    ) -> None:
        self._device, self._usage = device, usage
        self._synchronise, self._drain = synchronise, drain
        self._mirrors: list[Mirror] = []
        self._places: dict[int, Place] = {}
        self.has_changed_the_host = False

    # Towards the device

    def made(self, array: NDArray, *, zeroed: bool) -> None:
        """Notes a new array, which Python has not seen and which needs no upload."""
        if array.size:
            extent = Extent.of(array)
            self._add(Mirror(extent.lo, extent.hi, "zeros" if zeroed else None, False), array)

    def borrow(self, array: NDArray, memory: Memory) -> None:
        """Notes that an array's elements are in this memory of the device, and are to stay."""
        extent = Extent.of(array)
        self._add(
            Mirror(extent.lo, extent.hi, None, False, memory, {extent}, is_borrowed=True), array
        )

    def has_any(self, arrays: Iterable[NDArray | None]) -> bool:
        """Whether one of these arrays is on the device, or would need no upload."""
        mirrors = (m for x in arrays if x is not None for m in self._meeting(Extent.of(x)))
        return any(mirror.needs != "upload" for mirror in mirrors)

    def admit(self, arrays: Iterable[NDArray | None]) -> None:
        """Makes room for these arrays, or raises MemoryError."""
        new = [x for x in arrays if x is not None and x.size and not self._known(x)]
        if not new:
            return
        extents = list(map(Extent.of, new))
        for array, extent in zip(new, extents, strict=True):
            self._cover(array, extent)
        for extent in extents:
            (mirror,) = self._meeting(extent)
            if mirror.memory is None:
                mirror.memory = self._allocate(mirror)

    def reading(self, array: NDArray | None) -> Place | None:
        """Brings an admitted array, or a view of one, up to date. An empty one has no place."""
        if array is None or not array.size:
            return None
        place = self._known(array) or self._locate(array)
        mirror = place.mirror
        if mirror.needs == "zeros":
            self._device.clear(mirror.memory, mirror.hi - mirror.lo)
        elif mirror.needs == "upload":
            self._timed(self._device.upload, mirror.memory, mirror.lo, mirror.hi - mirror.lo)
            self._usage.uploads += 1
            self._usage.bytes_up += mirror.hi - mirror.lo
        mirror.needs = None
        return place

    def writing(self, place: Place, checkpoint: int | None) -> None:
        """Is told before the device writes an array, and of the checkpoint that it must keep."""
        mirror = place.mirror
        if checkpoint is not None and not (mirror.saved and mirror.saved[0] == checkpoint):
            mirror.saved = None
            mirror.saved = checkpoint, self._backup(mirror), mirror.written.copy()
        mirror.written.add(place.extent)

    def _backup(self, mirror: Mirror) -> Memory | None:
        """None means that the host's copy serves."""
        if not mirror.written:
            return None
        try:
            backup = self._allocate(mirror)
        except MemoryError:
            self._download(mirror)
            return None
        self._device.copy(backup, mirror.memory, mirror.hi - mirror.lo)
        return backup

    def restore(self, checkpoint: int) -> None:
        for mirror in self._mirrors:
            if mirror.saved and mirror.saved[0] == checkpoint:
                _, backup, mirror.written = mirror.saved
                if backup is None:
                    mirror.needs = "upload"
                else:
                    self._device.copy(mirror.memory, backup, mirror.hi - mirror.lo)
            mirror.saved = None

    def forget_saved(self) -> None:
        for mirror in self._mirrors:
            mirror.saved = None

    # Towards the host

    def fetch(self, array: NDArray, *, writes: bool = False) -> None:
        """Readies an array for the host's own code."""
        for mirror in self._meeting(Extent.of(array)):
            self._refresh(mirror)
            mirror.needs = "upload" if writes else mirror.needs

    def element(self, array: NDArray, index: tuple[int, ...]) -> NDArray:
        """Returns one element as an array, and leaves the others on the device."""
        place = array[(*index, None)]
        extent = Extent.of(place)
        for mirror in self._meeting(extent):
            if mirror.written:
                self._synchronise()
                place = np.empty(1, array.dtype)
                source = mirror.at(extent.lo)
                self._timed(self._device.download, Extent.of(place).lo, source, place.nbytes)
        return place

    def hand_over(self, values: Iterable[object], *, everything: bool) -> None:
        """Gives Python these values and, if it may look, all else that it knows. It may write."""
        if everything:
            self._places.clear()  # NumPy refuses to resize an array that has a weak reference.
        arrays = (value for value in values if type(value) is np.ndarray)
        mirrors = [mirror for array in arrays for mirror in self._meeting(Extent.of(array))]
        mirrors += [mirror for mirror in self._mirrors if everything and mirror.is_visible]
        for mirror in mirrors:
            self._refresh(mirror)
            mirror.needs = "upload"
            if not mirror.is_borrowed:
                mirror.discard()

    def _refresh(self, mirror: Mirror) -> None:
        if mirror.written:
            self._synchronise()
            self._download(mirror)

    def _download(self, mirror: Mirror) -> None:
        """Leaves the gaps in an array alone, since they may be another thread's, or read-only."""
        self.has_changed_the_host |= mirror.is_visible
        done: list[Extent] = []
        for part in sorted(mirror.written, key=lambda each: (each.lo - each.hi, each.shape)):
            size = part.hi - part.lo
            if any(whole.lo <= part.lo and part.hi <= whole.hi for whole in done):
                continue
            if part.shape:
                span = np.empty(size, np.uint8)
                self._receive(Extent.of(span).lo, mirror.at(part.lo), size)
                part.within((ctypes.c_char * size).from_address(part.lo))[...] = part.within(span)
            else:
                self._receive(part.lo, mirror.at(part.lo), size)
                done.append(part)
        mirror.written = set()

    def _receive(self, address: int, source: Memory, size: int) -> None:
        self._timed(self._device.download, address, source, size)
        self._usage.downloads += 1
        self._usage.bytes_down += size

    # Bookkeeping

    def _known(self, array: NDArray) -> Place | None:
        place = self._places.get(id(array))
        return place if place and place.array() is array and place.mirror.hi else None

    def _locate(self, array: NDArray) -> Place:
        extent = Extent.of(array)
        (mirror,) = self._meeting(extent)
        address = np.uint64(mirror.at(extent.first).ptr)
        place = self._places[id(array)] = Place(weakref.ref(array), extent, mirror, address)
        return place

    def _meeting(self, extent: Extent) -> list[Mirror]:
        lo, hi = extent[:2]
        return [each for each in self._mirrors if each.lo < hi and lo < each.hi and lo < hi]

    def _cover(self, array: NDArray, extent: Extent) -> None:
        """Sees to it that one mirror holds all of an array, and of those that overlap it."""
        others = self._meeting(extent)
        if len(others) == 1 and others[0].lo <= extent.lo and extent.hi <= others[0].hi:
            return
        ends = [extent.lo, extent.hi, *(end for each in others for end in (each.lo, each.hi))]
        mirror = Mirror(min(ends), max(ends), "upload", is_visible=True)
        for other in others:
            self._refresh(other)
            mirror.owners += (x for x in other.owners if isinstance(x, np.ndarray))
            other.discard()
        self._add(mirror, array)

    def _add(self, mirror: Mirror, array: NDArray) -> None:
        while isinstance(array.base, np.ndarray):
            array = array.base
        # Memory that is not an array's own may outlive it, and must then still be written back.
        mirror.owners.append(weakref.ref(array, mirror.discard) if array.flags.owndata else array)
        self._mirrors = [*(each for each in self._mirrors if each.hi), mirror]

    def _allocate(self, mirror: Mirror) -> Memory:
        lead = mirror.lo % ALIGNMENT
        return self._device.allocate(lead + mirror.hi - mirror.lo) + lead

    def _timed(self, transfer: Callable[..., None], *arguments: object) -> None:
        self._drain()
        start = time.perf_counter()
        transfer(*arguments)
        self._usage.transfer += time.perf_counter() - start

    def close(self) -> None:
        self._places.clear()
        for mirror in self._mirrors:
            mirror.discard()
