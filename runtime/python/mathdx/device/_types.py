"""Numba's types for products, layouts, tensors and pipelines. What is constant about them is a literal in a kernel."""

import dataclasses
from typing import Any

from numba.cuda import cgutils, cudadecl, cudaimpl, types
from numba.cuda.core.errors import TypingError
from numba.cuda.datamodel import models
from numba.cuda.extending import register_model, typeof_impl
from numba.cuda.typing.templates import AttributeTemplate
from numba.cuda.typing.typeof import typeof

from ._absent import advice_for
from ._call import Call
from ._elements import Element
from ._layouts import Layout
from ._matmul import Matmul
from ._operations import find_method
from ._pipeline import DevicePipeline, PipelinePlan


class _Type(types.Type):
    members: tuple[tuple[str, types.Type], ...] = ()
    constants: tuple[str, ...] = ()  # attributes of `described`

    def __init__(self, name: str, described: Any, *identity: object) -> None:
        self.described, self._identity = described, (described, *identity)
        super().__init__(name)

    @property
    def key(self) -> object:
        return self._identity


class MatmulType(_Type):
    constants = (
        *("size", "precision", "data_type", "sm", "function", "execution", "arrangement", "transpose_mode"),
        *("block_dim", "block_size", "max_threads_per_block", "static_block_dim", "leading_dimension", "alignment"),
        *("with_pipeline", "enable_input_streaming"),
        *(f"{operand}_{trait}" for operand in "abc" for trait in ("value_type", "dim", "size")),
    )

    def __init__(self, mm: Matmul) -> None:
        self.mm = mm
        super().__init__(repr(mm), mm)


class LayoutType(_Type):
    members = (("leading_dimension", types.int64),)  # it counts only in global memory

    def __init__(self, layout: Layout) -> None:
        self.layout = dataclasses.replace(layout, given_leading_dimension=None)
        self.constants = ("size", "alignment", *(() if layout.memory == "gmem" else ("cosize", "storage_bytes")))
        super().__init__(f"Layout({layout} of {layout.mm})", self.layout)


class TensorType(_Type):
    # Whether it fits in its array counts only in global memory, and is tested where it is used.
    members = (("start", types.voidptr), *LayoutType.members, ("fits", types.int64))

    def __init__(self, layout: Layout, element: Element) -> None:
        self.layout, self.element, self.mm = layout, element, layout.mm
        self.is_global = layout.memory == "gmem"
        self.is_fragment = self.lives_in_frame = layout.memory == "rmem"
        super().__init__(
            f"{type(self).__name__.removesuffix('Type')}({element}, {layout} of {self.mm})", layout, element
        )


class AccumulatorType(TensorType):
    def __init__(self, mm: Matmul) -> None:
        traits, stored = mm._traits, mm._elements[2]
        kind = "float" if stored.part.startswith("float") else "uint" if traits.sum_is_unsigned else "int"
        super().__init__(mm.get_layout_rmem_c(), stored._replace(part=f"{kind}{8 * traits.sum_bytes}"))


class DevicePipelineType(_Type):
    constants = ("pipeline_depth", "buffer_size", "buffer_alignment", "block_dim")

    def __init__(self, plan: PipelinePlan) -> None:
        self.plan = plan
        super().__init__(f"DevicePipeline({plan})", plan)


class TilePipelineType(_Type):
    members = (("start", types.voidptr),)
    lives_in_frame = True

    def __init__(self, plan: PipelinePlan) -> None:
        self.plan = plan
        super().__init__(f"TilePipeline({plan})", plan)


class _Model(models.StructModel):
    def __init__(self, manager: Any, kind: _Type) -> None:
        super().__init__(manager, kind, kind.members)


for _kind in MatmulType, LayoutType, TensorType, AccumulatorType, TilePipelineType:
    register_model(_kind)(_Model)
register_model(DevicePipelineType)(models.OpaqueModel)

typeof_impl.register(Matmul)(lambda value, context: MatmulType(value))
typeof_impl.register(Layout)(lambda value, context: LayoutType(value))
typeof_impl.register(DevicePipeline)(lambda value, context: DevicePipelineType(value._plan))


@cudaimpl.registry.lower_constant(MatmulType)
def _constant_matmul(context: Any, builder: Any, kind: MatmulType, value: Matmul) -> Any:
    return Call(context, builder).make(kind)


@cudaimpl.registry.lower_constant(LayoutType)
def _constant_layout(context: Any, builder: Any, kind: LayoutType, value: Layout) -> Any:
    return Call(context, builder).make(kind, leading_dimension=cgutils.intp_t(value._leading_dimension))


@cudaimpl.registry.lower_constant(DevicePipelineType)
def _constant_pipeline(context: Any, builder: Any, kind: DevicePipelineType, value: DevicePipeline) -> Any:
    raise TypingError("a DevicePipeline must be an argument of the kernel, which takes extensions=pipeline_extensions")


def _literal(value: Any) -> types.Type:
    if isinstance(value, (int, str)):
        return types.literal(value)
    if not isinstance(value, tuple):
        return typeof(value)
    items = [_literal(item) for item in value]
    if len(set(map(types.unliteral, items))) == 1 and not isinstance(value[0], int):
        return typeof(value)
    return types.NamedTuple(items, type(value)) if hasattr(value, "_fields") else types.Tuple(items)


@cudadecl.registry.register_attr
class _Attributes(AttributeTemplate):
    key = _Type

    def generic_resolve(self, kind: _Type, name: str) -> types.Type | None:
        if name in kind.constants:
            return _literal(getattr(kind.described, name))
        if name == "layout" and isinstance(kind, TensorType):
            return LayoutType(kind.layout)
        if advice := advice_for(name):
            raise TypingError(advice)
        return find_method(kind, name)


@cudaimpl.registry.lower_getattr_generic(_Type)
def _get_attribute(context: Any, builder: Any, kind: _Type, value: Any, name: str) -> Any:
    if name in kind.constants:
        constant = getattr(kind.described, name)
        return context.get_constant_generic(builder, _literal(constant), constant)
    call = Call(context, builder)
    return call.make(LayoutType(kind.layout), leading_dimension=call.fields(kind, value).leading_dimension)
