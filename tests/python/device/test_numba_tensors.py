"""Tensors, copies, fragments and accumulators, against NumPy."""

import numpy as np
import pytest
from mathdx.device import (
    MAX_ALIGNMENT,
    Matmul,
    axpby,
    clear,
    copy,
    copy_fragment,
    copy_wait,
    make_fragment_like,
    make_tensor,
    np_float16x2,
)
from numba import cuda
from numba_support import COL, ROW, Output, exact, half_product, integers


def test_two_stages_over_k_in_memory_that_starts_anywhere():
    mm = half_product(alignment=MAX_ALIGNMENT, static_block_dim=True)
    (m, n, k), a_layout, b_layout = mm.size, mm.suggest_layout_smem_a(), mm.suggest_layout_smem_b()

    @cuda.jit
    def take(shared):
        sa, sb = make_tensor(shared, a_layout), make_tensor(shared[a_layout.cosize :], b_layout)
        return sa, sb, shared[a_layout.cosize + b_layout.cosize :]

    @cuda.jit
    def fill(a, b, step, sa, sb):
        along = slice(step * k, (step + 1) * k)
        copy(make_tensor(a[:, along], mm.get_layout_gmem_a(a.shape[1])), sa, alignment=16)
        # B comes as C holds a column-major matrix.
        copy(make_tensor(b[:, along], mm.get_layout_gmem_b(leading_dimension=b.shape[1])), sb)

    @cuda.jit
    def kernel(a, b, c):
        rows = slice(cuda.blockIdx.x * m, (cuda.blockIdx.x + 1) * m)
        sa, sb, rest = take(cuda.shared.array(0, np.float16, alignment=16)[24:])
        next_a, next_b, _ = take(rest)
        sums = make_tensor(cuda.local.array(mm.get_layout_rmem_c().cosize, np.float32), mm.suggest_layout_rmem_c())
        clear(sums)
        fill(a[rows], b, 0, sa, sb)
        for step in range(1, a.shape[1] // k + 1):
            copy_wait()
            if step < a.shape[1] // k:
                fill(a[rows], b, step, next_a, next_b)
            mm.execute(sa, sb, sums)
            sa, sb, next_a, next_b = next_a, next_b, sa, sb
        gc, old = make_tensor(c[rows], mm.get_layout_gmem_c()), make_fragment_like(sums, np.float32)
        copy_fragment(gc, old)
        axpby(2.0, sums, -3, old)
        copy_fragment(old, gc, 16)

    a, b = integers((2 * m, 3 * k), np.float16), integers((3 * k, n), np.float16, COL)
    c = integers((2 * m, n), np.float32)
    result = Output(c.shape, c.dtype, initial=c)
    # Past 48 KiB, for which the kernel needs no call of its own.
    size = max(48 + 2 * mm.get_shared_storage_size_ab(a_layout, b_layout), 50_000)
    kernel[2, mm.block_dim, 0, size](cuda.to_device(a), cuda.to_device(b.T), result.array)
    result.check(2 * exact(a) @ exact(b) - 3 * c)


def check_accumulator(mm, dtype):
    @cuda.jit
    def kernel(a, b, bias, stored, indexed, blended):
        sa = make_tensor(
            cuda.shared.array(mm.suggest_layout_smem_a().cosize, mm.a_value_type), mm.suggest_layout_smem_a()
        )
        sb = make_tensor(cuda.shared.array(mm.b_size, mm.b_value_type, alignment=16), mm.get_layout_smem_b())
        copy(make_tensor(a, mm.get_layout_gmem_a()), sa)
        copy(make_tensor(b, mm.get_layout_gmem_b()), sb)
        copy_wait()
        acc = mm.suggest_accumulator()
        mm.execute(sa, sb, acc)
        once = acc.get_results()
        acc.clear()
        mm.execute(sa, sb, acc)
        mm.execute(sa, sb, acc)
        acc.partition_and_store(make_tensor(stored, mm.get_layout_gmem_c()))
        if acc.is_thread_active():
            for i in range(once.layout.size):
                if not acc.is_predicated() or acc.is_index_in_bounds(i):
                    row, col = acc.map_fragment_index(i)
                    once[i] = once[i] + bias[col]
                    indexed[row, col] = once[i]
            gc = make_tensor(blended, mm.get_layout_gmem_c())
            old = acc.make_partition_and_copy(gc)
            axpby(3, acc.get_results(out=acc.make_empty_fragment()), 2, old)
            acc.partition_and_copy(old, gc)

    orders = mm.arrangement
    a, b = integers(mm.a_dim, mm.a_value_type, orders.a), integers(mm.b_dim, mm.b_value_type, orders.b, seed=1)
    bias, c = integers(mm.c_dim[1:], mm.c_value_type), integers(mm.c_dim, dtype, seed=2)
    outputs = [Output(mm.c_dim, dtype, orders.c, initial) for initial in (None, None, c)]
    kernel[1, mm.block_dim](*map(cuda.to_device, (a, b, bias)), *(each.array for each in outputs))
    product = exact(a) @ exact(b)
    for output, expected in zip(outputs, [2 * product, product + bias, 6 * product + 2 * c], strict=True):
        output.check(expected)


def test_accumulator_of_a_tile_that_leaves_threads_idle():
    check_accumulator(half_product((19, 11, 16), arrangement=(COL, ROW, COL)), np.float64)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("precision", "data_type", "dtype"),
    [
        (np.float16, "real", np.float16),
        (np.float32, "real", np.float32),
        (np.float64, "real", np.float64),
        (np.float32, "complex", np.complex64),
        ((np.int8, np.int8, np.int32), "real", np.int32),
    ],
)
def test_accumulators_of_other_precisions(precision, data_type, dtype):
    check_accumulator(Matmul((64, 24, 32), precision, data_type, arrangement=(ROW, COL, ROW), block_size=128), dtype)


def test_one_product_feeds_another_through_shared_memory():
    first = Matmul((16, 24, 8), np.float32, "real", arrangement=(ROW, ROW, COL), block_size=64)
    second = Matmul((16, 8, 24), np.float32, "real", arrangement=(COL, ROW, ROW), block_size=32)

    @cuda.jit
    def kernel(x, w1, w2, y):
        shared = cuda.shared.array(0, np.float32)
        sx, sw1 = make_tensor(shared, first.get_layout_smem_a()), make_tensor(shared[128:], first.get_layout_smem_b())
        hidden = make_tensor(shared[320:], first.get_layout_smem_c())
        sw2, sy = (
            make_tensor(shared[704:], second.get_layout_smem_b()),
            make_tensor(shared[896:], second.get_layout_smem_c()),
        )
        copy(make_tensor(x, first.get_layout_gmem_a()), sx)
        copy(make_tensor(w1, first.get_layout_gmem_b()), sw1)
        copy(make_tensor(w2, second.get_layout_gmem_b()), sw2)
        clear(sy)
        copy_wait()
        first.execute(1, sx, sw1, 0, hidden)
        cuda.syncthreads()
        second.execute(1, hidden, sw2, 1, sy)
        cuda.syncthreads()
        copy(sy, make_tensor(y, second.get_layout_gmem_c()))

    x, w1, w2 = (integers(shape, np.float32) for shape in (first.a_dim, first.b_dim, second.b_dim))
    y = Output(second.c_dim, np.float32)
    kernel[1, first.block_dim, 0, 4096](*map(cuda.to_device, (x, w1, w2)), y.array)
    y.check(x @ w1 @ w2)


@pytest.mark.slow
@pytest.mark.parametrize("size", [(24, 1, 16), (1, 24, 1)])
def test_tiles_of_one_row_or_column(size):
    check_accumulator(Matmul(size, np.float32, "real", arrangement=(COL, ROW, COL)), np.float32)


@pytest.mark.slow
def test_complex_halves_come_from_records():
    mm = Matmul((16, 8, 16), (np.float16, np.float16, np.float32), "complex", arrangement=(ROW, ROW, ROW))

    @cuda.jit
    def kernel(a, b, c):
        sa = make_tensor(cuda.shared.array(mm.a_size, mm.a_value_type), mm.get_layout_smem_a())
        sb = make_tensor(cuda.shared.array(mm.b_size, mm.b_value_type), mm.get_layout_smem_b())
        copy(make_tensor(a, mm.get_layout_gmem_a()), sa)
        copy(make_tensor(b, mm.get_layout_gmem_b()), sb)
        copy_wait()
        acc = mm.get_accumulator()
        mm.execute(sa, sb, acc)
        copy_fragment(acc, make_tensor(c, mm.get_layout_gmem_c()))

    a, b, c = integers(mm.a_dim, np.complex64), integers(mm.b_dim, np.complex64), Output(mm.c_dim, np.complex64)
    records = [cuda.to_device(each.view(np.float32).astype(np.float16).view(np_float16x2)) for each in (a, b)]
    kernel[1, mm.block_dim](*records, c.array)
    c.check(a @ b)
