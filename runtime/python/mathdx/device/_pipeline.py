"""A pipeline's inputs, prepared on the host for a kernel that chooses its own tiles."""

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numba import cuda
from numba.cuda import types

from .. import _native
from .._errors import warn_of_speed
from .._kernels import compile
from .._views import pipeline
from ._arguments import whole_number
from ._operations import only_in_kernels
from ._traits import Product, traits_of
from ._values import Dim3, current_device_sm

if TYPE_CHECKING:
    from ._matmul import Matmul

_VECTOR_BYTES = 16
_TENSOR_MAP_ALIGNMENT = 64

# It is never launched. The state that the runtime prepares for it suits any kernel that runs that product by get_tile.
_MODEL = """
[[mathdx::matmul(mm, {%s})]]
__global__ void model(device_pipeline<%s, %s, void> pipeline) {
  [[maybe_unused]] auto tile = mm.get_tile(pipeline, 0, 0);
}
"""

_CANNOT_STREAM = (
    "a and b cannot stream: their starts and strides must be multiples of 16 bytes, and k must be the contiguous "
    "direction of 8-bit values, and on sm_90a of a complex B"
)


class PipelinePlan(NamedTuple):
    """What a kernel's code depends on. The matrices and their shapes are not part of it."""

    mm: "Matmul"
    pipeline_depth: int

    @property
    def product(self) -> Product:
        return self.mm._product.with_keys(f".pipeline_depth = {self.pipeline_depth}, .cluster = {{1, 1}}, .split_k = 1")

    @property
    def buffer_size(self) -> int:
        return traits_of(self.product).buffer_size

    @property
    def buffer_alignment(self) -> int:
        return _VECTOR_BYTES

    @property
    def block_dim(self) -> Dim3:
        return self.mm.block_dim


@functools.cache
def _model_kernel(plan: PipelinePlan) -> Any:
    source = _MODEL % (plan.product.keys, *(element.cpp for element in plan.mm._elements[:2]))
    return compile(source, architecture=plan.product.architecture).model


def _input(name: str, given: Any, mm: "Matmul") -> Any:
    if not hasattr(given, "__cuda_array_interface__"):
        raise TypeError(f"{name} must be an array on the GPU, not {type(given).__name__}")
    array, index = cuda.as_cuda_array(given), "ab".index(name)
    element, order = mm._elements[index], mm._orders[index]
    if array.dtype != np.dtype(element.value_type):
        raise TypeError(f"{name} holds {array.dtype}, but the Matmul's {name.upper()} is of {element}")
    if array.ndim not in (2, 3):
        raise ValueError(f"{name} has {array.ndim} dimensions, but must have rows, columns and perhaps batches")
    along = 1 if order == "row_major" else 0
    if array.shape[along] > 1 and array.strides[along] != element.bytes:
        raise ValueError(f"{name} has the strides {array.strides}, but the Matmul's arrangement for it is {order}")
    return array


def _with_batches_first(array: Any) -> Any:
    axes = (2, 0, 1) if array.ndim == 3 else (0, 1)
    turned = {key: tuple(getattr(array, key)[axis] for axis in axes) for key in ("shape", "strides")}
    return cuda.from_cuda_array_interface({**array.__cuda_array_interface__, **turned}, owner=array)


class DevicePipeline:
    """A and B of any size, which a kernel takes as an argument. A third dimension counts batches.

    It keeps the arrays alive, and a kernel reads what they hold when it runs.
    """

    def __init__(self, mm: "Matmul", pipeline_depth: int, a: Any, b: Any) -> None:
        if not mm.with_pipeline:
            raise ValueError("the Matmul has no pipeline; give it with_pipeline=True")
        if mm.sm != current_device_sm():
            raise ValueError(f"a pipeline is prepared for the current GPU, {current_device_sm()}, not for sm {mm.sm}")
        self._plan = plan = PipelinePlan(mm, whole_number("pipeline_depth", pipeline_depth))
        self.mm, self.pipeline_depth, self.a, self.b = mm, plan.pipeline_depth, a, b
        self.block_dim, self.buffer_size, self.buffer_alignment = (
            plan.block_dim,
            plan.buffer_size,
            plan.buffer_alignment,
        )
        inputs = _input("a", a, mm), _input("b", b, mm)
        self.a_strides, self.b_strides = (tuple(s // each.dtype.itemsize for s in each.strides) for each in inputs)

        state, streams = _native.prepare_pipeline(
            _model_kernel(plan), pipeline(*map(_with_batches_first, inputs)), grid=1
        )
        if not streams and mm.enable_input_streaming:
            raise ValueError(f"enable_input_streaming is set, but {_CANNOT_STREAM}")
        if not streams:
            warn_of_speed(f"the pipeline loads element by element, because {_CANNOT_STREAM}")
        self.storage_bytes, self.storage_alignment = len(state), _TENSOR_MAP_ALIGNMENT
        self._state = cuda.to_device(np.frombuffer(bytearray(state), np.uint8))
        self._address = self._state.__cuda_array_interface__["data"][0]
        cuda.default_stream().synchronize()

    get_tile = only_in_kernels("get_tile")
    reset_tile = only_in_kernels("reset_tile")


class _PassPipelines:
    def prepare_args(self, kind: Any, value: Any, **_: Any) -> tuple[Any, Any]:
        is_pipeline = isinstance(value, DevicePipeline)
        return (types.CPointer(types.uint8), value._address) if is_pipeline else (kind, value)


# For `cuda.jit(extensions=...)` of a kernel that takes a DevicePipeline.
pipeline_extensions = [_PassPipelines()]
