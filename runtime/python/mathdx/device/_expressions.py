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


def fits(call: Call, kind: TensorType, value: ir.Value) -> str:
    return call.argument(call.fields(kind, value).fits)


def unchecked_tensor(call: Call, kind: TensorType, value: ir.Value) -> str:
    fields, view = call.fields(kind, value), "fragment_at" if kind.is_fragment else "tensor_at"
    strided = layout(call, kind.layout, fields.leading_dimension if kind.is_global else None)
    return f"{view}<{kind.element.cpp}>({call.pointer(fields.start)}, {strided})"


def tensor(call: Call, kind: TensorType, value: ir.Value) -> str:
    made = unchecked_tensor(call, kind, value)
    return f"(require_room({fits(call, kind, value)}), {made})" if kind.is_global else made


def check_array(name: str, kind: types.Type) -> None:
    require(isinstance(kind, types.Array), f"{name} must be an array, not {kind}")
    require(kind.is_contig or kind.ndim <= 2, f"{name} must be contiguous, or have at most two dimensions")


def array(call: Call, kind: types.Array, value: ir.Value, element: str) -> str:
    builder, fields = call.builder, call.context.make_array(kind)(call.context, call.builder, value)
    shape, strides = cgutils.unpack_tuple(builder, fields.shape), cgutils.unpack_tuple(builder, fields.strides)
    if kind.ndim == 2:
        name, numbers = "matrix_array", [*shape, *strides]
    elif kind.is_contig:
        name, numbers = "flat_array", [fields.nitems]
    else:
        has_no_gaps = builder.icmp_signed("==", strides[0], fields.itemsize)
        name, numbers = "flat_array", [builder.select(has_no_gaps, fields.nitems, cgutils.intp_t(0))]
    members = [f"static_cast<{element}*>({call.pointer(fields.data)})", *map(call.argument, numbers)]
    return f"{name}<{element}>{{{', '.join(members)}}}"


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
