"""Runs the static compiler, ptxas and fatbinary, through the cache."""

import dataclasses
import functools
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._cache import Entry, Input, cached
from ._errors import CompileError, warn_of_speed
from ._toolkit import COMPILER, PREFIX, identity, toolkit

_HEADERS = b"#include <mathdx-python/export.hpp>\n#include <mathdx-python/epilogue.hpp>\n"
_NEEDS_OWN_HEADERS = 3  # the compiler's status


@dataclasses.dataclass(frozen=True)
class Source:
    text: bytes
    name: str
    architecture: str
    options: tuple[str, ...] = ()  # which the precompiled headers depend on
    flags: tuple[str, ...] = ()  # and which they do not
    uses_namespace: bool = False
    folder: str = "/"  # from which relative paths count


def _common_flags(source: Source) -> list[str]:
    cuda, own = toolkit().root, COMPILER.parent
    return [
        *("-std=c++20", "-O3", f"--offload-arch={source.architecture}", "-fno-color-diagnostics"),
        *(f"--cuda-path={cuda}", "-Wno-unknown-cuda-version", f"-isystem{cuda}/include/cccl", f"-I{PREFIX}/include"),
        *("-nostdlibinc", f"-resource-dir={own}/clang", f"-stdlib++-isystem{own}/sysroot/c++"),
        *(f"-idirafter{own}/sysroot/c", *source.options),
    ]


def _run(command: Sequence[str | Path], text: bytes = b"", start: str = "/") -> tuple[int, str]:
    # No variable of the user's, such as CPATH, may change what the cache holds.
    done = subprocess.run(
        command,
        input=text,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=start,
        env={"PATH": os.defpath},
        check=False,
    )
    return done.returncode, done.stdout.decode(errors="replace")


def _check(status: int, messages: str) -> str:
    if status != 0:
        raise CompileError(messages.rstrip() or f"the compiler ended with status {status}")
    return messages


def _take_inputs(manifest: dict[str, Any], folder: Path, name: str, start: str) -> list[Input]:
    """All but the source, which is in the key, and the files that were made for the job."""
    found = [Input(os.fsdecode(bytes.fromhex(path)), state) for path, state in manifest.pop("inputs")]
    kept = [each for each in found if each.path != name and not each.path.startswith(f"{folder}/")]
    return [Input(os.path.join(start, path), state) for path, state in kept]


def _precompile(flags: list[str], start: str) -> Entry:
    name = f"{PREFIX}/include/mathdx-python/precompiled.cu"
    with tempfile.TemporaryDirectory(prefix="mathdx-") as made:
        folder = Path(made)
        _check(*_run([COMPILER, folder / "manifest", folder / "headers.pch", name, *flags], _HEADERS, start))
        inputs = _take_inputs(json.loads((folder / "manifest").read_bytes()), folder, name, start)
        return Entry({"headers": (folder / "headers.pch").read_bytes()}, inputs)


def _make_ptx(source: Source, folder: Path) -> tuple[str, list[Input]]:
    """Gives the compiler's messages, and the inputs of the precompiled headers."""
    flags = _common_flags(source)
    command: list[str | Path] = [COMPILER, folder / "manifest", folder / "kernels.ptx", source.name, *flags]
    command += ["-Wno-pragma-once-outside-header", *source.flags]
    (folder / "start.hpp").write_bytes(_HEADERS + b"using namespace mathdx;\n")
    if source.uses_namespace:
        command += ["-include", folder / "start.hpp"]
    start = source.folder if source.options else "/"
    headers = cached(["headers", identity(), flags, start], functools.partial(_precompile, flags, start))
    (folder / "headers.pch").write_bytes(headers.files["headers"])
    with_headers = [*command, "-Xclang", "-include-pch", "-Xclang", folder / "headers.pch"]
    status, messages = _run(with_headers, source.text, source.folder)
    if status != _NEEDS_OWN_HEADERS:
        return _check(status, messages), list(headers.inputs)
    warn_of_speed(
        f"{source.name} defines a macro that may change the headers of mathdx or CUDA, so they are read afresh, which "
        'takes seconds; give it as options=["-DNAME"] instead'
    )
    return _check(*_run(command, source.text + b"\n\n" + _HEADERS, source.folder)), []


def _in_users_terms(said: str, ptx: Path, undefined: dict[str, list[str]]) -> str:
    """ptxas names symbols, and lines of a file that the user never sees."""
    unresolved = re.search(r"Unresolved extern function '(.+)'", said)
    if unresolved and unresolved[1] in undefined:
        return "{}: error: '{}' is called in device code, but is not defined".format(*undefined[unresolved[1]])
    lines = ptx.read_text(errors="replace").split("\n") if said else []
    return re.sub(rf"{re.escape(str(ptx))}, line (\d+);", lambda at: f"at `{lines[int(at[1]) - 1].strip()}`:", said)


def _build(source: Source) -> Entry:
    with tempfile.TemporaryDirectory(prefix="mathdx-") as made:
        folder = Path(made)
        messages, inputs = _make_ptx(source, folder)
        manifest = json.loads((folder / "manifest").read_bytes())
        inputs += _take_inputs(manifest, folder, source.name, source.folder)
        binary = b""
        if manifest["kernels"]:
            ptx, cubin, both = (folder / f"kernels.{kind}" for kind in ("ptx", "cubin", "fatbin"))
            target = source.architecture
            status, said = _run(["/bin/sh", COMPILER.with_name("ptxas"), f"-arch={target}", ptx, "-o", cubin])
            messages += _check(status, _in_users_terms(said, ptx, manifest["undefined"]))
            # The simulator, and a GPU that is later than any known, read the PTX.
            images = [
                f"--image3=kind={kind},sm={target[3:]},file={file}" for kind, file in (("elf", cubin), ("ptx", ptx))
            ]
            _check(*_run([toolkit().root / "bin/fatbinary", "-64", "--compress=false", f"--create={both}", *images]))
            binary = both.read_bytes()
    files = {"manifest": json.dumps(manifest).encode(), "binary": binary, "messages": messages.encode()}
    return Entry(files, list(dict.fromkeys(inputs)))


def build(source: Source) -> Entry:
    """Its files are the compiler's "manifest" and "messages", and a fat "binary"."""
    key = ["kernels", identity(), source.text.decode("latin-1"), source.name, source.flags, source.uses_namespace]
    return cached([*key, source.folder, _common_flags(source)], functools.partial(_build, source))
