"""Writes and compiles the kernel of a call of mathdx.matmul."""

import functools
from typing import NamedTuple

from ._compiler import Source
from ._epilogue import Code
from ._kernels import Kernel, compile_source
from ._toolkit import current_architecture

_ACCUMULATORS = {"f32": "float", "f64": "double", "i32": "int", "u32": "unsigned"}
_ACCUMULATORS |= {"i64": "::std::int64_t", "u64": "::std::uint64_t"}


class Product(NamedTuple):
    """Each tuple is of a, b and c."""

    cpp_types: tuple[str, ...]
    are_row_major: tuple[bool, ...]
    precisions: tuple[str, ...]
    is_complex: bool


def _source_of(product: Product, epilogue: Code) -> str:
    """The user's names are seen only in the function that holds the user's text."""
    value = _ACCUMULATORS[product.precisions[2]]
    if product.is_complex:
        value = f"::mathdx::complex<{value}>"
    named = [(f"value{nth}", each) for nth, each in enumerate(epilogue.values)]
    parameters = [f", {each.parameter} {own}" for own, each in named]
    parameters += [f", long long {own}_count" for own, each in named if each.takes_count]
    start, end = ("", "") if epilogue.is_body else ("return (", ");")
    text = epilogue.text if epilogue.is_body else epilogue.text.rstrip().removesuffix(";")
    operands = ", ".join(f"std::declval<{each}>()" for each in product.cpp_types)
    arrangements = ", ".join("row_major" if each else "col_major" for each in product.are_row_major)
    return f"""#line 1 "<epilogue>"
__device__ __forceinline__ auto mathdx_epilogue({value} x, int row, int col, int batch\
{"".join(f", {each.seen_as} {each.name}" for each in epilogue.values)}) {{ using namespace mathdx; {start}
#line 1
{text}

#line {text.count(chr(10)) + 1}
{end} }}
#line 1 "<mathdx.matmul>"
namespace python {{
using namespace mathdx;
[[mathdx::matmul(mm, {{.precision = {{{", ".join(product.precisions)}}}, .arrangement = {{{arrangements}}},
                      {".data_type = data_type::complex, " if product.is_complex else ""}.with_pipeline = true}})]]
__global__ void fused_matmul(decltype(make_pipeline({operands})) p{"".join(parameters)}) {{
  mm.for_each_tile(p, [&](auto& acc, auto tile) {{
    const int batch = tile.batch;
    ::mathdx::python::store_mapped<{value}>(acc, tile.c(), [&]({value} x, int row, int col) {{
      return mathdx_epilogue(x, row, col, batch{"".join(", " + each.made_by.format(own) for own, each in named)});
    }});
  }});
}}
}}
"""


@functools.cache
def _compile(product: Product, epilogue: Code, architecture: str) -> Kernel:
    code, manifest = compile_source(Source(_source_of(product, epilogue).encode(), "<mathdx.matmul>", architecture))
    described = manifest["kernels"]["python::fused_matmul"][0]
    # Messages name the arguments as the user did.
    for parameter, name in zip(described["parameters"], ["", *(each.name for each in epilogue.values)], strict=False):
        parameter["name"] = name
    return Kernel(code, described)


def kernel_for(product: Product, epilogue: Code) -> Kernel:
    return _compile(product, epilogue, current_architecture())
