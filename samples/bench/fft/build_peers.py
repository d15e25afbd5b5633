"""Builds cuFFTDx's kernels for sm_90, as shared libraries, because some sizes need its host code for a workspace."""

import argparse
import subprocess
from functools import partial
from pathlib import Path

from batched.cache import Facts, build_missing
from batched.row import Row, parse_options
from rows import ROWS, SIZES, library_of

SOURCE = Path(__file__).with_name("peer.cu")
FLAGS = ("-std=c++17", "-O3", "-DNDEBUG", "-w", "-gencode=arch=compute_90,code=sm_90", "-shared", "-Xcompiler=-fPIC")


def build(nvcc: Path, wheel: Path, row: Row, library: Path) -> Facts:
    """With every size of the row's kind and precision."""
    sizes = r"\,".join(map(str, SIZES[row.kind, row.precision]))  # nvcc splits an option at a bare comma
    macros = [f"-DREAL={row.real_type}", f"-DCONVOLUTION={int(row.kind == 'convolution')}", f"-DSIZES={sizes}"]
    folders = [f"-I{wheel}/nvidia/mathdx/{each}" for each in ("include", "external/cutlass/include")]
    if subprocess.run([nvcc, *FLAGS, *macros, *folders, SOURCE, "-o", library], check=False).returncode != 0:
        raise RuntimeError("nvcc failed")
    return {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nvcc", type=Path)
    parser.add_argument("wheel", type=Path, help="the folder, named after its pin, of nvidia-mathdx")
    options = parse_options(parser, ROWS)
    recipes = {library_of(row, options.cache): partial(build, options.nvcc, options.wheel, row) for row in options.rows}
    build_missing(recipes, SOURCE.read_bytes(), FLAGS, SIZES, options.wheel.name)


if __name__ == "__main__":
    main()
