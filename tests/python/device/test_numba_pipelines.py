"""DevicePipeline and its tiles, against NumPy."""

import mathdx
import numpy as np
import pytest
from mathdx.device import MAX_ALIGNMENT, Matmul, make_tensor, pipeline_extensions
from numba import cuda
from numba_support import COL, ROW, Output, exact, half_product, integers


def summing_kernel(mm):
    """It adds up the products of the pairs of batches in `pairs`, and stores what lies inside C."""
    m, n, _ = mm.size

    @cuda.jit(extensions=pipeline_extensions, launch_bounds=[mm.block_size, 1])
    def kernel(pipeline, pairs, c):
        i, j = cuda.blockIdx.x, cuda.blockIdx.y
        tile = pipeline.get_tile(cuda.shared.array(0, np.byte, alignment=pipeline.buffer_alignment), i, j)
        acc = mm.get_accumulator()
        for pair in range(len(pairs)):
            pipeline.reset_tile(tile, (i, pairs[pair, 0]), (j, pairs[pair, 1]))
            tile.execute(acc)
        tile._del()
        if (i + 1) * m <= c.shape[0] and (j + 1) * n <= c.shape[1]:
            acc.partition_and_store(make_tensor(c[i * m :, j * n :], mm.get_layout_gmem_c(c.shape[1])))
            return
        for index in range(acc.layout.size):
            row, col = acc.map_fragment_index(index)
            if acc.is_index_in_bounds(index) and i * m + row < c.shape[0] and j * n + col < c.shape[1]:
                c[i * m + row, j * n + col] = acc[index]

    return kernel


def batches_last(shape, count, dtype, order):
    """On the host and on the device, with each batch contiguous."""
    stacked = integers((count, *shape[:: 1 if order == ROW else -1]), dtype)
    host = stacked.transpose((1, 2, 0) if order == ROW else (2, 1, 0))
    memory = cuda.to_device(stacked)
    view = {**memory.__cuda_array_interface__, "shape": host.shape, "strides": host.strides}
    return host, cuda.from_cuda_array_interface(view, owner=memory)


def check_pipeline(mm, kernel, shape, counts=(1, 1), depth=2):
    (m, n, k), orders = shape, mm.arrangement
    a, device_a = batches_last((m, k), counts[0], np.dtype(mm.a_value_type), orders.a)
    b, device_b = batches_last((k, n), counts[1], np.dtype(mm.b_value_type), orders.b)
    pairs = np.array([(i, j) for i in range(counts[0]) for j in range(counts[1])])
    pipeline, c = mm.suggest_device_pipeline(depth, device_a, device_b), Output((m, n), np.dtype(mm.c_value_type))
    grid = (-(-m // mm.size[0]), -(-n // mm.size[1]))
    kernel[grid, pipeline.block_dim, 0, pipeline.buffer_size](pipeline, cuda.to_device(pairs), c.array)
    c.check(sum(exact(a[:, :, i]) @ exact(b[:, :, j]) for i, j in pairs))


@pytest.fixture(scope="module")
def halves():
    return half_product(alignment=MAX_ALIGNMENT, with_pipeline=True, enable_input_streaming=True, static_block_dim=True)


def test_one_kernel_serves_edges_a_short_k_and_unlike_batches(halves):
    kernel = summing_kernel(halves)
    check_pipeline(halves, kernel, (100, 72, 168))
    check_pipeline(halves, kernel, (64, 64, 8), counts=(2, 3))
    assert len(kernel.signatures) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "precision", "arrangement"),
    [
        ((128, 128, 32), (np.float16, np.float16, np.float32), (COL, ROW, ROW)),
        ((64, 32, 64), (np.int8, np.int8, np.int32), (ROW, COL, ROW)),
        ((32, 32, 16), np.float32, (COL, COL, ROW)),
        ((32, 32, 16), np.float64, (ROW, ROW, ROW)),
    ],
)
def test_other_products(size, precision, arrangement):
    mm = Matmul(size, precision, "real", arrangement=arrangement, with_pipeline=True)
    check_pipeline(mm, summing_kernel(mm), (144, 80, 112), depth=3)


@pytest.mark.gpu
def test_large_products_and_state_in_reused_memory():
    mm = half_product((128, 256, 64), block_size=256, with_pipeline=True)
    kernel = summing_kernel(mm)
    for shape in (2048, 1024, 2048), (1000, 2000, 520), (128, 256, 4096):
        check_pipeline(mm, kernel, shape, depth=4)
        cuda.current_context().deallocations.clear()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("precision", "order", "k"),
    [((np.int8, np.int8, np.int32), ROW, 96), ((np.float16, np.float16, np.float32), COL, 77)],
)
def test_inputs_that_cannot_stream_are_right_and_warn(precision, order, k):
    mm = Matmul((64, 32, 64), precision, "real", arrangement=(ROW, order, ROW), with_pipeline=True)
    with pytest.warns(mathdx.PerformanceWarning, match="element by element") as caught:
        check_pipeline(mm, summing_kernel(mm), (70, 48, k))
    assert caught.pop(mathdx.PerformanceWarning).filename == __file__


@pytest.mark.parametrize(
    ("b", "error", "message"),
    [
        (lambda: np.ones((32, 64), np.float16, order="F"), TypeError, "b must be an array on the GPU"),
        (lambda: cuda.device_array((32, 64), np.float32, order="F"), TypeError, "b holds float32"),
        (lambda: cuda.device_array((32, 64), np.float16), ValueError, "b has the strides .* col_major"),
        (lambda: cuda.device_array(32, np.float16), ValueError, "b has 1 dimensions"),
        (lambda: cuda.device_array((36, 64), np.float16, order="F")[:32], ValueError, "multiples of 16 bytes"),
        (lambda: cuda.device_array((40, 64), np.float16, order="F"), ValueError, "40"),
    ],
)
def test_wrong_inputs_are_named(halves, b, error, message):
    with pytest.raises(error, match=message):
        halves.suggest_device_pipeline(2, cuda.to_device(np.ones((64, 32), np.float16)), b())


def test_a_matmul_without_a_pipeline_is_refused():
    with pytest.raises(ValueError, match="with_pipeline=True"):
        half_product().suggest_device_pipeline(2, None, None)
