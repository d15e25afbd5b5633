"""Tensor-core matrix products with fused epilogues, compiled as they are needed and cached on disk."""

import importlib
from types import ModuleType

from . import _toolkit

_toolkit.load_runtime()

from ._errors import CompileError, CompileWarning, LaunchError, PerformanceWarning  # noqa: E402
from ._kernels import Kernel, Kernels, KernelTemplate, compile, load  # noqa: E402
from ._matmul import matmul  # noqa: E402
from ._native import version as __version__  # noqa: E402
from ._tuning import (  # noqa: E402
    LaunchDescription,
    clear_tuning,
    describe_launch,
    load_tuning,
    save_tuning,
    tune,
    workspace_bytes,
)
from ._views import Pipeline, View, matrix, ordered, patches, pipeline, planar  # noqa: E402

__all__ = [
    "CompileError",
    "CompileWarning",
    "Kernel",
    "KernelTemplate",
    "Kernels",
    "LaunchDescription",
    "LaunchError",
    "PerformanceWarning",
    "Pipeline",
    "View",
    "__version__",
    "clear_tuning",
    "compile",
    "describe_launch",
    "load",
    "load_tuning",
    "matmul",
    "matrix",
    "ordered",
    "patches",
    "pipeline",
    "planar",
    "save_tuning",
    "tune",
    "workspace_bytes",
]


def __getattr__(name: str) -> ModuleType:
    """Imports the parts that need PyTorch or Numba, and the library's, only once they are named."""
    if name not in ("device", "gemm", "torch"):
        raise AttributeError(f"module 'mathdx' has no attribute '{name}'")
    return importlib.import_module(f"{__name__}.{name}")
