"""The description of a product, as the host sees it."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from . import _arguments as check
from ._absent import advice_for
from ._elements import Element
from ._layouts import Layout, SharedStorageCalc
from ._operations import only_in_kernels
from ._pipeline import DevicePipeline
from ._traits import Product, traits_of
from ._values import Alignment, Arrangement, Dim3, LeadingDimension, Precision, TransposeMode

_MODES = ("non_transposed", "transposed", "conj_transposed")


def _braced(values: Sequence[object]) -> str:
    return "{" + ", ".join(map(str, values)).lower() + "}"


def _numbers(name: str, values: Any) -> str:
    return _braced(check.several(name, values, 3, check.whole_number))


def _is_suggested(value: Any) -> bool:
    return isinstance(value, str) and value == "suggested"


class Matmul:
    """A product of tiles that a block of a `numba.cuda` kernel computes. Treat its traits as constants.

    The arguments are nvmath-python's. An invalid description raises ValueError.
    """

    def __init__(
        self,
        size: Sequence[int],
        precision: Any,
        data_type: str,
        *,
        sm: Any = None,
        block_size: int | str | None = None,
        block_dim: Sequence[int] | str | None = None,
        leading_dimension: Sequence[int] | str | None = None,
        transpose_mode: Sequence[str] | None = None,
        arrangement: Sequence[str] | None = None,
        alignment: Sequence[int] | None = None,
        function: str = "MM",
        static_block_dim: bool = False,
        execution: str = "Block",
        with_pipeline: bool = False,
        enable_input_streaming: bool = False,
    ) -> None:
        self.size = m, n, k = tuple(check.several("size", size, 3, check.whole_number))
        self.data_type = check.one_of(["real", "complex"])("data_type", data_type)
        self.function = check.one_of(["MM"])("function", function)
        self.execution = check.one_of(["Block"])("execution", execution)
        self.sm = check.capability("sm", sm)
        self.static_block_dim = bool(static_block_dim)
        self.with_pipeline = bool(with_pipeline)
        self.enable_input_streaming = bool(enable_input_streaming)

        precisions = precision if isinstance(precision, (tuple, list)) else [precision] * 3
        parts = check.several("precision", precisions, 3, check.part_name)
        self._elements = [Element(part, data_type == "complex") for part in parts]
        self.precision = Precision(*(Element(part).value_type for part in parts))
        self.a_value_type, self.b_value_type, self.c_value_type = (each.value_type for each in self._elements)

        self.arrangement: Arrangement | None = None
        self.transpose_mode: TransposeMode | None = None
        if (arrangement is None) == (transpose_mode is None):
            raise ValueError("give exactly one of arrangement and transpose_mode")
        if transpose_mode is None:
            self._orders = check.several("arrangement", arrangement, 3, check.one_of(["row_major", "col_major"]))
            self.arrangement = Arrangement(*self._orders)
        else:
            self.transpose_mode = TransposeMode(
                *check.several("transpose_mode", transpose_mode, 2, check.one_of(_MODES))
            )
            self._orders = ["col_major" if mode == _MODES[0] else "row_major" for mode in self.transpose_mode]
            self._orders.append("col_major")
        modes = self.transpose_mode or (_MODES[0], _MODES[0])
        self.a_dim = (m, k) if modes[0] == _MODES[0] else (k, m)
        self.b_dim = (k, n) if modes[1] == _MODES[0] else (n, k)
        self.c_dim = (m, n)

        if block_size is not None and block_dim is not None:
            raise ValueError("give block_size or block_dim, not both")
        # In the descriptor's order.
        keys = {
            "size": _braced(self.size),
            "precision": _braced([each.precision for each in self._elements]),
            "data_type": f"data_type::{data_type}",
            "arrangement": _braced(self._orders),
        }
        if data_type == "complex" and _MODES[2] in modes:
            keys["conjugate"] = _braced([mode == _MODES[2] for mode in modes])
        if leading_dimension is not None:
            is_suggested = _is_suggested(leading_dimension)
            keys["leading_dimension"] = (
                "suggested" if is_suggested else _numbers("leading_dimension", leading_dimension)
            )
        if alignment is not None:
            keys["alignment"] = _numbers("alignment", alignment)
        if block_dim is not None and not _is_suggested(block_dim):
            keys["block_dim"] = _numbers("block_dim", block_dim)
        if block_size is not None and not _is_suggested(block_size):
            keys["block_size"] = str(check.whole_number("block_size", block_size))
        if static_block_dim:
            keys["static_block_dim"] = "true"
        keys.update({"with_pipeline": "true"} if with_pipeline else {"shared": "shared_none"})
        if enable_input_streaming and not with_pipeline:
            raise ValueError("enable_input_streaming is about a pipeline's inputs, so it needs with_pipeline=True")
        architecture = f"sm_{self.sm.major}{self.sm.minor}{self.sm.arch}"
        self._product = Product(", ".join(f".{key} = {value}" for key, value in keys.items()), architecture)

        self._traits = traits = traits_of(self._product)
        # A pipeline may add the threads that load.
        self.block_dim = Dim3(traits.launch_threads) if with_pipeline else Dim3(*traits.block_dim)
        self.block_size = self.max_threads_per_block = math.prod(self.block_dim)
        self.leading_dimension = LeadingDimension(*traits.leading_dimension)
        self.alignment = Alignment(*traits.alignment)
        self.a_size, self.b_size, self.c_size = (Layout(self, "smem", operand).cosize for operand in "abc")

    def _identity(self) -> object:
        return self._product, self.transpose_mode, self.enable_input_streaming

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matmul) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"Matmul({self._product.keys}, .sm = {self._product.architecture})"

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise AttributeError(advice_for(name) or f"a Matmul has no attribute {name!r}")

    def valid(self, *knobs: str) -> Iterator[tuple[Dim3, ...]]:
        """The suggested value of each knob, of which there is only "block_dim"."""
        for knob in knobs:
            check.one_of(["block_dim"])("valid", knob)
        return iter([(Dim3(self._traits.suggested_block_size),) * len(knobs)])

    def get_shared_storage_size(self, *layouts: int | Layout) -> int:
        """The bytes of A, B and C: in the plain layouts, or in three given layouts or leading dimensions."""
        return self._storage("abc", layouts)

    def get_shared_storage_size_ab(self, *layouts: int | Layout) -> int:
        """The same for A and B alone."""
        return self._storage("ab", layouts)

    def _storage(self, operands: str, layouts: Sequence[int | Layout]) -> int:
        if len(layouts) not in (0, len(operands)):
            raise ValueError(f"give {len(operands)} layouts or leading dimensions, or none, not {len(layouts)}")
        total = SharedStorageCalc()
        for index, given in enumerate(layouts or self.leading_dimension[: len(operands)]):
            layout = given if isinstance(given, Layout) else self._strided("smem", operands[index], given)
            total.add(self.alignment[index], self._elements[index].bytes, layout)
        return total.get()

    def _strided(self, memory: str, operand: str, given: int | None) -> Layout:
        stride = None if given is None else check.whole_number("leading_dimension", given)
        return Layout(self, memory, operand, given_leading_dimension=stride)

    def get_layout_gmem_a(self, leading_dimension: int | None = None) -> Layout:
        return self._strided("gmem", "a", leading_dimension)

    def get_layout_gmem_b(self, leading_dimension: int | None = None) -> Layout:
        return self._strided("gmem", "b", leading_dimension)

    def get_layout_gmem_c(self, leading_dimension: int | None = None) -> Layout:
        return self._strided("gmem", "c", leading_dimension)

    def get_layout_smem_a(self) -> Layout:
        return Layout(self, "smem", "a")

    def get_layout_smem_b(self) -> Layout:
        return Layout(self, "smem", "b")

    def get_layout_smem_c(self) -> Layout:
        return Layout(self, "smem", "c")

    def suggest_layout_smem_a(self) -> Layout:
        return Layout(self, "smem", "a", is_suggested=True)

    def suggest_layout_smem_b(self) -> Layout:
        return Layout(self, "smem", "b", is_suggested=True)

    def suggest_layout_smem_c(self) -> Layout:
        return Layout(self, "smem", "c", is_suggested=True)

    def get_layout_rmem_c(self) -> Layout:
        return Layout(self, "rmem", "c")

    suggest_layout_rmem_c = get_layout_rmem_c

    def suggest_device_pipeline(self, pipeline_depth: int, a: Any, b: Any) -> DevicePipeline:
        return DevicePipeline(self, pipeline_depth, a, b)

    execute = only_in_kernels("execute")
    get_accumulator = only_in_kernels("get_accumulator")
    suggest_accumulator = only_in_kernels("suggest_accumulator")
