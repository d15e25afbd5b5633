"""Compiles a kernel with NVRTC, and links it to other code with nvJitLink, so that calls are inlined."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

ANY_INPUT = 10  # NVJITLINK_INPUT_ANY


def strings(words: Sequence[str]) -> tuple[int, "ctypes.Array[c_char_p]"]:
    return len(words), (c_char_p * len(words))(*(word.encode() for word in words))


def fetch(function_of: Callable[[str], Callable[..., int]], getter: str, handle: c_void_p) -> bytes:
    size = c_size_t()
    if function_of(f"{getter}Size")(handle, byref(size)) == 0:
        data = ctypes.create_string_buffer(size.value)
        if function_of(getter)(handle, data) == 0:
            return data.raw
    raise RuntimeError(f"{getter} failed")


def compile_kernel(libraries: Path, source: Path, options: Sequence[str]) -> bytes:
    function_of = ctypes.CDLL(str(libraries / "libnvrtc.so.13")).__getitem__
    program = c_void_p()
    if function_of("nvrtcCreateProgram")(byref(program), source.read_bytes(), source.name.encode(), 0, None, None):
        raise RuntimeError("nvrtcCreateProgram failed")
    if function_of("nvrtcCompileProgram")(program, *strings(["-arch=compute_90", "-dlto", "-rdc=true", *options])):
        raise RuntimeError(fetch(function_of, "nvrtcGetProgramLog", program).decode())
    return fetch(function_of, "nvrtcGetLTOIR", program)


def link(libraries: Path, parts: Sequence[bytes]) -> bytes:
    library = ctypes.CDLL(str(libraries / "libnvJitLink.so.13"))

    def function_of(name: str) -> Callable[..., int]:
        return library[f"__nvJitLink{name}_13_0"]

    linker = c_void_p()
    if function_of("Create")(byref(linker), *strings(["-lto", "-arch=sm_90"])):
        raise RuntimeError("nvJitLinkCreate failed")
    try:
        refused = any(function_of("AddData")(linker, ANY_INPUT, part, c_size_t(len(part)), b"part") for part in parts)
        if refused or function_of("Complete")(linker):
            raise RuntimeError(fetch(function_of, "GetErrorLog", linker).decode())
        return fetch(function_of, "GetLinkedCubin", linker)
    finally:
        function_of("Destroy")(byref(linker))
