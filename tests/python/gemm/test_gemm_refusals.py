"""A wrong argument is named, and nothing is written."""

import numpy as np
import pytest
from gemm_arrays import POISON, integers, poisoned
from mathdx import gemm
from ml_dtypes import float8_e4m3fn

M, N, K = 4, 8, 16
A, B, C, BIAS = integers(M, K), integers(K, N), integers(M, N), integers(N)
ONE = np.ones(1, np.float32)
FP8 = {"a": A.astype(float8_e4m3fn), "b": B.astype(float8_e4m3fn)}
WEIGHTS = {"b": np.zeros((N, K // 2), np.uint8).T, "weight_type": "u4", "b_scales": integers(1, N)}


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"a": A.astype(np.float16)}, TypeError, "'a' has dtype float16, but the plan is for bfloat16"),
        ({"a": A.tolist()}, TypeError, "'a' has type list"),
        ({"a": A[:3]}, ValueError, r"'a' has shape \(3, 16\), but the plan is for \(4, 16\)"),
        ({"a": A[None]}, ValueError, "'a' has shape"),
        ({"b": np.asfortranarray(B)}, ValueError, r"'b' has strides \(1, 16\), but the plan is for \(8, 1\)"),
        ({"b": None}, TypeError, "'b' is missing"),
        ({"bias": None}, TypeError, "'bias' is missing"),
        ({"bias": BIAS[:7]}, ValueError, "'bias' has shape"),
        ({"c": C}, TypeError, "'c' is given, but the plan was made without it"),
        ({"aux": C}, TypeError, "'aux' is given"),
        ({"activation": "relu"}, TypeError, "'activation' is given"),
        ({"beta": 1}, TypeError, "'beta' is given"),
        ({"alpha": ONE}, TypeError, "'alpha' has type .*ndarray, but the plan is for a number"),
        ({"alpha": "2"}, TypeError, "'alpha' has type str"),
        ({"alpha": 1j}, TypeError, "'alpha' is complex"),
        ({"out": read_only(poisoned(M, N))}, ValueError, "'out' is read-only"),
        ({"out": poisoned(M, N + 1)[:, :N]}, ValueError, "'out' has strides"),
        ({"workspace": np.zeros(256, np.uint8)}, ValueError, "'workspace' is NumPy's"),
        ({"stream": "mine"}, TypeError, "'stream'"),
    ],
)
def test_a_call_must_suit_its_plan(changes, error, message):
    arguments = {"a": A, "b": B, "bias": BIAS, "out": poisoned(M, N)}
    plan = gemm.Matmul(**arguments)
    arguments |= changes
    with pytest.raises(error, match=message):
        plan(**arguments)
    assert (arguments["out"] == POISON).all()


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"a": None}, TypeError, "a is None"),
        ({"a": 3}, TypeError, "'a' has type int"),
        ({"a": []}, TypeError, "'a' has type list"),
        ({"a": A.astype(np.int64)}, TypeError, "a has dtype int64"),
        ({"b": B.astype(np.float32)}, gemm.NotSupportedError, "the type of B is f32"),
        ({"a": A[0]}, ValueError, "a has shape .* two axes"),
        ({"a": A[::-1]}, ValueError, "'a' has strides .* negative"),
        ({"a": integers(M, 2 * K)[:, ::2]}, ValueError, "a has shape .* contiguous"),
        ({"a": np.broadcast_to(A[0], (M, K))}, ValueError, "a has shape .* apart"),
        ({"b": B[:8]}, ValueError, "agree in k"),
        ({"a": integers(2, M, K), "b": integers(3, K, N)}, ValueError, "do not broadcast"),
        ({"a": integers(2, M, K)}, ValueError, r"out has shape \(4, 8\), but .* \(2, 4, 8\)"),
        ({"dtype": np.float32}, TypeError, "out has dtype bfloat16, but dtype is float32"),
        ({"c": integers(M, 3)}, ValueError, "c has shape"),
        ({"c": np.broadcast_to(integers(N), (M + 1, N))}, ValueError, "c has shape"),
        ({"beta": 2}, TypeError, "beta is given, but c is not"),
        ({"c": C, "alpha": ONE}, TypeError, "so beta must be an array"),
        ({"c": C, "beta": ONE, "alpha": 2}, TypeError, "so alpha must be an array"),
        ({"bias": integers(M)}, ValueError, r"bias has shape \(4,\)"),
        ({"bias": integers(2 * N)[::2]}, ValueError, "bias has strides"),
        ({"bias": np.broadcast_to(integers(1), N)}, ValueError, "bias has shape"),
        ({"bias": integers(2, 1, N)}, ValueError, "bias has the batch axes"),
        ({"bias": "per_row"}, TypeError, "'bias' has type str"),
        ({"operation": {"bias": "per_row"}}, ValueError, "bias is per_row, but a call with no bias"),
        ({"bias": BIAS, "operation": {"bias_type": "f32"}}, ValueError, "bias_type is f32, but bias makes it bf16"),
        ({"activation": "swish"}, ValueError, "activation is 'swish', but must be one of none, relu, gelu"),
        ({"activation": "relu", "operation": {"activation": "gelu"}}, ValueError, "activation is gelu"),
        ({"activation": "relu_gradient"}, TypeError, "aux is missing"),
        ({"aux": poisoned(N, M).T}, ValueError, "aux has strides"),
        ({"aux": poisoned(M, 2, dtype=np.uint8), "activation": "relu"}, ValueError, "aux has shape .* 1 bytes"),
        ({"aux": read_only(poisoned(M, N))}, ValueError, "'aux' is read-only"),
        ({"d_amax": np.ones(2, np.float32)}, ValueError, "d_amax has shape"),
        ({"d_amax": np.ones(1)}, TypeError, "d_amax has dtype float64"),
        ({"a_scale": ONE}, ValueError, "a_scale is given, but needs an 8-bit matrix"),
        (FP8 | {"a_scales": np.ones((M, 2), np.float32)}, ValueError, r"a_scales has shape \(4, 2\)"),
        (WEIGHTS | {"b_scales": None}, TypeError, "b_scales is missing"),
        (WEIGHTS | {"b": np.zeros((K // 2, N), np.uint8)}, ValueError, "b has strides .* each column"),
        (WEIGHTS | {"b_zero_points": np.zeros((1, 3), np.uint8)}, ValueError, "b_zero_points has shape"),
        (WEIGHTS | {"weight_type": "f16"}, ValueError, "weight_type is 'f16'"),
        ({"group_offsets": np.array([0, M])}, TypeError, "group_offsets has dtype int64"),
        ({"group_offsets": np.zeros(3, np.int32), "b": integers(3, K, N)}, ValueError, "b has shape .* 2 groups"),
        ({"planar": ["d"]}, ValueError, "planar has 'd'"),
        ({"compute_type": "f32"}, TypeError, "compute_type"),
        ({"biases": BIAS}, TypeError, "no operand 'biases'"),
        ({"preference": gemm.Operation()}, TypeError, "preference is a Operation"),
    ],
)
def test_arguments_must_suit_each_other(changes, error, message):
    out = poisoned(M, N)
    with pytest.raises(error, match=message):
        gemm.matmul(**{"a": A, "b": B, "out": out} | changes)
    assert (out == POISON).all()


def test_an_output_may_not_overlap_an_input():
    square = integers(N, N)
    with pytest.raises(ValueError, match="D overlaps A"):
        gemm.matmul(square, integers(N, N), out=square)
    assert (square == integers(N, N)).all()


def test_lists_are_checked_array_by_array():
    a, out = [A, A], [poisoned(M, N), poisoned(M, N)]
    plan = gemm.Matmul(a, B, out=out)
    with pytest.raises(ValueError, match=r"'a\[1\]' has shape"):
        plan([A, A[:2]], B, out=out)
    with pytest.raises(TypeError, match="'a' must be a list of 2"):
        plan([A], B, out=out)
    with pytest.raises(ValueError, match="'out' spans memory of 'out'"):
        plan(a, B, out=[out[0], out[0]])
    with pytest.raises(TypeError, match="'out' is missing"):
        plan(a, B)
    assert (np.stack(out) == POISON).all()
