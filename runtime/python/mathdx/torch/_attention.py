"""Attention and its gradients, by the kernels of the attention samples.

A kernel's matrices have one stride between batches. So tensors whose heads lie within a token, as slices of one
projection do, go as packed sequences: a batch is a head, and `starts` says where each sequence begins.
"""

import functools
import math
from collections.abc import Callable, Sequence
from ctypes import c_float
from typing import Any

import torch
from torch import Tensor

from ._operands import (
    HALVES,
    admit_any_order,
    kernel,
    kernels,
    multiprocessors,
    require_dtype,
    require_shape,
    wrong_shape,
)
from ._operator import operator

_SOURCE = "attention.cu"
_WIDEST_HEAD = 256
_MOST_ROWS = 2**28  # of all heads and sequences, so that the kernels count them in an int
_FEW_KEYS, _MANY_QUERIES = 64, 2048
_LOG2_E = c_float(math.log2(math.e)).value
_PLAIN_SCORE = "sample::plain_score"
_CPP_TYPES = {torch.bfloat16: "__nv_bfloat16", torch.float16: "__half"}


def _is_by_token(tensor: Tensor) -> bool:
    """The stride of an extent of 1 means nothing, and may differ between a fake tensor and the real one."""
    shape, strides = tensor.shape, tensor.stride()
    return bool(len(shape) > 2 and shape[-3] > 1 and shape[-2] > 1 and strides[-3] < strides[-2])


def _new_like(tensor: Tensor, is_by_token: bool) -> Tensor:
    """With heads within a token, joining them afterwards copies nothing."""
    shape = tensor.shape
    if not is_by_token:
        return tensor.new_empty(*shape)
    *outer, heads, length, size = shape
    strides, step = [size, heads * size, 1], length * heads * size
    for extent in reversed(outer):
        strides.insert(0, step)
        step *= extent
    return tensor.new_empty_strided(shape, strides)


class _Tokens:
    """The queries or the keys, as the kernels see them."""

    def __init__(self, shape: Sequence[int], is_by_token: bool) -> None:
        *outer, self.length, self.size = shape
        self.heads = outer.pop() if outer else 1
        self.sequences = math.prod(outer)
        self.is_packed = is_by_token and bool(self.sequences > 1)
        self.batches = self.heads if self.is_packed else self.sequences * self.heads
        self.rows = self.sequences * self.length if self.is_packed else self.length

    def members(self, like: Tensor) -> dict[str, object]:
        members: dict[str, object] = {"heads": self.heads, "longest": self.length}
        if self.is_packed:
            members["starts"] = torch.arange(0, self.rows + 1, self.length, dtype=torch.int32, device=like.device)
        return members

    def matrices(self, tensor: Tensor) -> Tensor:
        """A view of what `_new_like` makes, and of all that the kernels can read in place; else a copy."""
        if self.is_packed:
            tensor = tensor.transpose(-3, -2).reshape(self.rows, self.heads, self.size).transpose(0, 1)
        elif self.sequences > 1:
            tensor = tensor.reshape(self.batches, self.rows, self.size)
        return tensor if tensor.stride()[-1] == 1 else tensor.contiguous()

    def tiles(self, rows: int) -> int:
        return -(-self.length // rows) * self.heads * self.sequences


@functools.cache
def _tiling(size: int) -> dict[str, Any]:
    tilings: list[dict[str, Any]] = kernels(_SOURCE).tilings
    return next(each for each in tilings if each["head"] >= size)


def _tile_size(queries: _Tokens, keys: _Tokens, is_causal: bool, blocks: int) -> str:
    """Smaller tiles fill the GPU sooner, and under a causal mask they share its work more evenly."""
    tiling = _tiling(queries.size)
    if queries.tiles(tiling["small_rows"]) <= blocks * (1.5 if is_causal else 1):
        return "tiny" if keys.length <= _FEW_KEYS else "small"
    is_large = queries.length >= _MANY_QUERIES and queries.tiles(tiling["large_rows"]) >= 4 * blocks
    return "large" if is_large else "medium"


@functools.lru_cache(maxsize=256)
def _plan(
    of_queries: tuple[Sequence[int], bool],
    of_keys: tuple[Sequence[int], bool],
    dtype: torch.dtype,
    is_causal: bool,
    device: int,
) -> tuple[_Tokens, _Tokens, Callable[..., None], int | str]:
    """With the forward pass's kernel and grid."""
    queries, keys = _Tokens(*of_queries), _Tokens(*of_keys)
    for name, tokens in (("query", queries), ("key", keys)):
        if tokens.batches * tokens.rows > _MOST_ROWS:
            raise ValueError(f"{name} has over 2^28 rows in all its heads; pass fewer sequences at a time")
    tiling, blocks = _tiling(queries.size), multiprocessors(device)
    size = _tile_size(queries, keys, is_causal, blocks)
    tiles = queries.tiles(tiling[f"{size}_rows"])
    name = f"{size}_tiles<{_CPP_TYPES[dtype]}, {tiling['head']}>"
    forward = kernel(_SOURCE, "sample::attention_forward", name, dtype, dtype, _PLAIN_SCORE)
    return queries, keys, forward, "resident" if tiles > blocks else tiles


def _problem(queries: _Tokens, keys: _Tokens, is_causal: bool, scale: float | None, like: Tensor) -> dict[str, Any]:
    of_queries = queries.members(like)
    are_alike = queries.is_packed and keys.is_packed and queries.length == keys.length
    problem = {
        "sequences": queries.sequences,
        "queries": of_queries,
        "keys": of_queries | {"heads": keys.heads} if are_alike else keys.members(like),
        "scale": queries.size**-0.5 if scale is None else scale,
    }
    if is_causal:  # PyTorch aligns the first query with the first key, and the kernels the last with the last
        problem["mask"] = {"after": queries.length - keys.length}
    return problem


def _outputs(query: Tensor, key: Tensor, value: Tensor, is_causal: bool, scale: float | None) -> tuple[Tensor, Tensor]:
    require_dtype("query", query, HALVES)
    require_dtype("key", key, (query.dtype,))
    require_dtype("value", value, (query.dtype,))
    shape, of_key = tuple(query.shape), tuple(key.shape)
    if len(shape) < 2 or shape[-1] > _WIDEST_HEAD:
        raise wrong_shape("query", query, f"(..., heads, tokens, size), with a size of at most {_WIDEST_HEAD}")
    if len(of_key) != len(shape) or of_key[:-3] != shape[:-3] or of_key[-1] != shape[-1]:
        raise wrong_shape("key", key, f"query's {shape} but for its heads and tokens")
    if len(shape) > 2 and shape[-3] != of_key[-3] and (of_key[-3] == 0 or shape[-3] % of_key[-3] != 0):
        raise ValueError(f"key has {of_key[-3]} heads, which must divide the {shape[-3]} of query")
    require_shape("value", value, of_key)
    if scale is not None and not 2**-64 <= scale <= 2**64:
        raise ValueError(f"scale is {scale}, but must be from 2^-64 to 2^64")
    is_by_token = _is_by_token(query)
    queries = _Tokens(shape, is_by_token)
    return _new_like(query, is_by_token), query.new_empty(2, queries.batches, queries.rows, dtype=torch.float32)


def _launch(
    out: Tensor, saved: Tensor, query: Tensor, key: Tensor, value: Tensor, is_causal: bool, scale: float | None
) -> None:
    if out.numel() == 0 or key.numel() == 0:
        out.zero_()
        saved.zero_()
        return
    layouts = (query.shape, _is_by_token(query)), (key.shape, _is_by_token(key))
    queries, keys, forward, grid = _plan(*layouts, out.dtype, is_causal, out.get_device())
    forward(
        _problem(queries, keys, is_causal, scale, out),
        queries.matrices(query),
        keys.matrices(key),
        keys.matrices(value),
        queries.matrices(out),
        {"lse": None, "saved": saved, "rows": queries.batches * queries.rows},
        {},
        grid=grid,
    )


def _was_packed(query: Tensor, saved: Tensor) -> bool:
    """Not by strides, which a hook for saved tensors may have changed since the forward pass."""
    return bool(saved.shape[2] != query.shape[-2])


def _gradient_outputs(
    grad: Tensor, query: Tensor, key: Tensor, value: Tensor, out: Tensor, saved: Tensor, *options: object
) -> tuple[Tensor, Tensor, Tensor]:
    of_query = _new_like(query, _was_packed(query, saved) or math.prod(query.shape[:-3]) == 1 and _is_by_token(query))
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
    queries, keys = _Tokens(query.shape, _was_packed(query, saved)), _Tokens(key.shape, _is_by_token(of_key))
    tiling, source = _tiling(queries.size), kernels(_SOURCE)
    head, rows = tiling["head"], source.rows_in_scratch
    if not tiling["has_gradients"]:
        raise ValueError(f"query has heads of {queries.size}, but this GPU's shared memory serves gradients up to 128")

    # Packed sequences have a spare tile each, so that all start on a new one.
    in_batch = queries.rows // rows + queries.sequences if queries.is_packed else -(-queries.rows // rows)
    sums = saved.new_empty(in_batch * queries.batches, head, rows).mT
    statistics = saved.new_empty(len(sums), source.statistics_of_row, rows)
    problem = _problem(queries, keys, is_causal, scale, out)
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
