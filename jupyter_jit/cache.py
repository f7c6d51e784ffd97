"""Keeps bytes on disk under the hash of all that they were made from.

Entries are never changed, only put in place whole and deleted, so processes need no lock. Whatever
goes wrong with one makes it a miss.
"""

import contextlib
import hashlib
import os
import platform
import stat
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs

_SUFFIX = ".jjit"
# One folder for each first digit of a key. Each has its share of the room, so a write looks at few.
_FOLDERS = 16
_BLOCK = 4096
_DIGEST = hashlib.sha256().digest_size


@dataclass
class Room:
    """How much the cache may hold. With none, it is neither read nor written."""

    megabytes: int = 256


room = Room()


def _surroundings() -> bytes:
    """Hashes the compiler's own files, and what it computes constants with."""
    features = sys.modules["numpy._core._multiarray_umath"].__cpu_features__
    digest = hashlib.sha256(
        repr((sys.version, sys.platform, platform.libc_ver(), np.__version__, features)).encode()
    )
    for folder, _, names in sorted(os.walk(Path(__file__).parent)):
        for name in sorted(names) if not folder.endswith("__pycache__") else ():
            with contextlib.suppress(OSError):  # an editor's lock is a link to nowhere
                digest.update(name.encode() + Path(folder, name).read_bytes())
    return digest.digest()


# Now and not at first use, since an upgrade may replace the files under a running kernel.
_SURROUNDINGS = _surroundings()


class Entry:
    """The place for what is made from `ingredients`, whose `repr` must say all about them."""

    def __init__(self, *ingredients: object) -> None:
        self._key = hashlib.sha256(_SURROUNDINGS + ascii(ingredients).encode()).digest()
        root = os.environ.get("JUPYTER_JIT_CACHE_DIR") or platformdirs.user_cache_dir(
            "jupyter-jit", appauthor=False
        )
        name = self._key.hex()
        self._path = Path(os.path.expanduser(root), name[0], name + _SUFFIX)  # noqa: PTH111

    def read(self) -> bytes | None:
        if not room.megabytes:
            return None
        try:
            with self._path.open("rb") as file:
                stored = file.read() if _is_private(os.fstat(file.fileno())) else b""
        except OSError:
            return None
        seal, packed = stored[:_DIGEST], stored[_DIGEST:]
        if seal != self._seal(packed):
            return None
        with contextlib.suppress(OSError):
            os.utime(self._path)
        return zlib.decompress(packed)

    def write(self, contents: bytes) -> None:
        if not room.megabytes:
            return
        folder = self._path.parent
        with contextlib.suppress(OSError):
            folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            folder.mkdir(0o700, exist_ok=True)
            packed = zlib.compress(contents, 1)
            if _make_room(folder, _DIGEST + len(packed)):
                _put(self._path, self._seal(packed) + packed)

    def _seal(self, packed: bytes) -> bytes:
        return hashlib.sha256(self._key + packed).digest()


def _is_private(file: os.stat_result) -> bool:
    """An entry is code that will be run, so nobody else may have had a hand in it."""
    if sys.platform == "win32":
        return True
    return file.st_uid == os.geteuid() and not file.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _put(path: Path, contents: bytes) -> None:
    """A draft that a killed process leaves looks like an entry, and is evicted in its turn."""
    handle, draft = tempfile.mkstemp(_SUFFIX, dir=path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(contents)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _make_room(folder: Path, size: int) -> bool:
    """Deletes the entries that were used longest ago, unless even all of them would not do."""
    left = room.megabytes * 10**6 // _FOLDERS - _on_disk(size)
    if left < 0:
        return False
    entries = []
    for each in list(os.scandir(folder)):
        if each.name.endswith(_SUFFIX):
            with contextlib.suppress(FileNotFoundError):
                entries.append((each.stat().st_mtime_ns, each.stat().st_size, each.path))
    for _, taken, path in sorted(entries, reverse=True):
        left -= _on_disk(taken)
        if left < 0:
            Path(path).unlink(missing_ok=True)
    return True


def _on_disk(size: int) -> int:
    return size + -size % _BLOCK
