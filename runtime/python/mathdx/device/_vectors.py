"""Complex values and short vectors, which unlike Numba's own are aligned to their whole size."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.cuda import cgutils, cudadecl, cudaimpl, types
from numba.cuda.datamodel import models
from numba.cuda.extending import register_model, typeof_impl
from numba.cuda.typeconv import Conversion
from numba.cuda.typing.templates import AttributeTemplate

from ._operations import Lowering, device_function, require

_PARTS = "xyzw"

np_float16x2 = np.dtype([(name, np.float16) for name in _PARTS[:2]], align=True)
np_float16x4 = np.dtype([(name, np.float16) for name in _PARTS], align=True)


class _LanesType(types.Type):
    """An LLVM vector. Numba's shared and local arrays take it only inside a struct."""

    def __init__(self, part: types.Float, count: int) -> None:
        self.part, self.count = part, count
        super().__init__(f"lanes({part}x{count})")


class VectorType(types.Type):
    def __init__(self, part: types.Float, count: int) -> None:
        self.part, self.count, self.bitwidth = part, count, part.bitwidth * count
        super().__init__(f"{part}x{count}")

    def can_convert_from(self, context: Any, other: types.Type) -> Any:
        is_number = isinstance(other, (types.Complex, types.Float, types.Integer))
        return Conversion.unsafe if self.count == 2 and is_number else None

    def can_convert_to(self, context: Any, other: types.Type) -> Any:
        if self.count != 2 or not isinstance(other, types.Complex):
            return None
        if other.bitwidth == max(self.bitwidth, 64):
            return Conversion.promote
        return Conversion.safe if other.bitwidth > self.bitwidth else Conversion.unsafe


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.part).get_value_type(), kind.count))


@register_model(VectorType)
class _VectorModel(models.StructModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, [("lanes", _LanesType(kind.part, kind.count))])


def _part(builder: ir.IRBuilder, vector: ir.Value, index: int) -> ir.Value:
    return builder.extract_element(builder.extract_value(vector, 0), cgutils.int32_t(index))


def _joined(context: Any, builder: ir.IRBuilder, kind: VectorType, parts: list[tuple[ir.Value, Any]]) -> ir.Value:
    made = context.get_value_type(kind)(None)
    lanes = builder.extract_value(made, 0)
    for index, (part, given) in enumerate(parts):
        lanes = builder.insert_element(lanes, context.cast(builder, part, given, kind.part), cgutils.int32_t(index))
    return builder.insert_value(made, lanes, 0)


@cudadecl.registry.register_attr
class _Parts(AttributeTemplate):
    key = VectorType

    def generic_resolve(self, kind: VectorType, name: str) -> types.Type | None:
        return kind.part if name in tuple(_PARTS[: kind.count]) else None


@cudaimpl.registry.lower_getattr_generic(VectorType)
def _get_part(context: Any, builder: ir.IRBuilder, kind: VectorType, value: ir.Value, name: str) -> ir.Value:
    return _part(builder, value, _PARTS.index(name))


@cudaimpl.registry.lower_cast(types.Number, VectorType)
def _from_number(context: Any, builder: ir.IRBuilder, given: Any, kind: VectorType, value: ir.Value) -> ir.Value:
    if not isinstance(given, types.Complex):
        return _joined(context, builder, kind, [(value, given)])
    return _joined(context, builder, kind, [(builder.extract_value(value, i), given.underlying_float) for i in (0, 1)])


@cudaimpl.registry.lower_cast(VectorType, types.Complex)
def _to_complex(context: Any, builder: ir.IRBuilder, kind: VectorType, wanted: Any, value: ir.Value) -> ir.Value:
    made = context.make_complex(builder, wanted)
    made.real, made.imag = (
        context.cast(builder, _part(builder, value, i), kind.part, wanted.underlying_float) for i in (0, 1)
    )
    return made._getvalue()


def _constructor(kind: VectorType) -> Callable[..., Any]:
    def construct(*parts: types.Type) -> Lowering:
        if len(parts) == 1 and kind.count == 2 and isinstance(parts[0], types.Complex):
            return kind, lambda call, value: call.cast(value, parts[0], kind)
        are_real = all(isinstance(part, (types.Float, types.Integer)) for part in parts)
        require(are_real and len(parts) == kind.count, f"{kind} takes {kind.count} real numbers")
        return kind, lambda call, *values: _joined(
            call.context, call.builder, kind, list(zip(values, parts, strict=True))
        )

    construct.__name__ = construct.__qualname__ = str(kind)
    return device_function(construct)


float16x2_type = VectorType(types.float16, 2)
float16x4_type = VectorType(types.float16, 4)
float32x2_type = VectorType(types.float32, 2)
float64x2_type = VectorType(types.float64, 2)

float16x2 = _constructor(float16x2_type)
float16x4 = _constructor(float16x4_type)
float32x2 = _constructor(float32x2_type)
float64x2 = _constructor(float64x2_type)


@dataclasses.dataclass(frozen=True)
class Complex:
    """In a kernel it is the dtype `float16x2_type`, `float32x2_type` or `float64x2_type`."""

    real_dtype: Any

    def __post_init__(self) -> None:
        if self.real_dtype not in (np.float16, np.float32, np.float64):
            raise ValueError(f"complex values have parts of float16, float32 or float64, not {self.real_dtype}")

    @property
    def dtype(self) -> np.dtype[Any]:
        """What NumPy holds such values in."""
        part = np.dtype(self.real_dtype)
        return np_float16x2 if part == np.float16 else np.dtype(f"c{2 * part.itemsize}")


@dataclasses.dataclass(frozen=True)
class Vector:
    """In a kernel it is the dtype `float16x2_type` or `float16x4_type`."""

    real_dtype: Any
    size: int

    def __post_init__(self) -> None:
        if self.real_dtype != np.float16 or self.size not in (2, 4):
            raise ValueError(f"a Vector has 2 or 4 parts of float16, not {self.size} of {self.real_dtype}")

    @property
    def dtype(self) -> np.dtype[Any]:
        """What NumPy holds such values in."""
        return np_float16x2 if self.size == 2 else np_float16x4


complex32, complex64, complex128 = Complex(np.float16), Complex(np.float32), Complex(np.float64)
half2, half4 = Vector(np.float16, 2), Vector(np.float16, 4)


@typeof_impl.register(Complex)
@typeof_impl.register(Vector)
def _typeof(value: Complex | Vector, context: Any) -> types.Type:
    part = getattr(types, np.dtype(value.real_dtype).name)
    return types.NumberClass(VectorType(part, value.size if isinstance(value, Vector) else 2))
