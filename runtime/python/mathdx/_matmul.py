"""mathdx.matmul. All that follows from types and shapes is worked out once, in _matmul_plan."""

from typing import Any

from . import _native
from ._frameworks import Array
from ._kernels import Kernel
from ._matmul_plan import LAUNCH_KEYWORDS, Plan
from ._views import View

_MOST_PLANS = 4096
_plans: dict[tuple[object, ...], Plan] = {}


def _plan(
    a: Any, b: Any, out: Any, epilogue: str, dtype: object, precision: str | None, values: dict[str, Any]
) -> tuple[Plan, dict[str, Any]]:
    """Takes the launch's own keywords out of the values, and gives them too."""
    config = (
        {} if LAUNCH_KEYWORDS.isdisjoint(values) else {name: values.pop(name) for name in LAUNCH_KEYWORDS & {*values}}
    )
    key = (_native.signature(a, b, out, values), epilogue, dtype, precision, *values)
    plan = _plans.get(key)
    if plan is None:
        if len(_plans) >= _MOST_PLANS:
            _plans.clear()
        plan = _plans[key] = Plan(a, b, out, epilogue, dtype, precision, values)
    return plan, config


def matmul(
    a: Array | View,
    b: Array | View,
    /,
    *,
    out: Array | View | None = None,
    epilogue: str = "x",
    dtype: object = None,
    precision: str | None = None,
    **values: Any,
) -> Array:
    """The epilogue of each element of a @ b, in a new array of `dtype` or in `out`.

    The epilogue is a C++ expression of the element `x`, of its `row`, `col` and `batch`, and of the further keywords:
    numbers, vectors as in bias[col], and matrices as in residual(row, col). `stream`, `workspace` and `multiprocessors`
    are the launch's.
    """
    plan, config = _plan(a, b, out, epilogue, dtype, precision, values)
    if out is None:
        out = plan.new_output(a, config)
    plan.kernel(*plan.arguments(a, b, out, values), **config)
    return out


def matmul_launch(
    a: Any,
    b: Any,
    /,
    *,
    out: Any = None,
    epilogue: str = "x",
    dtype: object = None,
    precision: Any = None,
    **values: Any,
) -> tuple[Kernel, tuple[Any, ...], dict[str, Any]]:
    """The kernel, arguments and keywords of that call of matmul."""
    plan, config = _plan(a, b, out, epilogue, dtype, precision, values)
    return plan.kernel, plan.arguments(a, b, plan.new_output(a, config) if out is None else out, values), config
