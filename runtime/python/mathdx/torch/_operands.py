"""What the shipped operators share: their sources, their checks, and tensors in the forms that kernels take."""

import functools
import warnings
from collections.abc import Collection, Hashable, Sequence
from pathlib import Path
from typing import Any

import mathdx
import torch
from mathdx._toolkit import PREFIX
from mathdx._views import all_rows
from torch import Tensor

HALVES = (torch.bfloat16, torch.float16)
FLOATS = (*HALVES, torch.float32)
ROW_MAJOR, COL_MAJOR = "mathdx::row_major", "mathdx::col_major"
TRANSPOSED = {ROW_MAJOR: COL_MAJOR, COL_MAJOR: ROW_MAJOR}


@functools.cache
def kernels(source: str) -> Any:
    return mathdx.load(Path(__file__).parent / source, include_dirs=[PREFIX / "share/mathdx"])


class _Instance:
    """A template whose first call decides its remaining arguments, so that later calls need not deduce them."""

    def __init__(self, template: Any) -> None:
        self.template, self.kernel = template, None

    def __call__(self, *arguments: object, **config: object) -> None:
        if self.kernel is None:
            self.kernel = self.template.instance(*arguments, **config)
        self.kernel(*arguments, **config)


@functools.cache
def kernel(source: str, name: str, *template_arguments: object, views: Hashable = None) -> _Instance:
    """`views` tells apart calls that differ only in their pipelines' types."""
    return _Instance(kernels(source)[name][template_arguments])


def multiprocessors(device: int) -> int:
    count: int = torch.cuda.get_device_properties(device).multi_processor_count
    return count


def require_dtype(name: str, tensor: Tensor, allowed: Collection[torch.dtype]) -> None:
    if tensor.dtype not in allowed:
        raise TypeError(f"{name} is of {tensor.dtype}, but must be of {' or '.join(map(str, allowed))}")


def require_shape(name: str, tensor: Tensor, shape: Sequence[int]) -> None:
    if tensor.shape != shape:
        raise ValueError(f"{name} has the shape {tuple(tensor.shape)}, but must have {tuple(shape)}")


def wrong_shape(name: str, tensor: Tensor, meaning: str) -> ValueError:
    return ValueError(f"{name} has the shape {tuple(tensor.shape)}, but must be {meaning}")


def admit_any_order(what: str) -> None:
    """Follows torch.use_deterministic_algorithms, for sums that blocks add up as they finish."""
    if torch.are_deterministic_algorithms_enabled():
        message = f"{what} has no deterministic implementation, but torch.use_deterministic_algorithms(True) is set"
        if not torch.is_deterministic_algorithms_warn_only_enabled():
            raise RuntimeError(message)
        warnings.warn(message, stacklevel=2)


def needs_gradient(*tensors: Tensor | None) -> bool:
    return torch.is_grad_enabled() and any(each is not None and each.requires_grad for each in tensors)


def as_matrix(tensor: Tensor) -> Tensor:
    """Leading dimensions become rows, by a copy only if they must."""
    dimensions = tensor.dim()
    return tensor if dimensions == 2 else tensor.flatten(0, -2) if dimensions > 2 else tensor.unsqueeze(0)


def as_rows(tensor: Tensor) -> Any:
    """The same for a kernel, with contiguous rows. A view of mathdx is quicker to make than one of PyTorch."""
    if not tensor.is_contiguous():
        return with_contiguous_rows(as_matrix(tensor))
    dimensions = tensor.dim()
    return tensor if dimensions == 2 else all_rows(tensor) if dimensions > 2 else tensor.unsqueeze(0)


def with_contiguous_rows(tensor: Tensor) -> Tensor:
    return tensor if tensor.stride(-1) == 1 else tensor.contiguous()


def arranged(tensor: Tensor) -> tuple[Tensor, str]:
    """A matrix or a batch with its arrangement. One that has none is copied."""
    strides = tensor.stride()
    if strides[-1] == 1:
        return tensor, ROW_MAJOR
    return (tensor, COL_MAJOR) if strides[-2] == 1 else (tensor.contiguous(), ROW_MAJOR)
