"""The store alone. Whatever happens to it, a read gives what was written or nothing."""

import errno
import multiprocessing
import os
import random
import signal
import sys

import pytest

from jupyter_jit import cache
from jupyter_jit.cache import Entry

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="needs fork and owners"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning"),
]


def noise(seed, size=10_000):
    return random.Random(seed).randbytes(size)


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def exit_codes(*functions):
    children = [multiprocessing.get_context("fork").Process(target=each) for each in functions]
    for child in children:
        child.start()
    for child in children:
        child.join(120)
    return [child.exitcode for child in children]


def test_an_entry_is_found_by_its_ingredients(cache_folder):
    Entry("größe\udc80", 1).write(b"one")
    assert Entry("größe\udc80", 1).read() == b"one"
    assert Entry("größe\udc80", 1.0).read() is None


def test_the_default_folder_is_the_users(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("JUPYTER_JIT_CACHE_DIR")
    Entry().write(b"")
    (path,) = files(tmp_path)
    assert path.parents[1].name == "jupyter-jit"


def test_any_file_of_the_compiler_is_in_the_key(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "cache.py"))
    keys = []
    for name, text in ("a/b.ll", "1"), ("a/b.ll", "2"), ("c/d.py", "2"), ("__pycache__/e", "3"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        keys.append(cache._surroundings())
    assert len(set(keys[:3])) == 3
    assert keys[3] == keys[2]


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored, other: b"",
        lambda stored, other: stored[:-1],
        lambda stored, other: stored[:500] + bytes([stored[500] ^ 1]) + stored[501:],
        lambda stored, other: bytes(len(stored)),
        lambda stored, other: other,
    ],
    ids=["empty", "cut short", "one bit", "zeros", "another entry"],
)
def test_a_damaged_entry_is_a_miss_and_is_replaced(cache_folder, damage):
    entry, other = Entry(1), Entry(2)
    entry.write(noise(1))
    other.write(noise(2))
    entry._path.write_bytes(damage(entry._path.read_bytes(), other._path.read_bytes()))
    assert entry.read() is None
    entry.write(noise(1))
    assert entry.read() == noise(1)


def test_entries_are_private_and_only_private_ones_are_read(cache_folder, monkeypatch):
    entry = Entry()
    entry.write(b"code")
    assert not any(path.stat().st_mode & 0o077 for path in (cache_folder, *cache_folder.rglob("*")))
    entry._path.chmod(0o620)
    assert entry.read() is None
    entry._path.chmod(0o600)
    assert entry.read() == b"code"
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert entry.read() is None


def test_a_read_only_folder_is_still_read(cache_folder, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    Entry(1).write(b"old")
    with monkeypatch.context() as patch:  # permissions would not stop root
        for name in ("mkdir", "open", "utime", "replace", "unlink"):
            patch.setattr(os, name, refuse)
        Entry(2).write(b"new")
        found = Entry(1).read(), Entry(2).read()
    assert found == (b"old", None)


def test_a_file_in_place_of_the_folder_is_left_alone(cache_folder):
    cache_folder.write_text("mine")
    Entry().write(b"code")
    assert (Entry().read(), cache_folder.read_text()) == (None, "mine")


@pytest.mark.parametrize("is_killed", [False, True], ids=["full", "killed"])
def test_a_write_that_stops_half_way_leaves_the_old_entry(cache_folder, is_killed):
    import resource

    def write():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
        Entry().write(noise(1))

    Entry().write(b"old")
    assert exit_codes(write) == [-signal.SIGXFSZ if is_killed else 0]
    assert Entry().read() == b"old"
    drafts = set(files(cache_folder)) - {Entry()._path}
    assert [path.suffix for path in drafts] == [cache._SUFFIX] * is_killed


def test_it_keeps_to_its_room_and_to_its_own_files(cache_folder, monkeypatch):
    monkeypatch.setattr(cache.room, "megabytes", 1)
    used, unused = Entry("used"), Entry("unused")
    used.write(noise(0))
    unused.write(noise(0))
    notes = unused._path.with_name("notes.txt")
    notes.write_text("mine")
    for number in range(400):
        Entry(number).write(noise(number))
        assert used.read()
        os.utime(Entry(number)._path, (number, number))  # the clock is too coarse to order them
        if not number:
            os.utime(unused._path, (0, 0))
    assert 500_000 < sum(path.stat().st_size for path in files(cache_folder)) <= 1_000_000
    assert (unused.read(), Entry(399).read(), notes.read_text()) == (None, noise(399), "mine")
    before = files(cache_folder)
    Entry("too large").write(noise(0, 100_000))
    assert files(cache_folder) == before


def test_processes_write_read_and_evict_at_once(cache_folder, monkeypatch):
    def churn():
        hits = 0
        for number in random.Random(os.getpid()).choices(range(120), k=400):
            found = Entry(number).read()
            assert found in (None, noise(number))
            hits += found is not None
            Entry(number).write(noise(number))
        assert hits

    monkeypatch.setattr(cache.room, "megabytes", 1)
    assert exit_codes(churn, churn, churn) == [0, 0, 0]
