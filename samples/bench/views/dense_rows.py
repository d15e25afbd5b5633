"""The rows of scaled fp8, 4-bit weights and convolutions."""

from functools import partial

import torch
from problem import Data, Peer, Problem, Row
from torch.nn import functional

BLOCK = 128


def scaled_fp8(m: int, n: int, k: int, data: Data) -> Problem:
    fp8 = torch.float8_e4m3fn
    copies = range(data.copies((m + n) * k))
    x = [data.values(m, k, dtype=fp8) for _ in copies]
    w = [data.values(n, k, dtype=fp8) for _ in copies]
    x_scales = [data.scales(k // BLOCK, m).T for _ in copies]
    w_scales = [data.scales(n // BLOCK, k // BLOCK).T for _ in copies]
    y = torch.empty(m, n, dtype=torch.bfloat16)

    def reference() -> torch.Tensor:
        a = x[0].float() * x_scales[0].repeat_interleave(BLOCK, 1)
        return a @ (w[0].float().T * w_scales[0].repeat_interleave(BLOCK, 0).repeat_interleave(BLOCK, 1))

    def peer(i: int) -> torch.Tensor:
        return torch._scaled_mm(x[i], w[i].T, x_scales[i], w_scales[i], out_dtype=torch.bfloat16)

    arguments = [(x[i], w[i], x_scales[i], w_scales[i], y, m, n, k) for i in copies]
    return Problem(arguments, y, reference, {"cuBLASLt, block-scaled": peer})


def four_bit(m: int, n: int, k: int, data: Data) -> Problem:
    copies = range(data.copies(n * k // 2 + 2 * m * k))
    codes = torch.randint(16, (n, k), dtype=torch.uint8)
    scales = data.scales(k // BLOCK, n, dtype=torch.bfloat16)
    zeros = torch.randint(16, (k // BLOCK, n)).bfloat16()
    weights = (codes.T.float() - zeros.repeat_interleave(BLOCK, 0)) * scales.repeat_interleave(BLOCK, 0)
    x = [data.values(m, k) for _ in copies]
    y = torch.empty(m, n, dtype=torch.bfloat16)
    by_rows = [weights.bfloat16().contiguous() for _ in copies]
    by_cols = [each.T.contiguous().T for each in by_rows]

    def multiply(library: str, w: list[torch.Tensor], i: int) -> torch.Tensor:
        torch.backends.cuda.preferred_blas_library(library)
        result = x[i] @ w[i]
        torch.backends.cuda.preferred_blas_library("default")
        return result

    peers: dict[str, Peer] = {
        f"bf16 {library}, {order} W": partial(multiply, library.lower(), w)
        for library in ("cuBLAS", "cuBLASLt")
        for order, w in (("column-major", by_cols), ("row-major", by_rows))
    }
    if m == 1:
        peers["bf16 cuBLAS, gemv"] = lambda i: torch.mv(by_cols[i].T, x[i][0])[None]
    arguments = [(x[i], codes[:, ::2] | codes[:, 1::2] << 4, scales.clone(), zeros.clone(), y, m, n, k) for i in copies]
    return Problem(arguments, y, lambda: x[0].float() @ weights, peers)


def convolution(images: int, side: int, channels: int, data: Data) -> Problem:
    """With as many filters as channels."""
    copies = range(data.copies(2 * channels * (images * side**2 + 9 * channels)))
    x = [data.values(images, side, side, channels) for _ in copies]
    w = [data.values(channels, 3, 3, channels) for _ in copies]
    y = torch.empty_like(x[0])

    def reference() -> torch.Tensor:
        padded = functional.pad(x[0].float(), (0, 0, 1, 1, 1, 1))
        taps = [(down, across) for down in range(3) for across in range(3)]
        return sum(padded[:, r : r + side, c : c + side] @ w[0][:, r, c].float().T for r, c in taps)

    def peer(i: int) -> torch.Tensor:
        return functional.conv2d(x[i].permute(0, 3, 1, 2), w[i].permute(0, 3, 1, 2), padding=1).permute(0, 2, 3, 1)

    arguments = [(x[i], w[i], y, images, side, channels, channels) for i in copies]
    return Problem(arguments, y, reference, {"cuDNN": peer})


ROWS = [
    Row("scaled_fp8", "4096x4096x4096", partial(scaled_fp8, 4096, 4096, 4096), 1.0),
    *(
        Row("four_bit", f"{m}x{n}x{k}", partial(four_bit, m, n, k), target)
        for n, k in ((8192, 8192), (14336, 4096), (4096, 14336))
        for m, target in ((1, 2.2), (4, 2.2), (8, 2.2), (16, 2.2), (128, 1.1), (2048, 0.95))
    ),
    Row("convolution", "32x56x56x128", partial(convolution, 32, 56, 128), 0.9),
    Row("convolution", "16x64x64x512", partial(convolution, 16, 64, 512), 0.9),
]
