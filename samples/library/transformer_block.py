"""Runs a GPT-2 block's linear layers through mathdx.gemm on PyTorch's tensors and stream, and checks them."""

import sys
from collections.abc import Callable

import torch
from mathdx import gemm
from torch import Tensor
from torch.nn import functional

WIDTH, HEADS = 768, 12
DTYPES = (torch.float16, torch.bfloat16, torch.float32)
Layer = tuple[Tensor, Tensor]  # a weight and a bias
Linear = Callable[[Tensor, Layer, str, Tensor | None], Tensor]


def fused_linear(x: Tensor, layer: Layer, activation: str, residual: Tensor | None) -> Tensor:
    """activation(x weight^T + bias + residual) in one kernel."""
    weight, bias = layer
    return gemm.matmul(x, weight.T, residual, bias=bias, activation=activation)


def torch_linear(x: Tensor, layer: Layer, activation: str, residual: Tensor | None) -> Tensor:
    y = functional.linear(x, *layer) + (0 if residual is None else residual)
    return functional.gelu(y, approximate="tanh") if activation == "gelu" else y


def block(linear: Linear, x: Tensor, layers: list[Layer]) -> Tensor:
    qkv = linear(functional.layer_norm(x, [WIDTH]), layers[0], "none", None)
    q, k, v = qkv.view(len(x), 3, HEADS, -1).permute(1, 2, 0, 3)
    attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    x = linear(attended.transpose(0, 1).reshape(-1, WIDTH).contiguous(), layers[1], "none", x)
    hidden = linear(functional.layer_norm(x, [WIDTH]), layers[2], "gelu", None)
    return linear(hidden, layers[3], "none", x)


def agrees(dtype: torch.dtype, tokens: int) -> bool:
    """Both round differently, so each is compared with PyTorch in f64, and ours may not be much further from it."""

    def random(*shape: int) -> Tensor:
        return torch.randn(*shape, device="cuda", dtype=dtype)

    sizes = [(3 * WIDTH, WIDTH), (WIDTH, WIDTH), (4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH)]
    layers = [(random(n, k) / k**0.5, random(n)) for n, k in sizes]
    x = random(tokens, WIDTH)
    exact = block(torch_linear, x.double(), [(weight.double(), bias.double()) for weight, bias in layers])
    ours, theirs = (float((block(each, x, layers) - exact).abs().max()) for each in (fused_linear, torch_linear))
    print(f"{dtype}, {tokens} tokens: the largest error is {ours:.2e}, and PyTorch's {theirs:.2e}")
    return ours <= 2 * theirs + 1e-5


def main() -> int:
    if not torch.cuda.is_available():
        sys.exit("transformer_block.py: PyTorch sees no GPU")
    torch.manual_seed(1)
    with torch.cuda.stream(torch.cuda.Stream()):
        results = [agrees(dtype, tokens) for dtype in DTYPES for tokens in (1, 77, 1024)]
    print(f"{sum(results)} of {len(results)} blocks agree with PyTorch")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
