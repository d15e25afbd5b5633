"""Runs clang-tidy once on each tracked source of a built tree, skipping those that passed with the same inputs."""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "mathdx-clang" / "tidy"
# The first are wrong on purpose, and the others need the headers of PyTorch, or what a benchmark's peer is built with.
EXCLUDED = [
    ":!tests/diagnostics",
    ":!samples/pytorch/extension/operator.cpp",
    ":!samples/bench/*/peer.cu",
]


@dataclass
class Unit:
    source: Path
    flags: list[str]
    inputs: list[Path]
    members: list[Path]  # the tracked sources that it covers


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def tracked(*patterns: str) -> list[Path]:
    return [ROOT / name for name in output_of("git", "ls-files", "-z", "--", *patterns).split("\0") if name]


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).digest()


def recorded_inputs(build: Path) -> dict[str, list[Path]]:
    """The files that each object's compiler read, from Ninja's log."""
    inputs: dict[str, list[Path]] = {}
    for record in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        heading, *names = record.split("\n")
        inputs[heading.split(": #deps")[0]] = [build / name.strip() for name in names if name]
    return inputs


def one_pass(flags: list[str]) -> list[str]:
    """CUDA is checked as device code of its last architecture, a pass that parses the host code too."""
    targets = [flag for flag in flags if flag.startswith("--cuda-gpu-arch=")]
    if not targets:
        return flags
    others = [flag for flag in flags if flag not in targets]
    return [*others, targets[-1], "--cuda-device-only", "-Wno-unused-command-line-argument"]


def find_units(build: Path, cuda: Path) -> list[Unit]:
    commands = {Path(entry["file"]): entry for entry in json.loads((build / "compile_commands.json").read_text())}
    inputs = recorded_inputs(build)
    # A unity build's sources are checked together, as they are compiled.
    unity_of = {
        Path(name): unity
        for unity in commands
        if unity.parent.name == "Unity"
        for name in re.findall(r'#include "(.*)"', unity.read_text())
    }
    groups: dict[Path, list[Path]] = {}
    for source in tracked("*.cpp", "*.cu", *EXCLUDED):
        groups.setdefault(unity_of.get(source, source), []).append(source)
    units = []
    for source, members in groups.items():
        read = None
        if source in commands:
            _compiler, *flags, _o, target, _c, _source = shlex.split(commands[source]["command"])
            # A package's name for a message of nanobind's, which would be taken for a subtraction.
            flags = [flag for flag in flags if not flag.startswith("-DNB_BACKEND_PYPI=")]
            read = inputs.get(target)
        else:  # a script compiles it, so it gets a user's flags
            flags = [
                "-std=c++20",
                f"-I{ROOT}/include",
                f"-I{ROOT}/samples",
                f"-I{ROOT}/tests",
                f"-isystem{cuda}/include",
            ]
            if source.suffix == ".cu":
                flags += [f"--cuda-path={cuda}", f"-isystem{cuda}/include/cccl", "-Wno-unknown-cuda-version"]
                flags += ["--cuda-gpu-arch=sm_90a", f"-fplugin={build}/lib/mathdx-clang.so"]
        units.append(Unit(source, one_pass(flags), read or [*members, *tracked("*.hpp", "*.h")], members))
    return units


def check(unit: Unit, tidy: Path, build: Path) -> bool:
    plugins = [Path(flag.removeprefix("-fplugin=")) for flag in unit.flags if flag.startswith("-fplugin=")]
    key = hashlib.sha256(" ".join(unit.flags).replace(str(build), "").replace(str(ROOT), "").encode())
    for path in [tidy, *plugins, *tracked("*.clang-tidy"), *unit.inputs]:
        key.update(digest(path))
    mark = PASSED / key.hexdigest()
    if mark.exists():
        return True
    options = ["--quiet", *(f"--load={plugin}" for plugin in plugins)]
    if unit.source not in unit.members:
        options += [f"--config-file={ROOT}/.clang-tidy", "--checks=-bugprone-suspicious-include"]
    command = [str(tidy), *options, str(unit.source), "--", *unit.flags]
    result = subprocess.run(command, cwd=build, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        print(f"{unit.source}:\n{result.stdout}{result.stderr}", flush=True)
        return False
    mark.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tidy", type=Path, help="the path of clang-tidy 22")
    parser.add_argument("build", type=Path, help="a build folder of Ninja's")
    parser.add_argument("cuda", type=Path, help="the CUDA toolkit's folder")
    parser.add_argument("only", type=Path, nargs="*", help="check only these files or folders")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    wanted = [path.resolve() for path in arguments.only] or [ROOT]
    units = [
        unit
        for unit in find_units(build, arguments.cuda)
        if any(member.is_relative_to(path) for member in unit.members for path in wanted)
    ]

    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: check(unit, arguments.tidy, build), units))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
