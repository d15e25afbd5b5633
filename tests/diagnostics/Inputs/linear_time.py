"""Fails if ten times the statements take much more than ten times the steps. usage: SCRATCH_FILE COMPILER..."""

import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

STEP = "copy(ga, sa); copy(gb, sb); copy_wait(); mm.execute(sa, sb, acc); __syncthreads();"
# The last statement of each kernel, whose error shows that the checks came that far.
MISTAKE = "copy(ga, sa); mm.execute(sa, sb, acc);"


def loops(statements: int) -> tuple[str, str]:
    loop = f"for (int i = 0; i < n; ++i) {{ {STEP} if (threadIdx.x == 0) *p = 0; }}\n"
    return "", loop * (statements // 8)


def helpers(statements: int) -> tuple[str, str]:
    """Each helper calls the one before it twice, with new arguments, and the kernel calls them all."""
    count = statements // 2
    chain = [f"__device__ int h{i + 1}(int x) {{ return h{i}(x) + h{i}(x + 1); }}\n" for i in range(count)]
    first = "__device__ int h0(int x) { copy_wait(); return x; }\n"
    return first + "".join(chain), "".join(f"n = h{i}(n);\n" for i in range(count))


def deep_helpers(statements: int) -> tuple[str, str]:
    """One call, which goes through all the helpers before any of them is known."""
    return helpers(statements)[0], f"n = h{statements // 2}(n);"


def variables(statements: int) -> tuple[str, str]:
    chain = "".join(f"int v{i + 1} = v{i} * 3 + 1;\n" for i in range(statements))
    return "", f"int v0 = n + threadIdx.x / 128;\n{chain}if (v{statements}) {{ {STEP} }}"


def steps(shape: Callable[[int], tuple[str, str]], statements: int) -> int:
    before, body = shape(statements)
    source = Path(sys.argv[1])
    source.write_text(
        f'#include "kernel.hpp"\n{before}TILE __global__ void k(float* p, int n) {{ TENSORS\n{body}\n{MISTAKE} }}\n'
    )
    command = [*sys.argv[2:], "-Xclang", "-print-stats", str(source)]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    counted = re.search(r"mathdx: (\d+) steps", output)
    if counted is None or output.count("error:") != 1 or "[mathdx-missing-wait]" not in output:
        sys.exit(output)
    return int(counted[1])


def main() -> int:
    failed = False
    for shape in (loops, helpers, deep_helpers, variables):
        small, large = steps(shape, 500), steps(shape, 5000)
        print(f"{shape.__name__}: {small} steps for 500 statements, {large} for 5000")
        failed |= large > 11 * small
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
