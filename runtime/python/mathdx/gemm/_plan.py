"""Plans, their algorithms, and the product in one call."""

import functools
import numbers
import types
import weakref
from collections.abc import Callable, Collection, Mapping
from typing import Any

from .._frameworks import Array, dtype_name
from .._native import GemmObject, GemmSignature, gemm_describe
from ._attributes import (
    Attribute,
    Choice,
    Choices,
    Flag,
    Flags,
    Given,
    HasAttributes,
    Integer,
    Integers,
    Real,
    Shapes,
    Text,
    as_items,
    as_member,
)
from ._choices import Activation, ComputeType, Instruction, Order, PointerMode, ReductionScheme, Type
from ._matrices import ArrayKind
from ._problem import MATRICES, Problem, Request
from ._settings import Layout, Operation, Preference

Factor = complex | Array
WEIGHT_TYPES = (Type.U4, Type.I4, Type.E2M1)
ADDRESS_ALONE = ("a_scale", "b_scale", "c_scale", "d_scale")
MOST_KEPT_PLANS = 1024


class Planned:
    """The library's plan, and the arguments that it takes."""

    def __init__(self, device: int, request: Request, preference: Preference) -> None:
        problem = Problem(request)
        self.operation, self.preference = problem.operation, preference
        self.layouts = {name: problem.matrices[name].layout() for name in MATRICES if name in problem.matrices}
        a, b, c, d = (self.layouts.get(name, self.layouts["out"])._object for name in MATRICES)
        self.plan = GemmObject.plan(self.operation._object, a, b, c, d, preference._object, device)

        mode = self.operation.pointer_mode
        takes_beta = "c" in problem.arrays and mode in (PointerMode.HOST, PointerMode.ALPHA_DEVICE_VECTOR_BETA_HOST)
        self.usual_beta = 1 if takes_beta else None
        scale_type = self.plan.integer("scale_type")
        self.signature = GemmSignature(
            device, scale_type, (mode == PointerMode.HOST, takes_beta), problem.has_row_groups
        )
        for name, kind in problem.arrays.items():
            storage = None
            if name in problem.operands and name not in ADDRESS_ALONE:
                matrix, batches, batch_stride = problem.operands[name]
                type_and_order = list(Type).index(matrix.type), list(Order).index(matrix.order)
                storage = (*type_and_order, matrix.rows, matrix.cols, batches, matrix.ld, batch_stride)
            self.signature.add(*kind, problem.is_written(name), storage)


def make_plan(
    described: tuple[int, tuple[Any, ...]],
    on_host: tuple[tuple[str, bool], ...],
    dtype: str | None,
    activation: str | None,
    weight_type: str | None,
    planar: tuple[str, ...],
    operation: Operation | None,
    preference: Preference | None,
) -> Planned:
    if weight_type not in (None, *WEIGHT_TYPES):
        raise ValueError(f"weight_type is {weight_type!r}, but must be one of {', '.join(WEIGHT_TYPES)}")
    device, kinds = described
    request = Request(
        tuple(ArrayKind(*each) for each in kinds),
        on_host,
        operation or Operation(),
        None if activation is None else as_member("activation", activation, Activation),
        dtype,
        None if weight_type is None else Type(weight_type),
        frozenset(planar),
    )
    return Planned(device, request, preference or Preference())


kept_plan = functools.lru_cache(MOST_KEPT_PLANS)(make_plan)


def plan_with(
    make: Callable[..., Planned],
    arrays: dict[str, Array],
    alpha: Factor,
    beta: Factor,
    dtype: object,
    activation: str | None,
    weight_type: str | None,
    planar: Collection[str],
    operation: Operation | Mapping[str, object] | None,
    preference: Preference | Mapping[str, object] | None,
) -> Planned:
    """Reduces the arguments to values that can be a key."""
    on_host: tuple[tuple[str, bool], ...] = ()
    for name, factor in (("alpha", alpha), ("beta", beta)):
        if factor is not None and isinstance(factor, numbers.Complex):
            on_host += ((name, isinstance(factor, numbers.Integral)),)
        else:
            arrays[name] = factor
    return make(
        gemm_describe(arrays),
        on_host,
        None if dtype is None else dtype_name(dtype),
        activation,
        weight_type,
        tuple(as_items("planar", planar)) if planar else (),
        None if operation is None else Operation._from("operation", operation),
        None if preference is None else Preference._from("preference", preference),
    )


class Runnable(HasAttributes):
    __slots__ = ("_signature", "_target", "_alpha", "_beta")
    _signature: GemmSignature
    _target: GemmObject
    _alpha: object
    _beta: object

    def execute(
        self,
        a: Array,
        b: Array,
        c: Array | None = None,
        *,
        out: Array | None = None,
        alpha: Factor | None = None,
        beta: Factor | None = None,
        workspace: Array | None = None,
        stream: object = None,
        **operands: Array | None,
    ) -> Array:
        """Queues the product of arrays like the plan's, and returns `out` or a new array."""
        alpha = self._alpha if alpha is None else alpha
        beta = self._beta if beta is None else beta
        return self._signature.execute(self._target, a, b, c, out, alpha, beta, workspace, stream, operands)

    __call__ = execute


class Algorithm(Runnable):
    """One way to run a plan's problem. Each change is checked against the problem, and a bad one changes nothing."""

    __slots__ = ("_plan",)

    id = Text()
    tile = Integers()
    stages = Integer()
    inner_shape = Integers()
    custom_option = Integer()
    split_k = Integer()
    reduction_scheme = Choice(ReductionScheme)
    cta_swizzling = Integer()
    cluster_shape = Integers()

    tiles = Shapes(3)
    stage_counts = Integers(writable=False)
    cluster_shapes = Shapes(2)
    reduction_schemes = Choices(ReductionScheme, writable=False)
    max_split_k = Integer(writable=False)
    max_cluster_size = Integer(writable=False)
    instruction = Choice(Instruction, writable=False)
    swaps_operands = Flag(writable=False)
    copies = Flags(*MATRICES)
    repacks = Flags("a", "b")
    second_pass = Flag(writable=False)
    slices = Integer(writable=False)
    workspace_bytes = Integer(writable=False)
    waves = Real(writable=False)
    estimated_seconds = Real(writable=False)
    measured_seconds = Real(writable=False)

    def __init__(self, plan: "Matmul", rank: int) -> None:
        self._object = self._target = plan._object.algorithm(rank)
        self._signature, self._alpha, self._beta = plan._signature, plan._alpha, plan._beta
        self._plan = weakref.ref(plan)

    @property
    def configuration(self) -> dict[str, Any]:
        """The attributes that can be set."""
        return {name: getattr(self, name) for name, each in self._table().items() if each.writable}

    @property
    def capabilities(self) -> dict[str, Any]:
        """The attributes that can only be read."""
        return {name: getattr(self, name) for name, each in self._table().items() if not each.writable}

    def _assign(self, attribute: Attribute[Any, Given], value: Given) -> None:
        attribute.write(self._object, value)
        if (plan := self._plan()) is not None and plan.algorithm is self:
            plan.algorithm = self  # in place of the library's own copy

    def __repr__(self) -> str:
        return self._shown(["id", "split_k", "reduction_scheme", "cta_swizzling", "cluster_shape"])


class Matmul(Runnable):
    """A plan for the product of arrays like these. It keeps none of them, and takes the arguments of `matmul`.

    Numbers for `alpha` and `beta` become the defaults of its calls.
    """

    __slots__ = ("_planned", "_algorithms", "_chosen", "__weakref__")

    algorithm_count = Integer(writable=False)
    workspace_bytes = Integer(writable=False)
    compute_type = Choice(ComputeType, writable=False)
    scale_type = Choice(Type, writable=False)
    bias_type = Choice(Type, writable=False)
    aux_type = Choice(Type, writable=False)
    device = Integer(writable=False)
    tuned = Flag(writable=False)
    note = Text(writable=False)

    def __init__(
        self,
        a: Array,
        b: Array,
        c: Array | None = None,
        *,
        out: Array | None = None,
        alpha: Factor | None = None,
        beta: Factor | None = None,
        dtype: object = None,
        activation: Activation | str | None = None,
        weight_type: Type | str | None = None,
        planar: Collection[str] = (),
        operation: Operation | Mapping[str, object] | None = None,
        preference: Preference | Mapping[str, object] | None = None,
        **operands: Array | None,
    ) -> None:
        arrays = {"a": a, "b": b, "c": c, "out": out, **operands}
        planned = plan_with(
            make_plan, arrays, alpha, beta, dtype, activation, weight_type, planar, operation, preference
        )
        self._planned, self._object, self._signature = planned, planned.plan, planned.signature
        self._alpha = alpha if isinstance(alpha, numbers.Complex) else None
        self._beta = beta if isinstance(beta, numbers.Complex) else planned.usual_beta
        self._follow_ranking()

    def _follow_ranking(self) -> None:
        self._target = self._object
        self._algorithms: tuple[Algorithm, ...] = ()
        self._chosen: Algorithm | None = None

    def _holder_of(self, name: str) -> GemmObject:
        return self._target if name == "workspace_bytes" else self._object

    @property
    def operation(self) -> Operation:
        return self._planned.operation

    @property
    def preference(self) -> Preference:
        return self._planned.preference

    @property
    def layouts(self) -> Mapping[str, Layout]:
        """Those of a, b, out and any c."""
        return types.MappingProxyType(self._planned.layouts)

    @property
    def algorithms(self) -> tuple[Algorithm, ...]:
        """The best first, by estimate or by the latest `autotune`."""
        if not self._algorithms:
            self._algorithms = tuple(Algorithm(self, rank) for rank in range(self.algorithm_count))
        return self._algorithms

    @property
    def algorithm(self) -> Algorithm:
        """The one that the plan runs: its first, until another is assigned."""
        return self._chosen or self.algorithms[0]

    @algorithm.setter
    def algorithm(self, chosen: Algorithm) -> None:
        if not isinstance(chosen, Algorithm):
            raise TypeError(f"algorithm is {chosen!r}, but must be one of the plan's algorithms")
        if chosen._signature is not self._signature:
            raise ValueError("algorithm belongs to another plan; set the id and so on of one of this plan's")
        self._chosen, self._target = chosen, chosen._object

    def autotune(
        self,
        a: Array,
        b: Array,
        c: Array | None = None,
        *,
        out: Array | None = None,
        alpha: Factor | None = None,
        beta: Factor | None = None,
        workspace: Array | None = None,
        stream: object = None,
        progress: Callable[[int, int], object] | None = None,
        **operands: Array | None,
    ) -> Algorithm:
        """Times the algorithms as the library ranked them, and takes the fastest. It writes none of the arrays.

        Later plans for this problem start with it. `progress` takes the steps done and their total, and may raise.
        """
        alpha = self._alpha if alpha is None else alpha
        beta = self._beta if beta is None else beta
        self._signature.autotune(self._object, a, b, c, out, alpha, beta, workspace, stream, operands, progress)
        self._follow_ranking()
        kept_plan.cache_clear()
        return self.algorithm

    def __repr__(self) -> str:
        a, b, out = (self.layouts[name] for name in ("a", "b", "out"))
        shape = (*out.batch_shape, out.rows, out.cols)
        return f"<Matmul of {a.type} and {b.type} into {shape} {out.type}, by {self.algorithm.id}>"


def matmul(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    out: Array | None = None,
    alpha: Factor | None = None,
    beta: Factor | None = None,
    dtype: object = None,
    activation: Activation | str | None = None,
    weight_type: Type | str | None = None,
    planar: Collection[str] = (),
    operation: Operation | Mapping[str, object] | None = None,
    preference: Preference | Mapping[str, object] | None = None,
    workspace: Array | None = None,
    stream: object = None,
    **operands: Array | None,
) -> Array:
    """Queues activation(alpha a @ b + beta c + bias) on a ready-built kernel, and returns `out` or a new array.

    Args:
        a, b: Matrices whose rows or columns are contiguous. Leading axes are batches, and so is a list of matrices.
        c: It broadcasts to the result, and may be `out`.
        alpha, beta: Numbers, or arrays with one value or one for each row or column. Both are 1 by default.
        dtype: That of a new result.
        weight_type: "u4", "i4" or "e2m1", if b holds two values of a column in each byte.
        planar: Those of "a", "b", "c" and "out" whose first axis is a real plane and an imaginary one.
        operation, preference: The library's attributes, beyond those that the arrays imply.
        operands: bias, aux, bias_gradient, group_offsets, a_scale, b_scale, c_scale, d_scale, aux_scale, d_amax,
            aux_amax, a_scales, b_scales and b_zero_points.
    """
    arrays = {"a": a, "b": b, "c": c, "out": out, **operands}
    planned = plan_with(kept_plan, arrays, alpha, beta, dtype, activation, weight_type, planar, operation, preference)
    beta = planned.usual_beta if beta is None else beta
    return planned.signature.execute(planned.plan, a, b, c, out, alpha, beta, workspace, stream, operands)
