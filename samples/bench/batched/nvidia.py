"""Calls NVIDIA's libraries directly, since PyTorch would add copies and masks to their time."""

import ctypes
from pathlib import Path

import torch
from library import RowError


class Library:
    """Prefers the copy that came with PyTorch."""

    def __init__(self, name: str) -> None:
        bundled = Path(torch.__file__).parents[1] / "nvidia/cu13/lib" / name
        self.library = ctypes.CDLL(str(bundled) if bundled.exists() else name)

    def call(self, function: str, *arguments: object) -> None:
        status = getattr(self.library, function)(*arguments)
        if status != 0:
            raise RowError(f"{function} returned {status}")

    def version(self, prefix: str) -> str:
        parts = [ctypes.c_int() for _ in range(3)]
        for index, part in enumerate(parts):
            self.call(f"{prefix}GetProperty", index, ctypes.byref(part))
        return ".".join(str(part.value) for part in parts)
