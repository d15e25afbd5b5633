"""What a row of the benchmark gives, and the layer that several rows run."""

import random
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from measure import compare
from problem import Data

LINEAR = Path(__file__).resolve().parents[2] / "linear.hpp"  # the README's kernel


@dataclass
class Figure:
    """Its results have been checked. The ratio is the peer's time over ours."""

    row: str
    microseconds: float
    peer: str
    peer_microseconds: float
    target: float | None = None


class Layer:
    def __init__(self, m: int, n: int, k: int, data: Data) -> None:
        self.is_exact = data.is_exact
        self.x, self.w, self.bias = data.values(m, k), data.values(n, k), data.values(n, dtype=torch.float32)
        self.y = torch.full((m, n), torch.nan, dtype=torch.bfloat16)

    def check(self, who: str, y: torch.Tensor, floor: float = 0) -> None:
        """Poisons the output again."""
        compare(who, y, (self.x.float() @ self.w.float().T + self.bias).clamp(min=floor), exact=self.is_exact)
        y.fill_(torch.nan)


def host_microseconds(contestants: Sequence[Callable[[], object]], calls: int, *, waits: bool) -> list[float]:
    """The median for a call of each, by the host's clock. They take turns, and each turn starts on an idle GPU."""
    shuffler = random.Random(0)
    times: list[list[float]] = [[] for _ in contestants]
    for _ in range(21):
        for place in shuffler.sample(range(len(contestants)), len(contestants)):
            contestant = contestants[place]
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(calls):
                contestant()
            if waits:
                torch.cuda.synchronize()
            times[place].append((time.perf_counter() - start) * 1e6 / calls)
    return [statistics.median(each) for each in times]
