"""Writes and compiles the kernel of a call of mathdx.matmul."""

import functools
import re
from typing import NamedTuple

from ._compiler import Source
from ._epilogue import Code
from ._errors import CompileError
from ._kernels import Kernel, compile_source

_ACCUMULATORS = {"f32": "float", "f64": "double", "i32": "int", "u32": "unsigned"}
_ACCUMULATORS |= {"i64": "::std::int64_t", "u64": "::std::uint64_t"}


_NAME_A_DTYPE = "the epilogue gives a fraction, which an output of integers would round; give matmul a dtype"


class Product(NamedTuple):
    """The first three are of a, b and c."""

    cpp_types: tuple[str, ...]
    are_row_major: tuple[bool, ...]
    precisions: tuple[str, ...]
    is_complex: bool
    forms: tuple[tuple[int, ...], ...]  # none for the usual ones
    stays_integer: bool  # the user has named no type for the output, which would round a floating result


def _users_function(value: str, epilogue: Code, stays_integer: bool) -> str:
    """The only scope that has the user's names. Its errors are at the lines of the user's text."""
    parameters = "".join(f", ::mathdx::python::{each.seen_as} {each.name}\n" for each in epilogue.values)
    text = epilogue.text if epilogue.is_body else epilogue.text.rstrip().removesuffix(";")
    start, end = ("", "") if epilogue.is_body else ("return (", ");")
    last_line = f"#line {text.count(chr(10)) + 1}"
    return f"""#pragma clang diagnostic error "-Wreturn-type"
__device__ __forceinline__ auto mathdx_epilogue({value} x, const int row, const int col, const int batch
#line 1 "<keywords>"
{parameters}) {{ using namespace mathdx; {start}
#line 1 "<epilogue>"
{text}

{last_line}
{end} }}
{last_line}
static_assert(::mathdx::python::gives<{value}>(mathdx_epilogue), "the epilogue must give a number");
{last_line}
static_assert({int(not stays_integer)} || ::mathdx::python::gives_integer(mathdx_epilogue), "{_NAME_A_DTYPE}");
"""


def _source_of(product: Product, epilogue: Code) -> str:
    value = _ACCUMULATORS[product.precisions[2]]
    if product.is_complex:
        value = f"::mathdx::complex<{value}>"
    named = {f"value{nth}": each for nth, each in enumerate(epilogue.values)}
    tiled = {own: each.element for own, each in named.items() if each.element}
    parameters = [f", {each.parameter} {own}" for own, each in named.items()]
    parameters += [f", long long {own}_count" for own, each in named.items() if each.takes_count]
    operands = ", ".join(f"std::declval<{each}>()" for each in product.cpp_types)
    elements = "".join(f", {kind} {own}_element" for own, kind in tiled.items())
    arguments = "".join(", " + each.made_by.format(own) for own, each in named.items())
    forms = f", .forms = {{{', '.join(f'tile_form{each}' for each in product.forms)}}}" if product.forms else ""
    data_type = ".data_type = data_type::complex, " if product.is_complex else ""
    arrangements = ", ".join("row_major" if each else "col_major" for each in product.are_row_major)
    return f"""{_users_function(value, epilogue, product.stays_integer)}#line 1 "<mathdx.matmul>"
using namespace mathdx;
using namespace mathdx::python;
[[mathdx::matmul(mm, {{.precision = {{{", ".join(product.precisions)}}}, .arrangement = {{{arrangements}}},
                      {data_type}.with_pipeline = true{forms}}})]]
__global__ void fused_matmul(decltype(make_pipeline({operands})) p{"".join(parameters)}) {{
  mm.for_each_tile(p, [&](auto& acc, auto tile) {{
    const int batch = tile.batch;
    bool is_any_outside = false;
    [[maybe_unused]] const checked inside{{is_any_outside}};
    const auto f = [&]({value} x{elements}, int row, int col) {{
      return mathdx_epilogue(x, row, col, batch{arguments});
    }};
    store_mapped<{", ".join(map(str, [value, *tiled.values()]))}>(
        acc, tile.c(), is_any_outside, f{"".join(f", tile.of({own})" for own in tiled)});
  }});
}}
"""


@functools.cache
def kernel_for(product: Product, epilogue: Code, architecture: str) -> Kernel:
    source = Source(_source_of(product, epilogue).encode(), "<mathdx.matmul>", architecture)
    try:
        _, code, manifest, _ = compile_source(source)
    except CompileError as error:
        if error.filename == "<keywords>" and error.lineno is not None:
            name = epilogue.values[min(error.lineno, len(epilogue.values)) - 1].name
            raise TypeError(f"argument '{name}' has a name that C++ or a macro has already; choose another") from None
        # What follows from a mistake, in the kernel round it, would only hide it.
        own = re.split(r"\n(?:In file included|<mathdx.matmul>|\d+ (?:error|warning))", str(error))[0]
        own = re.sub(r"(?s)(: error: .*?)\n<epilogue>[^\n]*static assertion.*", r"\1", own)
        raise CompileError(own if error.filename == "<epilogue>" and "error: " in own else str(error)) from None
    described = manifest["kernels"]["fused_matmul"][0]
    # Messages name the arguments as the user did.
    for parameter, name in zip(described["parameters"], ["", *(each.name for each in epilogue.values)], strict=False):
        parameter["name"] = name
    return Kernel(code, described)
