"""The forward pass of a GPT-2 block in bf16, of the shipped operators and of PyTorch's own. Both are compiled."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import FunctionType

import mathdx.torch
import torch
from figure import Figure, host_microseconds
from measure import compare, microseconds
from problem import Data
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

WIDTH, HEADS = 768, 12
TOKENS = (1, 77, 1024)
MODES = ("default", "max-autotune-no-cudagraphs")
TARGET = 1.0
ROUNDS, CALLS = 25, 50

Weights = Sequence[tuple[Tensor, Tensor]]  # each with its bias
Block = Callable[[Tensor, Weights], Tensor]


def draw_weights() -> Weights:
    def normal(*shape: int) -> Tensor:
        return torch.randn(shape, dtype=torch.bfloat16, device="cuda")

    norms = [(1 + normal(WIDTH) / 8, normal(WIDTH) / 8) for _ in range(2)]
    sizes = [(3 * WIDTH, WIDTH), (WIDTH, WIDTH), (4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH)]
    return norms + [(normal(n, k) / k**0.5, normal(n) / 8) for n, k in sizes]


def split_heads(qkv: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    q, k, v = qkv.unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
    return q, k, v


def our_block(x: Tensor, weights: Weights) -> Tensor:
    first_norm, second_norm, to_qkv, from_heads, up, down = weights
    qkv = mathdx.torch.linear(functional.layer_norm(x, [WIDTH], *first_norm), *to_qkv)
    heads = mathdx.torch.attention(*split_heads(qkv), is_causal=True)
    x = mathdx.torch.linear(heads.transpose(1, 2).flatten(2), *from_heads, residual=x)
    hidden = mathdx.torch.linear(functional.layer_norm(x, [WIDTH], *second_norm), *up, activation="gelu_tanh")
    return mathdx.torch.linear(hidden, *down, residual=x)


def their_block(x: Tensor, weights: Weights, backend: SDPBackend = SDPBackend.MATH) -> Tensor:
    first_norm, second_norm, to_qkv, from_heads, up, down = weights
    qkv = functional.linear(functional.layer_norm(x, [WIDTH], *first_norm), *to_qkv)
    with sdpa_kernel(backend):
        heads = functional.scaled_dot_product_attention(*split_heads(qkv), is_causal=True)
    x = x + functional.linear(heads.transpose(1, 2).flatten(2), *from_heads)
    hidden = functional.linear(functional.layer_norm(x, [WIDTH], *second_norm), *up)
    return x + functional.linear(functional.gelu(hidden, approximate="tanh"), *down)


def compiled(block: Callable[..., Tensor], mode: str = "default", *defaults: object) -> Block:
    """Of a copy, since Dynamo keeps its graphs with a function's code and would try all their guards at each call."""
    own = FunctionType(block.__code__.replace(), globals(), argdefs=defaults)
    made: Block = torch.compile(own, fullgraph=True, dynamic=False, mode=mode)
    return made


def measure_block(tokens: int, copies: Sequence[Weights]) -> Iterator[Figure]:
    x = torch.randn(1, tokens, WIDTH, dtype=torch.bfloat16, device="cuda")
    expected = their_block(x.double(), [(w.double(), bias.double()) for w, bias in copies[0]]).float()
    # cuDNN needs two keys. With one, Inductor fuses PyTorch's plain formula into almost nothing.
    backends = SDPBackend.FLASH_ATTENTION, SDPBackend.CUDNN_ATTENTION if tokens > 1 else SDPBackend.MATH
    peers = {f"{mode}, {each.name}": compiled(their_block, mode, each) for mode in MODES for each in backends}
    blocks = {"compiled": compiled(our_block), "eager": our_block} | peers
    for name, block in blocks.items():
        compare(name, block(x, copies[0]), expected, exact=False)

    in_graphs = [lambda copy, block=block: block(x, copies[copy]) for block in blocks.values()]
    calls = [partial(block, x, copies[0]) for block in blocks.values()]
    ways = {
        "in a graph": microseconds(in_graphs, len(copies), ROUNDS),
        "call by call": host_microseconds(calls, CALLS, waits=True),
    }
    for way, (ours, eager, *theirs) in ways.items():
        row = f"block: {tokens} tokens, {way}"
        for time, peer in sorted(zip(theirs, peers, strict=True)):
            yield Figure(row, ours, peer, time, TARGET if time == min(theirs) else None)
        yield Figure(f"{row}, ours not compiled", eager, "the fastest", min(theirs))


def rows() -> Iterator[Figure]:
    copies = [draw_weights() for _ in range(Data(is_exact=False).copies(2 * 12 * WIDTH**2))]
    with torch.no_grad():
        for tokens in TOKENS:
            yield from measure_block(tokens, copies)
