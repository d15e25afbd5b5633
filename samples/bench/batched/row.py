"""A row of a benchmark, and the options that choose rows."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Target:
    """Bounds on the ratios of a group of rows."""

    group: str
    lowest: float
    mean: float | None = None


@dataclass(frozen=True)
class Row:
    kind: str
    precision: str
    n: int
    target: Target

    @property
    def name(self) -> str:
        return f"{self.kind} {self.precision} {self.n}"

    @property
    def real_type(self) -> str:
        return {"f32": "float", "f64": "double"}[self.precision]

    @property
    def real_bytes(self) -> int:
        return {"f32": 4, "f64": 8}[self.precision]


def parse_options(parser: argparse.ArgumentParser, rows: Sequence[Row]) -> argparse.Namespace:
    """./run gives the same options to the builder of the peers and to the benchmark."""
    parser.add_argument("cache", type=Path, help="the folder of the built peers")
    parser.add_argument("--filter", default="", help="only rows whose names match this expression")
    parser.add_argument("--csv", type=Path, help="also write every contestant's figures to this file")
    parser.add_argument("--peers", action="store_true", help="only the peers, which needs no library of ours")
    parser.add_argument("--build-peers", action="store_true", help="only build the peers, which needs no GPU")
    parser.allow_abbrev = False  # ./run looks for the whole names
    options = parser.parse_args()
    try:
        options.rows = [row for row in rows if re.search(options.filter, row.name)]
    except re.error as error:
        parser.error(f"the filter is no regular expression: {error}")
    if not options.rows:
        parser.error("the filter matches none of these rows:\n" + "\n".join(row.name for row in rows))
    return options
