"""Compiles files full of damaged attributes, and fails on a crash, a hang or an error inside the library."""

import argparse
import random
import re
import subprocess
import sys
from pathlib import Path

VALID = [
    "mm, {.size = {32, 16, 64}, .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}}",
    "mm, base, {.size = {N, 17, 3}, .leading_dimension = {64, 24, 32}, .alignment = 16, .block_dim = {16, 3, 1}}",
    "mm, small, {.precision = f64, .data_type = data_type::complex, .conjugate = {true, false}}, {.block_size = 96}",
    "mm, small, {.size = {4, 4, N}, .execution = per_thread, .shared = shared_abc, .static_block_dim = true}",
    "mm, piped, {.size = {128, 256, 64}, .pipeline_depth = 3, .cluster = {2, 1}, .split_k = 2, .b_operands = 1}",
    "mm, piped, {.precision = {e4m3, e5m2, bf16}, .schedule = ping_pong, .block_size = 128, .sm = sm_89}",
    "mm, small, {.size = {64, 64, 64}, .pipeline_depth = 2, .whole_rows = true, .shared = shared_b}",
    "mm, {.size = {8, 8, 8}, .precision = {i8, u8, i32}, .transpose_mode = {transposed, non_transposed}}",
    "small, {.precision = f32, .leading_dimension = suggested, .global_memory_alignment = {4, 8, 16}}",
]
NUMBERS = [*map(str, [0, -1, 1, 2, 3, 7, 31, 33, 48, 200, 512, 513, 1024, 1025, 32768, 32769, 2000000000])]
NUMBERS += ["(1LL << 32)", "(-1LL << 63)", "~0ULL"]
ODDITIES = ["1.5", '"text"', "nullptr", "{}", "{{}}", "sizeof(int)", "mm", "p", "int", "descriptor", "descriptor{}"]
ODDITIES += ["base", "small.size", "(1, 2)", "dim3(2, 2)", "&base", "[] {}", "'c'", "(precision)77", "(__int128)1"]
ODDITIES += ["(architecture)5", "N...", "this", "::", "matmul_of<first>::size", "matmul_of<first>{}", ";", "1 / 0"]
BODY = "{ auto acc = mm.get_accumulator(); acc.store(make_tensor(p + mm.m, mm.get_layout_gmem_c())); }"
FORMS = [
    "[[mathdx::matmul(@)]] __global__ void NAME(float* p) BODY\nint NAME_m = matmul_of<NAME>::m;",
    "template <int N> [[mathdx::matmul(@)]] __global__ void NAME(float* p) BODY\nauto* NAME_address = NAME<9>;",
    "template <int N> [[mathdx::matmul(@)]] __global__ void NAME(float* p) BODY\nint NAME_m = matmul_of<NAME<9>>::m;",
    "struct NAME { [[mathdx::matmul(@)]] __device__ NAME(float* p) : x{1} BODY int x; };",
    "[[mathdx::matmul(nn, small), mathdx::matmul(@)]] __device__ void NAME(float* p) BODY",
    "[[mathdx::matmul(@)]] __device__ void NAME(float, const float*, const float*, float, float*);",
]
PREAMBLE = '#include "common.hpp"\nconstexpr int N = 8;\n[[mathdx::matmul(mm, small)]] __global__ void first() {}\n'
MUTANTS_IN_FILE = 150
BRACKETS = list("{}()[]")


def tokens_of(text: str) -> list[str]:
    return re.findall(r"\.?\w+(?:::\w+)?|\S", text)


WORDS = sorted({token for text in VALID for token in tokens_of(text)} - set(BRACKETS))


def mutate(tokens: list[str], chance: random.Random) -> None:
    """Makes one change that keeps the brackets balanced, so that the parser goes on to the next mutant."""
    place = chance.choice([i for i, token in enumerate(tokens) if token not in BRACKETS])
    numbers = [i for i, token in enumerate(tokens) if token.isdigit()]
    kind = chance.randrange(8)
    if kind < 3 and numbers:
        tokens[chance.choice(numbers)] = chance.choice(NUMBERS)
    elif kind < 5:
        alike = [word for word in WORDS if word[0].isalpha() == tokens[place][0].isalpha()]
        tokens[place] = chance.choice(alike)
    elif kind == 5:
        tokens[place] = chance.choice(ODDITIES)
    elif kind == 6:
        tokens[place] = ""
        tokens.remove("")
    else:
        other = tokens_of(chance.choice(VALID))
        tokens += [",", *other[other.index("{") :]]


def mutant(name: str, chance: random.Random, unbalanced: bool) -> str:
    tokens = tokens_of(chance.choice(VALID))
    for _ in range(chance.choice([1, 1, 2, 3])):
        mutate(tokens, chance)
    if unbalanced:
        tokens.insert(chance.randrange(len(tokens)), chance.choice(BRACKETS))
    return chance.choice(FORMS).replace("NAME", name).replace("BODY", BODY).replace("@", " ".join(tokens))


def problem_with(source: Path, command: list[str]) -> str | None:
    try:
        result = subprocess.run([*command, source], capture_output=True, text=True, timeout=120, check=False)
    except subprocess.TimeoutExpired:
        return "the compiler hung"
    if result.returncode not in (0, 1) or "Stack dump" in result.stderr:
        return f"the compiler crashed:\n{result.stderr[-3000:]}"
    if inside := re.search(r"^\S*include/mathdx/\S+ (fatal )?error: .*", result.stderr, re.MULTILINE):
        return f"an error lies in the library: {inside[0][:300]}"
    # Otherwise an early fatal error would pass for robustness.
    if (tagged := result.stderr.count("[mathdx-")) < MUTANTS_IN_FILE // 5:
        return f"only {tagged} mutants reached the plugin"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--files", type=int, required=True)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("command", nargs="+", help="the compiler and its flags")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    chance = random.Random(arguments.seed)
    failures = 0
    for index in range(arguments.files):
        mutants = [mutant(f"mutant_{i}", chance, i >= MUTANTS_IN_FILE - 5) for i in range(MUTANTS_IN_FILE)]
        source = arguments.folder / f"mutants_{index}.cu"
        source.write_text(PREAMBLE + "\n".join(mutants) + "\n")
        if problem := problem_with(source, arguments.command):
            print(f"{source}: {problem}", flush=True)
            failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
