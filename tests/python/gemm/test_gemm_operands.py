"""Training, scales, groups and 4-bit weights."""

import mathdx
import numpy as np
import pytest
from gemm_arrays import POISON, assert_exact, gelu, integers, poisoned, powers, two_in_a_byte, wide
from mathdx import gemm
from ml_dtypes import bfloat16, float8_e4m3fn

M, N, K = 6, 20, 16


def test_a_forward_pass_keeps_aux_and_both_amaxes():
    a, b, bias, aux = integers(M, K), integers(N, K).T, integers(N), poisoned(M, N)
    d_amax, aux_amax = poisoned(dtype=np.float32), poisoned(1, dtype=np.float32)
    given = gemm.matmul(a, b, bias=bias, activation="relu", aux=aux, d_amax=d_amax, aux_amax=aux_amax)
    before = wide(a) @ wide(b) + wide(bias)
    assert_exact(given, np.maximum(before, 0))
    assert_exact(aux, before)
    assert (d_amax, aux_amax[0]) == (before.max(), abs(before).max())


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_mask_of_bits_passes_from_relu_to_its_gradient(order):
    a, b, out = integers(M, K), integers(K, N), np.array(poisoned(M, N), order=order)
    product = wide(a) @ wide(b)
    wanted = np.packbits(product > 0, axis=1 if order == "C" else 0, bitorder="little")
    mask = np.array(poisoned(*wanted.shape, dtype=np.uint8), order=order)
    gemm.matmul(a, b, out=out, activation="relu", aux=mask)
    assert_exact(mask, wanted)
    mask.flags.writeable = False
    other = integers(M, K, seed=1)
    assert_exact(
        gemm.matmul(other, b, out=out, activation="relu_gradient", aux=mask), wide(other) @ wide(b) * (product > 0)
    )


def test_gelus_gradient_and_its_sum():
    a, b, aux, sums = integers(M, K), integers(K, N), integers(M, N), poisoned(N, dtype=np.float32)
    given = gemm.matmul(a, b, activation="gelu_gradient", aux=aux, bias_gradient=sums)
    product = wide(a) @ wide(b)
    wanted = product * (gelu(wide(aux) + 1e-6) - gelu(wide(aux) - 1e-6)) / 2e-6
    assert (abs(wide(given) - wanted) <= 2**-7 * abs(product)).all()
    assert (abs(sums - wanted.sum(0)) <= 2**-8 * abs(product).sum(0)).all()


@pytest.mark.parametrize(("summed", "shape"), [("of_d", (M, 1)), ("of_d", (1, N)), ("of_a", (M,)), ("of_b", (N,))])
def test_bias_gradients(summed, shape):
    a, b, sums = integers(M, K), integers(K, N), poisoned(*shape)
    given = gemm.matmul(a, b, bias_gradient=sums, operation={"bias_gradient": summed})
    terms = {"of_d": wide(a) @ wide(b), "of_a": wide(a), "of_b": wide(b)}[summed]
    assert_exact(given, wide(a) @ wide(b))
    assert_exact(sums, terms.sum(1 if shape[0] == M else 0).reshape(shape))


def test_each_scalar_scale():
    a, b, c = (integers(*shape, dtype=float8_e4m3fn, most=1) for shape in ((M, K), (K, N), (M, N)))
    values = {"a_scale": 4, "b_scale": 0.5, "c_scale": 8, "d_scale": 0.25, "aux_scale": 0.125}
    aux = poisoned(M, N, dtype=float8_e4m3fn)
    given = gemm.matmul(a, b, c, aux=aux, **{name: np.array(each, np.float32) for name, each in values.items()})
    before = 2 * wide(a) @ wide(b) + 8 * wide(c)
    assert_exact(given, before / 4, float8_e4m3fn)
    assert_exact(aux, before / 8)


def test_vectors_of_scales():
    a, b = integers(M, K, dtype=float8_e4m3fn), integers(N, K, dtype=float8_e4m3fn).T
    scales = {"a_scales": powers(M), "b_scales": powers(N)}
    plan = gemm.Matmul(a, b, **scales)
    assert plan.operation.a_scale_mode == plan.operation.b_scale_mode == gemm.ScaleMode.OUTER_VECTOR
    assert_exact(plan(a, b, **scales), wide(a) @ wide(b) * np.outer(*scales.values()))


@pytest.mark.parametrize("op_b", ["none", "transpose"])
def test_scales_for_blocks(op_b):
    a, w = integers(M, 256, dtype=float8_e4m3fn), integers(136, 256, dtype=float8_e4m3fn)
    a_scales, w_scales = powers(M, 2), powers(2, 2, seed=3)
    b, b_scales = (w.T, w_scales.T) if op_b == "none" else (w, w_scales)
    plan = gemm.Matmul(a, b, a_scales=a_scales, b_scales=b_scales, operation={"op_b": op_b})
    assert (plan.operation.a_scale_mode, plan.operation.b_scale_mode) == ("vector_128", "block_128x128")
    wanted = (wide(a) * a_scales.repeat(128, 1)) @ (wide(w) * w_scales.repeat(128, 0).repeat(128, 1)[:136]).T
    assert_exact(plan(a, b, a_scales=a_scales, b_scales=b_scales), wanted)


@pytest.mark.filterwarnings("ignore:the scales and any zeros of B are loaded one by one")
@pytest.mark.parametrize(("weight_type", "size", "zeros_along"), [("i4", 128, None), ("u4", 32, "n"), ("u4", 64, "k")])
def test_4_bit_weights(weight_type, size, zeros_along):
    n, k = 32, 128
    x, scales = integers(M, k, most=1), powers(k // size, n, dtype=bfloat16)
    w, zeros = integers(n, k, dtype=np.int8, most=7), np.zeros((k // size, n), np.int8)
    operands = {"b_scales": scales}
    if zeros_along:
        w, zeros = w + 8, integers(k // size, n, dtype=np.int8) + 8
        packed = two_in_a_byte(zeros) if zeros_along == "n" else two_in_a_byte(zeros.T.copy()).T
        operands["b_zero_points"] = packed
    plan = gemm.Matmul(x, two_in_a_byte(w).T, weight_type=weight_type, dtype=np.float32, **operands)
    assert plan.operation.weight_group_size == size
    wanted = wide(x) @ ((w.T - zeros.repeat(size, 0)) * wide(scales).repeat(size, 0))
    assert_exact(plan(x, two_in_a_byte(w).T, **operands), wanted)


def test_groups_of_rows_leave_the_others():
    x, w, bias = integers(12, K), integers(3, N, K).swapaxes(1, 2), integers(3, 1, N)
    offsets = np.array([1, 4, 4, 10], np.int32)
    wanted, inside = np.zeros((12, N)), np.zeros((12, 1), bool)
    for group, (start, end) in enumerate(zip(offsets, offsets[1:], strict=False)):
        wanted[start:end], inside[start:end] = wide(x[start:end]) @ wide(w[group]) + wide(bias[group]), True
    assert_exact(gemm.matmul(x, w, bias=bias, group_offsets=offsets), wanted)
    given = gemm.matmul(x, w, out=poisoned(12, N), bias=bias, group_offsets=offsets)
    assert_exact(given, np.where(inside, wanted, POISON))


def test_groups_that_share_b_have_their_own_sums():
    x, w, sums = integers(12, K, most=1), integers(K, N, most=1), poisoned(2, 1, N)
    product = wide(x) @ wide(w)
    assert_exact(gemm.matmul(x, w, group_offsets=np.array([0, 5, 12], np.int32), bias_gradient=sums), product)
    assert_exact(sums[:, 0], np.stack([product[:5].sum(0), product[5:].sum(0)]))


def test_groups_along_k_give_each_its_gradients():
    dy, x, offsets, sums = integers(12, 8), integers(12, 16), np.array([0, 5, 12], np.int32), poisoned(2, 8, 1)
    operation = gemm.Operation(group_axis="k", bias_gradient="of_a")
    given = gemm.matmul(dy.T, x, group_offsets=offsets, bias_gradient=sums, operation=operation)
    parts = slice(0, 5), slice(5, 12)
    assert_exact(given, np.stack([wide(dy[each]).T @ wide(x[each]) for each in parts]))
    assert_exact(sums[..., 0], np.stack([wide(dy[each]).sum(0) for each in parts]))


def test_a_slower_way_warns_at_the_callers_line():
    x, w, out = integers(8, K), integers(1, K, 8), poisoned(8, 8).T
    with pytest.warns(mathdx.PerformanceWarning, match="second pass") as caught:
        gemm.matmul(x, w, out=out, group_offsets=np.array([0, 8], np.int32))
    assert caught[0].filename == __file__
    assert_exact(out, wide(x) @ wide(w[0]))
