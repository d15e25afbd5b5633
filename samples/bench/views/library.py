"""Calls the entry points of the shared library. request.hpp has the same types."""

import ctypes
import enum
from collections.abc import Sequence
from pathlib import Path

import torch

Arguments = Sequence[torch.Tensor | int]


class Action(enum.IntEnum):
    LAUNCH = 0
    DESCRIBE = 1
    LIST_CANDIDATES = 2
    LAUNCH_CANDIDATE = 3
    TUNE = 4


class Request(ctypes.Structure):
    _fields_ = (
        ("what", ctypes.c_int),
        ("candidate", ctypes.c_int),
        ("stream", ctypes.c_void_p),
        ("answer", ctypes.c_char_p),
    )


class RowError(Exception):
    """A launch was refused, or a result is wrong."""


class Entry:
    """Raises AttributeError if the library was built without the family."""

    def __init__(self, library: Path, family: str) -> None:
        self.function = getattr(ctypes.CDLL(str(library)), family)
        self.function.restype = ctypes.c_bool

    def __call__(self, arguments: Arguments, action: Action = Action.LAUNCH, candidate: int = 0) -> str:
        request = Request(action, candidate, torch.cuda.current_stream().cuda_stream)
        words = (ctypes.c_longlong(x) if isinstance(x, int) else ctypes.c_void_p(x.data_ptr()) for x in arguments)
        succeeded = self.function(ctypes.byref(request), *words)
        answer: str = request.answer.decode()
        if not succeeded:
            raise RowError(answer)
        return answer
