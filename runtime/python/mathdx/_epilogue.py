"""The epilogue of mathdx.matmul: its text, and the checks and the C++ of the values that it reads."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _native
from ._frameworks import of_type
from ._kernels import cpp_number_type
from ._views import View, all_rows, matrix

_OWN_NAMES = ("x", "row", "col", "batch")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_ELEMENT = r"\s*(?:\(\s*row\s*,\s*col\s*\)|\[\s*row\s*\]\s*\[\s*col\s*\])"
_INDEX = r"\s*\[\s*(row|col|0|[1-9]\d*)\s*\]"


class Value(NamedTuple):
    """In C++, where {} is the kernel's parameter."""

    name: str
    parameter: str
    seen_as: str
    made_by: str
    takes_count: bool = False  # in a parameter of its own, {}_count


class Code(NamedTuple):
    text: str
    is_body: bool  # and not an expression
    values: tuple[Value, ...]


@dataclasses.dataclass
class _Matrix:
    name: str
    dtype: str | None  # to read it as
    follows_batches: bool  # it is only read at (row, col), has the output's shape, and its rows are evenly spaced


def _uses(name: str, rest: str = "") -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.]){re.escape(name)}(?!\w){rest}")


class Epilogue:
    def __init__(self, text: str, values: Mapping[str, Any], shape: tuple[int, ...], is_double: bool) -> None:
        if not isinstance(text, str):
            raise TypeError(f"argument 'epilogue' is a {type(text).__name__}, but must be C++ in a str")
        self._text, self._shape, self._is_double = text, shape, is_double
        self._code = _COMMENT.sub(" ", text)
        self._is_body = _uses("return").search(self._code) is not None
        # An index is known to fit only if nothing in the text can give `row` or `col` another value.
        self._trusts_indices = not re.search(
            r"\b(row|col)\s*([-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--|[{#\\]|\b(int|auto|long|unsigned|short)\W+(row|col)\b",
            self._code,
        )
        self._matrices: list[_Matrix] = []
        self._counts: list[int] = []
        self._joins_rows = False
        self._values = tuple(self._read(name, value) for name, value in values.items())

    def code(self) -> Code:
        return Code(self._text, self._is_body, self._values)

    def join_rows(self) -> bool:
        """Takes all batches as the rows of one matrix, unless the text could tell."""
        rest = self._code
        for each in self._matrices:
            if not each.follows_batches:
                return False
            rest = _uses(each.name, _ELEMENT).sub(" ", rest)
        self._joins_rows = re.search(r"\b(row|batch)\b", rest) is None
        return self._joins_rows

    def arguments(self, values: Mapping[str, Any]) -> Iterable[Any]:
        if not self._matrices and not self._counts:
            return values.values()
        make = all_rows if self._joins_rows else matrix
        views = {each.name: make(values[each.name], each.dtype) for each in self._matrices}
        return [*{**values, **views}.values(), *self._counts]

    def _read(self, name: str, value: Any) -> Value:
        if not name.isidentifier():
            raise TypeError(f"the keyword {name!r} is no identifier, so no epilogue could name it")
        if name in _OWN_NAMES:
            raise TypeError(f"argument '{name}' has a name that the epilogue has already; choose another")
        if not _uses(name).search(self._code):
            raise TypeError(f"argument '{name}' is not used by the epilogue, which is {self._text!r}")
        if of_type(type(value)) is not None:
            return self._read_array(name, value)
        kind = cpp_number_type(value)
        if kind is None:
            given = "view" if isinstance(value, View) else type(value).__name__
            raise TypeError(f"argument '{name}' is a {given}, but an epilogue takes numbers and arrays")
        if not hasattr(value, "dtype") and self._is_double:
            kind = kind.replace("float", "double")
        return Value(name, kind, f"::mathdx::python::widened_type<{kind}>", "::mathdx::python::widened({})")

    def _read_array(self, name: str, array: Any) -> Value:
        dtype, shape, has_even_rows = _native.describe_array(array, name)
        if "x2" in dtype or "e8m0" in dtype:
            raise TypeError(f"argument '{name}' has dtype {dtype}, which an epilogue cannot read")
        kind = _native.cpp_name(dtype)
        if not shape:
            return Value(
                name, f"const {kind}*", f"::mathdx::python::widened_type<{kind}>", "::mathdx::python::widened(*{})"
            )
        uses = len(_uses(name).findall(self._code))
        if len(shape) == 1:
            indices = _uses(name, _INDEX).findall(self._code)
            self._check_vector(name, shape, indices)
            checks = len(indices) < uses or not self._trusts_indices
            self._counts += shape if checks else ()
            seen_as = f"::mathdx::python::vector_value<{kind}, {int(checks)}>"
            return Value(name, f"const {kind}*", seen_as, "{{{0}, {0}_count}}" if checks else "{{{}}}", checks)
        elements = len(_uses(name, _ELEMENT).findall(self._code))
        self._check_matrix(name, shape, is_read_in_place=elements > 0)
        checks = elements < uses or not self._trusts_indices
        # No matrix holds bool.
        stored = "uint8" if dtype == "bool" else None
        self._matrices.append(_Matrix(name, stored, not checks and shape == self._shape and has_even_rows))
        kind = _native.cpp_name(stored or dtype)
        order = "row_major" if _native.describe_operand(matrix(array, stored), name, True, False)[3] else "col_major"
        seen_as = f"::mathdx::python::matrix_value<{kind}, {int(checks)}, ::mathdx::{order}>"
        return Value(name, f"::mathdx::matrix_view<const {kind}>", seen_as, "{{{}, batch}}")

    def _check_vector(self, name: str, shape: tuple[int, ...], indices: list[str]) -> None:
        extents = {"row": self._shape[-2], "col": self._shape[-1]}
        for index in indices:
            if index in extents and shape[0] != extents[index] and self._trusts_indices:
                raise ValueError(f"argument '{name}' has shape {shape}, but {name}[{index}] needs ({extents[index]},)")
            if index not in extents and shape[0] <= int(index):
                raise ValueError(f"argument '{name}' has shape {shape}, so it has no {name}[{index}]")

    def _check_matrix(self, name: str, shape: tuple[int, ...], is_read_in_place: bool) -> None:
        if len(shape) > 2 and shape[:-2] != self._shape[:-2]:
            raise ValueError(f"argument '{name}' has shape {shape}, but the product's batches are {self._shape[:-2]}")
        if is_read_in_place and self._trusts_indices and shape[-2:] != self._shape[-2:]:
            raise ValueError(f"argument '{name}' has shape {shape}, but {name}(row, col) needs {self._shape}")
