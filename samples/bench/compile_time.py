"""Measures what mathdx adds to a compilation, as ratios of processor time, and fails if one is over its limit."""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEADER = "#include <mathdx/mathdx.hpp>\nusing namespace mathdx;\n"
KERNEL = """
[[mathdx::matmul(mm, {{.size = {{{m}, {n}, 32}}, .precision = f32,
                      .arrangement = {{row_major, col_major, row_major}}}})]]
__global__ void product_{m}_{n}(const float* a, const float* b, float* c) {{
  auto [sa, sb] = mm.shared();
  copy(make_tensor(a, mm.get_layout_gmem_a()), sa);
  copy(make_tensor(b, mm.get_layout_gmem_b()), sb);
  copy_wait();
  mm.execute(sa, sb).store(make_tensor(c, mm.get_layout_gmem_c()));
}}
"""
LINEAR = f"""#include "{ROOT}/samples/linear.hpp"
using namespace mathdx;
status run(const __nv_bfloat16* x, const __nv_bfloat16* w, __nv_bfloat16* y, const float* bias, int m, int n, int k) {{
  auto p = make_pipeline(matrix(x, m, k, row_major), matrix(w, k, n, col_major), matrix(y, m, n, row_major));
  return launch<sample::linear>({{}}, p, bias);
}}
"""


def products(count: int) -> str:
    """Each ten have the same ten widths, so that a longer file has no larger kernels on average."""
    return HEADER + "".join(KERNEL.format(m=8 + (i + i // 10) % 10, n=8 + i % 10) for i in range(count))


SOURCES = {
    "an empty file": "",
    "the linear sample": LINEAR,
    "an invalid descriptor": HEADER + KERNEL.format(m=0, n=8),
    "10 descriptors": products(10),
    "100 descriptors": products(100),
}
# What is measured, what it is divided by, and the limit.
RATIOS = [
    ("the linear sample", "an empty file", 4),
    ("an invalid descriptor", "an empty file", 2),
    ("100 descriptors", "10 descriptors", 10),
]


def seconds_to_compile(name: str, compiler: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source.cu")
        source.write_text(SOURCES[name], encoding="utf-8")
        command = [*compiler, "--cuda-gpu-arch=sm_90a", "-O3", "-c", str(source), "-o", f"{source}.o"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        result = subprocess.run(command, check=False, capture_output=True, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    as_expected = "[mathdx-size]" in result.stderr if "invalid" in name else result.returncode == 0
    if not as_expected:
        sys.exit(f"compile_time.py: {name} did not compile as expected:\n{result.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 10), help="the median of so many is taken")
    parser.add_argument("compiler", nargs="+", help="after --, Clang and the flags from pkg-config")
    arguments = parser.parse_args()
    rounds = [{name: seconds_to_compile(name, arguments.compiler) for name in SOURCES} for _ in range(arguments.rounds)]
    seconds = {name: statistics.median(times[name] for times in rounds) for name in SOURCES}
    for name, unit, limit in RATIOS:
        ratio = seconds[name] / seconds[unit]
        print(f"{name:22} {seconds[name]:6.2f} s  {ratio:5.2f} times {unit} ({seconds[unit]:.2f} s); limit {limit}")
    return 0 if all(seconds[name] <= limit * seconds[unit] for name, unit, limit in RATIOS) else 1


if __name__ == "__main__":
    sys.exit(main())
