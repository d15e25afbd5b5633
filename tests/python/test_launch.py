"""Calls of compiled kernels: arrays of each kind, the launch's keywords, and what is refused."""

import subprocess
import sys
import threading

import mathdx
import numpy as np
import pytest
from support import Guarded, WithCudaInterface, WithDLPack, assert_same, bf16, exact, integers, product_source

LINEAR = product_source(
    "linear",
    "device_pipeline<__nv_bfloat16> p, const float* bias",
    "acc.transform([&](float x, int, int col) { return x + bias[col]; }); acc.store(tile.c());",
)
OTHERS = """
__global__ void shape(int* out) {
  const unsigned all[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
  if (blockIdx.x + blockIdx.y + blockIdx.z + threadIdx.x + threadIdx.y + threadIdx.z == 0)
    for (int i = 0; i < 6; ++i) out[i] = all[i];
}
__global__ void add_one(const float* from, float* to, int count) {
  for (int i = 0; i < count; ++i) to[i] = from[i] + 1;
}
__global__ void fill(matrix_view<float> m, float value) {
  for (int b = 0; b < m.batch_count; ++b)
    for (int i = 0; i < m.rows; ++i)
      for (int j = 0; j < m.cols; ++j) m.batch(b)(i, j) = value + 100 * b + 10 * i + j;
}
"""


@pytest.fixture(scope="module")
def kernels():
    return mathdx.compile(LINEAR + OTHERS)


def layer(m=70, n=72, k=40):
    x, w, bias = integers(1, (m, k), bf16), integers(2, (n, k), bf16), integers(3, n, np.float32, 5)
    return x, w, bias, exact(x) @ exact(w).T + bias


@pytest.mark.parametrize("shape", [(70, 72, 40), (1, 1, 1), (1, 33, 77), (65, 1, 9), (3, 5, 0), (0, 8, 8), (8, 0, 8)])
def test_numpy_arrays_go_there_and_back(kernels, shape):
    x, w, bias, expected = layer(*shape)
    y = Guarded(shape[:2], bf16)
    kernels.linear(mathdx.pipeline(x, w.T, y.array), bias)
    y.check(expected)


def test_batches_and_broadcasts(kernels):
    x, w, bias = integers(1, (2, 3, 9, 16), bf16), integers(2, (24, 16), bf16), integers(3, 24, np.float32)
    y = np.full((2, 3, 9, 24), np.nan, bf16)
    for b in (w.T, np.broadcast_to(w.T, (2, 3, 16, 24)), mathdx.matrix(w).T):
        y.fill(np.nan)
        kernels.linear(mathdx.pipeline(x, b, y), bias=bias)
        assert_same(y, exact(x) @ exact(w).T + bias)


@pytest.mark.parametrize("kind", [WithDLPack, WithCudaInterface])
def test_device_arrays_are_not_copied(kernels, kind):
    x, w, bias, expected = layer()
    y = kind(np.full(expected.shape, np.nan, bf16))
    kernels.linear(mathdx.pipeline(kind(x), mathdx.matrix(kind(w)).T, y), kind(bias))
    assert_same(y.get(), expected)


def test_a_first_call_can_repack_device_arrays():
    x, w, bias, expected = layer(k=33)
    y = WithDLPack(np.full(expected.shape, np.nan, bf16))
    p = mathdx.pipeline(WithDLPack(x), mathdx.matrix(WithDLPack(w)).T, y)
    mathdx.compile(LINEAR).linear(p, WithDLPack(bias))
    assert_same(y.get(), expected)


def test_a_framework_without_a_stream_is_told_ours(kernels):
    values = WithDLPack(np.zeros(2, np.float32))
    kernels.add_one(values, values, 2, block=1)
    kernels.add_one(values, values, 2, block=1, stream=2)
    assert values.streams == [1, 1, 2, 2]
    assert_same(values.get(), [2, 2])


def test_numpy_among_device_arrays_warns_at_the_call(kernels):
    to = WithDLPack(np.zeros(2, np.float32))
    with pytest.warns(mathdx.PerformanceWarning, match="NumPy") as warnings:
        kernels.add_one(np.ones(2, np.float32), to, 2, block=1)
    assert warnings[0].filename == __file__
    assert_same(to.get(), [2, 2])


def test_overlapping_numpy_arrays_overlap_on_the_device(kernels):
    values = np.zeros(6, np.float32)
    kernels.add_one(values[:5], values[1:], 5, block=1)
    assert_same(values, np.arange(6))


def test_threads_write_columns_of_one_array(kernels):
    whole = np.zeros((4, 16), np.float32)

    def work(nth):
        for _ in range(5):
            kernels.fill(whole[:, 2 * nth : 2 * nth + 2], 1000 * nth, block=1)

    threads = [threading.Thread(target=work, args=(nth,)) for nth in range(8)]
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    rows, cols = np.indices(whole.shape)
    assert_same(whole, 1000 * (cols // 2) + 10 * rows + cols % 2)


def test_a_matrix_view_takes_either_arrangement(kernels):
    stored = np.zeros((2, 4, 3), np.float32)
    kernels.fill(stored.transpose(0, 2, 1), 0.5, block=1)
    batch, col, row = np.indices(stored.shape)
    assert_same(stored, 0.5 + 100 * batch + 10 * row + col)


def test_grid_and_block(kernels):
    out = np.zeros(6, np.int32)
    kernels.shape(out, grid=(2, 3), block=[4, 2, np.int64(3)], extra_shared_bytes=64, stream=None)
    assert_same(out, [2, 3, 1, 4, 2, 3])
    kernels.shape(out, grid="resident", block=32)
    assert out[0] > 2


def test_a_given_workspace(kernels):
    x, w, bias, expected = layer(k=33)
    y = Guarded(expected.shape, bf16)
    arguments = mathdx.pipeline(x, w.T, y.array), bias
    needed = mathdx.workspace_bytes(kernels.linear, *arguments)
    assert needed > 0
    workspace = np.zeros(needed + 256, np.uint8)
    kernels.linear(*arguments, workspace=workspace, multiprocessors=2)
    y.check(expected)
    assert workspace.any()
    with pytest.warns(mathdx.PerformanceWarning, match="gathered"):
        kernels.linear(*arguments, workspace=workspace[:16])


def read_only(array):
    array = array.view()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("name", "change", "error", "text"),
    [
        ("a", lambda x: x.astype(np.float16), TypeError, "'p.a' has dtype float16, but the kernel takes bfloat16"),
        ("a", lambda x: x.tolist(), TypeError, "'p.a' has type list"),
        ("a", lambda x: x[0], ValueError, r"'p.a' has shape \(40,\)"),
        ("a", lambda x: x[::-1], ValueError, "'p.a' has strides .* negative"),
        ("a", lambda x: np.repeat(x, 2, 1)[:, ::2], ValueError, r"'p.a' has strides \(80, 2\)"),
        ("a", lambda x: WithDLPack(x, (1, 0)), ValueError, "'p.a' is on the CPU"),
        ("a", lambda x: mathdx.matrix(x).rows_at(np.zeros(70, np.int32)), TypeError, "'p.a' is a .*rows_at"),
        ("b", np.ascontiguousarray, ValueError, "'p.b' has contiguous rows"),
        ("b", lambda b: b[:-8], ValueError, "'p': B is 32 x 72"),
        ("c", lambda y: y[:-1], ValueError, "'p': C is 69 x 72"),
        ("c", read_only, ValueError, "'p.c' is read-only"),
        ("c", lambda y: None, TypeError, "'p' has no c"),
        ("bias", lambda b: b.astype(np.float64), TypeError, "'bias' has dtype float64"),
        ("bias", lambda b: b.astype(">f4"), TypeError, "'bias' has dtype >f4"),
        ("bias", lambda b: np.repeat(b, 2)[::2], ValueError, "'bias' .* contiguous"),
        ("bias", lambda b: 1.0, TypeError, "'bias' has type float"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_written(kernels, name, change, error, text):
    x, w, bias, expected = layer()
    y = Guarded(expected.shape, bf16)
    given = {"a": x, "b": w.T, "c": y.array, "bias": bias}
    given[name] = change(given[name])
    with pytest.raises(error, match=text):
        kernels.linear(mathdx.pipeline(given["a"], given["b"], given["c"]), given["bias"])
    y.check_untouched()


def test_arrays_on_two_gpus_are_refused(kernels):
    values = np.zeros(2, np.float32)
    with pytest.raises(ValueError, match="'to' is on GPU 1"):
        kernels.add_one(WithDLPack(values), WithDLPack(values, (2, 1)), 2, block=1)


@pytest.mark.parametrize(
    ("args", "keywords", "error", "text"),
    [
        (0, {}, TypeError, "lacks its argument 'out'"),
        (2, {}, TypeError, "got 2 arguments"),
        (1, {"out": None}, TypeError, "two values"),
        (1, {"gird": 1}, TypeError, "no parameter 'gird'"),
        (1, {"grid": 1.5}, TypeError, "'grid'"),
        (1, {"grid": (1, 1, 1, 1)}, ValueError, "'grid'"),
        (1, {"grid": -1}, ValueError, "grid"),
        (1, {"block": 2048}, ValueError, "block"),
        (1, {"stream": "0"}, TypeError, "'stream'"),
    ],
)
def test_a_wrong_call_is_refused(kernels, args, keywords, error, text):
    out = np.zeros(6, np.int32)
    with pytest.raises(error, match=text):
        kernels.shape(*[out] * args, **{"block": 1, **keywords})
    assert not out.any()


def test_importing_brings_no_framework():
    script = "import sys, mathdx; assert not {'torch', 'numba', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
