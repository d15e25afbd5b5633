"""What can be asked about a launch without making it: its best way, its choice, and its workspace."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _native
from ._kernels import Kernel, KernelTemplate, PathLike
from ._matmul import matmul, matmul_launch

Launchable = Kernel | KernelTemplate | Callable[..., Any]
"""A kernel, or mathdx.matmul."""


class LaunchDescription(NamedTuple):
    tile: tuple[int, int, int]
    schedule: str  # "cooperative" or "ping_pong"
    cluster: tuple[int, int]  # the blocks that share loads
    split_k: int
    slices: int  # the i8 products that mantissa_bits takes
    is_tuned: bool  # or else the estimate chose
    text: str  # as a tuning file spells it


def _ask(question: str, kernel: Launchable, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if kernel is matmul:
        kernel, args, keywords = matmul_launch(*args, **keywords)
    elif isinstance(kernel, KernelTemplate):
        kernel = kernel.instance(*args, **keywords)
    elif not isinstance(kernel, Kernel):
        raise TypeError(f"argument 'kernel' has type {type(kernel).__name__}, but must be a kernel or mathdx.matmul")
    return getattr(kernel, question)(*args, **keywords)


def tune(kernel: Launchable, /, *args: Any, **keywords: Any) -> None:
    """Times the ways in which that call could run, on copies of its outputs. Later calls like it take the fastest."""
    _ask("_tune", kernel, args, keywords)


def describe_launch(kernel: Launchable, /, *args: Any, **keywords: Any) -> LaunchDescription:
    """What that call would choose for its first pipeline."""
    return LaunchDescription(**_ask("_describe_launch", kernel, args, keywords))


def workspace_bytes(kernel: Launchable, /, *args: Any, **keywords: Any) -> int:
    """The most workspace that the call could use."""
    return int(_ask("_workspace_bytes", kernel, args, keywords))


def encoded(path: PathLike) -> bytes:
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError(f"path is {path!r}, but may hold no null character")
    return name


def save_tuning(path: PathLike) -> None:
    _native.save_tuning(encoded(path))


def load_tuning(path: PathLike) -> None:
    _native.load_tuning(encoded(path))


def clear_tuning() -> None:
    """Forgets all that was tuned or loaded, and changes no file."""
    _native.clear_tuning()
