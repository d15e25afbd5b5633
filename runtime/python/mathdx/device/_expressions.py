"""Numba's values as C++ expressions."""

from llvmlite import ir
from numba.cuda import cgutils, types

from ._call import Call
from ._elements import Element
from ._layouts import Layout
from ._matmul import Matmul
from ._operations import require
from ._types import TensorType


def product(call: Call, mm: Matmul) -> str:
    return f"product<{call.descriptor(mm._product)}>"


def layout(call: Call, of: Layout, leading_dimension: ir.Value | None = None) -> str:
    if of.memory == "rmem":
        return f"{product(call, of.mm)}::c_registers{{}}"
    return f"{product(call, of.mm)}::{of}({'' if leading_dimension is None else call.argument(leading_dimension)})"


def tensor(call: Call, kind: TensorType, value: ir.Value) -> str:
    fields = call.fields(kind, value)
    strided = layout(call, kind.layout, fields.leading_dimension if kind.layout.memory == "gmem" else None)
    return f"{'fragment' if kind.is_fragment else 'tensor'}_at<{kind.element.cpp}>({call.pointer(fields.start)}, {strided})"


def check_array(name: str, kind: types.Type) -> None:
    require(isinstance(kind, types.Array), f"{name} must be an array, not {kind}")
    require(kind.is_contig or kind.ndim <= 2, f"{name} must be contiguous, or have at most two dimensions")


def array(call: Call, kind: types.Array, value: ir.Value, element: str) -> str:
    builder, fields = call.builder, call.context.make_array(kind)(call.context, call.builder, value)
    zero, one = cgutils.intp_t(0), cgutils.intp_t(1)
    item = cgutils.intp_t(call.context.get_abi_sizeof(call.context.get_data_type(kind.dtype)))
    shape, strides = cgutils.unpack_tuple(builder, fields.shape), cgutils.unpack_tuple(builder, fields.strides)
    if kind.ndim != 2:
        is_contiguous = cgutils.true_bit if kind.is_contig else builder.icmp_signed("==", strides[0], item)
        length, runs, stride = builder.select(is_contiguous, fields.nitems, zero), one, zero
    elif kind.is_contig:
        length, runs = shape if kind.layout == "F" else shape[::-1]
        stride = length
    else:
        by_rows = builder.icmp_signed("==", strides[1], item)
        length, runs = (builder.select(by_rows, x, y) for x, y in (shape[::-1], shape))
        step, apart = (builder.select(by_rows, x, y) for x, y in (strides[::-1], strides))
        stride = builder.sdiv(apart, item)
        is_whole = builder.icmp_signed("==", builder.mul(stride, item), apart)
        length = builder.select(builder.and_(builder.icmp_signed("==", step, item), is_whole), length, zero)
    numbers = ", ".join(call.argument(each) for each in (length, runs, stride))
    return f"array<{element}>{{static_cast<{element}*>({call.pointer(fields.data)}), {numbers}}}"


def check_factor(name: str, kind: types.Type, of: Element) -> None:
    factor = Element.of(kind)
    require(factor and not isinstance(kind, types.Record), f"{name} must be a number, not {kind}")
    require(of.is_complex or not (factor and factor.is_complex), f"{name} is complex, but the values are real")


def factor(call: Call, kind: types.Type, value: ir.Value, of: Element) -> str:
    """Of `of`, or of a wider type."""
    if isinstance(kind, types.Integer) and not of.part.startswith("float"):
        return call.integer(value, kind)
    is_wide = of.part not in ("float16", "float32")
    part, whole = (types.float64, types.complex128) if is_wide else (types.float32, types.complex64)
    if isinstance(kind, (types.Integer, types.Float)):
        return call.argument(call.cast(value, kind, part), part)
    parts = cgutils.unpack_tuple(call.builder, call.cast(value, kind, whole), 2)
    return f"{Element(part.name, True).cpp}({', '.join(call.argument(each, part) for each in parts)})"
