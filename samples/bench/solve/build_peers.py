"""Builds cuSolverDx's kernels for sm_90, one cubin each."""

import argparse
from functools import partial
from pathlib import Path

from batched.cache import Facts, build_missing
from batched.row import Row, parse_options
from libmathdx import Solver
from lto import compile_kernel, link
from rows import ROWS, cubins_of

SOURCE = Path(__file__).with_name("peer.cu")
MOST_SHARED_BYTES = 227 << 10
WARP = 32


def shared_bytes(row: Row, padding: int) -> int:
    """For each matrix, as peer.cu lays them out."""
    a = row.n * row.n * row.real_bytes + padding
    return a + {"cholesky": 4, "qr": row.n * row.real_bytes, "lu": row.n * 4 + 4, "trsm": a}[row.kind]


def build(libraries: Path, row: Row, execution: str, cubin: Path) -> Facts:
    by_thread = execution == "thread"
    unit, unit_bytes = (row.real_type, row.real_bytes) if by_thread and row.kind != "trsm" else ("int4", 16)
    each = shared_bytes(row, unit_bytes if by_thread else 0)
    if each > MOST_SHARED_BYTES:
        return {"absent": f"it needs {each >> 10} KiB of shared memory"}
    solver = Solver(libraries, row, execution)
    matrices, threads = (WARP, WARP) if by_thread else solver.take_suggestions()
    macros = {
        "KIND": row.kind,
        "REAL": row.real_type,
        "UNIT": unit,
        "ORDER": row.n,
        "MATRICES": matrices,
        "THREADS": threads,
        "BY_THREAD": int(by_thread),
    }
    kernel = compile_kernel(libraries, SOURCE, [f"-D{name}={value}" for name, value in macros.items()])
    cubin.write_bytes(link(libraries, [kernel, *solver.code()]))
    return {"matrices": matrices, "threads": threads, "shared_bytes": matrices * each, "version": solver.version()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", type=Path, help="the folder, named after its pins, of libmathdx, NVRTC and nvJitLink")
    options = parse_options(parser, ROWS)
    libraries = options.wheels.resolve() / "nvidia/cu13/lib"
    recipes = {
        cubin: partial(build, libraries, row, execution)
        for row in options.rows
        for execution, cubin in cubins_of(row, options.cache).items()
    }
    build_missing(recipes, SOURCE.read_bytes(), options.wheels.name)


if __name__ == "__main__":
    main()
