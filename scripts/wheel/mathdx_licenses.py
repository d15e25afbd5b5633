"""Copies the licences of what the wheel bundles from the packages that supplied it. NOTICE.md lists the same parts."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

# conda-forge's packages of the C and C++ libraries lack the GNU licences, which that of binutils has.
CONDA_PACKAGES = {
    "llvm": "llvmdev",
    "clang": "clangdev",
    "boost": "libboost-headers",
    "elfutils": "elfutils",
    "lz4": "lz4-c",
    "zstd": "zstd",
    "zlib": "libzlib",
    "gnu": "binutils",
}
DEBIAN_FILES = {
    "llvm": "{llvm}/lib/libLLVMCore.a",
    "clang": "{llvm}/lib/libclangAST.a",
    "boost": "/usr/include/boost/pfr/core.hpp",
    "elfutils": "/usr/include/gelf.h",
    "lz4": "/usr/include/lz4.h",
    "zstd": "/usr/include/zstd.h",
    "zlib": "/usr/include/zlib.h",
    "glibc": "/usr/include/stdio.h",
    "linux": "/usr/include/linux/errno.h",
    "gcc": "/usr/lib/x86_64-linux-gnu/libstdc++.so.6",
}
# Debian's files only refer to these.
DEBIAN_TEXTS = ("Apache-2.0", "GPL-2", "GPL-3", "LGPL-2.1", "LGPL-3")


def from_conda(prefix: Path, destination: Path) -> None:
    for part, package in CONDA_PACKAGES.items():
        record = json.loads(next(prefix.glob(f"conda-meta/{package}-[0-9]*.json")).read_text())
        shutil.copytree(Path(record["extracted_package_dir"], "info/licenses"), destination / part)
    shutil.copytree(prefix / "share/licenses/libstdc++", destination / "gcc")


def from_debian(llvm: Path, destination: Path) -> None:
    for part, file in DEBIAN_FILES.items():
        owner = subprocess.check_output(["dpkg-query", "--search", file.format(llvm=llvm)], text=True)
        shutil.copyfile(Path("/usr/share/doc", owner.partition(":")[0], "copyright"), destination / part)
    for name in DEBIAN_TEXTS:
        shutil.copyfile(Path("/usr/share/common-licenses", name), destination / name)


def collect(llvm: Path, python: Path, destination: Path) -> None:
    """`llvm` is Clang's prefix, and `python` has nanobind."""
    destination.mkdir()
    nanobind = next(python.parents[1].glob("lib/python3.*/site-packages/nanobind-*.dist-info/licenses"))
    shutil.copytree(nanobind, destination / "nanobind")
    try:
        (from_conda if (llvm / "conda-meta").is_dir() else from_debian)(llvm, destination)
    except (OSError, subprocess.CalledProcessError) as error:
        # Another distribution, or an image without its documentation. Such a wheel still serves whoever built it.
        print(f"warning: do not pass this wheel on, as it lacks some licences' texts: {error}", file=sys.stderr)
