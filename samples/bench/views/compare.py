"""Checks and times products of views beside their peers in PyTorch. A ratio is the peer's time over ours."""

import argparse
import csv
import re
import sys
from functools import partial
from pathlib import Path

import dense_rows
import grouped_rows
import torch
from library import Action, Entry, RowError
from measure import Contestant, check, microseconds
from problem import Data, Problem, Row

ROWS = dense_rows.ROWS + grouped_rows.ROWS
COLUMNS = ("gpu", "row", "choice", "estimate", "microseconds", "peer", "peer_microseconds", "ratio", "target")
ROUNDS, CANDIDATE_ROUNDS = 15, 3

Record = dict[str, str | float | None]


def launch(entry: Entry, problem: Problem, candidate: int | None, copy: int = 0) -> torch.Tensor:
    entry(problem.arguments[copy], Action.LAUNCH if candidate is None else Action.LAUNCH_CANDIDATE, candidate or 0)
    return problem.output


def checked_problem(row: Row, entry: Entry | None, candidates: int, *, exact: bool) -> Problem:
    torch.manual_seed(0)
    problem = row.make(Data(exact))
    expected = problem.reference()
    if entry is not None:
        check("ours", problem, partial(launch, entry, problem, None), expected, exact=exact)
        listed = entry(problem.arguments[0], Action.LIST_CANDIDATES).splitlines() if candidates else []
        for index, line in enumerate(listed[:candidates]):
            check(line.split(" ", 1)[1], problem, partial(launch, entry, problem, index), expected, exact=exact)
    if not exact:
        for name, peer in problem.peers.items():
            check(name, problem, partial(peer, 0), expected, exact=False)
    return problem


def time_candidates(entry: Entry, problem: Problem, most: int) -> list[Record]:
    listed = [line.split(" ", 1) for line in entry(problem.arguments[0], Action.LIST_CANDIDATES).splitlines()[:most]]
    runs = [partial(launch, entry, problem, index) for index in range(len(listed))]
    times = microseconds(runs, len(problem.arguments), CANDIDATE_ROUNDS)
    records: list[Record] = []
    for time, (estimate, choice) in sorted(zip(times, listed, strict=True)):
        print(f"    {time:9.1f} us, estimated {float(estimate):9.1f}  {choice}")
        records.append({"choice": choice, "estimate": float(estimate), "microseconds": time})
    print(f"    tune takes {entry(problem.arguments[0], Action.TUNE)}")
    return records


def measure_row(row: Row, entry: Entry | None, candidates: int) -> list[Record]:
    """Without an entry, only the peers."""
    checked_problem(row, entry, candidates, exact=True)
    problem = checked_problem(row, entry, 0, exact=False)
    contestants: list[Contestant] = list(problem.peers.values())
    if entry is not None:
        contestants.append(partial(launch, entry, problem, None))
    times = microseconds(contestants, len(problem.arguments), ROUNDS)
    peer_time, peer = min(zip(times, problem.peers, strict=False))
    record: Record = {"peer": peer, "peer_microseconds": peer_time, "target": row.target}
    if entry is None:
        print(f"{row.name}: {peer} {peer_time:.1f} us")
        return [record]
    ratio = peer_time / times[-1]
    choice = entry(problem.arguments[0], Action.DESCRIBE)
    target = "" if row.target is None else f" (target {row.target})"
    print(f"{row.name}: ratio {ratio:.2f}{target}, {times[-1]:.1f} us, {peer} {peer_time:.1f} us; {choice}")
    record |= {"choice": choice, "microseconds": times[-1], "ratio": ratio}
    return [record, *(time_candidates(entry, problem, candidates) if candidates else [])]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libmathdx-views-bench.so")
    parser.add_argument("--filter", default="", help="only rows whose names match this expression")
    parser.add_argument("--csv", type=Path, help="also write the figures to this file")
    parser.add_argument("--peers", action="store_true", help="only the peers, which needs no library")
    parser.add_argument(
        "--tune",
        type=int,
        nargs="?",
        const=sys.maxsize,
        default=0,
        metavar="COUNT",
        help="also check and time each candidate, or so many of the likeliest, and say which `tune` takes",
    )
    options = parser.parse_args()
    if not options.peers and not options.library.is_file():
        parser.error(f"{options.library} is not a file")
    options.rows = [row for row in ROWS if re.search(options.filter, row.name)]
    if not options.rows:
        parser.error("the filter matches none of these rows:\n" + "\n".join(row.name for row in ROWS))
    return options


def main() -> int:
    options = parse_options()
    torch.set_default_device("cuda")
    torch.backends.cudnn.benchmark = True
    gpu = torch.cuda.get_device_name()
    print(gpu)
    records: list[Record] = []
    status = 0
    for row in options.rows:
        try:
            entry = None if options.peers else Entry(options.library.resolve(), row.family)
        except AttributeError:
            print(f"{row.name}: skipped, since the library lacks it")
            continue
        try:
            records += [{"gpu": gpu, "row": row.name} | each for each in measure_row(row, entry, options.tune)]
        except RowError as error:
            print(f"{row.name}: FAILED: {error}")
            status = 1
        sys.stdout.flush()
        torch.cuda.empty_cache()
    if options.csv:
        with options.csv.open("w", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS)
            writer.writeheader()
            writer.writerows(records)
    return status


if __name__ == "__main__":
    sys.exit(main())
