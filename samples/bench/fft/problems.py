"""The FFTs' random inputs, and the check of their outputs."""

import math

import torch
from batched.contest import Contest
from batched.row import Row

BYTES = 256 << 20
# An element's error, over its signal's root mean square, the unit roundoff, and log2 N for each transform.
LIMIT = 16


def make_problem(row: Row, multiple: int, size: int = BYTES) -> Contest:
    """The count of signals is a multiple of the given one."""
    dtype = {"f32": torch.complex64, "f64": torch.complex128}[row.precision]
    count = size // (row.n * dtype.itemsize * multiple) * multiple
    signals = torch.randn(count, row.n, dtype=dtype)
    output = torch.empty_like(signals)
    expected = torch.fft.fft(signals.to(torch.complex128))
    response, transforms = None, 1
    if row.kind == "convolution":
        response, transforms = torch.randn(row.n, dtype=dtype), 2
        expected = torch.fft.ifft(expected * response)
    roundoff = torch.finfo(dtype).eps / 2
    scale = magnitude(expected).square().mean(1, keepdim=True).sqrt() * (roundoff * transforms * math.log2(row.n))
    return Contest(
        (signals, output, response, None),
        count,
        2 * signals.nbytes,
        poison=lambda: torch.view_as_real(output).fill_(math.nan),
        error=lambda: float((magnitude(output - expected) / scale).max()),
        error_limit=LIMIT,
    )


def magnitude(values: torch.Tensor) -> torch.Tensor:
    """PyTorch compiles `abs` of complex values at run time, which is slow."""
    return torch.hypot(values.real, values.imag)
