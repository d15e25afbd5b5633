"""Matmul.execute on arrays in shared memory, against NumPy."""

import numpy as np
import pytest
from mathdx.device import Matmul, complex32, float16x2, float32x2
from numba import cuda
from numba_support import COL, ROW, Output, exact, integers


@cuda.jit
def place(row, col, ld, is_row_major):
    return row * ld + col if is_row_major else col * ld + row


@cuda.jit
def thread_and_count():
    index, block = cuda.threadIdx, cuda.blockDim
    return index.x + block.x * (index.y + block.y * index.z), block.x * block.y * block.z


@cuda.jit
def load(matrix, tile, dim, ld, is_row_major):
    thread, count = thread_and_count()
    for i in range(thread, dim[0] * dim[1], count):
        tile[place(i // dim[1], i % dim[1], ld, is_row_major)] = matrix[i // dim[1], i % dim[1]]


@cuda.jit
def store(tile, matrix, dim, ld, is_row_major):
    thread, count = thread_and_count()
    for i in range(thread, dim[0] * dim[1], count):
        matrix[i // dim[1], i % dim[1]] = tile[place(i // dim[1], i % dim[1], ld, is_row_major)]


def gemm_kernel(mm):
    a_by_rows, b_by_rows, c_by_rows = (order == ROW for order in mm.arrangement or [COL] * 3)

    @cuda.jit
    def kernel(alpha, a, b, beta, c):
        sa = cuda.shared.array(mm.a_size, mm.a_value_type)
        sb = cuda.shared.array(mm.b_size, mm.b_value_type)
        sc = cuda.shared.array(mm.c_size, mm.c_value_type)
        load(a, sa, mm.a_dim, mm.leading_dimension.a, a_by_rows)
        load(b, sb, mm.b_dim, mm.leading_dimension.b, b_by_rows)
        load(c, sc, mm.c_dim, mm.leading_dimension.c, c_by_rows)
        cuda.syncthreads()
        mm.execute(alpha, sa, sb, beta, sc)
        cuda.syncthreads()
        store(sc, c, mm.c_dim, mm.leading_dimension.c, c_by_rows)

    return kernel


def check_gemm(mm, alpha=2, beta=-1, block=None):
    # NumPy has no complex halves, so those convert on their way to shared memory.
    dtypes = [
        np.complex64 if kind == complex32 else kind for kind in (mm.a_value_type, mm.b_value_type, mm.c_value_type)
    ]
    a, b, c = (integers(dim, dtypes[i], seed=i) for i, dim in enumerate([mm.a_dim, mm.b_dim, mm.c_dim]))
    result = Output(mm.c_dim, c.dtype, initial=c)
    gemm_kernel(mm)[1, block or mm.block_dim](alpha, cuda.to_device(a), cuda.to_device(b), beta, result.array)
    turned = {"non_transposed": lambda x: x, "transposed": np.transpose, "conj_transposed": lambda x: x.conj().T}
    modes = mm.transpose_mode or ["non_transposed"] * 2
    result.check(alpha * turned[modes[0]](exact(a)) @ turned[modes[1]](exact(b)) + beta * exact(c))


def test_halves_with_odd_sizes_and_leading_dimensions():
    precision = (np.float16, np.float16, np.float32)
    check_gemm(
        Matmul((30, 17, 21), precision, "real", arrangement=(ROW, ROW, COL), leading_dimension=(23, 17, 33)), 0.5
    )


def test_complex_halves_with_a_conjugate_transpose():
    mm = Matmul((16, 8, 12), np.float16, "complex", transpose_mode=("conj_transposed", "transposed"), block_size=32)
    check_gemm(mm, 1 + 2j, -1j)


def test_integers_in_a_larger_block():
    check_gemm(
        Matmul((16, 24, 32), (np.int8, np.int8, np.int32), "real", arrangement=(ROW, COL, ROW), block_size=64), block=96
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("precision", "data_type", "arguments"),
    [
        (np.float16, "real", {"leading_dimension": "suggested"}),
        (np.float32, "real", {"block_dim": (8, 4, 2)}),
        (np.float32, "complex", {"block_dim": (16, 4, 1), "static_block_dim": True}),
        (np.float64, "real", {"block_size": 50}),
        (np.float64, "complex", {"block_size": "suggested"}),
        ((np.float16, np.float32, np.float64), "real", {}),
        ((np.uint8, np.int8, np.int32), "real", {}),
        (np.int64, "real", {}),
    ],
)
def test_precisions_and_blocks(precision, data_type, arguments):
    check_gemm(Matmul((24, 20, 18), precision, data_type, arrangement=(COL, ROW, ROW), **arguments))


def test_each_row_of_a_block_has_a_product_with_leading_dimensions_of_the_call():
    mm = Matmul((8, 16, 12), np.float64, "real", arrangement=(COL, COL, COL), block_size=32)

    @cuda.jit
    def kernel(a, b, c, ld):
        shared = cuda.shared.array(0, mm.c_value_type)
        own = shared[cuda.threadIdx.y * 3 * ld * 16 :]
        sa, sb, sc = own, own[ld * 16 :], own[2 * ld * 16 :]
        for batch in range(2):
            rest = shared[batch * 3 * ld * 16 :]
            load(a[batch], rest, mm.a_dim, ld, False)
            load(b[batch], rest[ld * 16 :], mm.b_dim, ld, False)
        cuda.syncthreads()
        mm.execute(1.0, sa, ld, sb, ld, 0.0, sc, ld)
        cuda.syncthreads()
        for batch in range(2):
            store(shared[(3 * batch + 2) * ld * 16 :], c[batch], mm.c_dim, ld, False)

    a, b, c = integers((2, 8, 12), np.float64), integers((2, 12, 16), np.float64), Output((2, 8, 16), np.float64)
    kernel[1, (32, 2), 0, 6 * 13 * 16 * 8](cuda.to_device(a), cuda.to_device(b), c.array, 13)
    c.check(a @ b)


def test_vectors_have_parts_and_convert_to_complex():
    @cuda.jit
    def kernel(out):
        held = cuda.local.array(2, complex32)
        held[0], held[1] = float16x2(1.5, -2), 3
        z = float32x2(out[0])
        out[0], out[1], out[2] = held[0], z * 2j + held[1], z.y

    out = Output((3,), np.complex64, initial=np.array([4 + 5j, 0, 0]))
    kernel[1, 1](out.array)
    out.check([1.5 - 2j, -7 + 8j, 5])
