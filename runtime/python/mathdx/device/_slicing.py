"""Makes the slices of a function that has tensors cheap.

Numba wraps and clamps a slice's ends with no branch, in some 50 instructions an axis, and ptxas repeats those of outer
slices inside loops. For each step of a loop over k that costs as much as the product. Here a slice that lies inside its
array takes a short way, and any other takes Numba's, so the results are the same.
"""

import functools
import operator
from typing import Any

from llvmlite import ir
from numba.cuda import cgutils, types
from numba.cuda.core import ir as numba_ir
from numba.cuda.core.imputils import impl_ret_borrowed
from numba.cuda.core.rewrites import Rewrite, register_rewrite
from numba.cuda.np.arrayobj import populate_array
from numba.cuda.typing.arraydecl import get_array_index_type
from numba.cuda.typing.templates import signature

from ._call import Call
from ._operations import Lowering, device_function
from ._types import TensorType

_OPEN_END = 2**63 - 1

Axis = tuple[ir.Value, ir.Value]  # an extent, and a stride in bytes


def _parts(index: types.Type) -> list[types.Type]:
    return list(index) if isinstance(index, types.BaseTuple) else [index]


def _is_slicing(array: types.Type, index: types.Type) -> bool:
    are_slices = [isinstance(part, types.SliceType) and not part.has_step for part in _parts(index)]
    are_simple = (
        plain or isinstance(part, types.Integer) for plain, part in zip(are_slices, _parts(index), strict=True)
    )
    return type(array) is types.Array and any(are_slices) and all(are_simple)


def _unclamped(call: Call, index: types.Type, value: ir.Value, axes: list[Axis]) -> tuple[list[ir.Value], ir.Value]:
    """The view's offset in bytes and its sliced extents if no end is wrapped or clamped, and whether none is."""
    builder = call.builder
    values = cgutils.unpack_tuple(builder, value) if isinstance(index, types.BaseTuple) else [value]
    offset, extents, tests = cgutils.intp_t(0), [], []
    for kind, part, (extent, stride) in zip(_parts(index), values, axes, strict=False):
        if isinstance(kind, types.Integer):
            start = call.cast(part, kind, types.intp)
            tests.append(builder.icmp_unsigned("<", start, extent))
        else:
            ends = call.fields(kind, part)
            start = ends.start
            stop = builder.select(builder.icmp_signed("==", ends.stop, cgutils.intp_t(_OPEN_END)), extent, ends.stop)
            tests += [builder.icmp_unsigned("<=", start, stop), builder.icmp_unsigned("<=", stop, extent)]
            extents.append(builder.sub(stop, start))
        offset = builder.add(offset, builder.mul(start, stride))
    return [offset, *extents], functools.reduce(builder.and_, tests)


@device_function
def sliced(array: Any, index: Any) -> Lowering:
    result = get_array_index_type(array, index).result

    def emit(call: Call, *values: ir.Value) -> ir.Value:
        context, builder = call.context, call.builder
        whole = context.make_array(array)(context, builder, values[0])
        axes = list(zip(*(cgutils.unpack_tuple(builder, each) for each in (whole.shape, whole.strides)), strict=True))
        numbers, is_inside = _unclamped(call, index, values[1], axes)
        places = [cgutils.alloca_once_value(builder, number) for number in numbers]
        with builder.if_then(builder.not_(is_inside), likely=False):
            clamped = context.get_function(operator.getitem, signature(result, array, index))(builder, values)
            view = context.make_array(result)(context, builder, clamped)
            offset = builder.sub(*(builder.ptrtoint(each.data, cgutils.intp_t) for each in (view, whole)))
            for number, place in zip([offset, *cgutils.unpack_tuple(builder, view.shape)], places, strict=False):
                builder.store(number, place)
            if context.enable_nrt:
                context.nrt.decref(builder, result, clamped)

        # Only numbers come from the two ways, so that the optimiser still knows the kind of memory and the strides.
        offset, *extents = map(builder.load, places)
        sliced_axes = (
            axis for axis, kind in zip(axes, _parts(index), strict=False) if isinstance(kind, types.SliceType)
        )
        kept = [(extent, stride) for extent, (_, stride) in zip(extents, sliced_axes, strict=True)]
        shape, strides = map(list, zip(*kept, *axes[len(_parts(index)) :], strict=True))
        data = builder.bitcast(builder.gep(builder.bitcast(whole.data, cgutils.voidptr_t), [offset]), whole.data.type)
        view = context.make_array(result)(context, builder)
        populate_array(view, data, shape, strides, whole.itemsize, whole.meminfo, whole.parent)
        return impl_ret_borrowed(context, builder, result, view._getvalue())

    return result, emit


@register_rewrite("after-inference")
class _CallSliced(Rewrite):
    def __init__(self, state: Any) -> None:
        self._context = state.typingctx
        self._has_tensors = any(isinstance(kind, TensorType) for kind in state.typemap.values())

    def match(self, function: Any, block: Any, typemap: Any, calltypes: Any) -> bool:
        self._block, self._typemap, self._calltypes = block, typemap, calltypes
        return self._has_tensors and any(map(self._is_wanted, block.body))

    def _is_wanted(self, statement: Any) -> bool:
        value = getattr(statement, "value", None)
        return getattr(value, "op", None) == "getitem" and _is_slicing(*self._calltypes[value].args)

    def apply(self) -> Any:
        block = self._block.copy()
        block.clear()
        for statement in self._block.body:
            if self._is_wanted(statement):
                item, place = statement.value, statement.loc
                callee = block.scope.make_temp(place)
                self._typemap[callee.name] = kind = self._context.resolve_value_type(sliced)
                block.append(numba_ir.Assign(numba_ir.Global("sliced", sliced, place), callee, place))
                statement.value = numba_ir.Expr.call(callee, [item.value, item.index], (), place)
                self._calltypes[statement.value] = kind.get_call_type(self._context, self._calltypes[item].args, {})
            block.append(statement)
        return block
