"""An accumulator's methods in a kernel."""

from typing import Any

from llvmlite import ir
from numba.cuda import types

from . import _expressions as cpp
from ._call import Call
from ._operations import Lowering, method, require
from ._tensors import check_alike, check_tensor, move_fragment, new_fragment
from ._types import AccumulatorType, TensorType

_method = method(AccumulatorType)


class Accumulator:
    """For annotations: what `get_accumulator` gives in a kernel."""


def _copied(source: TensorType, kind: TensorType, position: int) -> Lowering:
    """A new fragment, filled from the argument at that position."""

    def emit(call: Call, *values: ir.Value) -> ir.Value:
        made = new_fragment(call, kind)
        move_fragment(call, (source, values[position]), (kind, made))
        return made

    return kind, emit


def _ask(call: Call, this: AccumulatorType, question: str, result: types.Type) -> ir.Value:
    answer = call.run(
        f"using MM = {cpp.product(call, this.mm)}; MM::require_block(); return MM::{question};", types.int64
    )
    return call.cast(answer, types.int64, result)


def _check_index(index: Any) -> None:
    require(isinstance(index, types.Integer), f"the index must be an integer, not {index}")


@_method
def get_results(this: AccumulatorType, out: Any = types.none) -> Lowering:
    if out == types.none:
        return _copied(this, TensorType(this.layout, this.layout._element), 0)
    check_tensor("out", out, in_registers=True)
    check_alike(this, out)

    def emit(call: Call, sums: ir.Value, results: ir.Value) -> ir.Value:
        move_fragment(call, (this, sums), (out, results))
        return results

    return out, emit


@_method
def make_empty_fragment(this: AccumulatorType) -> Lowering:
    kind = TensorType(this.layout, this.layout._element)
    return kind, lambda call, _: new_fragment(call, kind)


@_method
def make_partition_and_copy(this: AccumulatorType, src: Any) -> Lowering:
    check_tensor("src", src, in_registers=False)
    check_alike(this, src)
    return _copied(src, TensorType(this.layout, src.element), 1)


@_method
def partition_and_copy(this: AccumulatorType, src: Any, dst: Any) -> Lowering:
    is_store = getattr(src, "is_fragment", False)
    check_tensor("src", src, in_registers=is_store)
    check_tensor("dst", dst, in_registers=not is_store)
    check_alike(this, src)
    check_alike(this, dst)
    return types.void, lambda call, _, source, to: move_fragment(call, (src, source), (dst, to))


@_method
def partition_and_store(this: AccumulatorType, tensor: Any) -> Lowering:
    check_tensor("tensor", tensor, in_registers=False)
    check_alike(this, tensor)
    return types.void, lambda call, sums, to: move_fragment(call, (this, sums), (tensor, to))


@_method
def clear(this: AccumulatorType) -> Lowering:
    return types.void, lambda call, sums: call.run(f"{cpp.tensor(call, this, sums)}.clear();")


@_method
def is_thread_active(this: AccumulatorType) -> Lowering:
    return types.boolean, lambda call, _: _ask(call, this, "c_registers::is_thread_active()", types.boolean)


@_method
def is_predicated(this: AccumulatorType) -> Lowering:
    return types.boolean, lambda call, _: _ask(call, this, "c_registers::is_predicated()", types.boolean)


@_method
def is_index_in_bounds(this: AccumulatorType, index: Any) -> Lowering:
    _check_index(index)
    return types.boolean, lambda call, _, nth: _ask(
        call, this, f"is_index_in_bounds({call.integer(nth, index)})", types.boolean
    )


@_method
def map_fragment_index(this: AccumulatorType, fragment_index: Any) -> Lowering:
    _check_index(fragment_index)
    kind = types.UniTuple(types.int32, 2)

    def emit(call: Call, _: ir.Value, nth: ir.Value) -> ir.Value:
        place = [
            _ask(call, this, f"c_registers::at({call.integer(nth, fragment_index)}).{axis}", types.int32)
            for axis in ("row", "col")
        ]
        return call.context.make_tuple(call.builder, kind, place)

    return kind, emit
