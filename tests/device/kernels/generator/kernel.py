"""A kernel as it is being written: its attributes, parameters and body, and the host code that checks it."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
Shape = tuple[int, int, int]  # rows, columns, batches

ARRANGEMENTS = ("row_major", "col_major")
INPUT_BOUND = 3  # of the integers in a filled matrix
# CUDA allows 48 KiB, and the reductions' buffers need some of it.
MOST_STATIC_SHARED_BYTES = 32 * 1024


@dataclass(frozen=True)
class Type:
    precision: str
    name: str
    size: int


F16, BF16, TF32 = Type("f16", "__half", 2), Type("bf16", "__nv_bfloat16", 2), Type("tf32", "tfloat32", 4)
F32, F64, E4M3 = Type("f32", "float", 4), Type("f64", "double", 8), Type("e4m3", "__nv_fp8_e4m3", 1)
I8, U8, I32 = Type("i8", "int8_t", 1), Type("u8", "uint8_t", 1), Type("i32", "int", 4)


def ceil_div(x: int, y: int) -> int:
    return -(-x // y)


def braces(*items: object) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


class Code:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.depth = 0

    def add(self, *lines: str) -> None:
        self.lines += ["  " * self.depth + line for line in lines]

    @contextmanager
    def block(self, opening: str = "", closing: str = "") -> Iterator[None]:
        self.add(f"{opening} {{".lstrip())
        self.depth += 1
        yield
        self.depth -= 1
        self.add("}" + closing)


class Kernel:
    def __init__(self, seed: int, architecture: str) -> None:
        self.random = random.Random(seed)
        self.architecture = architecture
        self.has_views = False
        self.block_size: int | None = None
        self.products: dict[str, dict[str, object]] = {}  # the descriptors' keys, by the attributes' names
        self.families: dict[str, str] = {}  # of the attributes that are no products
        self.parameters: list[str] = []
        self.arguments: list[str] = []
        self.deduced_parameters: list[str] = []  # the kernel is a template of their types
        self.variables: list[str] = []  # that the whole body sees
        self.helpers = Code()
        self.prologue = Code()
        self.body = Code()
        self.ending = Code()
        self.setup = Code()
        self.reference = Code()
        self.needs_grid = False
        self.cluster = 1, 1
        self.static_shared_bytes = 0
        self.extra_shared_bytes = 0
        self._names = 0

    @property
    def cluster_blocks(self) -> int:
        return self.cluster[0] * self.cluster[1]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def name(self, stem: str) -> str:
        self._names += 1
        return f"{stem}_{self._names}"

    def product(self, stem: str, keys: dict[str, object]) -> str:
        name = self.name(stem)
        if self.block_size and (not self.products or self.chance(0.5)):
            keys["block_size"] = self.block_size
        self.products[name] = keys
        return name

    def attribute(self, family: str, stem: str, keys: dict[str, object]) -> str:
        """A solver or an FFT, whose launch must be exact unless it says otherwise."""
        name = self.product(stem, keys)
        self.families[name] = family
        keys["static_block_dim"] = self.pick("true", "false")
        return name

    def parameter(self, type_name: str, name: str, argument: str) -> str:
        self.parameters.append(f"{type_name} {name}")
        self.arguments.append(argument)
        self.variables.append(name)
        return name

    def deduced(self, stem: str, argument: str, type_name: str = "{}") -> str:
        """A parameter whose type is the argument's, or is `type_name` around that."""
        name = self.name(stem)
        self.setup.add(f"auto {name} = {argument};")
        self.deduced_parameters.append(name)
        return self.parameter(type_name.format(f"{name}_type"), name, name)

    def ints(self, stem: str, numbers: Sequence[int], rows: int = 1) -> str:
        name = self.name(stem)
        self.setup.add(f"const auto& {name} = test.ints({braces(*numbers)}, {rows});")
        return name

    def matrix(self, stem: str, of: Type, shape: Shape, order: str | None, *, filled: bool) -> str:
        """Makes a matrix, mostly with the alignment that TMA needs."""
        name = self.name(stem)
        rows, cols, batches = shape
        order = order or self.pick(*ARRANGEMENTS)
        least = max(cols if order == "row_major" else rows, 1)
        if self.chance(0.8):
            ld, offset = (ceil_div(least, 16) + self.pick(0, 0, 1)) * 16, 0
        else:
            ld, offset = least + self.pick(0, 0, 1, 3), self.pick(0, 1, 2)
        spec = braces(of.precision, rows, cols, order, ld, offset, batches)
        self.setup.add(f"const auto& {name} = test.{'filled' if filled else 'poisoned'}({spec});")
        return name

    def view(self, matrix: str, type_name: str) -> str:
        return self.parameter(f"matrix_view<{type_name}>", matrix, f"view<{type_name}>({matrix})")

    def input(self, stem: str, of: Type, shape: Shape, order: str | None = None) -> str:
        return self.view(self.matrix(stem, of, shape, order, filled=True), f"const {of.name}")

    def output(self, stem: str, of: Type, shape: Shape, order: str | None = None) -> str:
        return self.view(self.matrix(stem, of, shape, order, filled=False), of.name)

    def shared_array(self, stem: str, of: Type, count: int) -> str:
        """Shared memory of the kernel's own, had in one of the three ways."""
        name = self.name(stem)
        size = ceil_div(count * of.size, 16) * 16
        if self.static_shared_bytes + size <= MOST_STATIC_SHARED_BYTES and self.chance(0.5):
            self.prologue.add(f"__shared__ __align__(16) {of.name} {name}[{count}];")
            self.static_shared_bytes += size
        else:
            start = f"{self.pick(*self.products)}.extra_shared<char>()"
            if self.chance(0.5):
                start = f"{name}_bytes"
                self.prologue.add(f"extern __shared__ __align__(16) char {start}[];")
            self.prologue.add(f"auto* {name} = reinterpret_cast<{of.name}*>({start} + {self.extra_shared_bytes});")
            self.extra_shared_bytes += size
        self.variables.append(name)
        return name

    @contextmanager
    def helper(self, stem: str, *local_variables: str) -> Iterator[None]:
        """Moves what is added to the body into a __device__ function, which takes the variables that it uses."""
        caller, self.body = self.body, Code()
        yield
        moved, self.body = self.body.lines, caller
        words = set(re.findall(r"\w+", " ".join(moved)))
        used = [name for name in (*self.products, *local_variables, *self.variables) if name in words]
        name = self.name(stem)
        parameters = ", ".join(f"auto {each}" if each in self.products else f"auto& {each}" for each in used)
        with self.helpers.block(f"__device__ void {name}({parameters})"):
            self.helpers.add(*moved)
        self.body.add(f"{name}({', '.join(used)});")
