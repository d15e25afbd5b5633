"""Solvers beside LAPACK itself: the same info and pivots, and the same factors, tau and solutions up to rounding."""

import functools

import mathdx
import numpy as np
import pytest
from scipy.linalg import lapack

SOURCE = """
template <class T, solve_method Method, int M, int N>
[[mathdx::solve(s, {.size = {M, N, 2}, .precision = precision_of<T>, .method = Method,
                    .arrangement = {row_major, row_major}, .problems_per_block = PROBLEMS})]]
__global__ void solve_all(matrix_view<T> a, matrix_view<T> b, int* info, int* pivots, T* tau, T* determinants) {
  const int i = blockIdx.x * s.problems_per_block + s.problem_index();
  if (i >= a.batch_count) return;
  const auto matrix = get_tile(a.batch(i), s.a_dim, 0, 0);
  const auto factors = s.factor(matrix);
  if constexpr (Method == lu) factors.store(matrix, pivots + i * N);
  if constexpr (Method == qr) factors.store(matrix, tau + i * N);
  if constexpr (Method == cholesky) factors.store(matrix);
  if (factors.ok()) factors.solve(get_tile(b.batch(i), s.b_dim, 0, 0));
  if (s.thread_rank() == 0) info[i] = factors.info();
  if constexpr (M == N) {
    const T sign = factors.det_sign(), log_det = T(factors.log_det());
    if (s.thread_rank() == 0) determinants[2 * i] = sign;
    if (s.thread_rank() == 0) determinants[2 * i + 1] = log_det;
  }
}
"""
PROBLEMS = 4
COUNT = 6
FAILING = 2
ZERO_COLUMN = 3


@functools.cache
def kernels():
    return mathdx.compile(SOURCE, defines={"PROBLEMS": PROBLEMS})


def random(seed, shape, dtype):
    real, imaginary = np.random.default_rng(seed).uniform(-1, 1, (2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


class Results:
    """What the kernel makes of a batch."""

    def __init__(self, method, a):
        count, m, n = a.shape
        self.b = random(1, (count, m, 2), a.dtype)
        self.factors, self.x = a.copy(), self.b.copy()
        self.info, self.pivots = np.full(count, -7, np.int32), np.full((count, n), -7, np.int32)
        self.tau, self.determinants = np.full((count, n), np.nan, a.dtype), np.full((count, 2), np.nan, a.dtype)
        kernel = kernels().solve_all[a.dtype, method, m, n]
        kernel(self.factors, self.x, self.info, self.pivots, self.tau, self.determinants, grid=-(-count // PROBLEMS))


def routine(name, a):
    return lapack.get_lapack_funcs(name, (a,))


def assert_close(got, expected, a, power=1):
    """Two stable methods differ by the condition of `a`, or for the least squares its square, times the roundoff."""
    bound = max(a.shape) * np.finfo(a.dtype).eps * np.linalg.cond(a) ** power
    assert bound < 0.05
    np.testing.assert_allclose(got, expected, rtol=0, atol=bound * np.nanmax(np.abs(expected)))


def assert_determinant(got, a):
    sign, log = np.linalg.slogdet(a.astype(np.complex128))
    assert_close(got, [sign, log], a)


@pytest.mark.parametrize(("dtype", "n"), [(np.float32, 19), (np.complex128, 5)])
def test_cholesky_is_potrf(dtype, n):
    g = random(2, (COUNT, n, 2 * n), dtype)
    a = g @ g.conj().transpose(0, 2, 1)
    a[FAILING, ZERO_COLUMN, ZERO_COLUMN] = 0
    got = Results("cholesky", a)
    for i, matrix in enumerate(a):
        factor, info = routine("potrf", matrix)(matrix, lower=True, clean=False)
        assert got.info[i] == info == (ZERO_COLUMN + 1 if i == FAILING else 0)
        np.testing.assert_array_equal(np.triu(got.factors[i], 1), np.triu(matrix, 1))
        if info == 0:
            assert_close(got.factors[i], factor, matrix)
            assert_close(got.x[i], routine("potrs", matrix)(factor, got.b[i], lower=True)[0], matrix)
            assert_determinant(got.determinants[i], matrix)


@pytest.mark.parametrize(("dtype", "n"), [(np.float64, 19), (np.complex64, 6)])
def test_lu_is_getrf(dtype, n):
    a = random(3, (COUNT, n, n), dtype)
    a[FAILING, :, ZERO_COLUMN] = 0
    # Of equal pivots the first counts, and complex ones compare by |re| + |im|, not by their magnitude.
    a[0, 1:4, 0] = [2, -2, 2]
    a[1, 1:3, 0] = [3, 2 + 2j] if a.dtype.kind == "c" else [3, -4]
    got = Results("lu", a)
    assert list(got.pivots[:2, 0]) == [2, 3]
    for i, matrix in enumerate(a):
        factors, pivots, info = routine("getrf", matrix)(matrix)
        assert got.info[i] == info == (ZERO_COLUMN + 1 if i == FAILING else 0)
        np.testing.assert_array_equal(got.pivots[i], pivots + 1)  # SciPy counts from 0
        assert_close(got.factors[i], factors, matrix if info == 0 else np.delete(matrix, ZERO_COLUMN, 1))
        if info == 0:
            assert_close(got.x[i], routine("getrs", matrix)(factors, pivots, got.b[i])[0], matrix)
            assert_determinant(got.determinants[i], matrix)
        else:
            assert list(got.determinants[i]) == [0, -np.inf]


@pytest.mark.parametrize(("dtype", "m", "n"), [(np.float32, 40, 18), (np.complex128, 6, 6)])
def test_qr_is_geqrf_and_gels(dtype, m, n):
    a = random(4, (COUNT, m, n), dtype)
    a[FAILING, :, ZERO_COLUMN] = 0
    # A real column with nothing below the diagonal needs no reflector, and a complex one does.
    a[0, 1:, 0] = 0
    got = Results("qr", a)
    for i, matrix in enumerate(a):
        factors, tau, _, _ = routine("geqrf", matrix)(matrix)
        _, x, info = routine("gels", matrix)(matrix, got.b[i])
        assert got.info[i] == info == (ZERO_COLUMN + 1 if i == FAILING else 0)
        full_rank = matrix if info == 0 else np.delete(matrix, ZERO_COLUMN, 1)
        assert_close(got.factors[i], factors, full_rank)
        assert_close(got.tau[i], tau, full_rank)
        if info == 0:
            assert_close(got.x[i], x, matrix, 2)
        if info == 0 and m == n:
            assert_determinant(got.determinants[i], matrix)


def test_a_triangular_solve_is_trtrs():
    n = 9
    a = random(5, (COUNT, n, n), np.float32) + 3 * np.eye(n, dtype=np.float32)
    a[FAILING, ZERO_COLUMN, ZERO_COLUMN] = 0
    got = Results("triangular", a)
    for i, matrix in enumerate(np.tril(a)):
        x, info = routine("trtrs", matrix)(matrix, got.b[i], lower=True)
        assert got.info[i] == info == (ZERO_COLUMN + 1 if i == FAILING else 0)
        if info == 0:
            assert_close(got.x[i], x, matrix)
            assert_determinant(got.determinants[i], matrix)
