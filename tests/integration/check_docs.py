"""Compiles the cpp blocks of Markdown pages.

A block is file-scope code that sees the earlier blocks of its page. Comments just before the fence change that:
    <!-- given: DECLARATIONS -->   they come first
    <!-- inside: FUNCTION HEAD --> the block is that function's body
    <!-- error: TEXT -->           compiling it must fail with this text
    <!-- from: PATH -->            it must be a part of that file, spacing aside, and is not compiled again
"""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PREAMBLE = ["cuda_bf16.h", "cuda_fp16.h", "cuda_fp8.h", "mathdx/mathdx.hpp"]
BLOCK = re.compile(r"^((?:<!--(?:(?!-->).)*-->\s*)*)^```cpp\n(.*?)^```", re.MULTILINE | re.DOTALL)
NOTE = re.compile(r"<!--\s*(given|inside|error|from):\s*(.*?)\s*-->", re.DOTALL)
INCLUDE = re.compile(r"^#include .*", re.MULTILINE)


@dataclass
class Block:
    page: Path
    line: int
    code: str
    notes: dict[str, str]

    def source(self) -> str:
        """Opens a namespace, inside which later blocks may use its names or declare them anew."""
        code = f'#line {self.line} "{self.page}"\n{INCLUDE.sub("", self.code)}'
        if "inside" in self.notes:
            code = f"{self.notes['inside']} {{\n{code}}}"
        return f"namespace line_{self.line} {{\n{self.notes.get('given', '')}\n{code}\n"


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    return [
        Block(page, text.count("\n", 0, match.start(2)) + 1, match[2], dict(NOTE.findall(match[1])))
        for match in BLOCK.finditer(text)
    ]


def complaints(blocks: list[Block], compiler: list[str]) -> str:
    includes = [f"#include <{name}>" for name in PREAMBLE]
    includes += [line for block in blocks for line in INCLUDE.findall(block.code)]
    with tempfile.NamedTemporaryFile("w", suffix=".cu", encoding="utf-8") as file:
        print(*includes, "using namespace mathdx;", *map(Block.source, blocks), "}" * len(blocks), sep="\n", file=file)
        file.flush()
        # The device pass checks host code too. Excerpts leave things unused.
        flags = ["--cuda-device-only", "-fsyntax-only", "-w"]
        result = subprocess.run([*compiler, *flags, file.name], check=False, capture_output=True, text=True)
    return (result.stderr or "the compiler failed") if result.returncode != 0 else ""


def faults_of(page: Path, compiler: list[str]) -> list[str]:
    faults = []
    valid = []
    for block in blocks_of(page):
        if "from" in block.notes:
            original = (ROOT / block.notes["from"]).read_text(encoding="utf-8")
            if "".join(block.code.split()) not in "".join(original.split()):
                faults.append(f"{page}:{block.line}: this is not in {block.notes['from']}")
        elif "error" in block.notes:
            said = complaints([block], compiler)
            if not said or block.notes["error"] not in said:
                faults.append(f"{page}:{block.line}: expected an error with '{block.notes['error']}'\n{said}")
        else:
            valid.append(block)
    if valid and (said := complaints(valid, compiler)):
        faults.append(said)
    return faults


def main() -> None:
    if "--" not in sys.argv[2:-1]:
        sys.exit(f"usage: check_docs.py PAGE... -- COMPILER [FLAG...]\n{__doc__}")
    split = sys.argv.index("--")
    faults = [fault for page in sys.argv[1:split] for fault in faults_of(Path(page), sys.argv[split + 1 :])]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
