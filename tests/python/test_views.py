"""Each view and each call of a pipeline, through kernels whose pipeline's type is deduced."""

import mathdx
import numpy as np
import pytest
from support import POISON, Guarded, assert_same, bf16, exact, integers, product_source

ANY = "template <class Pipeline>"
SOURCE = (
    product_source("product", "Pipeline p", "acc.store(tile.c());", start=ANY)
    + product_source("added", "Pipeline p", "acc.store(tile.c(), combine::ordered_add);", start=ANY)
    + product_source(
        "beside", "Pipeline p, View out", "acc.store(tile.of(out));", start="template <class Pipeline, class View>"
    )
    + product_source(
        "sliced", "Pipeline p", "acc.store(tile.c());", "{64, 64, 16}", ", .mantissa_bits = 20", "f64", ANY
    )
    + product_source(
        "imaginary",
        "Pipeline p",
        "acc.store(tile.c());",
        "{32, 32, 16}",
        "",
        "f32, .data_type = data_type::complex",
        ANY,
    )
    + """
template <class Pipeline>
[[mathdx::matmul(mm, {.size = {64, 64, 64}, .precision = {bf16, bf16, f32},
                      .arrangement = {row_major, col_major, row_major}, .with_pipeline = true})]]
__global__ void stepped(Pipeline p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); },
                   [](auto& a, pipeline_step, const auto& gain) {
                     a.transform([](float x, float g) { return x * g; }, gain);
                   });
}
template <class Pipeline>
[[mathdx::matmul(mm, {.size = {64, 64, 32}, .precision = {bf16, bf16, f32},
                      .arrangement = {row_major, col_major, row_major}, .with_pipeline = true, .b_operands = 2})]]
__global__ void gated(Pipeline p) {
  mm.for_each_tile(p, [](auto& gate, auto& up, auto tile) {
    gate.transform([](float g, float u) { return g - 2 * u; }, up);
    gate.store(tile.c());
  });
}
"""
)
M, N, K = 70, 40, 64
A, B = integers(1, (M, K), bf16), integers(2, (N, K), bf16).T
PRODUCT = exact(A) @ exact(B)


@pytest.fixture(scope="module")
def kernels():
    return mathdx.compile(SOURCE)


def ints(*values):
    return np.array(values, np.int32)


def test_gathers_nest_and_scatter(kernels):
    inner, outer, cols = ints(*range(M - 1, -1, -1)), ints(3, -1, 69, 3, 0), ints(*range(0, N, 2))
    to = ints(4, 0, -1, 2, 1)
    c = Guarded((6, N // 2), np.float32)
    a = mathdx.matrix(A).rows_at(inner).rows_at(outer)
    kernels.product(mathdx.pipeline(a, mathdx.matrix(B).cols_at(cols), mathdx.matrix(c.array).rows_at(to)))
    expected = np.full(c.array.shape, float(POISON))
    expected[to[to >= 0]] = (PRODUCT[inner[outer]] * (outer >= 0)[:, None])[to >= 0][:, cols]
    c.check(expected)


@pytest.mark.filterwarnings("ignore::mathdx.PerformanceWarning")
def test_experts_with_four_bit_weights(kernels):
    codes = np.random.default_rng(3).integers(0, 16, (3, N, K)).astype(np.uint8)
    packed = codes[..., ::2] | codes[..., 1::2] << 4
    scales, zeros = 2.0 ** integers(4, (3, 2, N), np.float32), integers(5, (3, 2, N), np.float32) + 8
    offsets, c = ints(0, 20, 20, M), Guarded((M, N), np.float32)
    w = mathdx.matrix(packed, "uint4x2").T.scaled((32, 1), scales, zeros)
    kernels.product(mathdx.pipeline(mathdx.matrix(A).grouped(offsets), w, mathdx.matrix(c.array).grouped(offsets)))
    weights = (codes.transpose(0, 2, 1) - np.repeat(zeros, 32, 1)) * np.repeat(scales, 32, 1)
    c.check(np.concatenate([exact(A[:20]) @ weights[0], exact(A[20:]) @ weights[2]]))


def test_pages(kernels):
    table, lengths = ints(2, 0, 3, 1).reshape(2, 2), ints(20, 32)
    c = np.full((2, 32, N), np.nan, np.float32)
    kernels.product(mathdx.pipeline(mathdx.matrix(A[:64]).paged(table, 16, lengths), B, c))
    expected = PRODUCT[:64].reshape(4, 16, N)[table].reshape(2, 32, N)
    expected[0, 20:] = 0
    assert_same(c, expected)


def test_patches(kernels):
    image, w = integers(6, (2, 5, 6, 8), bf16), integers(7, (N, 3, 2, 8), bf16)
    padded = np.pad(exact(image), [(0, 0), (1, 1), (0, 0), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 2), (1, 2))[:, :, ::2]
    expected = np.einsum("nhwcij,oijc->nhwo", windows, exact(w)).reshape(-1, N)
    c = Guarded(expected.shape, np.float32)
    a = mathdx.patches(image, filter=(3, 2), stride=(1, 2), padding=(1, 0))
    kernels.product(mathdx.pipeline(a, w.reshape(N, -1).T, c.array))
    c.check(expected)


def test_groups_along_k(kernels):
    offsets, c = ints(0, 9, 9, K), np.full((3, M, N), np.nan, np.float32)
    kernels.product(mathdx.pipeline(mathdx.matrix(A).grouped_cols(offsets), mathdx.matrix(B).grouped(offsets), c))
    assert_same(c, [exact(A[:, i:j]) @ exact(B[i:j]) for i, j in zip(offsets, offsets[1:], strict=False)])


def test_sums_over_batches_and_pairs(kernels):
    a, b = integers(8, (3, M, 24), bf16), integers(9, (3, N, 24), bf16).transpose(0, 2, 1)
    c = Guarded((M, N), np.float32)
    kernels.product(mathdx.pipeline(a, b, c.array).plus(A, B).sum_batches())
    c.check((exact(a) @ exact(b)).sum(0) + PRODUCT)


@pytest.mark.parametrize(
    ("of_b", "of_c", "sums", "name"),
    [((3, 2), (2, 3), False, "p.b"), ((), (3, 2), False, "p.c"), ((2, 3), (1, 3), True, "p.c")],
)
def test_batches_must_have_the_same_dimensions(kernels, of_b, of_c, sums, name):
    a, b = np.zeros((2, 3, 8, 8), bf16), np.zeros((*of_b, 8, 8), bf16).swapaxes(-1, -2)
    p = mathdx.pipeline(a, b, np.zeros((*of_c, 8, 8), np.float32))
    with pytest.raises(ValueError, match=f"'{name}' has other dimensions of batches"):
        kernels.product(p.plus(a, b).sum_batches() if sums else p)


def test_the_last_dimension_of_batches_is_summed(kernels):
    a, b = integers(8, (2, 3, 9, 24), bf16), integers(9, (2, 3, 8, 24), bf16).swapaxes(-1, -2)
    c = np.zeros((2, 1, 9, 8), np.float32)
    kernels.product(mathdx.pipeline(a, b, c).plus(a, b).sum_batches())
    assert_same(c, 2 * (exact(a) @ exact(b)).sum(1, keepdims=True))
    with pytest.raises(TypeError, match=r"'p.plus\[0\].a' has dtype float32"):
        kernels.product(mathdx.pipeline(a, b, c).plus(a.astype(np.float32), b))


def test_flags(kernels):
    c = Guarded((M, N), np.float32)
    kernels.product(mathdx.pipeline(mathdx.matrix(A).awaiting(np.full(3, 5), 32, value=5), B, c.array))
    c.check(PRODUCT)


def test_an_ordered_output(kernels):
    c = Guarded((M, N), np.float32)
    kernels.added(mathdx.pipeline(A, B, mathdx.ordered(c.array)))
    c.check(PRODUCT + POISON)


def test_a_view_beside_a_pipeline_without_c(kernels):
    c, index = Guarded((M, N), np.float32), ints(*range(M - 1, -1, -1))
    kernels.beside(mathdx.pipeline(A, B), mathdx.matrix(c.array).rows_at(index))
    c.check(PRODUCT[::-1])


def test_steps(kernels):
    gain, c = integers(10, K, np.float32, 2), Guarded((M, N), np.float32)
    kernels.stepped(mathdx.pipeline(A, B, c.array).with_steps(gain))
    c.check(exact(A) * gain @ exact(B))


def test_two_b_operands(kernels):
    up, c = integers(11, (N, K), bf16).T, Guarded((M, N), np.float32)
    kernels.gated(mathdx.pipeline(A, B, up, c.array))
    c.check(PRODUCT - 2 * exact(A) @ exact(up))


def test_planar_values(kernels):
    real, imaginary = integers(12, (2, 20, 16), np.float32)
    b, c = (exact(B[:16]) * (1 + 2j)).astype(np.complex64), Guarded((20, N), np.complex64)
    kernels.imaginary(mathdx.pipeline(mathdx.planar(real, imaginary), b, c.array))
    c.check((real + 1j * imaginary) @ b)


def test_slices(kernels):
    c = Guarded((M, N), np.float64)
    p = mathdx.pipeline(exact(A), exact(B), c.array)
    assert mathdx.describe_launch(kernels.sliced, p, always_slice=True).slices > 0
    kernels.sliced(p, always_slice=True)
    c.check(PRODUCT)


SCALES = np.ones((M, 1), np.float32)


@pytest.mark.parametrize(
    ("change", "error", "text"),
    [
        (lambda a: a.rows_at(np.zeros(M, np.int64)), TypeError, "'p.a.index' has dtype int64"),
        (lambda a: a.rows_at(np.zeros((M, 2), np.int32)[:, 0]), ValueError, "'p.a.index' .* contiguous"),
        (lambda a: a.grouped(ints()), ValueError, "'p.a.offsets' is empty"),
        (lambda a: a.paged(ints(0, 1)[None], 16, ints(1, 2)), ValueError, "'p.a.lengths' has 2 values for 1"),
        (lambda a: a.scaled((1, K), SCALES).scaled((1, K), SCALES), TypeError, "'p.a' is scaled twice"),
        (lambda a: a.scaled((0, K), SCALES), ValueError, "'p.a.block'"),
        (lambda a: a.awaiting(np.ones(2, np.uint64), 32), ValueError, "'p.a.flags' has 2 values, but needs 3"),
        (lambda a: a.cols_at(ints(0)).cols_at(ints(0)).cols_at(ints(0)).cols_at(ints(0)), TypeError, "at most 3"),
        (lambda a: mathdx.matrix(A, "uint4x2"), TypeError, "'p.a' has dtype bfloat16, and cannot be read"),
        (lambda a: mathdx.patches(A), ValueError, "'p.a' .*channels"),
        (lambda a: mathdx.planar(A, A[1:]), ValueError, "'p.a.imaginary'"),
    ],
)
def test_a_wrong_part_is_named(kernels, change, error, text):
    c = Guarded((M, N), np.float32)
    with pytest.raises(error, match=text):
        kernels.product(mathdx.pipeline(change(mathdx.matrix(A)), B, c.array))
    c.check_untouched()
