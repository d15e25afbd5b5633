"""The epilogue of mathdx.matmul: its text, and the checks and the C++ of the values that it reads."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _native
from ._frameworks import of_type
from ._kernels import cpp_number_type
from ._views import all_rows, matrix

_OWN_NAMES = ("x", "row", "col", "batch")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_ELEMENT = r"\s*(?:\(\s*row\s*,\s*col\s*\)|\[\s*row\s*\]\s*\[\s*col\s*\])"
_PLAIN = r"\s*(row|col|batch|0|[1-9]\d{0,17})\s*"
_INDEX = rf"\s*\[{_PLAIN}\]"
_INDICES = rf"\s*(?:\({_PLAIN},{_PLAIN}\)|\[{_PLAIN}\]\s*\[{_PLAIN}\])"
# The place is const, so only a scope of the text's own, or the preprocessor, could change it.
_MAY_HIDE_NAMES = re.compile(r"""[{#\\"']|<%|%:|\b(?:for|while|switch)\b|\b(?:row|col|batch)[\s)]*(?:=(?!=)|\()""")


class Value(NamedTuple):
    """In C++. In `made_by`, {0} is the kernel's parameter."""

    name: str
    parameter: str
    seen_as: str
    made_by: str
    takes_count: bool = False  # in a parameter of its own, {0}_count
    element: str | None = None  # the type of {0}_element, which the tile reads


class Code(NamedTuple):
    text: str
    is_body: bool  # and not an expression
    values: tuple[Value, ...]


class _Matrix(NamedTuple):
    name: str
    dtype: str | None  # to read it as
    follows_batches: bool  # it is only read at (row, col), has the output's shape, and its rows are evenly spaced


def _uses(name: str, rest: str = "") -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(name)}(?!\w){rest}")


class Epilogue:
    def __init__(
        self, text: str, values: Mapping[str, Any], shape: tuple[int, ...], batches: int, is_double: bool
    ) -> None:
        if not isinstance(text, str):
            raise TypeError(f"argument 'epilogue' has type {type(text).__name__}, but must be C++ in a str")
        self._text, self._shape, self._is_double = text, shape, is_double
        self._extents = {"row": shape[-2], "col": shape[-1], "batch": batches}
        self._code = _COMMENT.sub(" ", text)
        if not self._code.strip():
            raise ValueError("argument 'epilogue' is empty; it is 'x' for the product itself")
        self._trusts_indices = _MAY_HIDE_NAMES.search(self._code) is None
        self._matrices: list[_Matrix] = []
        self._counts: list[int] = []
        self._joins_rows = False
        self._values = tuple(self._read(name, value) for name, value in values.items())

    def code(self) -> Code:
        return Code(self._text, _uses("return").search(self._code) is not None, self._values)

    def join_rows(self) -> bool:
        """Takes all batches as the rows of one matrix, unless the text could tell."""
        rest = self._code
        for each in self._matrices:
            if not each.follows_batches:
                return False
            rest = _uses(each.name, _ELEMENT).sub(" ", rest)
        self._joins_rows = re.search(r"\b(row|batch)\b|[#\\]", rest) is None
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
            raise TypeError(f"argument '{name}' has type {type(value).__name__}, but must be a number or an array")
        if not hasattr(value, "dtype") and self._is_double:
            kind = kind.replace("float", "double")
        return Value(name, kind, f"widened<{kind}>", f"static_cast<widened<{kind}>>({{0}})")

    def _read_array(self, name: str, array: Any) -> Value:
        dtype, shape, has_even_rows = _native.describe_array(array, name)
        if "x2" in dtype or "e8m0" in dtype:
            raise TypeError(f"argument '{name}' has dtype {dtype}, which an epilogue cannot read")
        if 0 in shape and 0 not in self._shape:
            raise ValueError(f"argument '{name}' has shape {shape}, so it has nothing to read")
        kind = _native.cpp_name(dtype)
        if not shape:
            return Value(name, f"const {kind}*", f"widened<{kind}>", f"static_cast<widened<{kind}>>(*{{0}})")
        if len(shape) == 1:
            return self._read_vector(name, kind, shape)
        return self._read_matrix(name, array, dtype, shape, has_even_rows)

    def _are_all_known(self, name: str, pattern: str) -> bool:
        everywhere = _uses(name).findall(self._code)
        return self._trusts_indices and len(_uses(name, pattern).findall(self._code)) == len(everywhere)

    def _check_indices(self, name: str, shape: tuple[int, ...], pattern: str) -> None:
        for use in _uses(name, pattern).finditer(self._code):
            indices = [each for each in use.groups() if each is not None]
            for index, extent in zip(indices, shape[-len(indices) :], strict=True):
                if index in self._extents and extent != self._extents[index]:
                    needed = f"{self._extents[index]} for `{index}`"
                    raise ValueError(f"argument '{name}' has shape {shape}, but {use[0]} needs an extent of {needed}")
                if index not in self._extents and extent <= int(index):
                    raise ValueError(f"argument '{name}' has shape {shape}, so it has no {use[0]}")

    def _read_vector(self, name: str, kind: str | None, shape: tuple[int, ...]) -> Value:
        self._check_indices(name, shape, _INDEX)
        if self._are_all_known(name, _INDEX):
            return Value(name, f"const {kind}*", f"vector_value<{kind}, ::mathdx::python::trusted>", "{{{{}}, {0}}}")
        self._counts += shape
        return Value(
            name,
            f"const {kind}*",
            f"vector_value<{kind}, ::mathdx::python::checked>",
            "{{inside, {0}, {0}_count}}",
            True,
        )

    def _read_matrix(self, name: str, array: Any, dtype: str, shape: tuple[int, ...], has_even_rows: bool) -> Value:
        if len(shape) > 2 and shape[:-2] != self._shape[:-2]:
            raise ValueError(f"argument '{name}' has shape {shape}, but the product's batches are {self._shape[:-2]}")
        self._check_indices(name, shape, _INDICES)
        is_read_in_place = self._are_all_known(name, _ELEMENT)
        stored = "uint8" if dtype == "bool" else None  # which no matrix holds
        self._matrices.append(_Matrix(name, stored, is_read_in_place and shape == self._shape and has_even_rows))
        kind = _native.cpp_name(stored or dtype)
        parameter = f"matrix_view<const {kind}>"
        if is_read_in_place:
            return Value(name, parameter, f"element_value<{kind}>", "{{{{{0}_element}}}}", element=kind)
        order = "row_major" if _native.describe_operand(matrix(array, stored), name, True, False)[3] else "col_major"
        index, given = ("trusted", "{{}}") if self._are_all_known(name, _INDICES) else ("checked", "inside")
        seen_as = f"matrix_value<{kind}, ::mathdx::python::{index}, ::mathdx::{order}>"
        return Value(name, parameter, seen_as, "{{" + given + ", {0}, batch}}")
