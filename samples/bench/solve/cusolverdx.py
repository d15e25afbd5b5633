"""Launches the kernels that build_peers.py made."""

import ctypes
import functools
import sys
from ctypes import byref, c_void_p
from pathlib import Path

from batched.cache import Facts, facts_of
from batched.contest import Contest, address, stream
from batched.nvidia import Library
from batched.row import Row
from rows import cubins_of

MAX_DYNAMIC_SHARED_SIZE_BYTES = 8


class Kernel:
    def __init__(self, cubin: Path, facts: Facts) -> None:
        self.matrices, self.threads, self.shared = (int(facts[key]) for key in ("matrices", "threads", "shared_bytes"))
        self.driver, self.function, module = Library("libcuda.so.1"), c_void_p(), c_void_p()
        self.driver.call("cuModuleLoadData", byref(module), cubin.read_bytes())
        self.driver.call("cuModuleGetFunction", byref(self.function), module, b"peer")
        self.driver.call("cuFuncSetAttribute", self.function, MAX_DYNAMIC_SHARED_SIZE_BYTES, self.shared)

    def launch(self, count: int, *arguments: c_void_p | ctypes.c_int) -> None:
        addresses = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        shape = (count // self.matrices, 1, 1, self.threads, 1, 1)
        self.driver.call("cuLaunchKernel", self.function, *shape, self.shared, stream(), addresses, None)


def version(row: Row, cache: Path) -> str:
    return f"cuSolverDx {facts_of(cubins_of(row, cache)['block']).get('version', 'absent')}"


def enter(row: Row, contest: Contest, cache: Path) -> None:
    """Where only a triangle matters, moving just that is a contestant too."""
    a, b, _, info = map(address, contest.operands)
    for execution, cubin in cubins_of(row, cache).items():
        name, facts = f"cuSolverDx {execution}", facts_of(cubin)
        if not facts:
            sys.exit(f"{cubin} is not built; run build_peers.py")
        if "absent" in facts:
            contest.absent[name] = str(facts["absent"])
            continue
        launch = functools.partial(Kernel(cubin, facts).launch, contest.count, a, b, info)
        contest.peers[name] = functools.partial(launch, ctypes.c_int(0))
        if row.kind in ("cholesky", "trsm"):
            contest.peers[f"{name} triangle"] = functools.partial(launch, ctypes.c_int(1))
