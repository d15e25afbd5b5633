"""Checks and times each chosen row."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from library import RowError

from batched.contest import Contest, Ours
from batched.report import COPY, OURS, Result, print_row, print_summaries, write_csv
from batched.row import Row, parse_options
from batched.timing import microseconds


def measure_row(row: Row, contest: Contest, ours: Ours | None) -> Result:
    """A contestant with wrong results is still timed, which helps in tuning, but the row fails."""
    result = Result(row, None if ours is None else ours.local_bytes(row.name), absent=contest.absent)
    launches = contest.peers | ({} if ours is None else {OURS: ours.launch(row.name, contest)})
    if result.local_bytes:
        result.faults[OURS] = f"it uses {result.local_bytes} bytes of local memory"
    for name, launch in list(launches.items()):
        try:
            error = result.errors[name] = contest.check(launch)
            if not error <= contest.error_limit:
                result.faults[name] = f"its scaled error is {error:.3g}, and the limit {contest.error_limit}"
        except RowError as fault:
            result.faults[name] = str(fault)
            del launches[name]
    source = torch.randint(256, (contest.moved_bytes // 2,), dtype=torch.uint8)
    target = torch.empty_like(source)
    result.times = microseconds(launches | {COPY: lambda: target.copy_(source)}, contest.restore)
    return result


def run(
    description: str | None,
    rows: Sequence[Row],
    make: Callable[[Row, Path], Contest],
    versions: Callable[[Row, Path], str],
) -> int:
    """The functions take a row and the folder of the built peers."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("library", type=Path, help="the shared library of our kernels")
    options = parse_options(parser, rows)
    if options.build_peers:
        return 0
    if not options.peers and not options.library.is_file():
        parser.error(f"{options.library} is not a file")
    if not torch.cuda.is_available() or torch.cuda.get_device_capability() != (9, 0):
        sys.exit("the benchmark needs an sm_90 GPU, and a PyTorch that sees it")
    torch.set_default_device("cuda")
    torch.zeros(1)  # makes the context in which the peers are loaded
    gpu = torch.cuda.get_device_name()
    print(f"{gpu}; {versions(options.rows[0], options.cache)}")
    ours = None if options.peers else Ours(options.library)
    results = []
    try:
        for row in options.rows:
            if ours is not None and ours.local_bytes(row.name) < 0:
                print(f"{row.name}: skipped, since the library lacks it")
                continue
            torch.manual_seed(0)
            results.append(measure_row(row, make(row, options.cache), ours))
            print_row(results[-1])
            sys.stdout.flush()
    finally:  # a kernel's fault spoils the context, but not the rows before it
        print_summaries(results, rows)
        if options.csv:
            write_csv(options.csv, gpu, results)
    return int(any(result.faults for result in results))
