"""What the linked code is like, other linkers, and the samples."""

import re
import runpy
from pathlib import Path

import mathdx
import numpy as np
import pytest
from cuda.core import Device, LaunchConfig, Linker, LinkerOptions, ObjectCode, Program, ProgramOptions, launch
from mathdx.device import CodeType, ComputeCapability, Matmul, compile_blas_execute, current_device_lto, make_tensor
from mathdx.device._nvrtc import Function, compile_functions, name_of
from numba import cuda, types
from numba_support import COL, Output, half_product, integers, link

SAMPLES = Path(__file__).parents[3] / "samples/python"


def looping_kernel(mm):
    a_layout, b_layout = mm.suggest_layout_smem_a(), mm.suggest_layout_smem_b()

    def kernel(c, steps):
        shared, acc = cuda.shared.array(0, np.float16), mm.get_accumulator()
        for _ in range(steps):
            mm.execute(make_tensor(shared, a_layout), make_tensor(shared[a_layout.cosize :], b_layout), acc)
        for i in range(acc.layout.size):
            acc[i] = max(acc[i], np.float32(0))
        acc.partition_and_store(make_tensor(c, mm.get_layout_gmem_c()))

    return kernel


@pytest.mark.parametrize(
    ("cc", "instruction"),
    [
        ((9, 0, "a"), "wgmma.mma_async"),
        *(
            pytest.param(cc, "mma.sync", marks=pytest.mark.slow)
            for cc in [(7, 5), (8, 0), (9, 0), (10, 0, "a"), (12, 0)]
        ),
    ],
)
def test_the_accumulator_stays_in_registers(cc, instruction):
    mm = half_product((128, 128, 64), block_size=256, sm=ComputeCapability(*cc))
    ptx, log = link(looping_kernel(mm), types.void(types.float32[::1], types.int32), cc)
    assert instruction in ptx and not re.search(r"\bcall\b|\.local", ptx)
    assert " 0 bytes stack frame" in log and "serialized" not in log


CALLER = """
extern "C" __device__ void SYMBOL(const double*, double*, LD double*, LD const double*, double* LAST);
extern "C" __global__ void caller(const double* ab, double* c) {
  __shared__ double all[3 * 64];
  for (int i = threadIdx.x; i < 3 * 64; i += blockDim.x) all[i] = i < 128 ? ab[i] : c[i - 128];
  __syncthreads();
  const double alpha = 2, beta = 3;
  const unsigned ld = 8;
  CALL;
  __syncthreads();
  for (int i = threadIdx.x; i < 64; i += blockDim.x) c[i] = all[128 + i];
}
"""


@pytest.mark.parametrize(
    "api", ["static_leading_dimensions", pytest.param("dynamic_leading_dimensions", marks=pytest.mark.slow)]
)
def test_another_linker_takes_the_code_and_the_symbol(api):
    mm = Matmul((8, 8, 8), np.float64, "real", arrangement=(COL, COL, COL), block_size=32)
    code, symbol = compile_blas_execute(mm, current_device_lto(), api)
    ld = ", &ld" * api.startswith("dynamic")
    source = CALLER.replace("SYMBOL", symbol).replace(
        "CALL", f"{symbol}(&alpha, all{ld}, all + 64{ld}, &beta, all + 128{ld})"
    )
    source = source.replace("LD", "const unsigned*," * bool(ld)).replace("LAST", ", const unsigned*" * bool(ld))
    options = {"arch": "sm_{}{}{}".format(*mm.sm), "link_time_optimization": True, "no_cache": True, "lineinfo": True}
    caller = Program(source, "c++", ProgramOptions(relocatable_device_code=True, **options)).compile("ltoir")
    linked = Linker(caller, ObjectCode.from_ltoir(code.data), options=LinkerOptions(**options)).link("cubin")

    ab, c = integers((8, 16), np.float64, COL), integers((8, 8), np.float64)
    inputs, result = cuda.to_device(ab), Output((8, 8), np.float64, COL, c)
    addresses = [each.__cuda_array_interface__["data"][0] for each in (inputs, result.array)]
    launch(Device().default_stream, LaunchConfig(grid=1, block=32), linked.get_kernel("caller"), *addresses)
    result.check(2 * ab[:, :8] @ ab[:, 8:] + 3 * c)


@pytest.mark.slow
def test_a_misuse_of_the_headers_fails_without_the_plugin():
    product = half_product()._product
    body = f"product<{name_of(product)}>::execute(1);"
    with pytest.raises(mathdx.CompileError, match="mathdx refuses a call"):
        compile_functions([Function("void", "", body, (product,))], product.architecture)


def test_code_for_another_gpu_is_refused():
    with pytest.raises(ValueError, match="give it that sm"):
        compile_blas_execute(half_product(), CodeType("lto", ComputeCapability(7, 5)))


@pytest.mark.gpu
@pytest.mark.parametrize("options", [{"lto": False}, {"debug": True, "opt": False}])
def test_a_kernel_without_link_time_optimisation_is_right_and_warns(options):
    sample = runpy.run_path(str(SAMPLES / "numba_batched.py"))
    mm, a, b = sample["MM"], integers((1, 64, 32), np.float16), integers((1, 32, 64), np.float16)
    c = Output((1, 64, 64), np.float32)
    with pytest.warns(mathdx.PerformanceWarning, match="lto=True"):
        cuda.jit(sample["batched_relu"], **options)[1, mm.block_dim](cuda.to_device(a), cuda.to_device(b), c.array)
    c.check(np.maximum(a @ b, 0))


@pytest.mark.parametrize("name", ["numba_batched.py", pytest.param("numba_pipeline.py", marks=pytest.mark.slow)])
def test_samples(name, capsys):
    runpy.run_path(str(SAMPLES / name), run_name="__main__")
    assert "right" in capsys.readouterr().out
