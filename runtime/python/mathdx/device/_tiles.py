"""A pipeline's methods in a kernel, and those of its tile."""

from typing import Any

from llvmlite import ir
from numba.cuda import cgutils, types

from ._call import Call
from ._operations import Lowering, method, require
from ._pipeline import PipelinePlan
from ._tensors import check_alike, check_tensor
from ._types import AccumulatorType, DevicePipelineType, TilePipelineType

_TILE_BYTES = 512  # C++ asserts that they suffice


class TilePipeline:
    """For annotations: what `get_tile` gives in a kernel."""


def _pipeline(call: Call, plan: PipelinePlan) -> str:
    return f"pipeline<{call.descriptor(plan.product)}>"


def _check_indices(**indices: Any) -> None:
    for name, kind in indices.items():
        parts = list(kind) if isinstance(kind, types.BaseTuple) else [kind, kind]
        is_index = len(parts) == 2 and all(isinstance(part, types.Integer) for part in parts)
        require(is_index, f"{name} must be a tile's number, or that and a batch, not {kind}")


def _index(call: Call, kind: Any, value: ir.Value) -> str:
    if isinstance(kind, types.Integer):
        return f"tile_index({call.integer(value, kind)}, 0)"
    parts = zip(cgutils.unpack_tuple(call.builder, value, 2), kind, strict=True)
    return f"tile_index({', '.join(call.integer(*part) for part in parts)})"


@method(DevicePipelineType)
def get_tile(this: DevicePipelineType, smem: Any, idx: Any, idy: Any) -> Lowering:
    require(isinstance(smem, types.Array) and smem.is_contig, f"smem must be a contiguous array, not {smem}")
    _check_indices(idx=idx, idy=idy)
    kind = TilePipelineType(this.plan)

    def emit(call: Call, state: ir.Value, memory: ir.Value, i: ir.Value, j: ir.Value) -> ir.Value:
        tile, buffer = call.reserve(_TILE_BYTES), call.context.make_array(smem)(call.context, call.builder, memory)
        arguments = [call.pointer(tile), call.pointer(state), call.pointer(buffer.data)]
        arguments += [
            call.argument(call.builder.mul(buffer.nitems, buffer.itemsize)),
            _index(call, idx, i),
            _index(call, idy, j),
        ]
        call.run(f"{_pipeline(call, this.plan)}::get_tile<{_TILE_BYTES}>({', '.join(arguments)});")
        return call.make(kind, start=tile)

    return kind, emit


@method(DevicePipelineType)
def reset_tile(this: DevicePipelineType, tile_pipeline: Any, idx: Any, idy: Any) -> Lowering:
    require(tile_pipeline == TilePipelineType(this.plan), "tile_pipeline must come from this pipeline's get_tile")
    _check_indices(idx=idx, idy=idy)

    def emit(call: Call, state: ir.Value, tile: ir.Value, i: ir.Value, j: ir.Value) -> ir.Value:
        arguments = [call.pointer(call.fields(tile_pipeline, tile).start), call.pointer(state)]
        arguments += [_index(call, idx, i), _index(call, idy, j)]
        return call.run(f"{_pipeline(call, this.plan)}::reset_tile({', '.join(arguments)});")

    return types.void, emit


@method(TilePipelineType)
def execute(this: TilePipelineType, accumulator: Any) -> Lowering:
    sums = AccumulatorType(this.plan.mm)
    check_tensor("accumulator", accumulator, in_registers=True)
    check_alike(accumulator, sums)
    is_own = accumulator.mm == sums.mm and accumulator.element == sums.element
    require(is_own, "accumulator must come from the get_accumulator of the pipeline's Matmul")

    def emit(call: Call, tile: ir.Value, values: ir.Value) -> ir.Value:
        arguments = call.pointer(call.fields(this, tile).start), call.pointer(call.fields(accumulator, values).start)
        return call.run(f"{_pipeline(call, this.plan)}::execute({', '.join(arguments)});")

    return types.void, emit


@method(TilePipelineType, "_del")
def end_tile(this: TilePipelineType) -> Lowering:
    return types.void, lambda call, tile: call.run(
        f"{_pipeline(call, this.plan)}::end_tile({call.pointer(call.fields(this, tile).start)});"
    )
