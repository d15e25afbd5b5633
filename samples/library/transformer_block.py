"""Runs a GPT-2 block's linear layers through libmathdx-gemm on PyTorch's tensors and stream, and checks them."""

import argparse
import ctypes
import functools
import sys
from collections.abc import Callable
from ctypes import byref, c_int64, c_size_t, c_void_p
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

# Constants of <mathdx/gemm.h>.
TYPES = {torch.float16: 3, torch.bfloat16: 4, torch.float32: 5}
ROW_MAJOR = 0

WIDTH, HEADS = 768, 12
Layer = tuple[Tensor, Tensor]  # a weight and a bias
Linear = Callable[[Tensor, Layer, str, Tensor | None], Tensor]


class Arguments(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        *((name, c_void_p) for name in ["alpha", "beta", "a", "b", "c", "d", "bias"]),
        *((name, c_void_p) for name in ["a_scale", "b_scale", "c_scale", "d_scale", "workspace"]),
        ("workspace_bytes", c_size_t),
        ("stream", c_void_p),
    ]


class Library:
    def __init__(self, path: Path) -> None:
        self.functions = ctypes.CDLL(str(path))
        self.functions.mathdx_gemm_message.restype = ctypes.c_char_p
        self.plan = functools.cache(self.make_plan)

    def call(self, name: str, *arguments: object) -> None:
        if self.functions[f"mathdx_gemm_{name}"](*arguments) != 0:
            raise RuntimeError(self.functions.mathdx_gemm_message().decode())

    def create(self, kind: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(f"create_{kind}", *arguments, byref(handle))
        return handle

    def make_plan(self, dtype: torch.dtype, m: int, n: int, k: int, activation: str) -> c_void_p:
        operation = self.create("operation")
        for name, value in {"op_b": "transpose", "bias": "per_column", "activation": activation}.items():
            self.call("set_text", operation, name.encode(), value.encode())
        a, b, d = (
            self.create("layout", TYPES[dtype], c_int64(rows), c_int64(cols), ROW_MAJOR, c_int64(cols))
            for rows, cols in [(m, k), (n, k), (m, n)]
        )
        plan = self.create("plan", operation, a, b, None, d, None)
        for description in (operation, a, b, d):
            self.call("destroy", description)
        return plan

    def linear(self, x: Tensor, layer: Layer, activation: str, residual: Tensor | None) -> Tensor:
        """activation(x weight^T + bias + residual) in one kernel, for contiguous matrices."""
        weight, bias = layer
        y = x.new_empty(len(x), len(weight))
        beta = ctypes.c_float(residual is not None)
        arguments = Arguments(
            size=ctypes.sizeof(Arguments),
            beta=ctypes.addressof(beta),
            a=x.data_ptr(),
            b=weight.data_ptr(),
            c=None if residual is None else residual.data_ptr(),
            d=y.data_ptr(),
            bias=bias.data_ptr(),
            stream=torch.cuda.current_stream().cuda_stream,
        )
        self.call("execute", self.plan(x.dtype, len(x), *weight.shape, activation), byref(arguments))
        return y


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


def agrees(library: Library, dtype: torch.dtype, tokens: int) -> bool:
    """Both round differently, so each is compared with PyTorch in f64, and ours may not be much further from it."""

    def random(*shape: int) -> Tensor:
        return torch.randn(*shape, device="cuda", dtype=dtype)

    sizes = [(3 * WIDTH, WIDTH), (WIDTH, WIDTH), (4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH)]
    layers = [(random(n, k) / k**0.5, random(n)) for n, k in sizes]
    x = random(tokens, WIDTH)
    exact = block(torch_linear, x.double(), [(weight.double(), bias.double()) for weight, bias in layers])
    ours, theirs = (float((block(each, x, layers) - exact).abs().max()) for each in (library.linear, torch_linear))
    print(f"{dtype}, {tokens} tokens: the largest error is {ours:.2e}, and PyTorch's {theirs:.2e}")
    return ours <= 2 * theirs + 1e-5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the path of libmathdx-gemm.so")
    path = parser.parse_args().library.resolve()
    if not torch.cuda.is_available():
        sys.exit("transformer_block.py: PyTorch sees no GPU")
    library = Library(path)
    torch.manual_seed(1)
    with torch.cuda.stream(torch.cuda.Stream()):
        results = [agrees(library, dtype, tokens) for dtype in TYPES for tokens in (1, 77, 1024)]
    print(f"{sum(results)} of {len(results)} blocks agree with PyTorch")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
