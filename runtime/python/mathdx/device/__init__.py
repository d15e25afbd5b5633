"""Matrix products inside `numba.cuda` kernels, with the interface of nvmath-python's `nvmath.device`."""

import os

from . import _products, _simulator, _slicing  # noqa: F401  (some only register with Numba)
from ._accumulators import Accumulator
from ._export import compile_blas_execute
from ._layouts import Layout, SharedStorageCalc
from ._matmul import Matmul
from ._pipeline import DevicePipeline, pipeline_extensions
from ._tensors import OpaqueTensor, axpby, clear, copy, copy_fragment, copy_wait, make_fragment_like, make_tensor
from ._tiles import TilePipeline
from ._values import (
    MAX_ALIGNMENT,
    Alignment,
    Arrangement,
    Code,
    CodeType,
    ComputeCapability,
    Dim3,
    ISAVersion,
    LeadingDimension,
    Precision,
    TransposeMode,
    current_device_lto,
    current_device_sm,
)
from ._vectors import (
    Complex,
    Vector,
    complex32,
    complex64,
    complex128,
    float16x2,
    float16x2_type,
    float16x4,
    float16x4_type,
    float32x2,
    float32x2_type,
    float64x2,
    float64x2_type,
    half2,
    half4,
    np_float16x2,
    np_float16x4,
)

if os.environ.get("MATHDX_SIM"):
    _simulator.adapt_numba()

__all__ = [
    "Accumulator",
    "Alignment",
    "Arrangement",
    "Code",
    "CodeType",
    "Complex",
    "ComputeCapability",
    "DevicePipeline",
    "Dim3",
    "ISAVersion",
    "Layout",
    "LeadingDimension",
    "MAX_ALIGNMENT",
    "Matmul",
    "OpaqueTensor",
    "Precision",
    "SharedStorageCalc",
    "TilePipeline",
    "TransposeMode",
    "Vector",
    "axpby",
    "clear",
    "compile_blas_execute",
    "complex128",
    "complex32",
    "complex64",
    "copy",
    "copy_fragment",
    "copy_wait",
    "current_device_lto",
    "current_device_sm",
    "float16x2",
    "float16x2_type",
    "float16x4",
    "float16x4_type",
    "float32x2",
    "float32x2_type",
    "float64x2",
    "float64x2_type",
    "half2",
    "half4",
    "make_fragment_like",
    "make_tensor",
    "np_float16x2",
    "np_float16x4",
    "pipeline_extensions",
]
