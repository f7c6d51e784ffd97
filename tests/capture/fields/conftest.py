import pytest

from jupyter_jit import ir, passes


@pytest.fixture(autouse=True)
def verified(monkeypatch, little_room):
    """Holds the IR to its rules before and after the passes for fields."""
    pipeline = []
    for name, run in passes.PIPELINE:
        pipeline += [
            (name, run),
            *[("verify", ir.verify)] * (name in ("lookups", "blocks", "levels")),
        ]
    monkeypatch.setattr(passes, "PIPELINE", pipeline)
