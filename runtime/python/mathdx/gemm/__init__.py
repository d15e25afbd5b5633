"""Matrix products from the ready-built kernels of libmathdx-gemm. Nothing is compiled.

y = gemm.matmul(x, w.T, bias=bias, activation="gelu")
plan = gemm.Matmul(x, w.T, bias=bias, activation="gelu")
y = plan(x, w.T, bias=bias)
"""

from ._choices import (
    Activation,
    Aux,
    BatchMode,
    Bias,
    BiasGradient,
    ComputeType,
    GradientAxis,
    GroupAxis,
    Instruction,
    Op,
    Order,
    PointerMode,
    ReductionScheme,
    ScaleMode,
    Type,
)
from ._plan import Algorithm, Matmul, matmul
from ._settings import Layout, Operation, Preference
from ._tuning import check_tuning, clear_tuning, load_tuning, save_tuning

__all__ = [
    "Activation",
    "Algorithm",
    "Aux",
    "BatchMode",
    "Bias",
    "BiasGradient",
    "ComputeType",
    "GradientAxis",
    "GroupAxis",
    "Instruction",
    "Layout",
    "Matmul",
    "NotSupportedError",
    "Op",
    "Operation",
    "Order",
    "PointerMode",
    "Preference",
    "ReductionScheme",
    "ScaleMode",
    "Type",
    "check_tuning",
    "clear_tuning",
    "load_tuning",
    "matmul",
    "save_tuning",
]


class NotSupportedError(TypeError, ValueError):
    """The library has no kernel for this combination of types, layouts and attributes, or for this GPU."""
