"""Checks and times the Python package beside its peers. A ratio is the peer's time over ours."""

import argparse
import csv
import dataclasses
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import block_rows
import build_rows
import host_rows
import kernel_rows
import torch
from figure import Figure
from library import RowError

NUMBA_TARGET = 0.90


def rows_of_numba() -> Iterator[Figure]:
    import numba_rows  # only these rows need numba-cuda

    for name, ours, theirs in numba_rows.rows():
        yield Figure(f"numba: {name}", ours, "its C++ build", theirs, NUMBA_TARGET)


def in_words(microseconds: float) -> str:
    return f"{microseconds:.1f} us" if microseconds < 1e4 else f"{microseconds / 1e6:.3f} s"


def report(figure: Figure) -> dict[str, object]:
    ratio = figure.peer_microseconds / figure.microseconds
    target = "" if figure.target is None else f" (target {figure.target:.2f})"
    times = f"{in_words(figure.microseconds)}, {figure.peer} {in_words(figure.peer_microseconds)}"
    print(f"{figure.row}: ratio {ratio:.2f}{target}, {times}", flush=True)
    return {"gpu": torch.cuda.get_device_name(), **dataclasses.asdict(figure), "ratio": ratio}


def main() -> int:
    groups: dict[str, Callable[[], Iterator[Figure]]] = {
        "build": build_rows.rows,
        "host": host_rows.rows,
        "kernel": lambda: kernel_rows.rows(options.library),
        "numba": rows_of_numba,
        "block": block_rows.rows,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libmathdx-python-bench.so")
    parser.add_argument("--filter", default="", help=f"only those of {', '.join(groups)} that match this expression")
    parser.add_argument("--csv", type=Path, help="also write the figures to this file")
    options = parser.parse_args()
    chosen = [name for name in groups if re.search(options.filter, name)]
    if not chosen:
        parser.error(f"the filter matches none of {', '.join(groups)}")
    if not options.library.is_file():
        parser.error(f"{options.library} is not a file")

    print(torch.cuda.get_device_name())
    records, status = [], 0
    for name in chosen:
        torch.manual_seed(0)
        try:
            for figure in groups[name]():
                records.append(report(figure))
        except RowError as error:
            print(f"{name}: FAILED: {error}")
            status = 1
        torch.cuda.empty_cache()
    if options.csv and records:
        with options.csv.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(records[0]))
            writer.writeheader()
            writer.writerows(records)
    return status


if __name__ == "__main__":
    sys.exit(main())
