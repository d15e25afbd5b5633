"""The forward and backward samples, against cuDNN's attention as PyTorch calls it."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import torch
from contest import Contestants, Row, check


@dataclass(frozen=True)
class Shape:
    sequences: int
    heads: int
    length: int
    head: int
    causal: bool

    def __str__(self) -> str:
        return f"{self.sequences}x{self.heads}x{self.length}x{self.head}{' causal' if self.causal else ''}"

    def random(self) -> torch.Tensor:
        return torch.randn(self.sequences, self.heads, self.length, self.head, device="cuda", dtype=torch.bfloat16)


POINTERS = ("q", "k", "v", "o", "d_o", "d_q", "d_k", "d_v", "lse", "saved", "scratch", "stream")
NUMBERS = ("sequences", "heads", "length", "head", "is_causal", "is_fp8", "has_transposed_v")


class Request(ctypes.Structure):
    """The attention_request of request.hpp."""

    _fields_ = (*((name, ctypes.c_void_p) for name in POINTERS), *((name, ctypes.c_int) for name in NUMBERS))


def request_for(shape: Shape, tensors: dict[str, torch.Tensor]) -> Request:
    return Request(
        **{name: tensor.data_ptr() for name, tensor in tensors.items()},
        stream=torch.cuda.current_stream().cuda_stream,
        sequences=shape.sequences,
        heads=shape.heads,
        length=shape.length,
        head=shape.head,
        is_causal=shape.causal,
        is_fp8=tensors["q"].element_size() == 1,
        has_transposed_v=not tensors["v"].is_contiguous(),
    )


def call(library: ctypes.CDLL, name: str, shape: Shape, tensors: dict[str, torch.Tensor]) -> None:
    entry = getattr(library, name)
    entry.restype = ctypes.c_char_p
    if message := entry(ctypes.byref(request_for(shape, tensors))):
        raise RuntimeError(message.decode())


def our_forward(library: ctypes.CDLL, shape: Shape, inputs: list[torch.Tensor]) -> dict[str, torch.Tensor]:
    tensors = dict(zip("qkv", inputs, strict=True))
    tensors["o"] = torch.full(inputs[0].shape, torch.nan, device="cuda", dtype=torch.bfloat16)
    tensors["lse"] = torch.full(inputs[0].shape[:3], torch.nan, device="cuda")
    tensors["saved"] = torch.stack([tensors["lse"]] * 2)
    call(library, "attention_forward", shape, tensors)
    return tensors


def cudnn_forward(shape: Shape, inputs: list[torch.Tensor]) -> list[torch.Tensor]:
    """With the log-sum-exp, as ours."""
    return list(torch.ops.aten._scaled_dot_product_cudnn_attention(*inputs, None, True, 0.0, shape.causal))


def reference(shape: Shape, inputs: list[torch.Tensor], d_o: torch.Tensor | None = None) -> list[torch.Tensor]:
    """O or else the three gradients, in f32, a sequence at a time."""
    results = []
    for nth in range(shape.sequences):
        q, k, v = (each[nth].float().requires_grad_(d_o is not None) for each in inputs)
        scores = q @ k.mT / shape.head**0.5
        if shape.causal:
            scores = scores.masked_fill(torch.ones_like(scores[0], dtype=torch.bool).triu(1), -torch.inf)
        o = scores.softmax(-1) @ v
        results.append([o] if d_o is None else torch.autograd.grad(o, (q, k, v), d_o[nth].float()))
    return [torch.stack(each) for each in zip(*results, strict=True)]


def forward(library: ctypes.CDLL, shape: Shape) -> Contestants:
    inputs = [shape.random() for _ in "qkv"]
    tensors = our_forward(library, shape, inputs)
    (expected,) = reference(shape, inputs)
    check("ours", tensors["o"], expected)
    check("cuDNN", cudnn_forward(shape, inputs)[0], expected)
    return {
        "ours": partial(call, library, "attention_forward", shape, tensors),
        "cuDNN": partial(cudnn_forward, shape, inputs),
    }


def forward_in_fp8(library: ctypes.CDLL, shape: Shape, *, has_transposed_v: bool) -> Contestants:
    narrow = [shape.random().to(torch.float8_e4m3fn) for _ in "qkv"]
    wide = [each.bfloat16() for each in narrow]
    if has_transposed_v:
        narrow[2] = narrow[2].mT.contiguous().mT
    tensors = our_forward(library, shape, narrow)
    (expected,) = reference(shape, wide)
    check("ours", tensors["o"], expected, share=2**-2)
    run = partial(call, library, "attention_forward", shape)
    return {"ours": partial(run, tensors), "our bf16": partial(run, our_forward(library, shape, wide))}


def backward(library: ctypes.CDLL, shape: Shape) -> Contestants:
    inputs, d_o = [shape.random() for _ in "qkv"], shape.random()
    tensors = our_forward(library, shape, inputs) | {"d_o": d_o}
    tensors |= {name: torch.full_like(d_o, torch.nan) for name in ("d_q", "d_k", "d_v")}
    library.attention_scratch_floats.restype = ctypes.c_size_t
    floats = library.attention_scratch_floats(ctypes.byref(request_for(shape, tensors)))
    tensors["scratch"] = torch.full((floats,), torch.nan, device="cuda")
    ours = partial(call, library, "attention_backward", shape, tensors)
    o, lse, *sizes, seed, offset, _ = cudnn_forward(shape, inputs)
    cudnn = partial(
        torch.ops.aten._scaled_dot_product_cudnn_attention_backward,
        d_o,
        *inputs,
        o,
        lse,
        seed,
        offset,
        None,
        *sizes,
        0.0,
        shape.causal,
    )
    ours()
    for name, theirs, expected in zip(("d_q", "d_k", "d_v"), cudnn(), reference(shape, inputs, d_o), strict=True):
        check(f"our {name}", tensors[name], expected, share=2**-3)
        check(f"cuDNN's {name}", theirs, expected, share=2**-3)
    return {"ours": ours, "cuDNN": cudnn}


def rows(library: ctypes.CDLL) -> Iterator[Row]:
    long = [Shape(4, 16, 4096, head, causal) for head in (128, 256, 64) for causal in (False, True)]
    for shape in [*long, Shape(32, 16, 512, 128, causal=True), Shape(16, 16, 1000, 64, causal=True)]:
        yield f"forward {shape}", partial(forward, library, shape)
    for shape in long[:2]:
        yield f"backward {shape}", partial(backward, library, shape)
    for shape in long[:2]:
        yield f"fp8 {shape}", partial(forward_in_fp8, library, shape, has_transposed_v=True)
    yield f"fp8 {long[0]}, V row-major", partial(forward_in_fp8, library, long[0], has_transposed_v=False)
