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
    tiling: object  # which thread holds which element of C
    sum_bytes: int
    sum_is_unsigned: bool
    buffer_size: int


# Each trait is a variable, with a suffix that keeps it from the language's names.
_SOURCE = """
using MM = matmul_type<descriptor{%s}>;
constexpr auto sum = MM::planned.detail.math.accumulator.part;
constexpr auto memory = MM::planned.detail.operation.memory;
constexpr auto a = MM::suggest_layout_smem_a();
constexpr auto b = MM::suggest_layout_smem_b();
constexpr auto c = MM::suggest_layout_smem_c();

constexpr long long block_dim_is[] = {MM::block_dim.x, MM::block_dim.y, MM::block_dim.z};
constexpr int launch_threads_is = MM::planned.launch_threads;
constexpr long long suggested_block_size_is = MM::suggested_block_dim.x;
constexpr int leading_dimension_is[] = {MM::leading_dimension.a, MM::leading_dimension.b, MM::leading_dimension.c};
constexpr int alignment_is[] = {MM::alignment.a, MM::alignment.b, MM::alignment.c};
constexpr long long suggested_cosize_is[] = {a.cosize, b.cosize, c.cosize};
constexpr int suggested_alignment_is[] = {a.alignment, b.alignment, c.alignment};
constexpr int fragment_size_is = MM::get_layout_rmem_c().size;
constexpr auto tiling_is = MM::get_layout_rmem_c().tiles;
constexpr int sum_bytes_is = detail::bytes_of(sum);
constexpr bool sum_is_unsigned_is = sum == u32 || sum == u64;
// With no C, a pipeline uses no store buffers.
constexpr long long buffer_size_is = memory.needs.fixed_bytes + memory.stages * memory.needs.stage_bytes;
"""


@functools.cache
def traits_of(product: Product) -> Traits:
    """Raises ValueError, with the plugin's message, if the product is invalid."""
    try:
        compiled = compile(_SOURCE % product.keys, architecture=product.architecture)
    except CompileError as error:
        first = re.search(r"error: (.*)", str(error))
        raise ValueError(first[1] if first else str(error)) from error
    values = [getattr(compiled, f"{name}_is") for name in Traits._fields]
    return Traits._make(tuple(value) if isinstance(value, list) else value for value in values)
