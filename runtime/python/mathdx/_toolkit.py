"""Where the package's own programs and NVIDIA's toolkit are."""

import ctypes
import functools
import os
import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

PREFIX = Path(os.path.abspath(__file__)).parent / "prefix"
COMPILER = PREFIX / "lib/mathdx/mathdx-jit"

_MAJOR = 13
_RUNTIME = f"libcudart.so.{_MAJOR}"
_PARTS = (
    "bin/ptxas",
    "bin/fatbinary",
    "nvvm/libdevice/libdevice.10.bc",
    "include/cuda.h",
    "include/crt/host_defines.h",
)


def stamp(path: str | os.PathLike[str]) -> str:
    """Changes with the file."""
    status = os.stat(path)
    return f"{status.st_size}:{status.st_mtime_ns}"


class Toolkit(NamedTuple):
    root: Path
    version: int  # 13000 for 13.0
    identity: str


def _folders() -> list[Path]:
    """The one that the user names, or else those of NVIDIA's wheels and then the machine's."""
    if named := os.environ.get("CUDAToolkit_ROOT"):  # noqa: SIM112
        return [Path(named).absolute()]
    wheels = [Path(folder, f"nvidia/cu{_MAJOR}").absolute() for folder in sys.path]
    nvcc = shutil.which("nvcc")
    return [*wheels, *([Path(nvcc).resolve().parents[1]] if nvcc else []), Path("/usr/local/cuda")]


def _missing(what: str) -> ImportError:
    if named := os.environ.get("CUDAToolkit_ROOT"):  # noqa: SIM112
        return ImportError(f"CUDAToolkit_ROOT names '{named}', which lacks CUDA {_MAJOR}'s {what}; unset it")
    return ImportError(f"found no {what} of CUDA {_MAJOR}; install mathdx-clang with its dependencies")


@functools.cache
def toolkit() -> Toolkit:
    for root in _folders():
        if all((root / part).exists() for part in _PARTS):
            found = re.search(rb"#define CUDA_VERSION (\d+)", (root / "include/cuda.h").read_bytes())
            if found and int(found[1]) // 1000 == _MAJOR:
                return Toolkit(root, int(found[1]), " ".join([str(root), *(stamp(root / part) for part in _PARTS)]))
    raise _missing("ptxas, libdevice and headers")


@functools.cache
def identity() -> str:
    """Changes with whatever compiles a kernel. The headers' digest is built into the compiler."""
    own = [COMPILER, COMPILER.with_name("primitives.bc"), *sorted((PREFIX / "include/mathdx-python").rglob("*.*"))]
    return " ".join([str(PREFIX), *map(stamp, own), toolkit().identity])


def load_runtime() -> None:
    """For the native module, since the loader does not search the wheels."""
    for root in _folders():
        for library in (root / "lib" / _RUNTIME, root / "lib64" / _RUNTIME):
            if library.exists():
                ctypes.CDLL(str(library))
                return
    raise _missing("runtime")


def current_architecture(device: int | None = None) -> str:
    """The best target for that GPU, or the current one. Without one it is the simulator's default."""
    from . import _native

    return _native.architecture(device)
