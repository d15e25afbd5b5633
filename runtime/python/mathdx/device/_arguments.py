"""Checks the form of Matmul's arguments. The plugin checks their values."""

import operator
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

import numpy as np

from ._elements import PARTS
from ._values import ComputeCapability, current_device_sm

T = TypeVar("T")

_SPECIFIC_TARGETS = ((9, 0), (10, 0), (10, 3), (11, 0))


def whole_number(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or abs(operator.index(value)) >= 2**31:
        raise ValueError(f"{name} takes integers below 2**31, not {value!r}")
    return operator.index(value)


def one_of(choices: Collection[str]) -> Callable[[str, Any], str]:
    def check(name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in choices:
            raise ValueError(f"{name} takes {' or '.join(map(repr, choices))}, not {value!r}")
        return value

    return check


def part_name(name: str, value: Any) -> str:
    is_dtype = isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic))
    if not is_dtype or np.dtype(value).name not in PARTS:
        raise ValueError(f"{name} takes NumPy's {', '.join(PARTS)}, not {value!r}")
    return str(np.dtype(value).name)


def several(name: str, values: Any, count: int, check: Callable[[str, Any], T]) -> list[T]:
    if isinstance(values, str) or not isinstance(values, Sequence) or len(values) != count:
        raise ValueError(f"{name} takes {count} values, not {values!r}")
    return [check(name, value) for value in values]


def capability(name: str, sm: Any) -> ComputeCapability:
    if sm is None:
        return current_device_sm()
    if not isinstance(sm, ComputeCapability):
        return ComputeCapability(*divmod(whole_number(name, sm), 10))
    major, minor = several(name, sm[:2], 2, whole_number)
    arch = one_of(["", "a"])(f"{name}.arch", sm.arch)
    return ComputeCapability(major, minor, arch if (major, minor) in _SPECIFIC_TARGETS else "")
