"""Plants faults in copies of the samples, and checks that the compiler or the simulator names each one.

The copies share one source file, each in a namespace of its own, because parsing the headers takes most of the time.
"""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[2] / "samples"
CHECK_FAILED = 70
# These errors are silenced in one build, so that the simulator meets their faults too.
SILENCED = ["missing-wait", "missing-barrier", "divergent-call", "epilogue-barrier"]


@dataclass
class Copy:
    name: str
    sample: str
    old: str
    new: str
    compiler: str = ""  # the tag of the diagnostic, if there must be one
    simulator: str = ""  # the tag of the report; none for a copy that must run well
    at: str = ""  # a part of the line that the report must name
    compiles: bool = True
    block_size: int = 0  # for a race that takes more warps than the sample has


BATCHED_LAUNCH = "sample::require(launch<batched>({.grid = count}, a.data(), b.data(), c.data()));"
BATCHED_ARGUMENTS = ">>>(a.data(), b.data(), c.data());"
COPY_B = "copy(make_tensor(b + i * mm.k * mm.n, mm.get_layout_gmem_b()), sb);"
EXECUTE = "auto acc = mm.execute(sa, sb);"
LAST_STORE = "acc.store(tile.c()); });"

# fmt: off
COPIES = [
    Copy("no_wait", "batched", "copy_wait();", "", "missing-wait", "missing-wait", at=EXECUTE),
    Copy("barrier_for_wait", "batched", "copy_wait();", "__syncthreads();", "missing-wait", "missing-wait"),
    Copy("no_copy", "batched", COPY_B, "", simulator="uninitialized"),
    Copy("early_refill", "batched", EXECUTE, EXECUTE + COPY_B, "missing-barrier", "missing-wait", block_size=64),
    Copy("some_threads_copy", "batched", COPY_B, f"if (threadIdx.x < 16) {COPY_B}", "divergent-call", "uninitialized"),
    Copy("some_threads_leave", "batched", EXECUTE, f"if (threadIdx.x % 2) return; {EXECUTE}",
         "divergent-call", "divergence"),
    Copy("grid_too_large", "batched", ".grid = count", ".grid = count + 1", simulator="out-of-bounds"),
    Copy("wrong_stride", "batched", "c + i * mm.m * mm.n", "c + i * mm.m * mm.k", simulator="out-of-bounds"),
    Copy("too_few_threads", "batched", BATCHED_LAUNCH, "batched<<<count, 16, MM::shared_bytes" + BATCHED_ARGUMENTS,
         "launch", "trap"),
    Copy("no_shared_memory", "batched", BATCHED_LAUNCH, "batched<<<count, MM::block_dim" + BATCHED_ARGUMENTS,
         "launch", "trap"),
    Copy("tight_bounds", "batched", "__global__ void", "__global__ void __launch_bounds__(16)",
         "launch-bounds", compiles=False),
    Copy("misspelt_key", "batched", ".precision", ".precison", "unknown-key", compiles=False),
    Copy("tile_too_large", "batched", "{32, 16, 64}", "{32, 16, 6400}", "shared-memory", compiles=False),
    Copy("result_copied_early", "leading_dimensions", "__syncthreads();", "",
         "missing-barrier", "race", at="copy(sc, gc)"),
    Copy("c_not_loaded", "leading_dimensions", "copy(gc, sc);", "", simulator="uninitialized"),
    Copy("short_leading_dimension", "leading_dimensions", "c.data(), ld)", "c.data(), 8)", simulator="trap"),
    Copy("misaligned_output", "own_partitioning", "a.data(), packed.data())",
         "a.data(), (double*)((char*)packed.data() + 4))", simulator="misaligned"),
    Copy("no_warp_sync", "several_products", "first.sync();", "", "missing-barrier", "race", at="second.execute"),
    Copy("no_batch_guard", "several_products", "if (i >= count) return;", "", simulator="out-of-bounds"),
    Copy("no_index_guard", "own_partitioning", "acc.is_index_in_bounds(i) &&", "", simulator="out-of-bounds"),
    # With nothing after the pipeline, the producer would have left, and the barrier would pass.
    Copy("barrier_in_epilogue", "linear", LAST_STORE, f"__syncthreads(); {LAST_STORE} __threadfence();",
         "epilogue-barrier", "divergence"),
    Copy("bias_overrun", "linear", "bias[col]; });", "bias[col + 1]; });", simulator="out-of-bounds"),
    # No fault: it must give the right answer within the time limit.
    Copy("at_512_cubed", "linear", "m = 150, n = 264, k = 72", "m = 512, n = 512, k = 512"),
]
# fmt: on


def text_of(sample: str) -> str:
    """The sample, with its own header in place of the line that includes it."""
    text = (SAMPLES / f"{sample}.cu").read_text()
    header = SAMPLES / f"{sample}.hpp"
    if header.exists():
        text = text.replace(f'#include "{header.name}"', header.read_text().replace("#pragma once", ""))
    return text


def write_program(path: Path, copies: list[Copy]) -> None:
    includes, bodies, calls = {"#include <string_view>"}, [], []
    for copy in copies:
        pattern = r"\s*".join(map(re.escape, copy.old.split()))
        text, count = re.subn(pattern, copy.new, text_of(copy.sample))
        if count != 1:
            sys.exit(f"{copy.name}: the sample {copy.sample} has '{copy.old}' {count} times; update this test")
        if copy.block_size:
            text = text.replace(")]]", f", {{.block_size = {copy.block_size}}})]]")
        includes.update(re.findall(r"^#include .*", text, re.MULTILINE))
        path.with_name(f"{copy.name}.cu").write_text(re.sub(r"^#include .*", "", text, flags=re.MULTILINE))
        bodies += [f"namespace {copy.name} {{", "namespace sample { using namespace ::sample; }"]
        bodies += [f'#include "{copy.name}.cu"', "}"]
        calls.append(f'if (std::string_view(arguments[1]) == "{copy.name}") return {copy.name}::main();')
    lines = [*sorted(includes), *bodies, "int main(int, char** arguments) {", *calls, "return 2; }"]
    path.write_text("\n".join(lines) + "\n")


def run(*command: str | Path) -> tuple[int, str]:
    result = subprocess.run(command, check=False, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return result.returncode, result.stdout


def problem_with(copy: Copy, diagnostics: str, program: Path) -> str:
    tags = set(re.findall(rf"/{copy.name}\.cu:\d+:\d+: (?:warning|error): .*\[mathdx-([a-z-]+)\]", diagnostics))
    if copy.compiler and copy.compiler not in tags:
        return f"the compiler gave {sorted(tags)}, not '{copy.compiler}'"
    if not copy.compiles:
        return ""
    status, output = run("mathdx-sim", "--timeout", "5", program, copy.name)
    if not copy.simulator:
        return "" if status == 0 else output
    place = re.search(rf"^ +at (.*/{copy.name}\.cu):(\d+): ", output, re.MULTILINE)
    line = Path(place[1]).read_text().splitlines()[int(place[2]) - 1] if place else None
    named = f"[{copy.simulator}]" in output and line is not None and copy.at in line
    return "" if status == CHECK_FAILED and named else f"no '{copy.simulator}' at the expected line:\n{output}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the copies")
    parser.add_argument("compiler", nargs=argparse.REMAINDER, help="the command that compiles and links a program")
    arguments = parser.parse_args()
    folder: Path = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    compiler: str = arguments.compiler[0]
    flags: list[str] = [*arguments.compiler[1:], f"-I{SAMPLES}", "-ferror-limit=0"]

    write_program(folder / "accepted.cu", [copy for copy in COPIES if copy.compiles])
    write_program(folder / "refused.cu", [copy for copy in COPIES if not copy.compiles])
    silenced = [f"-fplugin-arg-mathdx-no-{tag}" for tag in SILENCED]
    status, diagnostics = run(compiler, folder / "accepted.cu", *flags, *silenced, "-o", folder / "accepted")
    if status != 0:
        sys.exit(diagnostics)
    for name in ("accepted.cu", "refused.cu"):
        diagnostics += run(compiler, folder / name, *flags, "-fsyntax-only", "--cuda-device-only")[1]

    problems = {copy.name: problem_with(copy, diagnostics, folder / "accepted") for copy in COPIES}
    for name, problem in problems.items():
        print(f"{name}: {problem or 'as expected'}")
    return 1 if any(problems.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
