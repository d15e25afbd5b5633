"""The choices of the library's attributes. Each equals its name in the C interface, so a str serves as well."""

import enum


class Named(str, enum.Enum):
    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        return name.lower()

    def __str__(self) -> str:
        return self.name.lower()


class Type(Named):
    DEFAULT = enum.auto()
    E4M3 = enum.auto()
    E5M2 = enum.auto()
    F16 = enum.auto()
    BF16 = enum.auto()
    F32 = enum.auto()
    F64 = enum.auto()
    COMPLEX_F16 = enum.auto()
    COMPLEX_F32 = enum.auto()
    COMPLEX_F64 = enum.auto()
    I8 = enum.auto()
    I32 = enum.auto()
    U4 = enum.auto()
    I4 = enum.auto()
    E2M1 = enum.auto()
    BIT = enum.auto()


class ComputeType(Named):
    DEFAULT = enum.auto()
    F16 = enum.auto()
    F16_PEDANTIC = enum.auto()
    F32 = enum.auto()
    F32_PEDANTIC = enum.auto()
    F32_FAST_F16 = enum.auto()
    F32_FAST_BF16 = enum.auto()
    F32_FAST_TF32 = enum.auto()
    F64 = enum.auto()
    F64_PEDANTIC = enum.auto()
    I32 = enum.auto()
    I32_PEDANTIC = enum.auto()
    F32_TF32X3 = enum.auto()


class Op(Named):
    NONE = enum.auto()
    TRANSPOSE = enum.auto()
    CONJUGATE = enum.auto()
    CONJUGATE_TRANSPOSE = enum.auto()


class Bias(Named):
    NONE = enum.auto()
    PER_COLUMN = enum.auto()
    PER_ROW = enum.auto()


class Activation(Named):
    NONE = enum.auto()
    RELU = enum.auto()
    GELU = enum.auto()
    RELU_GRADIENT = enum.auto()
    GELU_GRADIENT = enum.auto()


class Aux(Named):
    NONE = enum.auto()
    STORE = enum.auto()


class BiasGradient(Named):
    NONE = enum.auto()
    OF_D = enum.auto()
    OF_A = enum.auto()
    OF_B = enum.auto()


class GradientAxis(Named):
    DEFAULT = enum.auto()
    PER_COLUMN = enum.auto()
    PER_ROW = enum.auto()


class PointerMode(Named):
    HOST = enum.auto()
    DEVICE = enum.auto()
    DEVICE_VECTOR = enum.auto()
    ALPHA_DEVICE_VECTOR_BETA_ZERO = enum.auto()
    ALPHA_DEVICE_VECTOR_BETA_HOST = enum.auto()


class ScaleMode(Named):
    SCALAR = enum.auto()
    OUTER_VECTOR = enum.auto()
    VECTOR_128 = enum.auto()
    BLOCK_128X128 = enum.auto()


class GroupAxis(Named):
    M = enum.auto()
    K = enum.auto()


class Order(Named):
    ROW_MAJOR = enum.auto()
    COL_MAJOR = enum.auto()


class BatchMode(Named):
    STRIDED = enum.auto()
    POINTER_ARRAY = enum.auto()


class ReductionScheme(Named):
    NONE = enum.auto()
    EVERY_TILE = enum.auto()
    LAST_WAVE = enum.auto()
    CLUSTER = enum.auto()
    STREAM_K = enum.auto()


class Instruction(Named):
    FMA = enum.auto()
    MMA = enum.auto()
    WGMMA = enum.auto()
