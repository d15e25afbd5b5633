"""A kernel's mistakes: those that types show fail to compile, and the others trap."""

import os
import subprocess
import sys

import numpy as np
import pytest
from mathdx._toolkit import PREFIX
from mathdx.device import Matmul, axpby, copy, copy_fragment, copy_wait, make_tensor
from numba import cuda, types
from numba.core import errors
from numba.cuda.core import errors as cuda_errors
from numba_support import half_product

MM = half_product()
SINGLE = Matmul(MM.size, np.float32, "real", arrangement=MM.arrangement, block_size=MM.block_size)
A, B, C = MM.get_layout_smem_a(), MM.get_layout_smem_b(), MM.get_layout_smem_c()
GLOBAL_A, SUGGESTED_A = MM.get_layout_gmem_a(), MM.suggest_layout_smem_a()


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda h, f: MM.execute(1, h, f, 0, f), "b holds float32, but B is of float16"),
        (lambda h, f: MM.execute(1j, h, h, 0, f), "alpha is complex"),
        (lambda h, f: MM.execute(h, h, f), "must come from make_tensor"),
        (lambda h, f: MM.execute(h, h), r"execute takes \(a, b, acc\)"),
        (lambda h, f: MM.execute(1, make_tensor(h, B), h, 0, f), "one shape, not 32x64 and 64x32"),
        (lambda h, f: MM.execute(1, make_tensor(h, GLOBAL_A), h, 0, f), "a must be in shared memory"),
        (lambda h, f: make_tensor(f, A), "the array holds float32, but A is of float16"),
        (lambda h, f: make_tensor(h, A)[0], "must be a fragment"),
        (lambda h, f: copy(make_tensor(h, GLOBAL_A), make_tensor(h, B)), "one shape"),
        (lambda h, f: copy(make_tensor(h, GLOBAL_A), make_tensor(h, A), 3), "alignment must be a constant among"),
        (lambda h, f: copy(MM.get_accumulator(), make_tensor(f, C)), "use copy_fragment"),
        (lambda h, f: copy_fragment(make_tensor(h, GLOBAL_A), make_tensor(h, A)), "use copy"),
        (lambda h, f: axpby(1, MM.get_accumulator(), 1, make_tensor(f, C)), "y_tensor must be a fragment"),
        (lambda h, f: axpby(1, MM.get_accumulator(), 1, SINGLE.get_accumulator()), "among their threads differently"),
        (lambda h, f: MM.get_accumulator()[0, 0], "one integer as its index"),
        (lambda h, f: MM.get_accumulator().partition_like_C(f), "map_fragment_index"),
        (lambda h, f: MM.get_accumulator(), "lives in the function that made it"),
        (lambda h, f: (1, MM.get_accumulator()), "lives in the function that made it"),
    ],
)
def test_refused_as_it_compiles(kernel, message):
    with pytest.raises((errors.TypingError, cuda_errors.TypingError), match=message):
        cuda.compile(kernel, (types.float16[::1], types.float32[::1]), abi="numba", cc=(9, 0))


def stage_a(a, first):
    shared = cuda.shared.array(0, np.float16, alignment=16)
    copy(make_tensor(a, GLOBAL_A), make_tensor(shared[first:], SUGGESTED_A), 16)
    copy_wait()


def stage_in_global_memory(a, first):
    copy(make_tensor(a, GLOBAL_A), make_tensor(a[first:], A))
    copy_wait()


def stage_from_shared_memory(a, first):
    shared = cuda.shared.array(4096, np.float16)
    copy(make_tensor(shared[first:], GLOBAL_A), make_tensor(shared[2048:], A))
    copy_wait()


def launch(kernel=stage_a, shape=MM.a_dim, order="C", view=np.s_[:], block=128, first=0):
    a = cuda.to_device(np.ones(shape, np.float16, order=order))
    cuda.jit(kernel)[1, block, 0, SUGGESTED_A.storage_bytes](a[view], first)
    cuda.synchronize()


TRAPS = {
    "few threads": ({"block": 96}, "fewer threads"),
    "threads along y": ({"block": (32, 4)}, "fewer threads"),
    "rows that split a warpgroup": ({"block": (160, 2)}, "block does not suit"),
    "little shared memory": ({"first": 8}, "too small"),
    "few rows": ({"view": np.s_[:63]}, "too small"),
    "the other arrangement": ({"order": "F"}, "other strides"),
    "no leading dimension": ({"shape": (64, 64), "view": np.s_[:, :32]}, "other strides"),
    "a broken promise": ({"shape": 4096, "view": np.s_[1:]}, "misaligned"),
    "shared for global": ({"kernel": stage_from_shared_memory}, "must be in global memory"),
    "global for shared": ({"kernel": stage_in_global_memory}, "must be in shared memory"),
}


def test_the_launch_that_the_traps_vary_passes():
    launch()


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (i > 0)) for i, name in enumerate(TRAPS)]
)
def test_traps_as_it_runs(name):
    is_simulated = "MATHDX_SIM" in os.environ
    simulator = [PREFIX / "bin/mathdx-sim", "--arch", "sm_90a"] * is_simulated
    ended = subprocess.run([*simulator, sys.executable, __file__, name], capture_output=True, text=True)
    assert ended.returncode != 0
    assert (TRAPS[name][1] if is_simulated else "CUDA_ERROR_") in ended.stderr


if __name__ == "__main__":
    launch(**TRAPS[sys.argv[1]][0])
