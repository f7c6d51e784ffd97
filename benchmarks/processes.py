"""Each measurement gets a process of its own, so that none inherits another's compiled code."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor


def fresh(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def shell():
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    return InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
