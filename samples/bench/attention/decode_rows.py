"""Paged decoding, against FlashAttention-2 on an unpaged copy of the cache, and against a Triton kernel."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import torch
import triton
import triton.language as tl
from contest import Contestants, Row, check
from torch.nn.attention import SDPBackend, sdpa_kernel

KV_HEADS, GROUP, HEAD, PAGE = 8, 4, 128, 16
HEADS = KV_HEADS * GROUP

# Sequences, the keys of each, and the Triton kernel's splits.
SHAPES = ((64, 4096, 2), (1, 32768, 32))


@dataclass
class Problem:
    q: torch.Tensor  # [sequence, head, HEAD]
    k: torch.Tensor  # [page, token, kv head, HEAD]
    v: torch.Tensor
    table: torch.Tensor
    lengths: torch.Tensor

    def unpaged(self, cache: torch.Tensor) -> torch.Tensor:
        """[sequence, kv head, key, HEAD]"""
        return cache[self.table.long()].flatten(1, 2).transpose(1, 2)


def random_problem(sequences: int, keys: int) -> Problem:
    generator = torch.Generator("cuda").manual_seed(keys)

    def normal(*shape: int) -> torch.Tensor:
        return torch.randn(shape, generator=generator, device="cuda", dtype=torch.bfloat16)

    pages = sequences * keys // PAGE
    return Problem(
        q=normal(sequences, HEADS, HEAD),
        k=normal(pages, PAGE, KV_HEADS, HEAD),
        v=normal(pages, PAGE, KV_HEADS, HEAD),
        table=torch.randperm(pages, generator=generator, device="cuda").int().view(sequences, -1),
        lengths=torch.full((sequences,), keys, device="cuda", dtype=torch.int32),
    )


def ours(library: ctypes.CDLL, problem: Problem) -> Callable[[], torch.Tensor]:
    """It is given memory for its partial results, as the Triton kernel is."""
    workspace = torch.empty(1 << 24, device="cuda", dtype=torch.uint8)
    out = torch.full_like(problem.q, torch.nan)
    entry = library.paged_decode
    entry.argtypes = [ctypes.c_void_p] * 7 + [ctypes.c_int] * 7 + [ctypes.c_void_p]
    entry.restype = ctypes.c_bool

    def run() -> torch.Tensor:
        tensors = (problem.q, problem.k, problem.v, problem.table, problem.lengths, out, workspace)
        sizes = (len(workspace), len(problem.q), HEADS, KV_HEADS, len(problem.k), PAGE, problem.table.shape[1])
        if not entry(*(each.data_ptr() for each in tensors), *sizes, torch.cuda.current_stream().cuda_stream):
            raise RuntimeError("the launch of decoding failed")
        return out

    return run


def flash_attention(problem: Problem) -> Callable[[], torch.Tensor]:
    q, k, v = problem.q.unsqueeze(2), problem.unpaged(problem.k), problem.unpaged(problem.v)

    def run() -> torch.Tensor:
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            return torch.nn.functional.scaled_dot_product_attention(q, k, v, enable_gqa=True).squeeze(2)

    return run


@triton.jit
def attend_to_split(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    table: tl.tensor,
    lengths: tl.tensor,
    part_out: tl.tensor,
    part_lse: tl.tensor,
    table_cols: tl.tensor,
    kv_heads: tl.constexpr,
    group: tl.constexpr,
    head: tl.constexpr,
    page: tl.constexpr,
    scale: tl.constexpr,
) -> None:
    """A program takes one split of one head of keys, 64 keys at a time. Logarithms are to base 2."""
    kv_head, split, sequence = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    splits = tl.num_programs(1)
    length = tl.load(lengths + sequence)
    share = tl.cdiv(tl.cdiv(length, page), splits) * page
    end = tl.minimum(length, (split + 1) * share)
    rows, cols = tl.arange(0, 16), tl.arange(0, head)
    tile = sequence * kv_heads + kv_head
    queries = tl.load(q + (tile * group + rows[:, None]) * head + cols[None, :], rows[:, None] < group, 0.0)

    peak = tl.full((16,), -1e30, tl.float32)
    total = tl.zeros((16,), tl.float32)
    out = tl.zeros((16, head), tl.float32)
    for first in range(split * share, end, 64):
        keys = first + tl.arange(0, 64)
        exists = keys < end
        tokens = tl.load(table + sequence * table_cols + keys // page, exists, 0) * page + keys % page
        offsets = (tokens * kv_heads + kv_head)[:, None] * head + cols[None, :]
        scores = tl.dot(queries, tl.trans(tl.load(k + offsets, exists[:, None], 0.0))) * scale
        scores = tl.where(exists[None, :], scores, -1e30)
        top = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - top[:, None]), tl.exp2(peak - top)
        total = total * fade + tl.sum(weights, 1)
        out = tl.dot(weights.to(tl.bfloat16), tl.load(v + offsets, exists[:, None], 0.0), out * fade[:, None])
        peak = top

    places = (tile * splits + split) * group + rows
    tl.store(part_out + places[:, None] * head + cols[None, :], out / total[:, None], rows[:, None] < group)
    tl.store(part_lse + places, peak + tl.log2(total), rows < group)


@triton.jit
def join_splits(
    part_out: tl.tensor,
    part_lse: tl.tensor,
    out: tl.tensor,
    splits: tl.constexpr,
    group: tl.constexpr,
    head: tl.constexpr,
) -> None:
    """A program takes all splits of one query head."""
    tile, row = tl.program_id(0), tl.program_id(1)
    places, cols = (tile * splits + tl.arange(0, splits)) * group + row, tl.arange(0, head)
    lse = tl.load(part_lse + places)
    weights = tl.exp2(lse - tl.max(lse, 0))
    mixed = tl.sum(tl.load(part_out + places[:, None] * head + cols[None, :]) * weights[:, None], 0)
    tl.store(out + (tile * group + row) * head + cols, (mixed / tl.sum(weights, 0)).to(tl.bfloat16))


def in_triton(problem: Problem, splits: int) -> Callable[[], torch.Tensor]:
    sequences, table_cols = problem.table.shape
    part_out = torch.empty(sequences, KV_HEADS, splits, GROUP, HEAD, device="cuda")
    part_lse = torch.empty(sequences, KV_HEADS, splits, GROUP, device="cuda")
    out = torch.full_like(problem.q, torch.nan)
    scale = 1.44269504 / HEAD**0.5

    def run() -> torch.Tensor:
        tensors = (problem.q, problem.k, problem.v, problem.table, problem.lengths, part_out, part_lse)
        attend_to_split[KV_HEADS, splits, sequences](
            *tensors, table_cols, KV_HEADS, GROUP, HEAD, PAGE, scale, num_stages=3
        )
        join_splits[sequences * KV_HEADS, GROUP](part_out, part_lse, out, splits, GROUP, HEAD)
        return out

    return run


def reference(problem: Problem) -> torch.Tensor:
    q = problem.q.unflatten(1, (KV_HEADS, GROUP)).float()
    weights = torch.softmax(q @ problem.unpaged(problem.k).float().mT / HEAD**0.5, -1)
    return (weights @ problem.unpaged(problem.v).float()).flatten(1, 2)


def contestants_for(library: ctypes.CDLL, sequences: int, keys: int, splits: int) -> Contestants:
    problem = random_problem(sequences, keys)
    contestants = {
        "ours": ours(library, problem),
        "FlashAttention-2": flash_attention(problem),
        "Triton": in_triton(problem, splits),
    }
    expected = reference(problem)
    for who, run in contestants.items():
        check(who, run(), expected)
    return dict(contestants)


def rows(library: ctypes.CDLL) -> Iterator[Row]:
    for sequences, keys, splits in SHAPES:
        yield f"decode {sequences}x{keys}", partial(contestants_for, library, sequences, keys, splits)
