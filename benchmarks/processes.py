"""Each contender gets a process of its own, so that none inherits another's code or threads."""

import contextlib
import io
import math
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

_resident = None


def _process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def fresh(function, *arguments):
    with _process() as process:
        return process.submit(function, *arguments).result()


class Remote:
    """An object that is made in another process, in the background, and lives there."""

    def __init__(self, factory, *arguments):
        self._process = _process()
        self._made = self._process.submit(_make, factory, arguments)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._process.shutdown()

    def wait(self):
        self._made.result()

    def call(self, method, *arguments):
        """Returns once the method has returned and the process has gone quiet."""
        self.wait()
        return self._process.submit(_call, method, arguments).result()


@contextlib.contextmanager
def started(makers):
    """Gives a `Remote` for each factory and its arguments, which are made one after another."""
    with contextlib.ExitStack() as stack:
        remotes = {}
        for key, maker in makers.items():
            remotes[key] = stack.enter_context(Remote(*maker))
            remotes[key].wait()
        yield remotes


def _make(factory, arguments):
    global _resident
    _resident = factory(*arguments)
    go_quiet()


def _call(method, arguments):
    result = getattr(_resident, method)(*arguments)
    go_quiet()
    return result


def go_quiet(nap=0.01, most_naps=50):
    """Idle threads spin for a while before they sleep, on the cores that the next process needs."""
    for _ in range(most_naps):
        before = time.process_time()
        time.sleep(nap)
        if time.process_time() - before < nap / 10:
            return


def take_turns(remotes, rounds, seconds):
    """Returns each one's best time from its `best` method. Turns spread the machine's drift."""
    best = dict.fromkeys(remotes, math.inf)
    for _ in range(rounds):
        for name, remote in remotes.items():
            best[name] = min(best[name], remote.call("best", seconds))
    return best


def best_within(seconds, timed):
    """Returns the least that `timed` returns when it is called, at least once, for so long."""
    deadline, best = time.perf_counter() + seconds, timed()
    while time.perf_counter() < deadline:
        best = min(best, timed())
    return best


def shell():
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    return InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))


def explanation(ipython, line):
    """Returns what `%jit_explain` prints about the last `%%jit` cell."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        ipython.run_line_magic("jit_explain", line)
    return printed.getvalue()
