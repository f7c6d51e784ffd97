"""Readies the loops of a derivative for vectors and threads."""

from jupyter_jit.autodiff.programs import Program


def run(program: Program) -> None:
    pass
