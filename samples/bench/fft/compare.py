"""Checks and times FFTs and convolutions beside their peers. A ratio is the best peer's time over ours."""

import sys
from functools import partial
from pathlib import Path

from batched.contest import Contest
from batched.driver import run
from batched.row import Row
from peers import Cufft, Cufftdx, versions
from problems import make_problem
from rows import ROWS


def make(row: Row, cache: Path) -> Contest:
    cufftdx = Cufftdx(row, cache)
    contest = make_problem(row, cufftdx.signals_per_block)
    signals, output, response, _ = contest.operands
    # Ours divides by N itself. The peers find that factor in their filter.
    operands = (signals, output, None if response is None else response / row.n)
    contest.peers["cuFFTDx"] = partial(cufftdx.launch, *operands)
    contest.peers["cuFFT"] = partial(Cufft(row, contest.count).launch, *operands)
    return contest


if __name__ == "__main__":
    sys.exit(run(__doc__, ROWS, make, versions))
