"""Has the plugin check a descriptor, and reads what the headers plan for it."""

import functools
import re
from typing import NamedTuple

from .._errors import CompileError
from .._kernels import compile


class Product(NamedTuple):
    """All that decides a product's code."""

    keys: str  # of a C++ descriptor
    architecture: str

    def with_keys(self, more: str) -> "Product":
        """`more` must come later in the descriptor than its own."""
        return self._replace(keys=f"{self.keys}, {more}")


class Traits(NamedTuple):
    block_dim: tuple[int, ...]
    launch_threads: int
    suggested_block_size: int
    leading_dimension: tuple[int, ...]
    alignment: tuple[int, ...]
    suggested_cosize: tuple[int, ...]
    suggested_alignment: tuple[int, ...]
    fragment_size: int
    sum_bytes: int
    sum_is_unsigned: int
    buffer_size: int


_EXPRESSIONS: dict[str, str | list[str]] = {
    "block_dim": [f"MM::block_dim.{axis}" for axis in "xyz"],
    "launch_threads": "MM::planned.launch_threads",
    "suggested_block_size": "MM::suggested_block_dim.x",
    "leading_dimension": [f"MM::leading_dimension.{operand}" for operand in "abc"],
    "alignment": [f"MM::alignment.{operand}" for operand in "abc"],
    "suggested_cosize": [f"MM::suggest_layout_smem_{operand}().cosize" for operand in "abc"],
    "suggested_alignment": [f"MM::suggest_layout_smem_{operand}().alignment" for operand in "abc"],
    "fragment_size": "MM::get_layout_rmem_c().size",
    "sum_bytes": "detail::bytes_of(MM::planned.detail.math.accumulator.part)",
    "sum_is_unsigned": "MM::planned.detail.math.accumulator.part == u32 || MM::planned.detail.math.accumulator.part == u64",
    # The stages alone: a pipeline with no C uses no store buffers.
    "buffer_size": "MM::planned.detail.operation.memory.needs.fixed_bytes + "
    "MM::planned.stages * MM::planned.detail.operation.memory.needs.stage_bytes",
}


def _source(product: Product) -> str:
    variables = [
        f"constexpr long long {name}_is = {value};"
        if isinstance(value, str)
        else f"constexpr long long {name}_is[] = {{{', '.join(value)}}};"
        for name, value in _EXPRESSIONS.items()
    ]
    head = f"using namespace mathdx;\nusing MM = matmul_type<descriptor{{{product.keys}}}>;"
    return "\n".join(["#include <mathdx/mathdx.hpp>", head, *variables, ""])


@functools.cache
def traits_of(product: Product) -> Traits:
    """Raises ValueError, with the plugin's message, if the product is invalid."""
    try:
        compiled = compile(_source(product), architecture=product.architecture)
    except CompileError as error:
        first = re.search(r"error: (.*)", str(error))
        raise ValueError(first[1] if first else str(error)) from error
    values = [getattr(compiled, f"{name}_is") for name in Traits._fields]
    return Traits._make(tuple(value) if isinstance(value, list) else value for value in values)
