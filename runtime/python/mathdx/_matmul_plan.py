"""Checks the arguments of mathdx.matmul, and finds the kernel and the output for them."""

import math
import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _native
from ._epilogue import Epilogue
from ._frameworks import Array, dtype_name, empty_like
from ._matmul_kernel import Product, kernel_for
from ._toolkit import current_architecture
from ._views import Pipeline, View, all_rows, matrix

LAUNCH_KEYWORDS = frozenset(("stream", "workspace", "multiprocessors"))

_PRECISIONS = {
    **{"float8_e4m3fn": "e4m3", "float8_e5m2": "e5m2", "float16": "f16", "bfloat16": "bf16", "tfloat32": "tf32"},
    **{"float32": "f32", "float64": "f64", "complex32": "f16", "complex64": "f32", "complex128": "f64"},
    **{f"{kind}{bits}": f"{kind[0]}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
}
_WIDE_FLOATS = ("float16", "bfloat16", "float32", "float64")
_FLOATING = ("e4m3", "e5m2", "f16", "bf16", "tf32", "tf32x3", "f32", "f64")
_MIXED = ({"float8_e4m3fn", "float8_e5m2"}, {"int8", "uint8"})


class Operand(NamedTuple):
    cpp_type: str
    dtype: str
    shape: tuple[int, ...]
    is_row_major: bool
    is_quantised: bool  # scaled or packed
    row_groups: int | None
    col_groups: int | None
    device: int | None


def _describe(operand: Any, name: str) -> Operand:
    return Operand(*_native.describe_operand(operand, name, name != "b", name == "out"))


def _multiplied_dtypes(a: Operand, b: Operand, precision: str | None) -> tuple[str, str]:
    """Quantised values take the type of the other input, unless tensor cores multiply them as they are."""

    def own(operand: Operand, other: Operand) -> str:
        if operand.is_quantised and other.dtype in _WIDE_FLOATS and operand.dtype not in _WIDE_FLOATS:
            return other.dtype
        return "bfloat16" if operand.is_quantised and _PRECISIONS.get(operand.dtype, "i")[0] in "iu" else operand.dtype

    both = own(a, b), own(b, a)
    for name, dtype in zip("ab", both, strict=True):
        if dtype not in _PRECISIONS:
            raise TypeError(f"argument '{name}' has dtype {dtype}, which matmul does not multiply")
    converts = precision is not None and both[0].startswith("complex") == both[1].startswith("complex")
    if both[0] != both[1] and set(both) not in _MIXED and not converts:
        raise TypeError(f"argument 'b' has dtype {b.dtype}, but 'a' has {a.dtype}")
    return both


def _precisions(dtypes: tuple[str, str], precision: str | None) -> tuple[str, str, str]:
    if precision is not None and precision not in _FLOATING:
        raise ValueError(f"argument 'precision' is {precision!r}, but must be one of {', '.join(_FLOATING)}")
    a, b = (precision or _PRECISIONS[each] for each in dtypes)
    if a[0] not in "iu":
        return a, b, "f64" if a == "f64" else "f32"
    return a, b, a if a[1:] in ("32", "64") else "i32"


def _forms(forms: Any) -> tuple[tuple[int, ...], ...]:
    try:
        return tuple((operator.index(m), operator.index(n), operator.index(k)) for m, n, k in forms)
    except (TypeError, ValueError):
        raise TypeError(f"argument 'forms' is {forms!r}, but must be such as [(128, 128, 64)]") from None


def _usual_output(dtype: str) -> str:
    """Narrow inputs would seldom hold their own product."""
    if dtype.startswith("float8"):
        return "bfloat16"
    return {"tfloat32": "float32", **dict.fromkeys(("int8", "uint8", "int16", "uint16"), "int32")}.get(dtype, dtype)


def _output_shape(a: Operand, b: Operand) -> tuple[int, ...]:
    (*batch_a, m, k), (*batch_b, rows, n) = a.shape, b.shape
    if rows != k:
        raise ValueError(f"argument 'b' has shape {b.shape}, but needs {k} rows, as 'a' has shape {a.shape}")
    if a.col_groups is not None:
        return a.col_groups, m, n
    if a.row_groups is not None:
        return m, n
    longest = max(len(batch_a), len(batch_b))
    wide_a, wide_b = ([1] * (longest - len(batch)) + batch for batch in (batch_a, batch_b))
    if wide_a != wide_b and 1 not in (math.prod(batch_a), math.prod(batch_b)):
        raise ValueError(f"argument 'b' has shape {b.shape}, but needs no batches or those of 'a', which is {a.shape}")
    return *(wide_b if math.prod(batch_a) == 1 else wide_a), m, n


def _has_even_rows(array: Any, name: str) -> bool:
    return not isinstance(array, View) and bool(_native.describe_array(array, name)[2])


def _offsets_of(view: View) -> Array:
    return next(step[1] for step in reversed(view._steps) if step[0] == "grouped")


class Plan:
    def __init__(
        self,
        a: Any,
        b: Any,
        out: Any,
        text: str,
        dtype: object,
        precision: str | None,
        forms: Any,
        values: Mapping[str, Any],
    ) -> None:
        first, second = _describe(a, "a"), _describe(b, "b")
        dtypes = _multiplied_dtypes(first, second, precision)
        precisions = _precisions(dtypes, precision)
        self._shape = _output_shape(first, second)
        self._dtype = _usual_output(dtypes[0]) if dtype is None else dtype_name(dtype)
        output = self._describe_output(out, is_dtype_given=dtype is not None)
        is_complex = dtypes[0].startswith("complex")
        if output.dtype.startswith("complex") != is_complex:
            name = "dtype" if out is None else "out"
            raise TypeError(f"argument '{name}' gives {output.dtype}, but the product is of {dtypes[0]}")
        batches = math.prod(self._shape[:-2]) if first.row_groups is None else first.row_groups
        self._epilogue = Epilogue(text, values, self._shape, batches, is_double=precisions[2] == "f64")
        # One tall matrix takes larger tiles than many short ones.
        self._joins_rows = (
            len(first.shape) > 2
            and len(second.shape) == 2
            and _has_even_rows(a, "a")
            and (out is None or _has_even_rows(out, "out"))
            and self._epilogue.join_rows()
        )
        self._groups_output = first.row_groups is not None and output.row_groups is None
        operands = (first, second, output)
        rows = [each.is_row_major or (self._joins_rows and each is not second) for each in operands]
        stays_integer = out is None and dtype is None and "int" in self._dtype
        product = Product(
            tuple(each.cpp_type for each in operands), tuple(rows), precisions, is_complex, _forms(forms), stays_integer
        )
        device = next((each.device for each in operands if each.device is not None), None)
        self.kernel = kernel_for(product, self._epilogue.code(), current_architecture(device))

    def _describe_output(self, out: Any, is_dtype_given: bool) -> Operand:
        if out is None:
            if self._dtype not in _PRECISIONS or self._dtype == "tfloat32":
                raise TypeError(f"argument 'dtype' is {self._dtype}, which matmul does not write")
            cpp_type = f"::mathdx::matrix_view<{_native.cpp_name(self._dtype)}>"
            return Operand(cpp_type, self._dtype, self._shape, True, False, None, None, None)
        output = _describe(out, "out")
        if output.shape != self._shape:
            raise ValueError(f"argument 'out' has shape {output.shape}, but the product has {self._shape}")
        if output.is_quantised or output.dtype not in _PRECISIONS or "ordering" in output.cpp_type:
            raise TypeError("argument 'out' must hold plain values, and be neither scaled nor ordered")
        if is_dtype_given and output.dtype != self._dtype:
            raise TypeError(f"argument 'out' has dtype {output.dtype}, but 'dtype' is {self._dtype}")
        return output

    def new_output(self, a: Any, config: Mapping[str, Any]) -> Array:
        # The framework may still use the new array's memory on its own stream, and would read it there.
        if config.get("stream") is not None:
            raise TypeError("argument 'stream' needs 'out'; or else make it the framework's current stream")
        made = empty_like(a._source[1] if type(a) is View else a, self._shape, self._dtype)
        if self._groups_output:  # rows outside all groups are not written
            _native.clear(made)
        return made

    def arguments(self, a: Any, b: Any, out: Any, values: Mapping[str, Any]) -> tuple[Any, ...]:
        if self._joins_rows:
            a, out = all_rows(a), all_rows(out)
        elif self._groups_output:
            out = matrix(out).grouped(_offsets_of(a))
        return Pipeline((((a, b),), out, None, False)), *self._epilogue.arguments(values)
