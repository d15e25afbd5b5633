"""Compiles a generated file, again and again without the kernels that were refused with a tag.

usage: drop_refused.py COMPILER ARGUMENT...
"""

import re
import subprocess
import sys
from pathlib import Path

# A warning that -Werror promoted ends in its flag instead, so it is no refusal.
TAGGED_ERROR = re.compile(r"(?P<file>.+?):(?P<line>\d+):\d+: error: (?P<text>.*\[mathdx-[a-z-]+\])")
# These say that the set-up is broken, or pass on Clang's own words.
NO_REFUSALS = ("[mathdx-toolchain]", "[mathdx-primitives]", "[mathdx-argument]")


def seed_at(source: Path, line: int) -> int | None:
    before = "\n".join(source.read_text().splitlines()[:line])
    seeds = re.findall(r"^namespace seed_(\d+) ", before, re.MULTILINE)
    return int(seeds[-1]) if seeds else None


def refusals_in(diagnostics: str, source: Path) -> dict[int, str]:
    """The first error of each refused kernel; nothing if any error is not a refusal."""
    refusals: dict[int, str] = {}
    for line in diagnostics.splitlines():
        if not re.search(r"\b(error|fatal) *:", line):
            continue
        error = TAGGED_ERROR.fullmatch(line)
        if not error or Path(error["file"]).name != source.name or line.endswith(NO_REFUSALS):
            return {}
        seed = seed_at(source, int(error["line"]))
        if seed is None:
            return {}
        refusals.setdefault(seed, error["text"])
    return refusals


def compile_without_refused(command: list[str]) -> int:
    source = next(Path(argument) for argument in command if argument.endswith(".cu"))
    # With a backtrace, errors stay inside the headers, where a user does not see them.
    command = [argument for argument in command if argument != "-fplugin-arg-mathdx-backtrace"]
    command += ["-ferror-limit=0", "-fno-color-diagnostics", "-fno-caret-diagnostics"]
    while True:
        result = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
        refusals = refusals_in(result.stderr, source)
        definitions = [f'-DREFUSED_{seed}=R"error({text})error"' for seed, text in refusals.items()]
        if result.returncode != 1 or set(definitions) <= set(command):
            sys.stderr.write(result.stderr)
            return result.returncode
        command += definitions


if __name__ == "__main__":
    sys.exit(compile_without_refused(sys.argv[1:]))
