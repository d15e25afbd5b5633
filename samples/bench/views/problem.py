"""What a row of the benchmark is, and the data that rows draw."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from library import Arguments

Peer = Callable[[int], torch.Tensor]


@dataclass
class Problem:
    """Its operands exist in several copies. Results are checked on the first."""

    arguments: Sequence[Arguments]  # of the entry point, for each copy
    output: torch.Tensor
    reference: Callable[[], torch.Tensor]  # in f32, with the output's shape
    peers: Mapping[str, Peer]  # each takes the number of a copy; the fastest counts
    initial: torch.Tensor | float = math.nan  # what the output holds before a check


@dataclass
class Data:
    """Small integers, whose sums are exact in any order, or else random values."""

    is_exact: bool

    def values(self, *shape: int, dtype: torch.dtype = torch.bfloat16) -> torch.Tensor:
        made = torch.empty(shape, dtype=torch.bfloat16)
        return (made.random_(-2, 3) if self.is_exact else made.normal_()).to(dtype)

    def scales(self, *shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return (2.0 ** torch.randint(-1, 2, shape) if self.is_exact else torch.rand(shape) + 0.5).to(dtype)

    def copies(self, read_bytes: int) -> int:
        """So many that none stays in the L2 cache."""
        cache_bytes: int = torch.cuda.get_device_properties().L2_cache_size
        return 1 if self.is_exact else math.ceil(10 * cache_bytes / read_bytes)


@dataclass
class Row:
    family: str  # the entry point
    shape: str
    make: Callable[[Data], Problem]
    target: float | None = None  # of the peer's time over ours

    @property
    def name(self) -> str:
        return f"{self.family} {self.shape}"
