"""The batched routines of cuSOLVER and cuBLAS, with their arrays of pointers made beforehand."""

import ctypes
import functools
from collections.abc import Callable

import torch
from batched.contest import Contest, address, stream
from batched.nvidia import Library
from batched.row import Row

CUBLAS = ("libcublas.so.13", "cublasCreate_v2", "cublasSetStream_v2")
CUSOLVER = ("libcusolver.so.12", "cusolverDnCreate", "cusolverDnSetStream")
LOWER, LEFT, NOT_TRANSPOSED, NON_UNIT = 0, 0, 0, 0


@functools.cache
def routines_of(name: str, create: str, set_stream: str) -> Callable[..., None]:
    """The result takes a routine's name and its arguments after the handle, with tensors for device pointers."""
    library, handle = Library(name), ctypes.c_void_p()
    library.call(create, ctypes.byref(handle))
    library.call(set_stream, handle, stream())

    def call(routine: str, *arguments: object) -> None:
        library.call(routine, handle, *(address(x) if isinstance(x, torch.Tensor) else x for x in arguments))

    return call


def versions() -> str:
    return f"cuSOLVER {Library(CUSOLVER[0]).version('cusolver')}, cuBLAS {Library(CUBLAS[0]).version('cublas')}"


def pointers(batch: torch.Tensor) -> torch.Tensor:
    return batch.data_ptr() + torch.arange(len(batch)) * batch[0].nbytes


def enter(row: Row, contest: Contest) -> None:
    a, b, _, info = contest.operands
    n, count = row.n, contest.count
    letter, one = ("S", ctypes.c_float(1)) if row.precision == "f32" else ("D", ctypes.c_double(1))
    if row.kind == "cholesky":
        routine = f"cusolverDn{letter}potrfBatched"
        contest.peers["cuSOLVER"] = functools.partial(
            routines_of(*CUSOLVER), routine, LOWER, n, pointers(a), n, info, count
        )
        return
    arguments: tuple[object, ...]
    if row.kind == "lu":
        routine, arguments = "getrf", (n, pointers(a), n, b, info)
    elif row.kind == "qr":
        routine, arguments = "geqrf", (n, n, pointers(a), n, pointers(b), ctypes.byref(ctypes.c_int()))
    else:
        modes = (LEFT, LOWER, NOT_TRANSPOSED, NON_UNIT)
        routine, arguments = "trsm", (*modes, n, n, ctypes.byref(one), pointers(a), n, pointers(b), n)
    contest.peers["cuBLAS"] = functools.partial(
        routines_of(*CUBLAS), f"cublas{letter}{routine}Batched", *arguments, count
    )
