"""Builds the linear sample as a PyTorch extension with nvcc, and checks it against PyTorch on the GPU."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from torch.utils import cpp_extension

HERE = Path(__file__).resolve().parent


def build(prefix: Path, folder: Path, lowered: Path | None) -> None:
    major, minor = torch.cuda.get_device_capability()
    number = "90a" if (major, minor) == (9, 0) else f"{major}{minor}"
    if lowered is None:
        lowered = folder / "linear_relu.cu"
        lower = [prefix / "bin/mathdx", "lower", HERE / "linear_relu.cu", "-o", lowered]
        subprocess.run([*map(str, lower), "--", f"--cuda-gpu-arch=sm_{number}"], check=True)
    cpp_extension.load(
        "mathdx_sample",
        [str(HERE / "operator.cpp"), str(lowered)],
        extra_include_paths=[str(prefix / "include")],
        extra_cuda_cflags=[
            "-std=c++20",
            "--expt-relaxed-constexpr",
            f"-gencode=arch=compute_{number},code=sm_{number}",
        ],
        extra_ldflags=[str(prefix / "lib/libmathdx.a")],
        build_directory=str(folder),
        is_python_module=False,
    )


def wrong_elements(m: int, n: int, k: int) -> int:
    """Small integers make every sum exact, so the results must be equal. The input is a slice of a wider tensor."""
    x = torch.randint(-3, 4, (m, k + 8), device="cuda").bfloat16()[:, :k]
    weight = torch.randint(-3, 4, (n, k), device="cuda").bfloat16()
    bias = torch.randint(-3, 4, (n,), device="cuda").float()
    ours = torch.ops.mathdx_sample.linear_relu(x, weight, bias)
    theirs = torch.nn.functional.linear(x.double(), weight.double(), bias.double()).relu().bfloat16()
    wrong = int((ours != theirs).sum())
    print(f"{m}x{n}x{k}: {wrong} of {m * n} elements differ from PyTorch's")
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="mathdx-clang's install or build folder")
    parser.add_argument("--lowered", type=Path, help="what `mathdx lower` made of linear_relu.cu on another machine")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("build.py: PyTorch sees no GPU")
    with tempfile.TemporaryDirectory() as folder:
        build(arguments.prefix.resolve(), Path(folder), arguments.lowered)
    torch.manual_seed(1)
    with torch.cuda.stream(torch.cuda.Stream()):
        wrong = sum(wrong_elements(*size) for size in [(4096, 3072, 768), (1, 50257, 768), (333, 129, 77)])
    return 0 if wrong == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
