"""Checks and times batched solvers beside their peers. A ratio is the best peer's time over ours."""

import sys
from pathlib import Path

import batched_libraries
import cusolverdx
from batched.contest import Contest
from batched.driver import run
from batched.row import Row
from problems import make_problem
from rows import ROWS


def make(row: Row, cache: Path) -> Contest:
    contest = make_problem(row)
    cusolverdx.enter(row, contest, cache)
    batched_libraries.enter(row, contest)
    return contest


def versions(row: Row, cache: Path) -> str:
    return f"{cusolverdx.version(row, cache)}, {batched_libraries.versions()}"


if __name__ == "__main__":
    sys.exit(run(__doc__, ROWS, make, versions))
