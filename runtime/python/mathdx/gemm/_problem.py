"""Works out the library's operation, layouts and operands from a call's arrays."""

import dataclasses
import math
from typing import Any, NamedTuple

from ._choices import Activation, Aux, Bias, BiasGradient, GroupAxis, Op, Order, PointerMode, ScaleMode, Type
from ._matrices import (
    PLANAR_TYPES,
    TYPES,
    ArrayKind,
    Matrix,
    Shape,
    broadcast,
    contiguous,
    other_order,
    packed_matrix,
    product_matrix,
    strided_matrix,
)
from ._settings import Operation

MATRICES = ("a", "b", "c", "out")
SCALARS = ("a_scale", "b_scale", "c_scale", "d_scale", "aux_scale", "d_amax", "aux_amax")
OPERANDS = ("bias", "aux", "bias_gradient", "group_offsets", "a_scales", "b_scales", "b_zero_points", *SCALARS)
OUTPUTS = ("out", "bias_gradient", "d_amax", "aux_amax")

FP8 = (Type.E4M3, Type.E5M2)
TRANSPOSES = (Op.TRANSPOSE, Op.CONJUGATE_TRANSPOSE)
GRADIENTS = (Activation.RELU_GRADIENT, Activation.GELU_GRADIENT)
SCALE_BLOCK = 128
LEAST_WEIGHT_GROUP = 32


class Request(NamedTuple):
    """All that decides a plan's problem. It refers to no array."""

    arrays: tuple[ArrayKind, ...]
    numbers: tuple[tuple[str, bool], ...]  # alpha and beta where they are on the host, and whether each is an integer
    operation: Operation
    activation: Activation | None
    dtype: str | None
    weight_type: Type | None
    planar: frozenset[str]


class Operand(NamedTuple):
    matrix: Matrix
    batches: int
    batch_stride: int


def ceil_div(x: int, y: int) -> int:
    return -(-x // y)


class Problem:
    """The attributes start as the user's, and each step adds those that the arrays imply."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.arrays = {each.name: each for each in request.arrays}
        self.matrices: dict[str, Matrix] = {}
        self.operands: dict[str, Operand] = {}
        self.attributes = {name: each for name, each in request.operation._given.items() if each != "default"}
        self.check_names()
        if request.activation is not None:
            self.settle("activation", request.activation, "the keyword")
        self.read_inputs()
        self.read_result()
        self.read_scales()
        self.read_bias()
        self.read_aux()
        self.read_bias_gradient()
        self.read_factors()
        self.read_scalars()
        self.fold_batches()
        self.operation = Operation(**self.attributes)

    def is_written(self, name: str) -> bool:
        return name in OUTPUTS or (name == "aux" and self.operation.aux == Aux.STORE)

    def settle(self, name: str, value: object, source: str) -> None:
        if self.attributes.setdefault(name, value) != value:
            raise ValueError(f"the operation's {name} is {self.attributes[name]}, but {source} makes it {value}")

    def find(self, name: str, **if_absent: object) -> ArrayKind | None:
        """If there is no such array, the attributes must have these values."""
        if name not in self.arrays:
            for attribute, value in if_absent.items():
                self.settle(attribute, value, f"a call with no {name}")
        return self.arrays.get(name)

    def add_operand(self, matrix: Matrix) -> Operand:
        batched = self.matrices["out"]
        if self.has_row_groups:
            batched = dataclasses.replace(batched, batch_shape=(self.attributes["groups"],))
        self.operands[matrix.name] = Operand(matrix, *matrix.batches_like(batched))
        return self.operands[matrix.name]

    def check_names(self) -> None:
        for name, kind in self.arrays.items():
            if name not in (*MATRICES, "alpha", "beta", *OPERANDS):
                raise TypeError(
                    f"there is no operand {name!r}; there are {', '.join(OPERANDS)}. "
                    "Attributes go in operation= or preference="
                )
            if kind.listed and name not in MATRICES:
                raise TypeError(f"{name} is a list, but must be an array")
        for name in ("a", "b"):
            if name not in self.arrays:
                raise TypeError(f"{name} is None, but must be an array")
        present = [name for name in MATRICES if name in self.arrays or name == "out"]
        if others := self.request.planar - {*present}:
            raise ValueError(f"planar has {min(others)!r}, but may only have {', '.join(present)}")

    def matrix_of(self, kind: ArrayKind, preferred: Order) -> Matrix:
        planar = kind.name in self.request.planar
        self.matrices[kind.name] = product_matrix(kind, preferred, planar=planar, repeats=kind.name == "c")
        return self.matrices[kind.name]

    def read_inputs(self) -> None:
        self.transposed = {name: self.attributes.get(f"op_{name}") in TRANSPOSES for name in "ab"}
        along_k = {
            name: other_order(order) if self.transposed[name] else order
            for name, order in (("a", Order.ROW_MAJOR), ("b", Order.COL_MAJOR))
        }
        self.m, self.k = self.matrix_of(self.arrays["a"], along_k["a"]).extents(transposed=self.transposed["a"])
        if self.request.weight_type is None:
            self.matrix_of(self.arrays["b"], along_k["b"])
        elif self.request.planar:
            raise ValueError("planar is for complex values, and weight_type for real ones")
        else:
            self.matrices["b"] = packed_matrix(self.arrays["b"], self.request.weight_type, along_k["b"], self.k)
        k, self.n = self.matrices["b"].extents(transposed=self.transposed["b"])
        if k != self.k:
            raise ValueError(f"a is {self.m} x {self.k} and b is {k} x {self.n}, but they must agree in k")

    def result_batches(self) -> Shape:
        a, b = self.matrices["a"], self.matrices["b"]
        self.has_row_groups = False
        offsets = self.find("group_offsets", groups=0)
        if offsets is None:
            if (batches := broadcast(a.batch_shape, b.batch_shape)) is None:
                raise ValueError(
                    f"a has the batch axes {a.batch_shape} and b has {b.batch_shape}, which do not broadcast"
                )
            return batches
        offsets.require_dtype("int32")
        if len(offsets.shape) != 1 or offsets.shape[0] < 2:
            raise offsets.wrong_shape("have one axis, with one more value than there are groups")
        groups = offsets.shape[0] - 1
        self.settle("groups", groups, "group_offsets")
        self.operands["group_offsets"] = Operand(self.vector(offsets, groups + 1, column=False), 1, 0)
        self.has_row_groups = self.attributes.get("group_axis", GroupAxis.M) == GroupAxis.M
        if a.batch_shape:
            raise self.arrays["a"].wrong_shape("have no batch axes, since there are groups")
        if b.batch_shape not in ([(), (1,), (groups,)] if self.has_row_groups else [()]):
            raise self.arrays["b"].wrong_shape(
                f"have a matrix for each of the {groups} groups, or one for all"
                if self.has_row_groups
                else "have no batch axes, since the groups are along k"
            )
        return () if self.has_row_groups else (groups,)

    def result_dtype(self) -> str:
        if self.request.dtype is not None:
            return self.request.dtype
        like = self.matrices["a"].type
        if "c" in self.arrays:
            like = self.arrays["c"].type_among(PLANAR_TYPES if "c" in self.request.planar else TYPES)
        elif like in FP8:
            like = Type.BF16
        elif like == Type.I8:
            like = Type.I32 if self.is_integral() else Type.F32
        dtypes = PLANAR_TYPES if "out" in self.request.planar else TYPES
        if like not in dtypes.values():
            raise TypeError(f"planar has 'out', but the result is {like}, which is not complex")
        return next(dtype for dtype, each in dtypes.items() if each == like)

    def is_integral(self) -> bool:
        """Whether all that is asked of i8 inputs can be done in integers."""
        factors = [self.arrays[name].dtype == "int32" for name in ("alpha", "beta") if name in self.arrays]
        return (
            all(factors + [is_integer for _, is_integer in self.request.numbers])
            and self.arrays.keys() <= {*MATRICES, "alpha", "beta", "group_offsets"}
            and self.attributes.get("activation", Activation.NONE) == Activation.NONE
            and self.attributes.get("scale_type", Type.I32) == Type.I32
        )

    def read_result(self) -> None:
        shape = (*self.result_batches(), self.m, self.n)
        planes = (2,) if "out" in self.request.planar else ()
        if "out" not in self.arrays:
            self.arrays["out"] = contiguous("out", self.result_dtype(), (*planes, *shape))
        out = self.arrays["out"]
        if self.request.dtype not in (None, out.dtype):
            raise TypeError(f"out has dtype {out.dtype}, but dtype is {self.request.dtype}")
        d = self.matrix_of(out, Order.ROW_MAJOR)
        if (*d.batch_shape, d.rows, d.cols) != shape:
            raise out.wrong_shape(f"hold the product, whose shape is {(*planes, *shape)}")
        if "c" in self.arrays:
            c = self.matrix_of(self.arrays["c"], d.order)
            given = self.arrays["c"].shape[1 if "c" in self.request.planar else 0 :]
            if broadcast(given, shape) != shape or broadcast(c.batch_shape, d.batch_shape) != d.batch_shape:
                raise self.arrays["c"].wrong_shape(f"broadcast to the product, whose shape is {shape}")

    def vector(self, kind: ArrayKind, length: int, *, column: bool) -> Matrix:
        order = Order.COL_MAJOR if column else Order.ROW_MAJOR
        made = strided_matrix(kind.as_row_or_column(column=column), kind.type_among(TYPES), order)
        if made.extents(transposed=column) != (1, length):
            raise kind.wrong_shape(f"end in {(length, 1) if column else (1, length)}")
        if made.order != order:
            raise ValueError(f"{kind.name} has strides {kind.strides}, but its values must be adjacent")
        return made

    def result_vector(self, kind: ArrayKind, axis: str | None = None) -> tuple[Operand, Bias]:
        """It broadcasts against D, unless the operation has named the axis."""
        if axis is None:
            extents = kind.as_row_or_column(column=False).shape[-2:]
            if extents not in ((1, self.n), (self.m, 1)):
                raise kind.wrong_shape(f"be ({self.n},) for the columns, or end in (1, {self.n}) or ({self.m}, 1)")
            axis = Bias.PER_COLUMN if extents == (1, self.n) else Bias.PER_ROW
        per_row = axis == Bias.PER_ROW
        matrix = self.vector(kind, self.m if per_row else self.n, column=per_row)
        return self.add_operand(matrix), Bias.PER_ROW if per_row else Bias.PER_COLUMN

    def take_scales(self, side: str, attribute: str, options: dict[Any, tuple[int, int]]) -> Matrix:
        """Sets the attribute to the option whose extents, across k and along it, the scales of A or B have.

        Where several options have them, they mean the same product.
        """
        kind = self.arrays[f"{side}_scales"]
        k_is_rows = self.transposed[side] == (side == "a")
        preferred = Order.ROW_MAJOR if k_is_rows else Order.COL_MAJOR
        scales = strided_matrix(kind.as_row_or_column(column=not k_is_rows), kind.type_among(TYPES), preferred)
        named = self.attributes.get(attribute)
        stored = {value: each[::-1] if k_is_rows else each for value, each in options.items() if named in (None, value)}
        if not stored:
            raise ValueError(f"{kind.name} is given, but the operation's {attribute} is {named}")
        suitable = [value for value, each in stored.items() if each == (scales.rows, scales.cols)]
        if not suitable:
            wanted = ", or ".join(f"{each} for {attribute}={value}" for value, each in stored.items())
            raise kind.wrong_shape(f"end in {wanted}")
        self.attributes[attribute] = suitable[0]
        return self.add_operand(scales).matrix

    def read_scales(self) -> None:
        if self.request.weight_type is not None:
            self.read_weight_scales()
        elif self.find("b_zero_points", zero_points=False):
            raise TypeError("b_zero_points is given, but needs a weight_type")
        for side, length in (("a", self.m), ("b", self.n)):
            name = f"{side}_scale_mode"
            kind = self.find(f"{side}_scales", **{name: ScaleMode.SCALAR})
            if kind is None or kind.name in self.operands:
                continue
            kind.require_dtype("float32")
            blocks = ceil_div(self.k, SCALE_BLOCK)
            modes = {
                ScaleMode.OUTER_VECTOR: (length, 1),
                ScaleMode.VECTOR_128: (length, blocks),
                ScaleMode.BLOCK_128X128: (ceil_div(length, SCALE_BLOCK), blocks),
            }
            self.take_scales(side, name, modes)

    def read_weight_scales(self) -> None:
        if "b_scales" not in self.arrays:
            raise TypeError("b_scales is missing, but 4-bit weights need it")
        self.arrays["b_scales"].require_dtype(self.arrays["a"].dtype)
        sizes = [LEAST_WEIGHT_GROUP]
        while sizes[-1] < self.k:
            sizes.append(2 * sizes[-1])
        sizes[-1] = max(self.k, 1)
        if size := self.attributes.get("weight_group_size"):
            sizes = [size]
        options = {size: (self.n, ceil_div(self.k, size)) for size in sizes}
        scales = self.take_scales("b", "weight_group_size", options)
        if zeros := self.find("b_zero_points", zero_points=False):
            self.settle("zero_points", True, "b_zero_points")
            zeros = zeros.as_row_or_column(column=self.transposed["b"])
            extents = zeros.shape[-2], zeros.shape[-1]
            by_rows, by_cols = (scales.rows, ceil_div(scales.cols, 2)), (ceil_div(scales.rows, 2), scales.cols)
            if extents not in (by_rows, by_cols):
                raise zeros.wrong_shape(f"end in {by_rows} or {by_cols}: that of b_scales, with two values in a byte")
            order, length = (Order.ROW_MAJOR, scales.cols) if extents == by_rows else (Order.COL_MAJOR, scales.rows)
            self.add_operand(packed_matrix(zeros, self.matrices["b"].type, order, length))

    def read_bias(self) -> None:
        if kind := self.find("bias", bias=Bias.NONE, batched_bias=False):
            bias, axis = self.result_vector(kind, self.attributes.get("bias"))
            self.settle("bias", axis, "bias")
            self.settle("bias_type", bias.matrix.type, "bias")
            self.settle("batched_bias", bias.batches != 1, "bias")

    def read_aux(self) -> None:
        is_read = self.attributes.get("activation") in GRADIENTS
        kind = self.find("aux", aux=Aux.NONE)
        if kind is None:
            if is_read:
                raise TypeError(f"aux is missing, but {self.attributes['activation']} needs it")
            if needing := self.arrays.keys() & {"aux_scale", "aux_amax"}:
                raise TypeError(f"aux is missing, but {min(needing)} needs it")
            return
        d = self.matrices["out"]
        if kind.dtype == "uint8":
            aux = packed_matrix(kind, Type.BIT, d.order, self.n if d.order == Order.ROW_MAJOR else self.m)
        else:
            aux = strided_matrix(kind, kind.type_among(TYPES), d.order)
        if (aux.batch_shape, aux.rows, aux.cols) != (d.batch_shape, d.rows, d.cols):
            raise kind.wrong_shape(f"match the product, whose shape is {(*d.batch_shape, d.rows, d.cols)}")
        if aux.order != d.order:
            raise ValueError(f"aux has strides {kind.strides}, but must be {d.order} as out is")
        self.add_operand(aux)
        self.settle("aux", Aux.NONE if is_read else Aux.STORE, "aux")
        self.settle("aux_type", aux.type, "aux")

    def read_bias_gradient(self) -> None:
        kind = self.find("bias_gradient", bias_gradient=BiasGradient.NONE)
        if kind is None:
            return
        summed = self.attributes.setdefault("bias_gradient", BiasGradient.OF_D)
        if summed == BiasGradient.NONE:
            raise ValueError("bias_gradient is given, but the operation's bias_gradient is none")
        fixed = {BiasGradient.OF_A: Bias.PER_ROW, BiasGradient.OF_B: Bias.PER_COLUMN}.get(summed)
        gradient, axis = self.result_vector(kind, fixed or self.attributes.get("bias_gradient_axis"))
        self.settle("bias_gradient_axis", axis, "bias_gradient")
        if "bias" in self.arrays:
            kind.require_dtype(self.arrays["bias"].dtype)
        self.settle("bias_type", gradient.matrix.type, "bias_gradient")

    def read_factors(self) -> None:
        on_device = [self.arrays[name] for name in ("alpha", "beta") if name in self.arrays]
        on_host = {name for name, _ in self.request.numbers}
        if "c" not in self.arrays and ("beta" in self.arrays or "beta" in on_host):
            raise TypeError("beta is given, but c is not")
        for kind in on_device:
            kind.require_dtype(on_device[0].dtype)
            self.settle("scale_type", kind.type_among(TYPES), kind.name)
        self.attributes.setdefault("scale_type", self.usual_scale_type())
        mode = self.pointer_mode(on_device, on_host)
        self.settle("pointer_mode", mode, "alpha, with beta,")
        if mode not in (PointerMode.HOST, PointerMode.DEVICE):
            for kind in on_device:
                self.result_vector(kind)

    def usual_scale_type(self) -> Type:
        """Always named, since the library refuses a default that differs from cuBLASLt's."""
        of_input = self.matrices["a"].type
        if of_input == Type.I8:
            results = [self.matrices[name].type for name in ("c", "out") if name in self.matrices]
            return Type.I32 if self.is_integral() and {*results} <= {Type.I8, Type.I32} else Type.F32
        if of_input in (Type.F64, Type.COMPLEX_F64, Type.COMPLEX_F32):
            return of_input
        return Type.COMPLEX_F32 if of_input == Type.COMPLEX_F16 else Type.F32

    def pointer_mode(self, on_device: list[ArrayKind], on_host: set[str]) -> PointerMode:
        if not on_device:
            return PointerMode.HOST
        if all(math.prod(kind.shape) == 1 for kind in on_device):
            if on_host or ("c" in self.arrays and "beta" not in self.arrays):
                given, other = on_device[0].name, "beta" if on_device[0].name == "alpha" else "alpha"
                raise TypeError(f"{given} is one value on the device, so {other} must be an array too")
            return PointerMode.DEVICE
        if "alpha" not in self.arrays:
            raise TypeError("beta is a vector, so alpha must be one too")
        if "beta" in self.arrays:
            return PointerMode.DEVICE_VECTOR
        if "c" in self.arrays:
            return PointerMode.ALPHA_DEVICE_VECTOR_BETA_HOST
        return PointerMode.ALPHA_DEVICE_VECTOR_BETA_ZERO

    def read_scalars(self) -> None:
        for name in ("d_amax", "aux_amax"):
            if self.find(name, **{name: False}):
                self.settle(name, True, name)
        for kind in (self.arrays[name] for name in SCALARS if name in self.arrays):
            kind.require_dtype("float32")
            if math.prod(kind.shape) != 1:
                raise kind.wrong_shape("have one value")
            if kind.name == "c_scale" and "c" not in self.arrays:
                raise TypeError("c_scale is given, but c is not")
            self.operands[kind.name] = Operand(Matrix(kind.name, Type.F32, 1, 1, Order.ROW_MAJOR, 1), 1, 0)

    def fold_batches(self) -> None:
        """Batches of a few rows that share B would each read it, and each fill a small part of a tile."""
        d = self.matrices["out"]
        if not d.has_batches() or self.matrices["b"].has_batches() or self.transposed["a"]:
            return
        if self.attributes["groups"] or "bias_gradient" in self.operands or "a_scales" in self.operands:
            return
        tall = {name: each for name, each in self.matrices.items() if name != "b"}
        for name, operand in self.operands.items():
            if name == "aux":
                tall[name] = operand.matrix
            elif operand.batches != 1 or (
                name in ("bias", "alpha", "beta") and operand.matrix.order != Order.ROW_MAJOR
            ):
                return
        if (c := tall.get("c")) and c.rows == 1 and not c.has_batches():
            del tall["c"]
        if any((each.batch_shape, each.rows) != (d.batch_shape, d.rows) for each in tall.values()):
            return
        folded = {name: matrix for name, each in tall.items() if (matrix := each.folded())}
        if folded.keys() == tall.keys():
            if "aux" in folded:
                self.operands["aux"] = Operand(folded.pop("aux"), 1, 0)
            self.matrices |= folded
