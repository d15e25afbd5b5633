"""The values that describe a product. docs/library.md gives each attribute's meaning."""

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from .._native import GemmObject
from ._attributes import Choice, Choices, Flag, HasAttributes, Integer, Integers, Real
from ._choices import (
    Activation,
    Aux,
    BatchMode,
    Bias,
    BiasGradient,
    ComputeType,
    GradientAxis,
    GroupAxis,
    Instruction,
    Op,
    Order,
    PointerMode,
    ReductionScheme,
    ScaleMode,
    Type,
)

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:  # It only tells type checkers the constructors' keywords, and Python 3.10 lacks it.

    def dataclass_transform(**_: bool) -> Callable[[type], type]:
        return lambda unchanged: unchanged


Kind = TypeVar("Kind", bound="Settings")


@dataclass_transform(kw_only_default=True)
class Settings(HasAttributes):
    """Takes its attributes as keywords, and never changes."""

    __slots__ = ("_given", "_hash")
    _create: ClassVar[Callable[[], GemmObject]]

    def __init__(self, **attributes: object) -> None:
        self._object = type(self)._create()
        table = self._table()
        for name, value in attributes.items():
            if name not in table:
                raise TypeError(f"{type(self).__name__} has no attribute {name!r}; it has {', '.join(table)}")
            table[name].write(self._object, value)
        self._given: dict[str, Any] = {name: getattr(self, name) for name in table if name in attributes}
        self._hash = hash(tuple(self._given.items()))

    @classmethod
    def _from(cls: type[Kind], name: str, value: Kind | Mapping[str, object] | None) -> Kind:
        if isinstance(value, cls):
            return value
        if value is not None and not isinstance(value, Mapping):
            raise TypeError(f"{name} is a {type(value).__name__}, but must be a gemm.{cls.__name__} or a dict")
        return cls(**(value or {}))

    def replace(self: Kind, **attributes: object) -> Kind:
        """A copy with these attributes changed."""
        return type(self)(**self._given | attributes)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._given == other._given

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Callable[[], "Settings"], tuple[()]]:
        return functools.partial(type(self), **self._given), ()

    def __repr__(self) -> str:
        return self._shown(self._given)


class Operation(Settings):
    """What a product computes. A plan fills in all that its arrays imply."""

    __slots__ = ()
    _create = GemmObject.operation

    compute_type: Choice[ComputeType] = Choice(ComputeType)
    scale_type: Choice[Type] = Choice(Type)
    op_a: Choice[Op] = Choice(Op)
    op_b: Choice[Op] = Choice(Op)
    bias: Choice[Bias] = Choice(Bias)
    bias_type: Choice[Type] = Choice(Type)
    batched_bias: Flag = Flag()
    activation: Choice[Activation] = Choice(Activation)
    fast_accumulation: Flag = Flag()
    mantissa_bits: Integer = Integer()
    pointer_mode: Choice[PointerMode] = Choice(PointerMode)
    groups: Integer = Integer()
    group_axis: Choice[GroupAxis] = Choice(GroupAxis)
    a_scale_mode: Choice[ScaleMode] = Choice(ScaleMode)
    b_scale_mode: Choice[ScaleMode] = Choice(ScaleMode)
    weight_group_size: Integer = Integer()
    zero_points: Flag = Flag()
    aux: Choice[Aux] = Choice(Aux)
    aux_type: Choice[Type] = Choice(Type)
    bias_gradient: Choice[BiasGradient] = Choice(BiasGradient)
    bias_gradient_axis: Choice[GradientAxis] = Choice(GradientAxis)
    d_amax: Flag = Flag()
    aux_amax: Flag = Flag()


class Preference(Settings):
    """Which algorithms a plan may hold."""

    __slots__ = ()
    _create = GemmObject.preference

    max_workspace_bytes: Integer = Integer()
    max_algorithms: Integer = Integer()
    min_alignment: Integer = Integer()
    multiprocessors: Integer = Integer()
    always_slice: Flag = Flag()
    reduction_schemes: Choices[ReductionScheme] = Choices(ReductionScheme)
    instructions: Choices[Instruction] = Choices(Instruction)
    max_waves: Real = Real()


class Layout(Settings):
    """A matrix as the library sees it. A plan reads it from an array."""

    __slots__ = ()
    _create = GemmObject.layout

    type: Choice[Type] = Choice(Type)
    rows: Integer = Integer()
    cols: Integer = Integer()
    order: Choice[Order] = Choice(Order)
    ld: Integer = Integer()
    batch_shape: Integers = Integers()
    batch_strides: Integers = Integers()
    batch_mode: Choice[BatchMode] = Choice(BatchMode)
    plane_offset: Integer = Integer()
