"""Measures what mathdx adds to a compilation, as ratios of elapsed time, and fails if one is over its limit."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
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
SOLVER = """
[[mathdx::solve(s, {{.size = {{{n}, {n}, 1}}, .precision = {precision}, .method = {method},
                    .arrangement = {{col_major, col_major}}, .problems_per_block = suggested}})]]
__global__ void solve(matrix_view<const {type}> a, matrix_view<{type}> b) {{
  const int i = blockIdx.x * s.problems_per_block + s.problem_index();
  if (i < a.batch_count) s.factor(get_tile(a.batch(i), s.a_dim, 0, 0)).solve(get_tile(b.batch(i), s.b_dim, 0, 0));
}}
"""
CONVOLUTION = """
[[mathdx::fft(f, {{.size = {n}, .precision = f32}})]]
__global__ void convolve(matrix_view<complex<float>> x, const complex<float>* h) {{
  auto s = f.forward(get_tile(x, f.dim, blockIdx.x, 0));
  s.transform([&](complex<float> z, int, int bin) {{ return z * h[bin]; }});
  f.inverse(s).store(get_tile(x, f.dim, blockIdx.x, 0));
}}
"""
LINEAR = f'#include "{ROOT}/samples/linear.cu"\n'
LINEAR_WITH_TILE = (
    Path(ROOT, "samples/linear.cu")
    .read_text(encoding="utf-8")
    .replace('#include "linear.hpp"', Path(ROOT, "samples/linear.hpp").read_text(encoding="utf-8"))
    .replace('#include "self_check.hpp"', f'#include "{ROOT}/samples/self_check.hpp"')
    .replace("#pragma once", "")
    .replace("{.precision", "{.size = {128, 256, 64}, .precision")
)


def products(count: int) -> str:
    """Each ten have the same ten widths, so that a longer file has no larger kernels on average."""
    return HEADER + "".join(KERNEL.format(m=8 + (i + i // 10) % 10, n=8 + i % 10) for i in range(count))


SOLVERS_AND_FFTS = {
    f"{method} of {n} in f{bits}": HEADER + SOLVER.format(method=method, n=n, precision=f"f{bits}", type=type_)
    for method, n, bits, type_ in [("cholesky", 32, 32, "float"), ("lu", 64, 32, "float"), ("qr", 128, 64, "double")]
} | {f"a convolution of {n}": HEADER + CONVOLUTION.format(n=n) for n in (1021, 4096)}
# Each is compiled by clang++ with the package's flags, or by `mathdx c++`.
CASES = {
    "an empty file": ("clang", ""),
    "the linear sample": ("clang", LINEAR),
    "the same by mathdx c++, cold": ("cold", LINEAR),
    "the same by mathdx c++, warm": ("warm", LINEAR),
    "with one tile": ("clang", LINEAR_WITH_TILE),
    "with one tile, cold": ("cold", LINEAR_WITH_TILE),
    "with one tile, warm": ("warm", LINEAR_WITH_TILE),
    "an invalid descriptor": ("warm", HEADER + KERNEL.format(m=0, n=8)),
    "10 descriptors": ("clang", products(10)),
    "100 descriptors": ("clang", products(100)),
    **{name: ("clang", text) for name, text in SOLVERS_AND_FFTS.items()},
}
# What is measured, what it is divided by, and the limit.
RATIOS = [
    ("the linear sample", "an empty file", 6),
    ("the same by mathdx c++, cold", "an empty file", 6),
    ("the same by mathdx c++, warm", "an empty file", 6),
    ("with one tile", "an empty file", 4),
    ("with one tile, cold", "an empty file", 5),
    ("with one tile, warm", "an empty file", 1.5),
    ("an invalid descriptor", "an empty file", 1),
    ("100 descriptors", "10 descriptors", 10),
    *((name, "an empty file", 5) for name in SOLVERS_AND_FFTS),
]


def seconds_to_compile(name: str, clang: list[str], driver: str) -> float:
    way, text = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source.cu")
        source.write_text(text, encoding="utf-8")
        compiler = clang if way == "clang" else [driver, "c++"]
        command = [*compiler, "--cuda-gpu-arch=sm_90a", "-O3", "-c", str(source), "-o", f"{source}.o"]
        environment = {**os.environ, "MATHDX_CACHE": folder}
        for _ in range(2 if way == "warm" else 1):
            start = time.monotonic()
            result = subprocess.run(command, check=False, capture_output=True, text=True, env=environment)
            seconds = time.monotonic() - start
    as_expected = "[mathdx-size]" in result.stderr if "invalid" in name else result.returncode == 0
    if not as_expected:
        sys.exit(f"compile_time.py: {name} did not compile as expected:\n{result.stderr}")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 10), help="the median of so many is taken")
    parser.add_argument("--driver", default=str(ROOT / "build/bin/mathdx"), help="the mathdx program")
    parser.add_argument("compiler", nargs="+", help="after --, Clang and the flags from pkg-config")
    arguments = parser.parse_args()
    rounds = [
        {name: seconds_to_compile(name, arguments.compiler, arguments.driver) for name in CASES}
        for _ in range(arguments.rounds)
    ]
    seconds = {name: statistics.median(times[name] for times in rounds) for name in CASES}
    for name, unit, limit in RATIOS:
        ratio = seconds[name] / seconds[unit]
        print(f"{name:28} {seconds[name]:6.2f} s  {ratio:5.2f} times {unit} ({seconds[unit]:.2f} s); limit {limit}")
    return 0 if all(seconds[name] <= limit * seconds[unit] for name, unit, limit in RATIOS) else 1


if __name__ == "__main__":
    sys.exit(main())
