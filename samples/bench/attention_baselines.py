"""Times PyTorch's FlashAttention-2 and cuDNN attention, each right after the benchmark's row of the same shape."""

import argparse
import csv
import statistics
import subprocess
import tempfile
from pathlib import Path

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

BATCH, HEADS, LENGTH = 4, 16, 4096
ROUNDS, CALLS = 40, 5
BASELINES = {"FlashAttention-2": SDPBackend.FLASH_ATTENTION, "cuDNN": SDPBackend.CUDNN_ATTENTION}


def our_seconds(bench: Path, head: int, *, causal: bool) -> float:
    row = f"^attention {BATCH}x{HEADS}x{LENGTH}x{head} {'causal ' if causal else ''}attention"
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "figures.csv")
        subprocess.run([bench, "--filter", row, "--csv", table], check=True, stdout=subprocess.DEVNULL)
        return float(next(csv.DictReader(table.read_text().splitlines()))["microseconds"]) / 1e6


def baseline_seconds(baseline: str, head: int, *, causal: bool) -> float:
    """The median over batches of calls, all queued before any is read, as in the benchmark."""
    q, k, v = (torch.empty(BATCH, HEADS, LENGTH, head, device="cuda").uniform_(-1, 1).bfloat16() for _ in range(3))
    events = [torch.cuda.Event(enable_timing=True) for _ in range(ROUNDS + 1)]
    with sdpa_kernel(BASELINES[baseline]):
        for event in events:
            for _ in range(CALLS):
                torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal)
            event.record()
    torch.cuda.synchronize()
    return float(statistics.median(events[i].elapsed_time(events[i + 1]) for i in range(ROUNDS))) / 1e3 / CALLS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="the mathdx-bench program")
    bench = parser.parse_args().bench.resolve()
    for head in (128, 64):
        for causal in (False, True):
            teraflop = (2 if causal else 4) * BATCH * HEADS * LENGTH**2 * head / 1e12
            ours = our_seconds(bench, head, causal=causal)
            line = f"head {head}{', causal' if causal else ''}: {teraflop / ours:.0f} TFLOP/s"
            for baseline in BASELINES:
                seconds = baseline_seconds(baseline, head, causal=causal)
                line += f"; {baseline} {teraflop / seconds:.0f}, ratio {seconds / ours:.2f}"
            print(line)


if __name__ == "__main__":
    main()
