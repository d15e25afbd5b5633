"""A mixture of gated experts: a sort, a product that gathers its rows, and one that weighs and scatters its own.

Between them, tensors have a row for each choice of an expert by a token. Expert e has the rows from offsets[e] to
offsets[e + 1]. Row r is choice order[r], which token tokens[r] made.
"""

from typing import Any

import mathdx
import torch
from torch import Tensor

from ._operands import (
    COL_MAJOR,
    FLOATS,
    HALVES,
    ROW_MAJOR,
    TRANSPOSED,
    admit_any_order,
    arranged,
    as_matrix,
    kernel,
    needs_gradient,
    require_dtype,
    require_shape,
    with_contiguous_rows,
    wrong_shape,
)
from ._operator import operator

_MOST_EXPERTS = 8192  # the sort counts them in shared memory
_MOST_CHOICES = 2**30
_CLEARING_BLOCKS = 256


def _grouped(rows: Tensor, offsets: Tensor, tokens: Tensor | None = None) -> Any:
    view = mathdx.matrix(with_contiguous_rows(rows))
    return (view if tokens is None else view.rows_at(tokens)).grouped(offsets)


def _clear_dropped(rows: Tensor, offsets: Tensor) -> None:
    clear = kernel("experts.cu", "clear_dropped", rows.dtype)
    clear(rows, offsets, len(offsets) - 1, grid=min(len(rows), _CLEARING_BLOCKS), block=256)


def _of_tokens(rows: Tensor, tokens: Tensor) -> Tensor:
    """Dropped choices lie in no group, so any row serves them."""
    return rows.index_select(0, tokens.clamp(min=0))


def _launch_sort(offsets: Tensor, order: Tensor, tokens: Tensor, chosen: Tensor, count: int) -> None:
    sizes = chosen.numel(), chosen.shape[-1], count
    sort = kernel("experts.cu", "sort_choices", chosen.dtype)
    sort(chosen.contiguous(), *sizes, offsets, order, tokens, block=1024, extra_shared_bytes=4 * (count + 1))


_sort = operator(
    "mathdx::experts_sort(Tensor chosen, SymInt count) -> (Tensor offsets, Tensor order, Tensor tokens)",
    outputs=lambda chosen, count: tuple(
        chosen.new_empty(size, dtype=torch.int32) for size in (count + 1, chosen.numel(), chosen.numel())
    ),
    launch=_launch_sort,
)


def _launch_product(y: Tensor, rows: Tensor, weight: Tensor, offsets: Tensor) -> None:
    if y.numel() != 0:
        weight, of_weight = arranged(weight)
        multiply = kernel("experts.cu", "multiply", y.dtype, ROW_MAJOR, of_weight)
        multiply(mathdx.pipeline(_grouped(rows, offsets), weight, _grouped(y, offsets)))
        _clear_dropped(y, offsets)


# Each expert's rows times its matrix.
_product = operator(
    "mathdx::experts_product(Tensor rows, Tensor weight, Tensor offsets) -> Tensor",
    outputs=lambda rows, weight, offsets: rows.new_empty(rows.shape[0], weight.shape[2]),
    launch=_launch_product,
)


def _launch_outer(y: Tensor, left: Tensor, right: Tensor, offsets: Tensor) -> None:
    if y.numel() != 0:
        columns = mathdx.matrix(with_contiguous_rows(left).t()).grouped_cols(offsets)
        multiply = kernel("experts.cu", "multiply", y.dtype, COL_MAJOR, ROW_MAJOR)
        multiply(mathdx.pipeline(columns, _grouped(right, offsets), y))


# left.T @ right, over each expert's rows.
_outer = operator(
    "mathdx::experts_outer(Tensor left, Tensor right, Tensor offsets) -> Tensor",
    outputs=lambda left, right, offsets: left.new_empty(offsets.shape[0] - 1, left.shape[1], right.shape[1]),
    launch=_launch_outer,
)


def _launch_scatter(
    y: Tensor,
    hidden: Tensor,
    down: Tensor,
    weights: Tensor | None,
    offsets: Tensor,
    order: Tensor,
    tokens: Tensor,
    token_count: int,
) -> None:
    admit_any_order("mathdx.torch.experts")
    y.zero_()
    if y.numel() != 0 and hidden.numel() != 0:
        down, of_down = arranged(down)
        scatter = kernel(
            "experts.cu", "scatter", down.dtype, TRANSPOSED[of_down], "void" if weights is None else weights.dtype
        )
        p = mathdx.pipeline(_grouped(hidden, offsets), down.mT, _grouped(y, offsets, tokens))
        scatter(p, None if weights is None else weights.contiguous(), order)


def _scatter_backward(
    grad: Tensor,
    hidden: Tensor,
    down: Tensor,
    weights: Tensor | None,
    offsets: Tensor,
    order: Tensor,
    tokens: Tensor,
    needs: set[str],
) -> dict[str, Tensor]:
    def weighed(rows: Tensor) -> Tensor:
        return rows if weights is None else (rows * weights.flatten().index_select(0, order)[:, None]).to(rows.dtype)

    of_rows = _of_tokens(grad.to(hidden.dtype), tokens)
    found = {"down": _outer(of_rows, weighed(hidden), offsets)} if "down" in needs else {}
    if needs - {"down"}:
        unweighed = _product(of_rows, down, offsets)
        found["hidden"] = weighed(unweighed)
        if weights is not None and "weights" in needs:
            sums = (unweighed.float() * hidden).sum(1)
            found["weights"] = torch.empty_like(sums).index_put((order,), sums).view(weights.shape)
    return found


_scatter = operator(
    "mathdx::experts_scatter(Tensor hidden, Tensor down, Tensor? weights, Tensor offsets, Tensor order, Tensor tokens,"
    " SymInt token_count) -> Tensor",
    # In f32, since each addition rounds.
    outputs=lambda hidden, down, *others: hidden.new_empty(others[-1], down.shape[1], dtype=torch.float32),
    launch=_launch_scatter,
    backward=_scatter_backward,
    autocast=("down",),
)


def _gather_outputs(
    input: Tensor, gate: Tensor, up: Tensor, offsets: Tensor, order: Tensor, tokens: Tensor, keeps: bool
) -> tuple[Tensor, ...]:
    choices = tokens.shape[0]
    return tuple(input.new_empty(choices if is_filled else 0, gate.shape[1]) for is_filled in (True, keeps, keeps))


def _launch_gather(
    hidden: Tensor,
    kept_gate: Tensor,
    kept_up: Tensor,
    input: Tensor,
    gate: Tensor,
    up: Tensor,
    offsets: Tensor,
    order: Tensor,
    tokens: Tensor,
    keeps: bool,
) -> None:
    if hidden.numel() == 0:
        return
    (gate, of_gate), (up, of_up) = arranged(gate), arranged(up)
    if of_gate != of_up:
        gate, up, of_gate = gate.contiguous(), up.contiguous(), ROW_MAJOR
    gated = kernel("experts.cu", "gated", input.dtype, TRANSPOSED[of_gate], input.dtype if keeps else "void")
    p = mathdx.pipeline(_grouped(input, offsets, tokens), gate.mT, up.mT, _grouped(hidden, offsets))
    gated(p, *(_grouped(each, offsets) if keeps else {} for each in (kept_gate, kept_up)))
    for each in (hidden, kept_gate, kept_up) if keeps else ():
        _clear_dropped(each, offsets)


def _gather_backward(
    grad: Tensor,
    input: Tensor,
    gate: Tensor,
    up: Tensor,
    offsets: Tensor,
    order: Tensor,
    tokens: Tensor,
    keeps: bool,
    kept_gate: Tensor,
    kept_up: Tensor,
    needs: set[str],
) -> dict[str, Tensor]:
    if not keeps:
        raise RuntimeError("mathdx.torch.experts was traced with no need for gradients; trace it again for training")
    of_gate = torch.ops.aten.silu_backward(grad * kept_up, kept_gate)
    of_up = grad * torch.nn.functional.silu(kept_gate)
    found = {}
    if needs & {"gate", "up"}:
        rows = _of_tokens(input, tokens)
        found = {name: _outer(of, rows, offsets) for name, of in (("gate", of_gate), ("up", of_up)) if name in needs}
    if "input" in needs:
        routing = None, offsets, order, tokens, input.shape[0]
        found["input"] = _scatter(of_gate, gate.mT, *routing) + _scatter(of_up, up.mT, *routing)
    return found


_gather = operator(
    "mathdx::experts_gather(Tensor input, Tensor gate, Tensor up, Tensor offsets, Tensor order, Tensor tokens,"
    " bool keeps) -> (Tensor hidden, Tensor kept_gate, Tensor kept_up)",
    outputs=_gather_outputs,
    launch=_launch_gather,
    backward=_gather_backward,
    non_differentiable=("kept_gate", "kept_up"),
    autocast=("input", "gate", "up"),
)


def _check(input: Tensor, chosen: Tensor, weights: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> None:
    """All at once, so that a mistake in a later operator's argument launches nothing."""
    if gate.dim() != 3 or not 0 < gate.shape[0] <= _MOST_EXPERTS:
        raise wrong_shape("gate", gate, f"(experts, hidden width, width), with 1 to {_MOST_EXPERTS} experts")
    count, hidden_width, width = gate.shape
    require_shape("up", up, gate.shape)
    require_shape("down", down, (count, width, hidden_width))
    if input.dim() == 0 or input.shape[-1] != width:
        raise wrong_shape("input", input, f"(..., {width}), to suit gate")
    if chosen.dim() != input.dim() or chosen.shape[:-1] != input.shape[:-1] or chosen.numel() > _MOST_CHOICES:
        raise wrong_shape("chosen", chosen, "(..., top k), with input's leading dimensions and at most 2^30 elements")
    require_shape("weights", weights, chosen.shape)
    require_dtype("chosen", chosen, (torch.int32, torch.int64))
    require_dtype("weights", weights, FLOATS)
    is_converted = torch.is_autocast_enabled("cuda")
    require_dtype("input", input, FLOATS if is_converted else HALVES)
    matrices = {"gate": gate, "up": up, "down": down}
    for name, each in matrices.items():
        require_dtype(name, each, FLOATS if is_converted else (input.dtype,))
    for name, each in {"chosen": chosen, "weights": weights, **matrices}.items():
        if each.device != input.device:
            raise ValueError(f"{name} is on {each.device}, but input on {input.device}")


def experts(input: Tensor, chosen: Tensor, weights: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Tensor:
    """For each token x, the sum over its choices e of weight * down[e] @ (silu(gate[e] @ x) * (up[e] @ x)).

    Args:
        input: (..., width).
        chosen: (..., top k), the experts' numbers. One that names no expert, such as -1, is dropped.
        weights: (..., top k).
        gate: (experts, hidden width, width), and `up` likewise.
        down: (experts, width, hidden width).
    """
    _check(input, chosen, weights, gate, up, down)
    rows = as_matrix(input)
    routing = _sort(chosen, gate.shape[0])
    hidden = _gather(rows, gate, up, *routing, needs_gradient(input, weights, gate, up, down))[0]
    return _scatter(hidden, down, weights, *routing, rows.shape[0]).to(hidden.dtype).view(input.shape)
