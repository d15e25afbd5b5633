"""Types, layouts, batches and factors."""

import numpy as np
import pytest
from gemm_arrays import POISON, assert_exact, gelu, integers, poisoned, wide
from mathdx import gemm
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2

M, N, K = 5, 24, 16


@pytest.mark.parametrize(
    ("dtype", "result"),
    [
        *((each, each) for each in (bfloat16, np.float16, np.float32, np.float64, np.complex64, np.complex128)),
        (float8_e4m3fn, bfloat16),
        (float8_e5m2, bfloat16),
        (np.int8, np.int32),
    ],
)
def test_each_type_has_its_usual_result(dtype, result):
    a, b = integers(M, K, dtype=dtype), integers(N, K, dtype=dtype).T
    assert_exact(gemm.matmul(a, b, alpha=3), 3 * wide(a) @ wide(b), result)


def test_random_values_are_within_the_bound_of_their_sum():
    a, b = (np.random.default_rng(1).normal(size=shape).astype(np.float16) for shape in ((33, 72), (72, 40)))
    error = abs(gemm.matmul(a, b, dtype=np.float32) - wide(a) @ wide(b))
    assert (error <= 72 * 2.0**-23 * (abs(wide(a)) @ abs(wide(b)))).all()


@pytest.mark.parametrize("orders", ["CCC", "CFF", "FCC", "FFF"])
def test_orders_come_from_the_strides_and_edges_stay(orders):
    a, b = np.array(integers(M, K), order=orders[0]), np.array(integers(K, N), order=orders[1])
    whole = np.array(poisoned(M + 3, N + 9), order=orders[2])
    wanted = wide(whole)
    wanted[1 : M + 1, 8 : N + 8] = wide(a) @ wide(b)
    out = whole[1 : M + 1, 8 : N + 8]
    assert gemm.matmul(a, b, out=out) is out
    assert_exact(whole, wanted)


@pytest.mark.parametrize(("m", "n", "k"), [(1, 1, 1), (1, 8, 3), (7, 1, 8), (3, 8, 0), (0, 8, 8), (3, 0, 8)])
def test_extents_of_one_and_zero(m, n, k):
    a, b, bias = integers(m, k), integers(k, n, seed=1), integers(n)
    assert_exact(gemm.matmul(a, b, bias=bias), wide(a) @ wide(b) + wide(bias))


def test_operations_transpose_and_conjugate():
    a, b = (
        integers(*shape, dtype=np.complex64) + 1j * integers(*shape, dtype=np.complex64, seed=1)
        for shape in [(K, M), (K, N)]
    )
    given = gemm.matmul(a, b, alpha=1 + 2j, operation={"op_a": gemm.Op.CONJUGATE_TRANSPOSE, "op_b": "conjugate"})
    assert_exact(given, (1 + 2j) * a.conj().T @ b.conj())


@pytest.mark.parametrize(
    ("of_a", "of_b"), [((3,), (3,)), ((), (2,)), ((2, 2), (2, 2)), ((2, 3), ()), ((1,), (2,)), ((0,), ())]
)
def test_batches_broadcast(of_a, of_b):
    a, b = integers(*of_a, M, K), integers(*of_b, K, N)
    assert_exact(gemm.matmul(a, b), wide(a) @ wide(b))


def test_batches_that_share_b_become_rows():
    a, b, c, bias, aux = integers(2, 3, 1, K), integers(K, N), integers(2, 3, 1, N), integers(N), poisoned(2, 3, 1, N)
    plan = gemm.Matmul(a, b, c, bias=bias, aux=aux, activation="relu")
    assert (plan.layouts["out"].rows, plan.layouts["out"].batch_shape) == (6, ())
    before = wide(a) @ wide(b) + wide(c) + wide(bias)
    assert_exact(plan(a, b, c, bias=bias, aux=aux), np.maximum(before, 0))
    assert_exact(aux, before)


@pytest.mark.parametrize(
    "extra",
    [{"bias": (M, 1)}, {"bias": (3, 1, N)}, {"bias": (3, M, 1)}, {"c": (M, N)}, {"c": (N,)}, {"c": (3, 1, N)}],
    ids=str,
)
def test_terms_of_batches_broadcast_as_in_numpy(extra):
    a, b = integers(3, M, K), integers(K, N)
    terms = {name: integers(*shape, seed=2) for name, shape in extra.items()}
    assert_exact(gemm.matmul(a, b, **terms), wide(a) @ wide(b) + sum(map(wide, terms.values())))


def test_operands_follow_the_order_of_the_results_batches():
    def swapped(*shape):
        return integers(3, 2, *shape).swapaxes(0, 1)

    a, b, bias, out = swapped(M, K), integers(K, N), swapped(1, N), poisoned(3, 2, M, N).swapaxes(0, 1)
    assert_exact(gemm.matmul(a, b, out=out, bias=bias), wide(a) @ wide(b) + wide(bias))
    with pytest.raises(ValueError, match="bias has the batch strides"):
        gemm.matmul(a, b, out=out, bias=np.ascontiguousarray(bias))


@pytest.mark.parametrize(
    "c", [integers(M, N), integers(M, 1), integers(1), np.broadcast_to(integers(N), (M, N)), integers(N, M).T]
)
def test_c_is_added_with_beta(c):
    a, b = integers(M, K), integers(K, N)
    assert_exact(gemm.matmul(a, b, c, alpha=np.float32(2), beta=-3), 2 * wide(a) @ wide(b) - 3 * wide(c))


def test_c_may_be_the_result_and_gives_its_type():
    a, b, c = integers(M, K), integers(K, N), integers(M, N, dtype=np.float32)
    wanted = wide(a) @ wide(b) + c
    assert_exact(gemm.matmul(a, b, c), wanted, np.float32)
    gemm.matmul(a, b, c, out=c)
    assert_exact(c, wanted)


@pytest.mark.parametrize(
    ("alpha", "beta", "mode"),
    [
        ((), (1,), "device"),
        ((N,), (M, 1), "device_vector"),
        ((M, 1), None, "alpha_device_vector_beta_zero"),
        ((N,), 2, "alpha_device_vector_beta_host"),
    ],
)
def test_arrays_of_factors_choose_the_pointer_mode(alpha, beta, mode):
    a, b, c = integers(M, K), integers(K, N), None if beta is None else integers(M, N)
    alpha = np.asarray(integers(*alpha, dtype=np.float32) + 3)
    beta = integers(*beta, dtype=np.float32) + 3 if isinstance(beta, tuple) else beta
    plan = gemm.Matmul(a, b, c, alpha=alpha, beta=beta)
    assert plan.operation.pointer_mode == mode
    wanted = alpha * (wide(a) @ wide(b)) + (0 if c is None else beta * wide(c))
    assert_exact(plan(a, b, c, alpha=alpha, beta=beta), wanted)


@pytest.mark.parametrize("operation", [{"compute_type": "f16"}, {"scale_type": "f16"}])
def test_alpha_is_rounded_to_the_scale_type(operation):
    a, b = integers(M, K, dtype=np.float16), integers(K, N, dtype=np.float16)
    assert_exact(gemm.matmul(a, b, alpha=0.5, operation=operation), wide(a) @ wide(b) / 2)


def test_i8_is_scaled_in_floats_when_that_is_needed():
    a, b = integers(M, K, dtype=np.int8), integers(N, K, dtype=np.int8).T
    assert_exact(gemm.matmul(a, b, alpha=0.5), wide(a) @ wide(b) / 2, np.float32)
    assert_exact(gemm.matmul(a, b, alpha=2, dtype="int8"), 2 * wide(a) @ wide(b), np.int8)
    with pytest.raises(ValueError, match="'alpha' is 0.5, but the plan's scale_type is i32"):
        gemm.Matmul(a, b)(a, b, alpha=0.5)


def test_gelu_with_a_bias_of_another_type():
    a, b, bias = integers(M, K), integers(K, N), integers(N, dtype=np.float32)
    given = gemm.matmul(a, b, bias=bias, activation=gemm.Activation.GELU)
    np.testing.assert_allclose(wide(given), gelu(wide(a) @ wide(b) + bias), rtol=2**-8, atol=2**-9)


def test_planar_matrices():
    a, b = integers(2, M, K, dtype=np.float32), integers(K, N, dtype=np.complex64) * np.complex64(1 - 1j)
    wanted = (a[0] + 1j * a[1]) @ b
    assert_exact(gemm.matmul(a, b, planar=["a"]), wanted, np.complex64)
    assert_exact(gemm.matmul(a, b, planar=["a", "out"]), np.stack([wanted.real, wanted.imag]), np.float32)


def test_lists_are_batches():
    a, b = [integers(M, K, seed=each) for each in range(3)], integers(K, N)
    wanted = wide(np.stack(a)) @ wide(b)
    assert_exact(gemm.matmul(a, b), wanted)
    out = [poisoned(M, N) for _ in a]
    assert gemm.matmul(a, b, out, out=out) is out
    assert_exact(np.stack(out), wanted + POISON)
