"""What the user may ask for."""

from dataclasses import dataclass


class StrictError(RuntimeError):
    """Raised under `--strict` where a loop would stay in Python, or the GPU cannot be used."""

    __module__ = "jupyter_jit"


@dataclass(frozen=True)
class Options:
    """The options of `%%jit` and `jit`. docs/magics.md says what each does."""

    target: str = "auto"
    threads: int | None = None
    fast: bool = False
    eager: bool = False
    strict: bool = False
    quiet: bool = False

    def __post_init__(self) -> None:
        if self.target not in ("auto", "cpu", "gpu"):
            raise ValueError(f"target must be 'auto', 'cpu' or 'gpu', not {self.target!r}")
        if self.threads is not None and (type(self.threads) is not int or self.threads < 1):
            raise ValueError(f"threads must be a whole number from 1 up, not {self.threads!r}")
        if self.target == "gpu":
            object.__setattr__(self, "fast", True)

    @property
    def at_first_use(self) -> bool:
        """`strict` cannot wait until a loop is hot, or whether it raises would depend on timing.

        Nor does `gpu`, since one call on large arrays is what it is for.
        """
        return self.eager or self.strict or self.target == "gpu"
