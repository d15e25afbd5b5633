"""The types of values, as NumPy, Numba and C++ name them."""

from typing import Any, NamedTuple

import numpy as np
from numba.cuda import types
from numba.cuda.np.numpy_support import from_dtype

from ._vectors import Complex, VectorType, np_float16x2

_CPP_FLOATS = {"float16": "__half", "float32": "float", "float64": "double"}
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
PARTS = (*_CPP_FLOATS, *_INTEGERS)


class Element(NamedTuple):
    part: str  # one of PARTS
    is_complex: bool = False

    @staticmethod
    def of(kind: types.Type) -> "Element | None":
        if isinstance(kind, types.Complex):
            return Element(kind.underlying_float.name, True)
        if isinstance(kind, VectorType):
            return Element(kind.part.name, True) if kind.count == 2 else None
        if kind == from_dtype(np_float16x2):
            return Element("float16", True)
        name = types.unliteral(kind).name
        return Element(name) if name in PARTS else None

    @property
    def bytes(self) -> int:
        return int(np.dtype(self.part).itemsize) * (2 if self.is_complex else 1)

    @property
    def precision(self) -> str:
        """The descriptor's name for it."""
        return f"{self.part[0]}{8 * np.dtype(self.part).itemsize}"

    @property
    def cpp(self) -> str:
        part = _CPP_FLOATS.get(self.part, f"std::{self.part}_t")
        return f"mathdx::complex<{part}>" if self.is_complex else part

    @property
    def numba(self) -> types.Type:
        part = getattr(types, self.part)
        return VectorType(part, 2) if self.is_complex else part

    @property
    def value_type(self) -> Any:
        part = np.dtype(self.part).type
        return Complex(part) if self.is_complex else part

    def __str__(self) -> str:
        return f"complex {self.part}" if self.is_complex else self.part
