"""Compares the host's time for a call of mathdx.gemm with PyTorch's for the same product."""

import statistics
import sys
import time
from collections.abc import Callable

import torch
from mathdx import gemm

SIZE = 256  # so that the GPU keeps up with the host
CALLS, ROUNDS = 200, 41


def microseconds(call: Callable[[], torch.Tensor]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        call()
    return (time.perf_counter() - start) / CALLS * 1e6


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("host_time.py: PyTorch sees no GPU")
    x, w, y = (torch.randn(SIZE, SIZE, device="cuda", dtype=torch.bfloat16) for _ in range(3))
    w, bias = w.T, torch.randn_like(x[0])
    plain, biased = gemm.Matmul(x, w), gemm.Matmul(x, w, bias=bias)
    rows: dict[str, tuple[Callable[[], torch.Tensor], Callable[[], torch.Tensor]]] = {
        "a plan, against torch.mm": (lambda: plain(x, w), lambda: torch.mm(x, w)),
        "the same with out": (lambda: plain(x, w, out=y), lambda: torch.mm(x, w, out=y)),
        "a plan with a bias, against torch.addmm": (lambda: biased(x, w, bias=bias), lambda: torch.addmm(bias, x, w)),
        "gemm.matmul, against torch.mm": (lambda: gemm.matmul(x, w), lambda: torch.mm(x, w)),
    }
    for name, calls in rows.items():
        torch.testing.assert_close(calls[0]().clone(), calls[1]())
        rounds = [[microseconds(each) for each in calls] for _ in range(ROUNDS)]
        ours, theirs = (statistics.median(each) for each in zip(*rounds, strict=True))
        print(f"{name}: {ours:.1f} us and {theirs:.1f} us, a ratio of {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
