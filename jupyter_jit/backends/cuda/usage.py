"""What a program's runs have asked of the device."""

from dataclasses import dataclass, field

from jupyter_jit.ir import Op
from jupyter_jit.report import Launch


@dataclass
class Usage:
    """`kernel` is the seconds from the start of each series of launches to its end."""

    launches: dict[Op, Launch] = field(default_factory=dict)
    uploads: int = 0
    downloads: int = 0
    bytes_up: int = 0
    bytes_down: int = 0
    compilations: int = 0
    compile: float = 0.0
    kernel: float = 0.0
    transfer: float = 0.0

    def launched(self, kernel: Op, blocks: int, threads: int) -> None:
        before = self.launches.get(kernel) or Launch(0, 0, threads)
        self.launches[kernel] = Launch(before.count + 1, max(before.blocks, blocks), threads)
