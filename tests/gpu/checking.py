"""Runs a script with `--target gpu`, and looks at what the device was asked to do."""

from tests.runtime.harness import native, partly_native


def loops_on(session, on_gpu=True):
    """Returns the lines of the loops that are on the GPU, or those that are not."""
    return sorted({x.span.line for x in session.loops() if x.gpu and x.gpu.applied == on_gpu})


def launches(session):
    return sum(loop.launch.count for loop in session.loops() if loop.launch)


def transfers(session):
    moved = [variant.transfers for variant in session.variants() if variant.transfers]
    return sum(each.uploads for each in moved), sum(each.downloads for each in moved)


def source(session):
    """Returns the kernels, without what they all share."""
    files = (variant.cuda or "" for variant in session.variants(cuda=True))
    return "".join(file.partition("// namespace jj")[2] for file in files)


def on_gpu(script, *, ulp=16, partly=False, **options):
    """Asserts that the script does what it does in Python, and that kernels ran."""
    session = (partly_native if partly else native)(script, target="gpu", ulp=ulp, **options)
    assert launches(session), [loop.gpu for loop in session.loops()]
    assert not [notice for unit in session.units for notice in unit.notices]
    return session
