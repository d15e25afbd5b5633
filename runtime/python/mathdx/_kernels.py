"""Compiled sources, and the kernels and constants in them."""

from __future__ import annotations

import codecs
import dataclasses
import hashlib
import json
import math
import numbers
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from . import _native
from ._cache import Input
from ._compiler import Source, build
from ._errors import CompileError, CompileWarning, warn
from ._frameworks import dtype_name, of_type
from ._native import Kernel as Kernel
from ._toolkit import current_architecture
from ._views import Pipeline, View

PathLike = str | os.PathLike[str]

_UNNAMED = "<source>"

# Code is never unloaded, so compiling a source again must not load it again.
_loaded: dict[bytes, _native.Code] = {}


def _decode_float(members: dict[str, Any]) -> Any:
    return float.fromhex(members[""]) if isinstance(members.get(""), str) else members


class Compiled(NamedTuple):
    source: Source
    code: _native.Code
    manifest: dict[str, Any]
    inputs: Sequence[Input]


def compile_source(source: Source) -> Compiled:
    entry = build(source)
    files = entry.files
    if files["messages"]:
        warn(files["messages"].decode().rstrip(), CompileWarning)
    manifest = json.loads(files["manifest"], object_hook=_decode_float)
    digest = hashlib.sha256(files["manifest"] + files["binary"]).digest()
    if digest not in _loaded:
        _loaded[digest] = _native.make_code(manifest["image"], files["binary"])
    return Compiled(source, _loaded[digest], manifest, entry.inputs)


def cpp_number_type(value: object) -> str | None:
    """As Triton has it, a Python float is a float."""
    if isinstance(value, bool):
        return "bool"
    if hasattr(value, "dtype") and of_type(type(value)) is None:
        return _native.cpp_name(dtype_name(value.dtype))
    if isinstance(value, numbers.Integral):
        return "int" if -(2**31) <= int(value) < 2**31 else "long long"
    if isinstance(value, numbers.Complex):
        return "float" if isinstance(value, numbers.Real) else "::mathdx::complex<float>"
    return None


def _spell(argument: object) -> str:
    """A template's argument, or a macro's value, in C++."""
    if isinstance(argument, str):
        return argument
    if isinstance(argument, bool):
        return "true" if argument else "false"
    if isinstance(argument, numbers.Integral):
        # A literal has no sign, and the least integer no opposite.
        whole = int(argument)
        return f"({whole + 1} - 1)" if whole == -(2**63) else f"{whole}U" if whole >= 2**63 else str(whole)
    if isinstance(argument, numbers.Real):
        real = float(argument)
        return (
            repr(real) if math.isfinite(real) else repr(real).replace("inf", "HUGE_VAL").replace("nan", "double(NAN)")
        )
    if (spelt := _native.cpp_name(dtype_name(argument))) is not None:
        return spelt
    raise TypeError(f"{argument!r} has no spelling in C++; give a number, a bool, a dtype, or C++ as a str")


class KernelTemplate:
    """`kernel[128, "float"]` gives its first arguments. A call deduces the others, and compiles that instance."""

    def __init__(self, whole: Compiled, name: str, parameters: Sequence[Any], given: tuple[str, ...] = ()) -> None:
        self._whole, self._name, self._parameters, self._given = whole, name, parameters, given
        self._with_arguments: dict[tuple[str, ...], KernelTemplate] = {}
        self._instances: dict[tuple[str, ...], Kernel] = {}
        self._deduced = [
            {index for index in each["deduces"] if index >= len(given) or each["is_pack"]} for each in parameters
        ]
        self._has_pack = any(each["is_pack"] for each in parameters)

    def __repr__(self) -> str:
        return f"<mathdx kernel template {self._name}<{', '.join(self._given)}>>"

    def __getitem__(self, arguments: object) -> KernelTemplate:
        given = (*self._given, *map(_spell, arguments if isinstance(arguments, tuple) else (arguments,)))
        if given not in self._with_arguments:
            self._with_arguments[given] = KernelTemplate(self._whole, self._name, self._parameters, given)
        return self._with_arguments[given]

    def __call__(self, *args: Any, **keywords: Any) -> None:
        self.instance(*args, **keywords)(*args, **keywords)

    def instance(self, *args: Any, **keywords: Any) -> Kernel:
        """The kernel that such a call would launch. It takes other arguments of the same types."""
        key = self._call_text(args, keywords) if any(self._deduced) else ("untyped",) * len(self._parameters)
        if key not in self._instances:
            self._instances[key] = self._instantiate(key)
        return self._instances[key]

    def _call_text(self, args: Sequence[Any], keywords: Mapping[str, Any]) -> tuple[str, ...]:
        """The type of each argument. Arrays decide first. What is decided already is left to the launch's checks."""
        last = len(self._parameters) - 1
        values = list(args)
        for parameter in self._parameters[len(args) : last + 1 - self._has_pack]:
            if parameter["name"] not in keywords:
                raise TypeError(f"{self._name} lacks its argument '{parameter['name']}'")
            values.append(keywords[parameter["name"]])
        if not self._has_pack:
            del values[last + 1 :]
        types = ["untyped"] * len(values)
        decided: set[int] = set()
        waiting = []
        for place, value in enumerate(values):
            parameter, deduced = self._parameters[min(place, last)], self._deduced[min(place, last)]
            if not deduced:
                continue
            if (deduced - decided or parameter["is_pack"]) and (
                type(value) in (Pipeline, View) or of_type(type(value))
            ):
                types[place] = _native.cpp_type(value, parameter["name"], parameter["form"])
                decided |= deduced
            else:
                waiting.append((place, deduced, parameter["is_pack"]))
        for place, deduced, is_pack in waiting:
            own = cpp_number_type(values[place]) if deduced - decided or is_pack else None
            types[place] = own or "decided"
            decided |= deduced if own else set()
        return tuple(types)

    def _instantiate(self, of_arguments: tuple[str, ...]) -> Kernel:
        # C++ cannot deduce a source's view, so that becomes the next of the template's arguments.
        given, types = list(self._given), list(of_arguments)
        for place, parameter in sorted(enumerate(self._parameters), key=lambda each: each[1]["deduces"]):
            if parameter["form"] == "source":
                given += [types[place]] if self._deduced[place] == {len(given)} else []
                types[place] = "untyped"
        stand_ins = {"untyped": "::mathdx::python::untyped{}", "decided": "{}"}
        arguments = ", ".join(stand_ins.get(each, f"::std::declval<{each}>()") for each in types)
        call = f"::{self._name}<{', '.join(given)} > <<<1, 1>>>({arguments})"
        request = (
            "\n\n#include <mathdx-python/export.hpp>\nvoid mathdx_request() { using call [[maybe_unused]] = decltype(\n"
            f'#line 1 "<call>"\n{call}); }}\n'
        )
        source = self._whole.source
        if changed := next((each.path for each in self._whole.inputs if not each.is_unchanged()), None):
            raise CompileError(f"{changed} has changed since {source.name} was compiled; compile that again")
        _, code, manifest, _ = compile_source(dataclasses.replace(source, text=source.text + request.encode()))
        if "" not in manifest["kernels"]:
            raise CompileError(f"<{', '.join(self._given)}> are no arguments of the template {self._name}")
        return Kernel(code, manifest["kernels"][""][0])


class Kernels:
    """A source's kernels and constexpr variables, as attributes. Those in a namespace are kernels["space::name"]."""

    def __init__(self, source: Source) -> None:
        self.__whole = compile_source(source)
        self.__source, self.__code, self.__manifest, _ = self.__whole
        self.__found: dict[str, Any] = {}

    def __dir__(self) -> Iterable[str]:
        return [name for kind in ("kernels", "templates", "constants") for name in self.__manifest[kind]]

    def __repr__(self) -> str:
        return f"<mathdx kernels of {self.__source.name}: {', '.join(dir(self))}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_Kernels__"):
            raise AttributeError(name)
        try:
            found = self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None
        setattr(self, name, found)
        return found

    def __getitem__(self, name: str) -> Any:
        if name not in self.__found:
            self.__found[name] = self.__find(name)
        return self.__found[name]

    def __find(self, name: str) -> Any:
        manifest = self.__manifest
        kernels, templates = manifest["kernels"].get(name, []), manifest["templates"].get(name, [])
        if len(kernels) + len(templates) > 1:
            raise TypeError(f"{self.__source.name} overloads the kernel '{name}'; give each a name of its own")
        if kernels:
            return Kernel(self.__code, kernels[0])
        if templates and manifest["variables"]:
            raise TypeError(
                f"each instance of the template '{name}' is compiled apart, so they could not share the variable "
                f"'{manifest['variables'][0]}'; make it const, or pass an array"
            )
        if templates:
            return KernelTemplate(self.__whole, name, templates[0]["parameters"])
        if name in manifest["constants"]:
            return manifest["constants"][name]
        known = ", ".join([*manifest["kernels"], *manifest["templates"]]) or "none"
        raise KeyError(f"{self.__source.name} has no kernel or constant '{name}'; its kernels are: {known}")


def _source(
    text: bytes,
    name: str,
    defines: Mapping[str, object] | None,
    include_dirs: Iterable[PathLike],
    options: Iterable[str],
    architecture: str | None,
) -> Source:
    for argument, given in (("include_dirs", include_dirs), ("options", options)):
        if isinstance(given, str | os.PathLike):
            raise TypeError(f"argument '{argument}' is one {type(given).__name__}, but must be a list")
    if not isinstance(defines, Mapping | None):
        raise TypeError(f"argument 'defines' has type {type(defines).__name__}, but must be a dict")
    flags = [f"-I{os.path.abspath(folder)}" for folder in include_dirs]
    for macro, value in (defines or {}).items():
        if not (isinstance(macro, str) and macro.isidentifier()):
            raise ValueError(f"argument 'defines' has the key {macro!r}, which is no identifier")
        if re.search("[\r\n\0]", spelt := _spell(value)):
            raise ValueError(f"argument 'defines' gives {macro} several lines, but a macro has one")
        flags.append(f"-D{macro}={spelt}")
    if architecture is not None and not re.fullmatch(r"sm_\d+a?", str(architecture)):
        raise ValueError(f"argument 'architecture' is {architecture!r}, but must be such as 'sm_90a'")
    has_includes = re.search(rb"(?m)^\s*#\s*include", text.removeprefix(codecs.BOM_UTF8)) is not None
    # Only what may name a relative path is cached for one folder alone.
    listed = tuple(options)
    needs_folder = listed or (name == _UNNAMED and re.search(rb"include(?![\s(]*<)", text))
    target = architecture or current_architecture()
    return Source(text, name, target, listed, tuple(flags), not has_includes, os.getcwd() if needs_folder else "/")


def compile(
    source: str,
    *,
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[PathLike] = (),
    options: Iterable[str] = (),
    architecture: str | None = None,
) -> Kernels:
    """Compiles the device code of CUDA C++ for the current GPU, or takes it from the cache. `options` are Clang's."""
    if not isinstance(source, str):
        raise TypeError(
            f"argument 'source' has type {type(source).__name__}, but must be a str; mathdx.load takes a path"
        )
    return Kernels(_source(source.encode(), _UNNAMED, defines, include_dirs, options, architecture))


def load(
    path: PathLike,
    *,
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[PathLike] = (),
    options: Iterable[str] = (),
    architecture: str | None = None,
) -> Kernels:
    """As `compile`, for a file."""
    whole = Path(path).absolute()
    text = whole.read_bytes()
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise CompileError(f"{whole}:1:1: error: the file is in UTF-16; save it as UTF-8")
    return Kernels(_source(text, str(whole), defines, include_dirs, options, architecture))
