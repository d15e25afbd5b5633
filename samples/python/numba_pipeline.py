"""C = alpha A B + beta C in a Numba kernel, whose tiles of A and B stream in by TMA where the GPU has it."""

from typing import Any

import numpy as np
from mathdx.device import Matmul, axpby, make_tensor, pipeline_extensions
from numba import cuda

TILE = 128
MM = Matmul(
    size=(TILE, TILE, 32),
    precision=(np.float16, np.float16, np.float32),
    data_type="real",
    arrangement=("row_major", "col_major", "row_major"),
    with_pipeline=True,
)


def gemm(alpha: float, pipeline: Any, beta: float, c: Any) -> None:
    i, j = cuda.blockIdx.x, cuda.blockIdx.y
    tile = pipeline.get_tile(cuda.shared.array(0, np.byte, alignment=pipeline.buffer_alignment), i, j)
    accumulator = MM.suggest_accumulator()
    tile.execute(accumulator)
    tile._del()

    own = make_tensor(c[i * TILE : (i + 1) * TILE, j * TILE : (j + 1) * TILE], MM.get_layout_gmem_c(c.shape[1]))
    results = accumulator.make_partition_and_copy(own)
    axpby(alpha, accumulator, beta, results)
    accumulator.partition_and_copy(results, own)


def main() -> None:
    m, n, k = 256, 128, 104
    random = np.random.default_rng(0)
    a = random.integers(-3, 4, (m, k)).astype(np.float16)
    b = random.integers(-3, 4, (k, n)).astype(np.float16, order="F")
    c = random.integers(-3, 4, (m, n)).astype(np.float32)

    pipeline, result = MM.suggest_device_pipeline(3, cuda.to_device(a), cuda.to_device(b)), cuda.to_device(c)
    kernel = cuda.jit(gemm, extensions=pipeline_extensions, launch_bounds=(MM.block_size, 1))
    kernel[(m // TILE, n // TILE), pipeline.block_dim, 0, pipeline.buffer_size](2.0, pipeline, 0.5, result)
    np.testing.assert_array_equal(result.copy_to_host(), 2 * (a @ b) + 0.5 * c)
    print(f"the {m}x{n}x{k} product is right")


if __name__ == "__main__":
    main()
