"""Makes a kernel a PyTorch operator, and trains a compiled layer of it and the shipped operators. It needs a GPU."""

import sys

import mathdx
import mathdx.torch
import torch
from torch import Tensor

kernels = mathdx.compile("""
#include <cuda_bf16.h>
#include <mathdx/mathdx.hpp>
using namespace mathdx;

[[mathdx::matmul(mm, {.precision = {bf16, bf16, f32}, .arrangement = {row_major, col_major, row_major},
                      .with_pipeline = true})]]
__global__ void capped(device_pipeline<__nv_bfloat16> p, float cap) {  // y = cap tanh(x w / cap)
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([&](float x) { return cap * tanhf(x / cap); });
    acc.store(tile.c());
  });
}
""")


def capped_backward(grad: Tensor, x: Tensor, w: Tensor, cap: float, y: Tensor) -> dict[str, Tensor]:
    grad = grad * (1 - (y / cap) ** 2)
    return {"x": grad @ w, "w": grad.T @ x}


capped = mathdx.torch.operator(
    "sample::capped(Tensor x, Tensor w, float cap) -> Tensor y",
    outputs=lambda x, w, cap: x.new_empty(x.shape[0], w.shape[0]),
    launch=lambda y, x, w, cap: kernels.capped(mathdx.pipeline(x, w.T, y), cap),
    backward=capped_backward,
    autocast=["x", "w"],
)

WORDS, WIDTH, HEADS = 64, 256, 4


@torch.compile(fullgraph=True)  # type: ignore[untyped-decorator]
def loss_of(text: Tensor, embedding: Tensor, to_qkv: Tensor, from_heads: Tensor) -> Tensor:
    x = embedding[text[:, :-1]]
    with torch.autocast("cuda", torch.bfloat16):
        q, k, v = mathdx.torch.linear(x, to_qkv).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        heads = mathdx.torch.attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)
        x = mathdx.torch.linear(heads, from_heads, activation="gelu", residual=x)
        return torch.nn.functional.cross_entropy(capped(x.flatten(0, 1), embedding, 30.0), text[:, 1:].flatten())


def main() -> int:
    torch.manual_seed(1)
    text = (torch.arange(101, device="cuda") + torch.randint(WORDS, (8, 1), device="cuda")) % WORDS  # counting
    weights = [(torch.randn(rows, WIDTH, device="cuda") / 16).requires_grad_() for rows in (WORDS, 3 * WIDTH, WIDTH)]
    optimizer = torch.optim.Adam(weights, lr=0.01)
    for step in range(41):
        optimizer.zero_grad()
        loss = loss_of(text, *weights)
        loss.backward()
        optimizer.step()
        if step % 10 == 0:
            print(f"step {step}: the loss is {loss.item():.3f}")
    return 0 if loss < 0.1 else 1


if __name__ == "__main__":
    sys.exit(main())
