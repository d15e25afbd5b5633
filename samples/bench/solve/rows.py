"""The solvers' rows and targets."""

from pathlib import Path

from batched.row import Row, Target

LARGEST_FOR_A_THREAD = 16


def target_of(kind: str, n: int) -> Target:
    if kind == "lu":
        return Target("lu up to 32", 1.3) if n <= 32 else Target("lu from 64", 3.0)
    return Target(kind, 2.0) if kind == "trsm" else Target(kind, 0.85, mean=1.05)


ROWS = [
    Row(kind, precision, n, target_of(kind, n))
    for kind in ("cholesky", "qr", "lu", "trsm")
    for precision in ("f32", "f64")
    for n in (8, 16, 32, 64, 128)
]


def cubins_of(row: Row, cache: Path) -> dict[str, Path]:
    """cuSolverDx's kernels, by who solves a matrix."""
    executions = ("block", "thread") if row.n <= LARGEST_FOR_A_THREAD else ("block",)
    return {each: cache / f"{row.kind}-{row.precision}-{row.n}-{each}.cubin" for each in executions}
