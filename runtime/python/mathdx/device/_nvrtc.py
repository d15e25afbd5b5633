"""Compiles functions on products to LTO-IR, which only NVRTC makes."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from cuda.bindings import nvrtc

from .. import _cache, _toolkit
from .._errors import CompileError
from ._traits import Product, traits_of
from ._values import ISAVersion

# The prelude has what the language takes from these.
_ABSENT_HEADERS = b"boost/pfr/core.hpp cstddef cstdint initializer_list limits type_traits utility".split()


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def name_of(product: Product) -> str:
    """That of its C++ descriptor, in a Function that names the product."""
    return "d_" + _digest(product)


class Function(NamedTuple):
    """A C function in device code. Its symbol follows from all of its fields."""

    result: str
    parameters: str
    body: str
    products: tuple[Product, ...]
    scope: str = ""  # keeps equal functions of two units apart, since NVRTC has no weak symbols

    @property
    def symbol(self) -> str:
        return "mathdx_" + _digest(self)


def _source(functions: Iterable[Function]) -> str:
    ordered = sorted(functions)
    lines = [f"#include <mathdx-python/device/{name}.hpp>" for name in ("prelude", "pipeline", "product")]
    lines += ["using namespace mathdx;", "using namespace mathdx::linked;"]
    for product in sorted({product for each in ordered for product in each.products}):
        name, size = name_of(product), traits_of(product).fragment_size
        lines.append(f"constexpr descriptor {name}{{{product.keys}}};")
        lines.append(f'static_assert(product<{name}>::c_registers::size == {size}, "Clang and NVRTC plan alike");')
    for each in ordered:
        head = f'extern "C" __device__ {each.result} {each.symbol}({each.parameters})'
        lines.append(f"{head} {{ {each.body} }}")
    return "\n".join(lines) + "\n"


def _checked(returned: tuple[Any, ...]) -> tuple[Any, ...]:
    if returned[0] != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        raise CompileError(f"NVRTC failed: {returned[0].name}")
    return returned[1:]


def _text(program: Any, measure: Any, fetch: Any) -> bytes:
    room = bytearray(*_checked(measure(program)))
    _checked(fetch(program, room))
    return bytes(room)


def _explain(log: str) -> str:
    """NVRTC prints the message of a misuse as a template's argument, one character at a time."""
    misuse = re.search(r"Format=[^{]*\{\{(.*?), '.000'\}\}", log)
    if not misuse:
        return log
    return "mathdx refuses a call: " + re.sub("%[0-9]", "...", "".join(re.findall(r"'\\?(.)'", misuse[1])))


def _run(source: str, options: list[str]) -> bytes:
    empty = [b""] * len(_ABSENT_HEADERS)
    made = nvrtc.nvrtcCreateProgram(source.encode(), b"mathdx.cu", len(_ABSENT_HEADERS), empty, _ABSENT_HEADERS)
    (program,) = _checked(made)
    try:
        (result,) = nvrtc.nvrtcCompileProgram(program, len(options), [option.encode() for option in options])
        if result != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            log = _text(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)
            raise CompileError(_explain(log.rstrip(b"\0").decode(errors="replace")))
        return _text(program, nvrtc.nvrtcGetLTOIRSize, nvrtc.nvrtcGetLTOIR)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def version() -> ISAVersion:
    return ISAVersion(*_checked(nvrtc.nvrtcVersion()))


def compile_functions(functions: Iterable[Function], architecture: str) -> bytes:
    source, cuda = _source(functions), _toolkit.toolkit().root
    folders = (_toolkit.PREFIX / "include", cuda / "include", cuda / "include/cccl")
    options = ["-std=c++20", "-dlto", "-rdc=true", "-default-device", "-diag-suppress=161,1097", "--no-cache"]
    options += ["-arch=" + architecture.replace("sm_", "compute_"), *(f"-I{folder}" for folder in folders)]
    key = ["lto-ir", _toolkit.identity(), version(), options, source]
    return _cache.cached(key, lambda: _cache.Entry({"code": _run(source, options)})).files["code"]
