"""Attention and its gradients, by the kernels of the attention samples.

A kernel's matrices have one stride between batches. So tensors whose heads lie within a token, as slices of one
projection do, go as packed sequences: a batch is a head, and `starts` says where each sequence begins.
"""

import functools
import math
from ctypes import c_float
from typing import Any

import torch
from torch import Tensor

from ._operands import HALVES, admit_any_order, kernel, kernels, require_dtype, require_shape, wrong_shape
from ._operator import operator

_SOURCE = "attention.cu"
_WIDEST_HEAD = 256
_MOST_ROWS = 2**28  # of all heads and sequences, so that the kernels count them in an int
_LOG2_E = c_float(math.log2(math.e)).value
_PLAIN_SCORE = "sample::plain_score"
_CPP_TYPES = {torch.bfloat16: "__nv_bfloat16", torch.float16: "__half"}


def _heads(tensor: Tensor) -> int:
    return tensor.shape[-3] if tensor.dim() > 2 else 1


def _is_by_token(tensor: Tensor) -> bool:
    """The stride of an extent of 1 means nothing, and may differ between a fake tensor and the real one."""
    return bool(_heads(tensor) > 1 and tensor.shape[-2] > 1 and tensor.stride(-3) < tensor.stride(-2))


def _new_like(tensor: Tensor, is_by_token: bool) -> Tensor:
    """With heads within a token, joining them afterwards copies nothing."""
    if not is_by_token:
        return tensor.new_empty(tensor.shape)
    last = tensor.dim() - 1
    order = (*range(last - 2), last - 1, last - 2, last)
    return torch.empty_permuted(tensor.shape, order, dtype=tensor.dtype, device=tensor.device)


class _Tokens:
    """The queries or the keys, as the kernels see them."""

    def __init__(self, like: Tensor, is_packed: bool | None = None) -> None:
        *outer, self.length, self.size = like.shape
        self.heads = outer.pop() if outer else 1
        self.sequences = math.prod(outer)
        if is_packed is None:
            is_packed = self.sequences > 1 and _is_by_token(like)
        self.is_packed = is_packed
        self.batches = self.heads if is_packed else self.sequences * self.heads
        self.rows = self.sequences * self.length if is_packed else self.length

    def members(self, device: torch.device) -> dict[str, object]:
        members: dict[str, object] = {"heads": self.heads, "longest": self.length}
        if self.is_packed:
            members["starts"] = torch.arange(0, self.rows + 1, self.length, dtype=torch.int32, device=device)
        return members

    def matrices(self, tensor: Tensor) -> Tensor:
        """A view of what `_new_like` makes, and of all that the kernels can read in place; else a copy."""
        if self.is_packed:
            batches = tensor.transpose(-3, -2).reshape(self.rows, self.heads, self.size).transpose(0, 1)
        else:
            batches = tensor.reshape(self.batches, self.rows, self.size)
        return batches if batches.stride(2) == 1 else batches.contiguous()

    def tiles(self, rows: int) -> int:
        count: int = -(-self.length // rows) * self.heads * self.sequences
        return count


@functools.cache
def _tiling(size: int) -> dict[str, Any]:
    tilings: list[dict[str, Any]] = kernels(_SOURCE).tilings
    return next(each for each in tilings if each["head"] >= size)


@functools.cache
def _multiprocessors(device: torch.device) -> int:
    count: int = torch.cuda.get_device_properties(device).multi_processor_count
    return count


def _problem(
    queries: _Tokens, keys: _Tokens, is_causal: bool, scale: float | None, device: torch.device
) -> dict[str, Any]:
    of_queries = queries.members(device)
    are_alike = queries.is_packed and keys.is_packed and queries.length == keys.length
    problem = {
        "sequences": queries.sequences,
        "queries": of_queries,
        "keys": of_queries | {"heads": keys.heads} if are_alike else keys.members(device),
        "scale": queries.size**-0.5 if scale is None else scale,
    }
    if is_causal:  # PyTorch aligns the first query with the first key, and the kernels the last with the last
        problem["mask"] = {"after": queries.length - keys.length}
    return problem


def _outputs(query: Tensor, key: Tensor, value: Tensor, is_causal: bool, scale: float | None) -> tuple[Tensor, Tensor]:
    require_dtype("query", query, HALVES)
    require_dtype("key", key, (query.dtype,))
    require_dtype("value", value, (query.dtype,))
    shape, of_key = query.shape, key.shape
    if len(shape) < 2 or shape[-1] > _WIDEST_HEAD:
        raise wrong_shape("query", query, f"(..., heads, tokens, size), with a size of at most {_WIDEST_HEAD}")
    if len(of_key) != len(shape) or of_key[:-3] != shape[:-3] or of_key[-1] != shape[-1]:
        raise wrong_shape("key", key, f"query's {tuple(shape)} but for its heads and tokens")
    heads, key_heads = _heads(query), _heads(key)
    if heads != key_heads and (key_heads == 0 or heads % key_heads != 0):
        raise ValueError(f"key has {key_heads} heads, which must divide the {heads} of query")
    require_shape("value", value, of_key)
    if scale is not None and not 2**-64 <= scale <= 2**64:
        raise ValueError(f"scale is {scale}, but must be from 2^-64 to 2^64")
    queries = _Tokens(query)
    return _new_like(query, _is_by_token(query)), query.new_empty(
        (2, queries.batches, queries.rows), dtype=torch.float32
    )


def _launch(
    out: Tensor, saved: Tensor, query: Tensor, key: Tensor, value: Tensor, is_causal: bool, scale: float | None
) -> None:
    if out.numel() == 0 or key.numel() == 0:
        out.zero_()
        saved.zero_()
        return
    queries, keys = _Tokens(query), _Tokens(key)
    for name, tokens in (("query", queries), ("key", keys)):
        if tokens.batches * tokens.rows > _MOST_ROWS:
            raise ValueError(f"{name} has over 2^28 rows in all its heads; pass fewer sequences at a time")
    tiling, multiprocessors = _tiling(queries.size), _multiprocessors(out.device)
    length = "long" if queries.tiles(tiling["long_rows"]) >= multiprocessors else "short"
    tiles = queries.tiles(tiling[f"{length}_rows"])
    name = f"{length}_tiles<{_CPP_TYPES[out.dtype]}, {tiling['head']}>"
    kernel(_SOURCE, "sample::attention_forward", name, out.dtype, out.dtype, _PLAIN_SCORE)(
        _problem(queries, keys, is_causal, scale, out.device),
        queries.matrices(query),
        keys.matrices(key),
        keys.matrices(value),
        queries.matrices(out),
        {"lse": None, "saved": saved, "rows": queries.batches * queries.rows},
        {},
        grid="resident" if tiles > multiprocessors else tiles,
    )


def _was_packed(query: Tensor, saved: Tensor) -> bool:
    """Not by strides, which a hook for saved tensors may have changed since the forward pass."""
    return bool(saved.shape[2] != query.shape[-2])


def _gradient_outputs(
    grad: Tensor, query: Tensor, key: Tensor, value: Tensor, out: Tensor, saved: Tensor, *options: object
) -> tuple[Tensor, Tensor, Tensor]:
    of_query = _new_like(query, _was_packed(query, saved) or _Tokens(query).sequences == 1 and _is_by_token(query))
    return of_query, _new_like(key, _is_by_token(key)), _new_like(key, _is_by_token(key))


def _launch_backward(
    of_query: Tensor,
    of_key: Tensor,
    of_value: Tensor,
    grad: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    out: Tensor,
    saved: Tensor,
    is_causal: bool,
    scale: float | None,
) -> None:
    if out.numel() == 0 or key.numel() == 0:
        for each in (of_query, of_key, of_value):
            each.zero_()
        return
    admit_any_order("the gradient of mathdx.torch.attention")
    queries, keys = _Tokens(of_query, _was_packed(query, saved)), _Tokens(of_key)
    tiling, source = _tiling(queries.size), kernels(_SOURCE)
    head, rows = tiling["head"], source.rows_in_scratch
    if not tiling["has_gradients"]:
        raise ValueError(f"query has heads of {queries.size}, but this GPU's shared memory serves gradients up to 128")

    # Packed sequences have a spare tile each, so that all start on a new one.
    in_batch = queries.rows // rows + queries.sequences if queries.is_packed else -(-queries.rows // rows)
    sums = saved.new_empty(in_batch * queries.batches, head, rows).mT
    statistics = saved.new_empty(len(sums), source.statistics_of_row, rows)
    problem = _problem(queries, keys, is_causal, scale, out.device)
    grad = queries.matrices(grad)

    kernel(_SOURCE, "sample::begin_backward", out.dtype, head)(
        problem,
        queries.matrices(out),
        grad,
        saved.contiguous(),
        statistics,
        sums,
        in_batch,
        c_float(problem["scale"]).value * _LOG2_E,  # rounds as the forward kernel's factor does
        grid=queries.tiles(rows),
    )
    name = f"gradient_tiles<{_CPP_TYPES[out.dtype]}, {head}>"
    kernel(_SOURCE, "sample::attention_backward", name, out.dtype, _PLAIN_SCORE, _PLAIN_SCORE)(
        problem,
        queries.matrices(query),
        keys.matrices(key),
        keys.matrices(value),
        grad,
        statistics,
        sums,
        in_batch,
        keys.matrices(of_key),
        keys.matrices(of_value),
        {},
        {},
        grid=keys.tiles(tiling["gradient_keys"]) * tiling["gradient_parts"],
    )
    end = kernel(_SOURCE, "sample::end_backward", out.dtype, head)
    end(problem, sums, in_batch, queries.matrices(of_query), grid=queries.tiles(rows))


def _backward(
    grad: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    out: Tensor,
    saved: Tensor,
    is_causal: bool,
    scale: float | None,
) -> dict[str, Tensor]:
    found = _attention_backward(grad, query, key, value, out, saved, is_causal, scale)
    return dict(zip(("query", "key", "value"), found, strict=True))


_attention_backward = operator(
    "mathdx::attention_backward(Tensor grad, Tensor query, Tensor key, Tensor value, Tensor out, Tensor saved,"
    " bool is_causal, float? scale) -> (Tensor, Tensor, Tensor)",
    outputs=_gradient_outputs,
    launch=_launch_backward,
)

_attention = operator(
    "mathdx::attention(Tensor query, Tensor key, Tensor value, bool is_causal=False, float? scale=None)"
    " -> (Tensor out, Tensor saved)",
    outputs=_outputs,
    launch=_launch,
    backward=_backward,
    non_differentiable=("saved",),
    autocast=("query", "key", "value"),
)


def attention(
    query: Tensor, key: Tensor, value: Tensor, *, is_causal: bool = False, scale: float | None = None
) -> Tensor:
    """As scaled_dot_product_attention with enable_gqa, on tensors of (..., heads, tokens, size)."""
    return _attention(query, key, value, is_causal, scale)[0]
