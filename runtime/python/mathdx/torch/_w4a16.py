"""A linear layer with 4-bit weights."""

import mathdx
import torch
from torch import Tensor

from ._linear import launch_product, linear, new_output
from ._operands import (
    COL_MAJOR,
    FLOATS,
    HALVES,
    as_matrix,
    kernel,
    require_dtype,
    require_shape,
    with_contiguous_rows,
    wrong_shape,
)
from ._operator import operator

_LEAST_GROUP = 16  # of weights that are decoded in registers


def _features(weight: Tensor, scales: Tensor, zeros: Tensor) -> tuple[int, int]:
    """Those that go out and in."""
    require_dtype("weight", weight, (torch.uint8,))
    require_dtype("scales", scales, FLOATS)
    require_dtype("zeros", zeros, (scales.dtype,))
    if weight.dim() != 2 or weight.shape[1] == 0:
        raise wrong_shape("weight", weight, "(out features, in features / 2)")
    features, depth = weight.shape[0], 2 * weight.shape[1]
    groups = scales.shape[0] if scales.dim() == 2 and scales.shape[1] == features else 0
    if groups == 0 or depth % (_LEAST_GROUP * groups) != 0:
        raise wrong_shape("scales", scales, f"({depth} / group, {features}), with a group that is a multiple of 16")
    require_shape("zeros", zeros, scales.shape)
    return features, depth


def _output(input: Tensor, weight: Tensor, scales: Tensor, zeros: Tensor, bias: Tensor | None) -> Tensor:
    require_dtype("input", input, HALVES)
    features, depth = _features(weight, scales, zeros)
    if input.dim() == 0 or input.shape[-1] != depth:
        raise wrong_shape("input", input, f"(..., {depth}), to suit weight")
    return new_output(input, features, bias)


def _launch(y: Tensor, input: Tensor, weight: Tensor, scales: Tensor, zeros: Tensor, bias: Tensor | None) -> None:
    group = input.shape[-1] // scales.shape[0]
    packed = mathdx.matrix(with_contiguous_rows(weight), "uint4x2").T
    weights = packed.scaled((group, 1), with_contiguous_rows(scales), with_contiguous_rows(zeros))
    launch_product(y, input, weights, COL_MAJOR, bias, views=(group, scales.dtype))


def _launch_decode(decoded: Tensor, weight: Tensor, scales: Tensor, zeros: Tensor, dtype: torch.dtype) -> None:
    if decoded.numel() != 0:
        inputs = map(with_contiguous_rows, (weight, scales, zeros))
        kernel("linear.cu", "decode_weights", dtype, scales.dtype)(*inputs, decoded, grid=len(weight), block=256)


_decode = operator(
    "mathdx::w4a16_decode(Tensor weight, Tensor scales, Tensor zeros, ScalarType dtype) -> Tensor",
    outputs=lambda weight, scales, zeros, dtype: weight.new_empty(_features(weight, scales, zeros), dtype=dtype),
    launch=_launch_decode,
)


def _backward(grad: Tensor, weight: Tensor, scales: Tensor, zeros: Tensor, needs: set[str]) -> dict[str, Tensor | None]:
    """This sum runs across the packed direction, along which a product cannot decode quickly."""
    return {
        "input": linear(grad, _decode(weight, scales, zeros, grad.dtype).t()) if "input" in needs else None,
        "bias": as_matrix(grad).sum(0, dtype=torch.float32) if "bias" in needs else None,
    }


_w4a16_linear = operator(
    "mathdx::w4a16_linear(Tensor input, Tensor weight, Tensor scales, Tensor zeros, Tensor? bias=None) -> Tensor",
    outputs=_output,
    launch=_launch,
    backward=_backward,
    autocast=("input",),
)


def w4a16_linear(input: Tensor, weight: Tensor, scales: Tensor, zeros: Tensor, bias: Tensor | None = None) -> Tensor:
    """input @ w.T + bias, where w[n, k] = (stored[n, k] - zeros[k // group, n]) * scales[k // group, n].

    Each byte of `weight` holds two stored values of a row, the first in its low half.
    """
    return _w4a16_linear(input, weight, scales, zeros, bias)
