"""The named tuples that describe a product and its code."""

from typing import Any, NamedTuple

from .. import _toolkit


class Dim3(NamedTuple):
    x: int = 1
    y: int = 1
    z: int = 1


class Precision(NamedTuple):
    a: Any
    b: Any
    c: Any


class Arrangement(NamedTuple):
    a: str
    b: str
    c: str


class TransposeMode(NamedTuple):
    a: str
    b: str


class LeadingDimension(NamedTuple):
    a: int
    b: int
    c: int


class Alignment(NamedTuple):
    a: int
    b: int
    c: int


MAX_ALIGNMENT = Alignment(16, 16, 16)


class ComputeCapability(NamedTuple):
    """`arch` is "a" for the instructions of that GPU alone, such as WGMMA."""

    major: int
    minor: int
    arch: str = ""

    @property
    def integer(self) -> int:
        return 100 * self.major + 10 * self.minor

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}{self.arch}"


class CodeType(NamedTuple):
    kind: str
    cc: ComputeCapability


class ISAVersion(NamedTuple):
    """The version of CUDA that made some code."""

    major: int
    minor: int


class Code(NamedTuple):
    code_type: CodeType
    isa_version: ISAVersion
    data: bytes


def current_device_sm() -> ComputeCapability:
    """The best target for the current GPU, and 9.0a without one."""
    name = _toolkit.current_architecture().removeprefix("sm_")
    number = name.removesuffix("a")
    return ComputeCapability(*divmod(int(number), 10), name[len(number) :])


def current_device_lto() -> CodeType:
    return CodeType("lto", current_device_sm())
