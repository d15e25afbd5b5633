"""mathdx.matmul. All that follows from types and shapes is worked out once, in _matmul_plan."""

from collections.abc import Sequence
from typing import Any

from . import _native
from ._frameworks import Array
from ._kernels import Kernel
from ._matmul_plan import LAUNCH_KEYWORDS, Plan
from ._views import View

_MOST_PLANS = 4096
_plans: dict[tuple[object, ...], Plan] = {}

Launch = tuple[Kernel, tuple[Any, ...], dict[str, Any]]
"""A kernel, its arguments and its keywords."""


def _launch(
    a: Any, b: Any, out: Any, epilogue: str, dtype: object, precision: Any, forms: Any, values: dict[str, Any]
) -> tuple[Launch, Array]:
    """Gives the output too."""
    config = {}
    if not LAUNCH_KEYWORDS.isdisjoint(values):
        config = {name: values.pop(name) for name in LAUNCH_KEYWORDS & {*values}}
    key = (_native.signature(a, b, out, values), epilogue, dtype, precision, repr(forms) if forms else "", *values)
    plan = _plans.get(key)
    if plan is None:
        if len(_plans) >= _MOST_PLANS:
            _plans.clear()
        plan = _plans[key] = Plan(a, b, out, epilogue, dtype, precision, forms, values)
    if out is None:
        out = plan.new_output(a, config)
    return (plan.kernel, plan.arguments(a, b, out, values), config), out


def matmul(
    a: Array | View,
    b: Array | View,
    /,
    *,
    out: Array | View | None = None,
    epilogue: str = "x",
    dtype: object = None,
    precision: str | None = None,
    forms: Sequence[tuple[int, int, int]] = (),
    **values: Any,
) -> Array:
    """The epilogue of each element of a @ b, in a new array of `dtype` or in `out`.

    The epilogue is a C++ expression of the element `x`, of its `row`, `col` and `batch`, and of the further keywords:
    numbers, vectors as in bias[col], and matrices as in residual(row, col). `stream`, `workspace` and `multiprocessors`
    are the launch's.
    """
    (kernel, arguments, config), out = _launch(a, b, out, epilogue, dtype, precision, forms, values)
    kernel(*arguments, **config)
    return out


def matmul_launch(a: Any, b: Any, /, **keywords: Any) -> Launch:
    """That which matmul would make."""
    own = [keywords.pop(name, usual) for name, usual in (matmul.__kwdefaults__ or {}).items()]
    out, epilogue, dtype, precision, forms = own
    return _launch(a, b, out, epilogue, dtype, precision, forms, keywords)[0]
