"""What solvers and FFTs share."""

from dataclasses import dataclass

from ..epilogue import Epilogue
from ..kernel import F32, F64, I32, Kernel, Type


@dataclass(frozen=True)
class Values:
    part: Type
    is_complex: bool

    @property
    def name(self) -> str:
        return f"complex<{self.part.name}>" if self.is_complex else self.part.name

    @property
    def size(self) -> int:
        return self.part.size * (2 if self.is_complex else 1)

    def keys(self) -> dict[str, object]:
        return {"precision": self.part.precision, "data_type": f"data_type::{'complex' if self.is_complex else 'real'}"}


def draw_values(kernel: Kernel) -> Values:
    return Values(kernel.pick(F32, F32, F64), kernel.chance(0.4))


def store_tile(e: Epilogue) -> str:
    """Gives a matrix of integers in which all of the epilogue's threads see the tile."""
    stored = e.output("stored", I32)
    e.device(f"acc.store(tile.of({stored}));", e.threads.barrier)
    e.reference(f"test.expect({stored}, x);")
    return stored
