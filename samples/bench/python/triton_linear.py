"""The peer of an edit: the same layer in Triton, with one tile, so that nothing is tuned."""

import torch
import triton
import triton.language as tl

TILE_M, TILE_N, TILE_K = 128, 256, 64


@triton.jit
def linear_tile(
    x: tl.tensor,
    w: tl.tensor,
    bias: tl.tensor,
    y: tl.tensor,
    m: int,
    n: int,
    k: int,
    tile_m: tl.constexpr,
    tile_n: tl.constexpr,
    tile_k: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * tile_m + tl.arange(0, tile_m)[:, None]
    cols = tl.program_id(1) * tile_n + tl.arange(0, tile_n)[None, :]
    sums = tl.zeros((tile_m, tile_n), dtype=tl.float32)
    for first in range(0, k, tile_k):
        along = first + tl.arange(0, tile_k)
        of_x = tl.load(x + rows * k + along[None, :], mask=(rows < m) & (along[None, :] < k), other=0.0)
        of_w = tl.load(w + cols * k + along[:, None], mask=(cols < n) & (along[:, None] < k), other=0.0)
        sums = tl.dot(of_x, of_w, sums)
    sums += tl.load(bias + cols, mask=cols < n, other=0.0)
    tl.store(y + rows * n + cols, tl.where(sums <= 0, 0, sums).to(tl.bfloat16), mask=(rows < m) & (cols < n))


def linear(x: torch.Tensor, w: torch.Tensor, bias: torch.Tensor, y: torch.Tensor) -> None:
    (m, k), n = x.shape, len(w)
    grid = triton.cdiv(m, TILE_M), triton.cdiv(n, TILE_N)
    linear_tile[grid](x, w, bias, y, m, n, k, TILE_M, TILE_N, TILE_K, num_warps=8, num_stages=3)
