"""Tensors and fragments in a kernel: making, copying and indexing them."""

import operator
from typing import Any

from llvmlite import ir
from numba.cuda import cgutils, cudadecl, cudaimpl, types
from numba.cuda.typing.templates import AbstractTemplate, signature

from . import _expressions as cpp
from ._call import Call
from ._elements import Element
from ._layouts import Layout
from ._operations import Lowering, device_function, require
from ._types import LayoutType, TensorType


class OpaqueTensor:
    """For annotations: what `make_tensor` gives in a kernel."""


def check_tensor(name: str, kind: Any, *, in_registers: bool) -> None:
    require(isinstance(kind, TensorType), f"{name} must come from make_tensor, but is {kind}")
    wanted = "a fragment in registers" if in_registers else "in global or shared memory"
    require(kind.is_fragment == in_registers, f"{name} must be {wanted}, but has {kind.layout}")


def check_alike(first: TensorType, second: TensorType) -> None:
    shapes = " and ".join("{}x{}".format(*each.layout._shape) for each in (first, second))
    require(first.layout._shape == second.layout._shape, f"the tiles must have one shape, not {shapes}")
    require(
        first.element.is_complex == second.element.is_complex,
        f"the values must be both real or both complex, not {first.element} and {second.element}",
    )
    require(first.mm.sm == second.mm.sm, f"the Matmuls must have one sm, not {first.mm.sm} and {second.mm.sm}")
    if first.is_fragment and second.is_fragment:
        require(
            (first.mm._traits.tiling, first.mm.block_dim) == (second.mm._traits.tiling, second.mm.block_dim),
            "the fragments are of Matmuls that share a tile among their threads differently; go through shared memory",
        )


def stored_in(name: str, array: Any, layout: Layout) -> Element:
    """What the array holds, if that suits the layout."""
    cpp.check_array(name, array)
    element, wanted = Element.of(array.dtype), layout._element
    converts = layout.memory != "smem" and element is not None and element.is_complex == wanted.is_complex
    require(element == wanted or converts, f"{name} holds {array.dtype}, but {layout.operand.upper()} is of {wanted}")
    return element or wanted


def _promise(alignment: Any, *tensors: TensorType) -> int:
    if alignment is None or isinstance(alignment, (types.NoneType, types.Omitted)):
        return 1
    least = max(each.element.bytes for each in tensors)
    choices = [each for each in (1, 2, 4, 8, 16) if each >= least]
    require(getattr(alignment, "literal_value", None) in choices, f"alignment must be a constant among {choices}")
    return int(alignment.literal_value)


def new_fragment(call: Call, kind: TensorType) -> ir.Value:
    made = call.make(kind, start=call.reserve(kind.layout.size * kind.element.bytes))
    call.run(f"{cpp.tensor(call, kind, made)}.clear();")
    return made


def move_fragment(
    call: Call, src: tuple[TensorType, ir.Value], dst: tuple[TensorType, ir.Value], promise: int = 1
) -> Any:
    owner = cpp.product(call, (src if src[0].is_fragment else dst)[0].mm)
    return call.run(f"{owner}::copy_fragment({cpp.tensor(call, *src)}, {cpp.tensor(call, *dst)}, {promise});")


@device_function
def make_tensor(array: Any, layout: Any) -> Lowering:
    """The array's memory, seen in a layout of a Matmul. The kernel traps if the array cannot hold that."""
    require(isinstance(layout, LayoutType), f"layout must be one of a Matmul's, not {layout}")
    of = layout.layout
    kind = TensorType(of, stored_in("the array", array, of))

    def emit(call: Call, memory: ir.Value, placed: ir.Value) -> ir.Value:
        stride = call.fields(layout, placed).leading_dimension

        def in_layout() -> tuple[str, str]:
            return cpp.array(call, array, memory, kind.element.cpp), cpp.layout(
                call, of, stride if kind.is_global else None
            )

        find = "aligned_start_in" if of.is_suggested else "start_in"
        fields = {"start": call.run("return {}({}, {});".format(find, *in_layout()), types.voidptr)}
        if kind.is_global:
            fields["fits"] = call.run("return {}.holds_tile({});".format(*in_layout()), types.int64)
        return call.make(kind, leading_dimension=stride, **fields)

    return kind, emit


@device_function
def make_fragment_like(tensor: Any, dtype: Any) -> Lowering:
    """Zeros of `dtype`, laid out like a fragment."""
    check_tensor("tensor", tensor, in_registers=True)
    element = Element.of(dtype.dtype) if isinstance(dtype, types.DTypeSpec) else None
    require(element, f"dtype must be a type of numbers, not {dtype}")
    kind = TensorType(tensor.layout, element or tensor.element)
    return kind, lambda call, *values: new_fragment(call, kind)


@device_function
def copy(src: Any, dst: Any, alignment: Any = None) -> Lowering:
    """Starts a copy between global and shared memory, by the product's threads. `copy_wait` ends it."""
    for name, kind in ("src", src), ("dst", dst):
        require(not getattr(kind, "is_fragment", False), f"{name} is in registers; use copy_fragment")
        check_tensor(name, kind, in_registers=False)
    check_alike(src, dst)
    promise, mm = _promise(alignment, src, dst), (dst if dst.layout.memory == "smem" else src).mm

    def emit(call: Call, source: ir.Value, destination: ir.Value, *_: ir.Value) -> ir.Value:
        arguments = [cpp.unchecked_tensor(call, src, source), cpp.tensor(call, dst, destination), str(promise)]
        arguments += [cpp.fits(call, src, source)] if src.is_global else []
        return call.run(f"{cpp.product(call, mm)}::copy({', '.join(arguments)});")

    return types.void, emit


@device_function
def copy_wait() -> Lowering:
    """Ends all copies, and is a barrier of the block."""
    return types.void, lambda call: call.run("copy_wait();")


@device_function
def copy_fragment(src: Any, dst: Any, alignment: Any = None) -> Lowering:
    """Copies between a fragment and a tensor or another fragment, converting on the way."""
    for name, kind in ("src", src), ("dst", dst):
        check_tensor(name, kind, in_registers=getattr(kind, "is_fragment", False))
    require(src.is_fragment or dst.is_fragment, "neither src nor dst is in registers; use copy")
    check_alike(src, dst)
    promise = _promise(alignment, dst if src.is_fragment else src)
    return types.void, lambda call, source, to, *_: move_fragment(call, (src, source), (dst, to), promise)


@device_function
def clear(arr: Any) -> Lowering:
    """Zeroes a fragment. A tensor in memory is shared out among the product's threads, so a barrier must follow."""
    check_tensor("arr", arr, in_registers=getattr(arr, "is_fragment", False))
    return types.void, lambda call, value: call.run(
        f"{cpp.product(call, arr.mm)}::clear({cpp.tensor(call, arr, value)});"
    )


@device_function
def axpby(alpha: Any, x_tensor: Any, beta: Any, y_tensor: Any) -> Lowering:
    """y = alpha x + beta y, on fragments. A term whose factor is zero is left out."""
    check_tensor("x_tensor", x_tensor, in_registers=True)
    check_tensor("y_tensor", y_tensor, in_registers=True)
    check_alike(x_tensor, y_tensor)
    cpp.check_factor("alpha", alpha, y_tensor.element)
    cpp.check_factor("beta", beta, y_tensor.element)
    # As C++ scales: floats in 32 bits unless a side has 64, and integers exactly.
    x, y = x_tensor.element, y_tensor.element
    wide = (
        y
        if y.part == "float64"
        else x
        if x.part.startswith("float") or not y.part.startswith("float")
        else Element("float64")
    )

    def emit(call: Call, first: ir.Value, xs: ir.Value, second: ir.Value, ys: ir.Value) -> ir.Value:
        terms = [cpp.factor(call, alpha, first, wide), cpp.tensor(call, x_tensor, xs)]
        terms += [cpp.factor(call, beta, second, wide), cpp.tensor(call, y_tensor, ys)]
        return call.run(f"axpby({', '.join(terms)});")

    return types.void, emit


def _is_element(kind: Any, index: Any) -> bool:
    if not isinstance(kind, TensorType):
        return False
    check_tensor("what is indexed", kind, in_registers=True)
    require(isinstance(index, types.Integer), f"a fragment takes one integer as its index, not {index}")
    return True


@cudadecl.registry.register_global(operator.getitem)
class _Read(AbstractTemplate):
    def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return signature(args[0].element.numba, *args) if _is_element(*args) else None


@cudadecl.registry.register_global(operator.setitem)
class _Write(AbstractTemplate):
    def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return signature(types.void, *args[:2], args[0].element.numba) if _is_element(*args[:2]) else None


def _address(context: Any, builder: ir.IRBuilder, called: Any, values: list[ir.Value]) -> ir.Value:
    call, kind = Call(context, builder), called.args[0]
    start = builder.bitcast(call.fields(kind, values[0]).start, context.get_value_type(kind.element.numba).as_pointer())
    index = call.cast(values[1], called.args[1], types.intp)
    from_end = builder.add(index, cgutils.intp_t(kind.layout.size))
    return builder.gep(start, [builder.select(cgutils.is_neg_int(builder, index), from_end, index)], inbounds=True)


@cudaimpl.registry.lower(operator.getitem, TensorType, types.Integer)
def _read(context: Any, builder: ir.IRBuilder, called: Any, values: list[ir.Value]) -> ir.Value:
    return builder.load(_address(context, builder, called, values))


@cudaimpl.registry.lower(operator.setitem, TensorType, types.Integer, types.Any)
def _write(context: Any, builder: ir.IRBuilder, called: Any, values: list[ir.Value]) -> ir.Value:
    builder.store(values[2], _address(context, builder, called, values))
    return context.get_dummy_value()
