"""The choices that autotuning has made, which belong to the process, and their files."""

from .. import _native
from .._errors import warn
from .._kernels import PathLike
from .._tuning import encoded
from ._plan import kept_plan


def save_tuning(path: PathLike) -> None:
    """Adds the remembered choices to those in the file."""
    if remark := _native.gemm_save_tuning(encoded(path)):
        warn(remark, UserWarning)


def load_tuning(path: PathLike) -> None:
    """Remembers the file's choices for later plans, and warns of lines that it cannot use."""
    remark = _native.gemm_load_tuning(encoded(path))
    kept_plan.cache_clear()
    if remark:
        warn(remark, UserWarning)


def check_tuning(path: PathLike) -> dict[int, str]:
    """Why loading would not use a line, by its number, from 1."""
    return _native.gemm_check_tuning(encoded(path))


def clear_tuning() -> None:
    """Forgets the remembered choices. Plans that exist keep theirs."""
    _native.gemm_clear_tuning()
    kept_plan.cache_clear()
