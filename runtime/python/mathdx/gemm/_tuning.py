"""The choices that autotuning has made, which belong to the process, and their files."""

import os

from .. import _native
from .._errors import warn
from ._plan import kept_plan

Path = str | os.PathLike[str]


def encoded(path: Path) -> bytes:
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError(f"path is {path!r}, but may hold no null character")
    return name


def save_tuning(path: Path) -> None:
    """Adds the remembered choices to those in the file."""
    if remark := _native.gemm_save_tuning(encoded(path)):
        warn(remark, UserWarning)


def load_tuning(path: Path) -> None:
    """Remembers the file's choices for later plans, and warns of lines that it cannot use."""
    remark = _native.gemm_load_tuning(encoded(path))
    kept_plan.cache_clear()
    if remark:
        warn(remark, UserWarning)


def check_tuning(path: Path) -> dict[int, str]:
    """Why loading would not use a line, by its number, from 1."""
    return _native.gemm_check_tuning(encoded(path))


def clear_tuning() -> None:
    """Forgets the remembered choices. Plans that exist keep theirs."""
    _native.gemm_clear_tuning()
    kept_plan.cache_clear()
