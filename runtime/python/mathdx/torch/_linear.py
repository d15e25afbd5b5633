"""A linear layer with its bias, activation and residual in one kernel."""

from collections.abc import Callable, Hashable
from typing import Any, Literal

import mathdx
import torch
from torch import Tensor

from ._operands import (
    COL_MAJOR,
    FLOATS,
    ROW_MAJOR,
    TRANSPOSED,
    arranged,
    as_matrix,
    as_rows,
    kernel,
    needs_gradient,
    require_dtype,
    require_shape,
    wrong_shape,
)
from ._operator import operator
from ._tiles import USUAL_FORMS, choose_tile

Activation = Literal["relu", "gelu", "gelu_tanh", "silu"]

# Each takes the gradient of the activation's result, and the activation's argument.
_BACK_THROUGH: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "relu": lambda grad, x: torch.ops.aten.threshold_backward(grad, x, 0),
    "gelu": lambda grad, x: torch.ops.aten.gelu_backward(grad, x),
    "gelu_tanh": lambda grad, x: torch.ops.aten.gelu_backward(grad, x, approximate="tanh"),
    "silu": lambda grad, x: torch.ops.aten.silu_backward(grad, x),
}
_ENUMERATORS = {None: "activation::none"} | {name: f"activation::{name}" for name in _BACK_THROUGH}
_ABSENT: dict[str, object] = {}


def new_output(input: Tensor, features: int, bias: Tensor | None, residual: Tensor | None = None) -> Tensor:
    if bias is not None:
        require_dtype("bias", bias, FLOATS)
        require_shape("bias", bias, (features,))
    shape = (*input.shape[:-1], features)
    if residual is None:
        return input.new_empty(*shape)
    # Under autocast a residual stays in f32, and so does PyTorch's sum with it.
    require_dtype("residual", residual, {input.dtype, torch.float32})
    require_shape("residual", residual, shape)
    return residual.new_empty(*shape)


def launch_product(
    y: Tensor,
    input: Tensor,
    b: object,
    of_b: str,
    bias: Tensor | None,
    activation: str | None = None,
    residual: Tensor | None = None,
    before: Tensor | None = None,
    views: Hashable = None,
) -> None:
    size = y.numel()
    if size == 0:
        return
    a, of_a = (as_rows(input), ROW_MAJOR) if input.is_contiguous() else arranged(as_matrix(input))
    dtype, n, tile = input.dtype, y.shape[-1], USUAL_FORMS
    if of_a == ROW_MAJOR and of_b == COL_MAJOR and views is None and dtype != torch.float32:
        tile = choose_tile(size // n, n, input.shape[-1], y.get_device())
    kernel(
        "linear.cu",
        "linear",
        dtype,
        of_a,
        of_b,
        tile,
        _ENUMERATORS[activation],
        "void" if bias is None else bias.dtype,
        "void" if residual is None else residual.dtype,
        "void" if before is None else before.dtype,
        views=views,
    )(
        mathdx.pipeline(a, b, as_rows(y)),
        None if bias is None else bias.contiguous(),
        _ABSENT if residual is None else as_rows(residual),
        _ABSENT if before is None else as_rows(before),
    )


def _output(
    input: Tensor, weight: Tensor, bias: Tensor | None, activation: str | None, residual: Tensor | None
) -> Tensor:
    require_dtype("input", input, FLOATS)
    require_dtype("weight", weight, (input.dtype,))
    if weight.dim() != 2:
        raise wrong_shape("weight", weight, "(out features, in features)")
    features, depth = weight.shape
    if input.dim() == 0 or input.shape[-1] != depth:
        raise wrong_shape("input", input, f"(..., {depth}), to suit weight")
    if activation not in _ENUMERATORS:
        raise ValueError(f"activation is {activation!r}, but must be one of {list(_ENUMERATORS)}")
    return new_output(input, features, bias, residual)


def _launch(
    y: Tensor,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    activation: str | None,
    residual: Tensor | None,
    before: Tensor | None = None,
) -> None:
    weight, order = arranged(weight)
    launch_product(y, input, mathdx.matrix(weight).T, TRANSPOSED[order], bias, activation, residual, before)


def _outputs_for_training(input: Tensor, *others: Any) -> tuple[Tensor, Tensor]:
    y = _output(input, *others)
    return y, input.new_empty(y.shape)


def _backward_for_training(
    grad: Tensor | None,
    grad_before: Tensor | None,  # only for a second derivative
    input: Tensor,
    weight: Tensor,
    activation: str | None,
    before: Tensor | None,
    needs: set[str],
) -> dict[str, Tensor | None]:
    terms = [] if grad_before is None else [grad_before]
    if grad is not None:
        narrow = grad.to(input.dtype)
        terms.append(narrow if activation is None else _BACK_THROUGH[activation](narrow, before))
    of_sums = as_matrix(sum(terms[1:], terms[0]))
    return {
        "input": _linear(of_sums, weight.t()).view(input.shape) if "input" in needs else None,
        "weight": _linear(of_sums.t(), as_matrix(input).t()) if "weight" in needs else None,
        "bias": of_sums.sum(0, dtype=torch.float32) if "bias" in needs else None,
        "residual": grad,
    }


def _backward(
    grad: Tensor, input: Tensor, weight: Tensor, bias: Tensor | None, activation: str | None, needs: set[str]
) -> dict[str, Tensor | None]:
    """`linear` avoids this second product, but a graph that was traced for inference may be trained after all."""
    before = _linear(input, weight, bias) if activation is not None and needs != {"residual"} else None
    return _backward_for_training(grad, None, input, weight, None if before is None else activation, before, needs)


_INPUTS = "(Tensor input, Tensor weight, Tensor? bias=None, str? activation=None, Tensor? residual=None)"

_linear = operator(
    f"mathdx::linear{_INPUTS} -> Tensor",
    outputs=_output,
    launch=_launch,
    backward=_backward,
    autocast=("input", "weight"),
)

_linear_for_training = operator(
    f"mathdx::linear_for_training{_INPUTS} -> (Tensor y, Tensor before)",
    outputs=_outputs_for_training,
    launch=lambda y, before, *inputs: _launch(y, *inputs, before),  # type: ignore[call-arg]
    backward=_backward_for_training,
    autocast=("input", "weight"),
)


def linear(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    activation: Activation | None = None,
    residual: Tensor | None = None,
) -> Tensor:
    """activation(input @ weight.T + bias) + residual, which is rounded once."""
    if activation is not None and needs_gradient(input, weight, bias):
        return _linear_for_training(input, weight, bias, activation, residual)[0]
    return _linear(input, weight, bias, activation, residual)
