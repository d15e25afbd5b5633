"""Checks that each folder includes only from those before it, that no code compares architectures by name, and that
the headers leave inline PTX to the primitives."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

COLUMNS = {
    "include/mathdx": [
        "core",
        "ptx",
        "numeric",
        "layout",
        "kernel",
        "abi",
        "tile",
        "stream",
        "matmul",
        "queue",
        "solve",
        "fft",
        "launch",
        "nvshmem",
    ],
    "plugin": ["loader", "base", "model", "families", "checks", "frontend", "tool", "jit"],
    "runtime": ["primitives", "schedule", "launch", "gemm", "python", "simulator"],
}
# The headers by which the compiler of the Python package describes kernels to its launcher.
MANIFEST = "runtime/python/include"
INCLUDE = re.compile(r'^#include [<"]([^>"]+)[>"]', re.MULTILINE)
NAME = r"(?:\w+::)*sm_\d+a?\b"
COMPARISON = re.compile(rf"(?:[=!<>]=|\s[<>]\s|\bcase)\s*{NAME}|\b{NAME}\s*(?:[=!<>]=|\s[<>]\s)")
ASSEMBLY = re.compile(r"\b(?:asm|__asm|__asm__)\b")
COMMENT_OR_STRING = re.compile(r'//.*|"(?:\\.|[^"\\])*"')


def folder_of(root: Path, file: Path) -> tuple[str, str] | None:
    for column in COLUMNS:
        if file.is_relative_to(root / column):
            parts = file.relative_to(root / column).parts
            return (column, parts[0]) if len(parts) > 1 else None
    return None


def included_by(root: Path, file: Path, column: str) -> Iterator[Path]:
    for name in INCLUDE.findall(file.read_text(encoding="utf-8")):
        places = (base / name for base in (file.parent, root / "include", root / column, root / MANIFEST))
        yield from [place.resolve() for place in places if place.is_file()][:1]


def complaint(own: tuple[str, str], other: tuple[str, str]) -> str:
    if own == other:
        return ""
    if "simulator" in (own[1], other[1]):
        return "the simulator shares nothing"
    if own[0] == other[0]:
        order = COLUMNS[own[0]]
        return "that folder comes later" if other[1] not in order[: order.index(own[1])] else ""
    if other[0] != "include/mathdx":
        return "only the headers are shared"
    is_neutral = own[1] not in ("families", "primitives", "gemm", "python")
    return "only a family knows its descriptor" if other[1] in ("matmul", "solve", "fft") and is_neutral else ""


def faults_in(root: Path) -> Iterator[str]:
    for column, order in COLUMNS.items():
        for file in sorted((root / column).rglob("*")):
            own = folder_of(root, file)
            if own is None or file.suffix not in (".hpp", ".cpp", ".cu"):
                continue
            name = file.relative_to(root)
            if own[1] not in order:
                yield f"{name}: its folder has no place in the order"
                continue
            for header in included_by(root, file, column):
                if own[1] == "jit" and header.is_relative_to(root / MANIFEST):
                    continue
                other = folder_of(root, header)
                if other is not None and (why := complaint(own, other)):
                    yield f"{name}: includes {header.relative_to(root)}, but {why}"
            code = COMMENT_OR_STRING.sub("", file.read_text(encoding="utf-8"))
            for found in COMPARISON.findall(code) if own[1] != "simulator" else []:
                yield f"{name}: has '{found.strip()}'; ask for a capability"
            if column == "include/mathdx" and ASSEMBLY.search(code):
                yield f"{name}: has inline PTX; make it a primitive"


if __name__ == "__main__":
    sys.exit("\n".join(faults_in(Path(sys.argv[1]).resolve())) or None)
