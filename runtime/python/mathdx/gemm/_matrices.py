"""Reads an array's dtype, shape and strides as a matrix of the library."""

import dataclasses
import math
from typing import NamedTuple

from ._choices import BatchMode, Order, Type
from ._settings import Layout

Shape = tuple[int, ...]

TYPES = {
    "float8_e4m3fn": Type.E4M3,
    "float8_e5m2": Type.E5M2,
    "float16": Type.F16,
    "bfloat16": Type.BF16,
    "float32": Type.F32,
    "float64": Type.F64,
    "complex32": Type.COMPLEX_F16,
    "complex64": Type.COMPLEX_F32,
    "complex128": Type.COMPLEX_F64,
    "int8": Type.I8,
    "int32": Type.I32,
}
PLANAR_TYPES = {"float16": Type.COMPLEX_F16, "float32": Type.COMPLEX_F32, "float64": Type.COMPLEX_F64}
PACKED_DTYPES = ("uint8", "int8", "float4_e2m1fn_x2")


class ArrayKind(NamedTuple):
    """What a plan knows of an argument, and requires of it in every call."""

    name: str
    dtype: str
    shape: Shape
    strides: Shape  # in elements
    listed: int = 0  # the number of such arrays, if the argument is a list

    def type_among(self, types: dict[str, Type]) -> Type:
        if self.dtype not in types:
            raise TypeError(f"{self.name} has dtype {self.dtype}, but must be one of {', '.join(types)}")
        return types[self.dtype]

    def require_dtype(self, *dtypes: str) -> None:
        if self.dtype not in dtypes:
            raise TypeError(f"{self.name} has dtype {self.dtype}, but must be {' or '.join(dtypes)}")

    def wrong_shape(self, wanted: str) -> ValueError:
        return ValueError(f"{self.name} has shape {self.shape}, but must {wanted}")

    def as_row_or_column(self, *, column: bool) -> "ArrayKind":
        """With two axes at least."""
        if len(self.shape) >= 2:
            return self
        length, step = (self.shape[0], self.strides[0]) if self.shape else (1, 1)
        return self._replace(shape=(length, 1) if column else (1, length), strides=(step, step))


def contiguous(name: str, dtype: str, shape: Shape) -> ArrayKind:
    return ArrayKind(name, dtype, shape, tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape))))


def broadcast(x: Shape, y: Shape) -> Shape | None:
    axes = max(len(x), len(y))
    pairs = list(zip((1,) * (axes - len(x)) + x, (1,) * (axes - len(y)) + y, strict=True))
    if any(one != other and 1 not in (one, other) for one, other in pairs):
        return None
    return tuple(other if one == 1 else one for one, other in pairs)


def other_order(order: Order) -> Order:
    return Order.COL_MAJOR if order == Order.ROW_MAJOR else Order.ROW_MAJOR


@dataclasses.dataclass(frozen=True)
class Matrix:
    """A Layout, and the argument that it came from."""

    name: str
    type: Type
    rows: int
    cols: int
    order: Order
    ld: int
    batch_shape: Shape = ()
    batch_strides: Shape = ()
    batch_mode: BatchMode = BatchMode.STRIDED
    plane_offset: int = 0

    def layout(self) -> Layout:
        return Layout(**{name: getattr(self, name) for name in Layout._table()})

    def extents(self, *, transposed: bool) -> tuple[int, int]:
        return (self.cols, self.rows) if transposed else (self.rows, self.cols)

    def has_batches(self) -> bool:
        return math.prod(self.batch_shape) != 1

    def folded(self) -> "Matrix | None":
        """Its batches as further rows, if they follow each other as its rows do."""
        if self.order != Order.ROW_MAJOR or self.batch_mode != BatchMode.STRIDED:
            return None
        axes = [*zip(self.batch_shape, self.batch_strides, strict=True), (self.rows, self.ld)]
        ld = one_stride([each for each in reversed(axes) if each[0] != 1])
        if ld is None or ld < self.cols:
            return None
        rows = math.prod(self.batch_shape) * self.rows
        return dataclasses.replace(self, rows=rows, ld=ld, batch_shape=(), batch_strides=())

    def batches_like(self, whole: "Matrix") -> tuple[int, int]:
        """The count and stride of its batches, which the library counts in the order of whole's strides."""
        own = list(zip(self.batch_shape, self.batch_strides, strict=True))
        is_shared = all(extent == 1 or (extent > 1 and stride == 0) for extent, stride in own)
        if is_shared and broadcast(self.batch_shape, whole.batch_shape) == whole.batch_shape:
            return 1, 0
        own = [(1, 0)] * (len(whole.batch_shape) - len(own)) + own
        if tuple(extent for extent, _ in own) != whole.batch_shape:
            raise ValueError(
                f"{self.name} has the batch axes {self.batch_shape}, but the product has {whole.batch_shape}"
            )
        count = math.prod(whole.batch_shape)
        ranked = sorted(range(len(own)), key=lambda axis: whole.batch_strides[axis] if whole.batch_strides else 0)
        stride = one_stride([own[axis] for axis in ranked if own[axis][0] != 1]) if count > 0 else 0
        if stride is None:
            raise ValueError(
                f"{self.name} has the batch strides {self.batch_strides}, "
                f"but they must collapse to one in the order of {whole.name}'s, which are {whole.batch_strides}"
            )
        return count, stride


def one_stride(axes: list[tuple[int, int]]) -> int | None:
    """The stride of one axis that stands for these extents and strides, the innermost first."""
    for (extent, stride), (_, following) in zip(axes, axes[1:], strict=False):
        if following != extent * stride:
            return None
    return axes[0][1] if axes else 0


def strided_matrix(kind: ArrayKind, of_type: Type, preferred: Order) -> Matrix:
    """An extent of 1 suits either order, and then it has the preferred one."""
    if len(kind.shape) < 2:
        raise kind.wrong_shape("have at least two axes")
    if 0 in kind.shape:
        kind = kind._replace(strides=(0,) * len(kind.shape))
    *batches, rows, cols = zip(kind.shape, kind.strides, strict=True)
    for order in (preferred, other_order(preferred)):
        (outer, ld), (inner, step) = (rows, cols) if order == Order.ROW_MAJOR else (cols, rows)
        if outer == 1 or 0 in kind.shape:
            ld = max(inner, 1)
        if (step == 1 or inner == 1 or 0 in kind.shape) and ld >= inner:
            strides = tuple(stride if extent > 1 else 0 for extent, stride in batches)
            return Matrix(kind.name, of_type, rows[0], cols[0], order, ld, kind.shape[:-2], strides)
    raise ValueError(
        f"{kind.name} has shape {kind.shape} and strides {kind.strides}, but its rows or its columns "
        "must be contiguous, and apart from each other; make a contiguous copy"
    )


def packed_matrix(kind: ArrayKind, of_type: Type, order: Order, length: int) -> Matrix:
    """Bytes that hold `length` values of each row, or of each column if the order is col_major."""
    kind.require_dtype(*PACKED_DTYPES)
    if kind.listed:
        raise ValueError(f"{kind.name} is a list, but packed values must be in one array")
    per_byte = 8 if of_type == Type.BIT else 2
    stored = strided_matrix(kind, of_type, order)
    line, held = ("row", stored.cols) if order == Order.ROW_MAJOR else ("column", stored.rows)
    if held != -(-length // per_byte):
        raise kind.wrong_shape(f"have {-(-length // per_byte)} bytes in each {line}, for {length} values")
    if stored.order != order:
        raise ValueError(f"{kind.name} has strides {kind.strides}, but each {line} must be contiguous")
    rows, cols = (stored.rows, length) if order == Order.ROW_MAJOR else (length, stored.cols)
    strides = tuple(per_byte * each for each in stored.batch_strides)
    return dataclasses.replace(stored, rows=rows, cols=cols, ld=per_byte * stored.ld, batch_strides=strides)


def product_matrix(kind: ArrayKind, preferred: Order, *, planar: bool, repeats: bool = False) -> Matrix:
    """A, B, C or D. If it `repeats`, it may be broadcast."""
    of_type = kind.type_among(PLANAR_TYPES if planar else TYPES)
    plane_offset = 0
    if planar:
        if kind.shape[:1] != (2,) or (kind.strides[0] == 0 and 0 not in kind.shape):
            raise kind.wrong_shape("have a first axis with two planes, the real one and the imaginary one")
        plane_offset = kind.strides[0]
        kind = kind._replace(shape=kind.shape[1:], strides=kind.strides[1:])
    if repeats:
        kind = kind.as_row_or_column(column=False)
        extents = (1 if kind.strides[axis] == 0 and kind.shape[axis] > 1 else kind.shape[axis] for axis in (-2, -1))
        kind = kind._replace(shape=(*kind.shape[:-2], *extents))
    made = dataclasses.replace(strided_matrix(kind, of_type, preferred), plane_offset=plane_offset)
    if not kind.listed:
        return made
    if made.batch_shape:
        raise kind.wrong_shape("have no batch axes, since it is in a list")
    return dataclasses.replace(made, batch_shape=(kind.listed,), batch_mode=BatchMode.POINTER_ARRAY)
