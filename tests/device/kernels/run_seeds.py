"""Generates, builds and runs some kernels in the simulator, each in a process of its own."""

import argparse
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

from drop_refused import compile_without_refused
from generator.source import ARCHITECTURES, architecture_of, file_text

KERNELS_PER_FILE = 10


def run(options: argparse.Namespace, program: Path, seed: int) -> str:
    simulator = [options.simulator, "--arch", architecture_of(seed), "--sms", "4", "--seed", "1", "--timeout", "60"]
    command = [*simulator, program, f"--gtest_filter=kernels.seed_{seed}"]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode != 0:
        print(f"seed {seed} FAILED, in {program}.cu\n{result.stdout}", flush=True)
        return "failed"
    if refusal := re.search(r"refused by .*", result.stdout):
        print(f"seed {seed} was {refusal[0]}", flush=True)
        return "refused"
    return "exact"


def build_and_run(options: argparse.Namespace, seeds: list[int]) -> list[str]:
    program = options.folder / f"seed_{seeds[0]}"
    source = program.with_suffix(".cu")
    source.write_text(file_text(seeds))
    target = f"--cuda-gpu-arch={architecture_of(seeds[0])}"
    command = [*shlex.split(options.compile), target, str(source), *shlex.split(options.link), "-o", str(program)]
    if compile_without_refused(command) == 0:
        return [run(options, program, seed) for seed in seeds]
    print(f"seeds {seeds} FAILED to build, in {source}", flush=True)
    return ["not built"] * len(seeds)


def main() -> int:
    parser = argparse.ArgumentParser(prog="run-seeds", description=__doc__)
    parser.add_argument("seeds", nargs="+", metavar="SEED|FIRST-LAST")
    for given_by_cmake in ("--simulator", "--compile", "--link"):
        parser.add_argument(given_by_cmake, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    ranges = [[int(end) for end in text.split("-")] for text in options.seeds]
    seeds = [seed for ends in ranges for seed in range(ends[0], ends[-1] + 1)]

    options.folder.mkdir(exist_ok=True)
    verdicts: Counter[str] = Counter()
    for architecture in ARCHITECTURES:
        own = [seed for seed in seeds if architecture_of(seed) == architecture]
        for first in range(0, len(own), KERNELS_PER_FILE):
            verdicts.update(build_and_run(options, own[first : first + KERNELS_PER_FILE]))
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()) + f"; sources in {options.folder}")
    return 0 if set(verdicts) <= {"exact", "refused"} else 1


if __name__ == "__main__":
    sys.exit(main())
