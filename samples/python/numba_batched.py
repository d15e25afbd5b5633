"""A small product in each block of a Numba kernel, with a ReLU on the accumulator."""

from typing import Any

import numpy as np
from mathdx.device import Matmul, copy, copy_fragment, copy_wait, make_tensor
from numba import cuda

MM = Matmul(
    size=(64, 64, 32),
    precision=(np.float16, np.float16, np.float32),
    data_type="real",
    arrangement=("row_major", "row_major", "row_major"),
)
a_layout, b_layout = MM.suggest_layout_smem_a(), MM.suggest_layout_smem_b()


def batched_relu(a: Any, b: Any, c: Any) -> None:
    i = cuda.blockIdx.x
    sa = make_tensor(cuda.shared.array(a_layout.cosize, np.float16), a_layout)
    sb = make_tensor(cuda.shared.array(b_layout.cosize, np.float16), b_layout)
    copy(make_tensor(a[i], MM.get_layout_gmem_a()), sa)
    copy(make_tensor(b[i], MM.get_layout_gmem_b()), sb)
    copy_wait()
    accumulator = MM.suggest_accumulator()
    MM.execute(sa, sb, accumulator)
    results = accumulator.get_results()
    for j in range(results.layout.size):
        if results[j] < 0:
            results[j] = 0
    copy_fragment(results, make_tensor(c[i], MM.get_layout_gmem_c()))


def main() -> None:
    random = np.random.default_rng(0)
    a = random.integers(-3, 4, (8, *MM.a_dim)).astype(np.float16)
    b = random.integers(-3, 4, (8, *MM.b_dim)).astype(np.float16)
    c = cuda.device_array((8, *MM.c_dim), np.float32)
    cuda.jit(batched_relu)[8, MM.block_dim](cuda.to_device(a), cuda.to_device(b), c)
    np.testing.assert_array_equal(c.copy_to_host(), np.maximum(a @ b, 0))
    print("8 products are right")


if __name__ == "__main__":
    main()
