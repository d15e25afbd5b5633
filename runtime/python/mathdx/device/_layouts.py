"""How a tile lies in memory, and how much memory several take."""

import dataclasses
from typing import TYPE_CHECKING

from ._arguments import whole_number
from ._elements import Element

if TYPE_CHECKING:
    from ._matmul import Matmul

_VECTOR_BYTES = 16


@dataclasses.dataclass(frozen=True)
class Layout:
    """What a Matmul's `get_layout_*` and `suggest_layout_*` give, and `make_tensor` takes."""

    mm: "Matmul"
    memory: str  # "gmem", "smem" or "rmem"
    operand: str  # "a", "b" or "c"
    is_suggested: bool = False  # only of "smem"
    given_leading_dimension: int | None = None

    def __post_init__(self) -> None:
        given = self.given_leading_dimension
        if given is not None and given < self._extents[0]:
            raise ValueError(f"the leading dimension is {given}, but must be at least {self._extents[0]}")

    @property
    def _index(self) -> int:
        return "abc".index(self.operand)

    @property
    def _shape(self) -> tuple[int, int]:
        m, n, k = self.mm.size
        return ((m, k), (k, n), (m, n))[self._index]

    @property
    def _extents(self) -> tuple[int, int]:
        """The contiguous one first."""
        rows, cols = self._shape
        return (cols, rows) if self.mm._orders[self._index] == "row_major" else (rows, cols)

    @property
    def _element(self) -> Element:
        return self.mm._elements[self._index]

    @property
    def _leading_dimension(self) -> int:
        return self.given_leading_dimension or self.mm.leading_dimension[self._index]

    @property
    def size(self) -> int:
        """Its elements; in registers, one thread's."""
        return self.mm._traits.fragment_size if self.memory == "rmem" else self._shape[0] * self._shape[1]

    @property
    def cosize(self) -> int:
        """The elements that its array needs."""
        if self.memory == "rmem":
            return self.size
        if not self.is_suggested:
            return self._leading_dimension * self._extents[1]
        # make_tensor skips to an address on which the pattern starts, wherever the array does.
        traits, element_bytes = self.mm._traits, self._element.bytes
        needed = traits.suggested_cosize[self._index] * element_bytes + traits.suggested_alignment[self._index]
        return (needed + -needed % _VECTOR_BYTES) // element_bytes

    @property
    def alignment(self) -> int:
        """In bytes. It suits the `alignment` of Numba's arrays, except in global memory."""
        return self._element.bytes if self.memory == "gmem" else _VECTOR_BYTES

    @property
    def storage_bytes(self) -> int:
        return self.cosize * self._element.bytes

    def __str__(self) -> str:
        return f"{'suggest' if self.is_suggested else 'get'}_layout_{self.memory}_{self.operand}"


class SharedStorageCalc:
    """Adds up buffers that follow each other, each aligned."""

    def __init__(self) -> None:
        self._bytes = 0

    def add(self, alignment: int, size: int, count: int | Layout = 1) -> None:
        """Adds `count` elements of `size` bytes, or as many as a layout needs."""
        elements = count.cosize if isinstance(count, Layout) else count
        for name, value in ("alignment", alignment), ("size", size), ("count", elements):
            if whole_number(name, value) < 1:
                raise ValueError(f"{name} is {value}, but must be positive")
        self._bytes += -self._bytes % alignment + size * elements

    def get(self) -> int:
        return self._bytes
