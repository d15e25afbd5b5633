"""What a row's contestants work on, and how the project's own kernel is called."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import torch
from library import RowError

Launch = Callable[[], object]


@dataclass
class Contest:
    operands: tuple[torch.Tensor | None, ...]  # a, b, c and info
    count: int
    moved_bytes: int  # the whole of each operand, once for reading it and once for writing it
    poison: Callable[[], object]  # spoils the outputs that are no inputs
    error: Callable[[], float]  # the largest scaled error of the outputs; raises RowError for other faults
    error_limit: float
    restore: Callable[[], object] = lambda: None  # undoes work in place
    peers: dict[str, Launch] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)  # why a peer lacks the row

    def check(self, launch: Launch) -> float:
        self.restore()
        self.poison()
        launch()
        return self.error()


def address(tensor: torch.Tensor | None) -> ctypes.c_void_p:
    return ctypes.c_void_p(None if tensor is None else tensor.data_ptr())


def stream() -> ctypes.c_void_p:
    return ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)


def raise_text(error: bytes | None) -> None:
    if error is not None:
        raise RowError(error.decode())


class Ours:
    def __init__(self, library: Path) -> None:
        self.library = ctypes.CDLL(str(library.resolve()))
        self.library.run_row.restype = ctypes.c_char_p
        self.library.local_bytes.restype = ctypes.c_longlong

    def local_bytes(self, row: str) -> int:
        """Negative if the library lacks the row."""
        return int(self.library.local_bytes(row.encode()))

    def launch(self, row: str, contest: Contest) -> Launch:
        arguments = (row.encode(), *map(address, contest.operands), ctypes.c_longlong(contest.count), stream())
        return lambda: raise_text(self.library.run_row(*arguments))
