"""What a row of the benchmark is, and how its results are checked."""

from collections.abc import Callable

import torch

Contestants = dict[str, Callable[[], object]]  # ours comes first
Row = tuple[str, Callable[[], Contestants]]  # a name, and what makes and checks its contestants


def check(who: str, result: torch.Tensor, expected: torch.Tensor, share: float = 2**-5) -> None:
    """At every element. Each may err by a few roundings, as a share of its own size and of its row's."""
    size = expected.square().mean(-1, keepdim=True).sqrt().clamp(min=expected.square().mean().sqrt())
    wrong = ~((result.float() - expected).abs() <= share * (expected.abs() + size))
    if wrong.any():
        raise RuntimeError(f"{who}: {int(wrong.sum())} of {wrong.numel()} elements are wrong")
