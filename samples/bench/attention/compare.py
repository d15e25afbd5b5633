"""Times the attention samples in turns with their peers, in one process, after checking every result."""

import argparse
import ctypes
import re
import statistics
from collections.abc import Callable, Iterable
from pathlib import Path

import decode_rows
import prefill_rows
import torch

CALLS, ROUNDS = 8, 24


def captured(run: Callable[[], object]) -> torch.cuda.CUDAGraph:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS):
            run()
    return graph


def microseconds(contestants: Iterable[Callable[[], object]]) -> list[float]:
    """The median for a call of each. Nothing waits, so all meet the same power limit, and a third warms up."""
    graphs = [captured(each) for each in contestants]
    events = [torch.cuda.Event(enable_timing=True) for _ in graphs * ROUNDS]
    for graph, event in zip(graphs * ROUNDS, events, strict=True):
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    times = [events[i - 1].elapsed_time(events[i]) * 1e3 / CALLS for i in range(ROUNDS // 3 * len(graphs), len(events))]
    return [statistics.median(times[i :: len(graphs)]) for i in range(len(graphs))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libmathdx-attention-bench.so")
    parser.add_argument("--filter", default="", help="only the rows whose names match this expression")
    options = parser.parse_args()
    library = ctypes.CDLL(str(options.library.resolve()))
    rows = [*prefill_rows.rows(library), *decode_rows.rows(library)]
    chosen = [(name, make) for name, make in rows if re.search(options.filter, name)]
    if not chosen:
        parser.error("the filter matches none of these rows:\n" + "\n".join(name for name, _ in rows))
    print(torch.cuda.get_device_name())
    for name, make in chosen:
        torch.manual_seed(0)
        contestants = make()
        times = microseconds(contestants.values())
        figures = ", ".join(f"{who} {time:.1f} us" for who, time in zip(contestants, times, strict=True))
        print(f"{name:38} {min(times[1:]) / times[0]:.2f}  {figures}", flush=True)


if __name__ == "__main__":
    main()
