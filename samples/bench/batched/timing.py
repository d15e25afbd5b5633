"""Times single launches between events. A graph of many would not do, since work in place spoils its input."""

import random
import statistics
from collections.abc import Callable, Mapping

import torch

from batched.contest import Launch

WARM_ROUNDS, ROUNDS = 3, 21


def microseconds(launches: Mapping[str, Launch], restore: Callable[[], object]) -> dict[str, float]:
    """The median of each. They take turns in a shuffled order, so that all meet the same clocks and cache.

    Nothing waits until the end, so the host runs ahead of the GPU and its latency stays out.
    """
    shuffler = random.Random(0)
    turns = [name for _ in range(WARM_ROUNDS + ROUNDS) for name in shuffler.sample(list(launches), len(launches))]
    events = [(torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)) for _ in turns]
    was_late = []
    for name, (start, end) in zip(turns, events, strict=True):
        restore()
        start.record()
        launches[name]()
        was_late.append(start.query())
        end.record()
    torch.cuda.synchronize()
    times = {}
    for name in launches:
        own = [i for i, turn in enumerate(turns) if turn == name][WARM_ROUNDS:]
        times[name] = 1e3 * statistics.median(events[i][0].elapsed_time(events[i][1]) for i in own)
        if 2 * sum(was_late[i] for i in own) > ROUNDS:
            print(f"    note: the GPU may have waited for the host in the time of {name}")
    return times
