"""mathdx.matmul. Each set of types and each epilogue is a compilation, so most cases share one."""

import mathdx
import numpy as np
import pytest
from support import Guarded, assert_same, bf16, exact, fp8, integers

X, W, BIAS = integers(1, (70, 40), bf16), integers(2, (72, 40), bf16), integers(3, 72, np.float32, 3)
PRODUCT = exact(X) @ exact(W).T
TANH = "tanhf(x + bias[col])"


def test_the_three_lines():
    y = mathdx.matmul(X, W.T, epilogue=TANH, bias=BIAS)
    assert (type(y), y.dtype) == (np.ndarray, bf16)
    # Half a unit of bf16's last place, and tanhf's two of a float's.
    np.testing.assert_allclose(exact(y), np.tanh(PRODUCT + BIAS), rtol=2**-8 + 2**-22)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ((1, 1), (1, 1)),
        ((1, 77), (300, 77)),
        ((130, 24), (1, 24)),
        ((4, 0), (8, 0)),
        ((0, 8), (8, 8)),
        ((2, 3, 5, 16), (24, 16)),
        ((5, 16), (2, 24, 16)),
        ((1, 1, 5, 16), (2, 24, 16)),
        ((2, 3, 5, 16), (2, 3, 24, 16)),
        ((0, 5, 16), (24, 16)),
    ],
)
def test_shapes_follow_numpy(a, b):
    a, b = integers(4, a, bf16), integers(5, b, bf16).swapaxes(-1, -2)
    assert_same(mathdx.matmul(a, b), exact(a) @ exact(b))


def test_out_is_written_and_returned():
    y = Guarded(PRODUCT.shape, bf16)
    assert mathdx.matmul(X, W.T, out=y.array, multiprocessors=2) is y.array
    y.check(PRODUCT)


def test_batches_of_rows_become_one_matrix_unless_they_lie_apart():
    x = integers(6, (64, 3, 40), bf16)
    for a in (x, x[:, :2], x.transpose(1, 0, 2)):
        assert_same(mathdx.matmul(a, W.T), exact(a) @ exact(W).T)
    assert mathdx.describe_launch(mathdx.matmul, x, W.T) == mathdx.describe_launch(
        mathdx.matmul, x.reshape(-1, 40), W.T
    )


def test_every_kind_of_value():
    a = integers(7, (2, 9, 40), bf16)
    values = {
        "p": 0.5,
        "mm": 3,
        "wanted": True,
        "größe": np.array(2, np.float16),
        "rows": integers(8, 9, bf16),
        "table": integers(9, 5, np.int64, 9),
        "residual": integers(10, (2, 9, 72), bf16),
        "mask": integers(11, (72, 9), np.int8).T > 0,
    }
    text = """// a body of statements
        const float sum = p * x + mm + größe * rows[row] + table[(col + batch) % 5] + residual(row, col);
        return wanted && mask[row][col] ? sum : -1;"""
    y = mathdx.matmul(a, W.T, epilogue=text, dtype="float32", forms=[(64, 64, 64)], **values)
    batch, _, col = np.indices(y.shape)
    total = exact(a) @ exact(W).T / 2 + 3 + 2 * exact(values["rows"])[:, None] + values["table"][(col + batch) % 5]
    assert_same(y, np.where(values["mask"], total + exact(values["residual"]), -1))


def test_a_residual_in_place():
    a, y = integers(7, (2, 9, 40), bf16), integers(10, (2, 9, 72), bf16)
    expected = exact(a) @ exact(W).T + exact(y)
    mathdx.matmul(a, W.T, out=y, epilogue="x + y(row, col)", y=y)
    assert_same(y, expected)


def test_scaled_integers_are_rounded_only_by_the_store():
    a, b = X.astype(np.int8), W.astype(np.int8).T
    assert_same(mathdx.matmul(a, b, epilogue="x * scale", scale=0.25, dtype=np.float32), PRODUCT / 4)
    with pytest.raises(mathdx.CompileError, match="give matmul a dtype"):
        mathdx.matmul(a, b, epilogue="x * scale", scale=0.25)


def test_groups_leave_zeros_in_a_new_output():
    w, offsets = integers(12, (2, 72, 40), bf16).transpose(0, 2, 1), np.array([0, 20, 50], np.int32)
    bias = integers(13, (2, 72), bf16)
    y = mathdx.matmul(mathdx.matrix(X).grouped(offsets), w, epilogue="x + bias(batch, col)", bias=bias)
    first, second = exact(X) @ exact(w) + exact(bias)[:, None]
    assert_same(y, np.concatenate([first[:20], second[20:50], np.zeros((20, 72))]))


def test_four_bit_weights():
    codes = np.random.default_rng(3).integers(0, 16, (24, 128)).astype(np.uint8)
    x, scales = integers(1, (5, 128), bf16), np.full((1, 24), 0.5, bf16)
    w = mathdx.matrix(codes[:, ::2] | codes[:, 1::2] << 4, "int4x2").T.scaled((128, 1), scales)
    assert_same(mathdx.matmul(x, w, dtype="float32"), exact(x) @ ((exact(codes) + 8) % 16 - 8).T / 2)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::mathdx.CompileWarning")
@pytest.mark.parametrize(
    ("dtype", "result", "precision"),
    [
        (np.float16, np.float16, None),
        (fp8, bf16, None),
        (np.int8, np.int32, None),
        (np.float32, np.float32, None),
        (np.float32, np.float32, "tf32x3"),
        (np.float64, np.float64, None),
        (np.complex64, np.complex64, None),
    ],
)
def test_dtypes(dtype, result, precision):
    a, b = np.asfortranarray(exact(X).astype(dtype)), np.ascontiguousarray(exact(W).T.astype(dtype))
    y = mathdx.matmul(a, b, precision=precision)
    assert y.dtype == result
    assert_same(y, PRODUCT)


@pytest.mark.parametrize(
    ("changes", "error", "text"),
    [
        ({"b": W.astype(np.float16).T}, TypeError, "'b' has dtype float16, but 'a' has bfloat16"),
        ({"b": W}, ValueError, r"'b' has shape \(72, 40\), but needs 40 rows"),
        ({"a": X[0]}, ValueError, "'a' has shape"),
        ({"a": None}, TypeError, "'a' has type NoneType"),
        ({"a": np.stack([X, X]), "b": np.stack([W.T] * 3)}, ValueError, "'b' .* batches"),
        ({"out": np.zeros((72, 70), bf16)}, ValueError, "'out' has shape"),
        ({"out": np.broadcast_to(bf16(0), (70, 72))}, ValueError, "'out' is read-only"),
        ({"dtype": "float32"}, TypeError, "'out' has dtype bfloat16, but 'dtype' is float32"),
        ({"out": None, "dtype": "float33"}, TypeError, "'dtype'"),
        ({"precision": "f32); evil("}, ValueError, "'precision'"),
        ({"out": None, "stream": 2}, TypeError, "'stream' needs 'out'"),
        ({"bias": BIAS[:-1]}, ValueError, r"'bias' has shape \(71,\), but bias\[col\] needs an extent of 72"),
        ({"bias": np.repeat(BIAS, 2)[::2]}, ValueError, "'bias' .* contiguous"),
        ({"bias": [1.0] * 72}, TypeError, "'bias' has type list"),
        ({"epilogue": "x + bias[72]"}, ValueError, r"no bias\[72\]"),
        ({"epilogue": "x + bias(row, col)", "bias": X}, ValueError, r"bias\(row, col\) needs"),
        ({"epilogue": "x /* bias[col] */"}, TypeError, "'bias' is not used"),
        ({"epilogue": len}, TypeError, "'epilogue'"),
        ({"epilogue": "x * bias(row, 0)", "bias": X[1:]}, ValueError, "an extent of 70 for `row`"),
        ({"epilogue": "x * bias[row][40]", "bias": X}, ValueError, r"no bias\[row\]\[40\]"),
        ({"epilogue": "x * bias[batch]"}, ValueError, "an extent of 1 for `batch`"),
        ({"precision": "i8"}, ValueError, "'precision'"),
        ({"forms": [64]}, TypeError, "'forms'"),
        ({"epilogue": " "}, ValueError, "'epilogue' is empty"),
        ({"epilogue": "bias[col] + float", "float": 1}, TypeError, "'float' has a name"),
        ({"row": 1}, TypeError, "'row' has a name"),
        ({"bias) {} //": 1}, TypeError, "no identifier"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_written(changes, error, text):
    y = Guarded(PRODUCT.shape, bf16)
    given = {"a": X, "b": W.T, "out": y.array, "epilogue": TANH, "bias": BIAS, **changes}
    with pytest.raises(error, match=text):
        mathdx.matmul(given.pop("a"), given.pop("b"), **given)
    y.check_untouched()


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("x + bais[col]", 1, "bais"),
        ("x +", 1, "expected expression"),
        ("float y = x;\nreturn z;", 2, "'z'"),
        ("if (x > 0) return x;", 1, "does not return"),
        ("return;", 1, "must give a number"),
    ],
)
def test_a_mistake_is_one_error_at_the_epilogues_line(text, line, cause):
    with pytest.raises(mathdx.CompileError, match=cause) as caught:
        mathdx.matmul(X, W.T, epilogue=text)
    assert (caught.value.filename, caught.value.lineno) == ("<epilogue>", line)
    assert str(caught.value).count("error: ") == 1


def test_tuning_harms_no_output_and_is_kept_in_a_file(tmp_path):
    x, w, y = X[:8, :16], W[:8, :16], Guarded((8, 8), bf16)
    assert not mathdx.describe_launch(mathdx.matmul, x, w.T, out=y.array).is_tuned
    mathdx.tune(mathdx.matmul, x, w.T, out=y.array)
    y.check_untouched()
    tuned = mathdx.describe_launch(mathdx.matmul, x, w.T, out=y.array)
    assert tuned.is_tuned
    mathdx.save_tuning(tmp_path / "tuning")
    mathdx.clear_tuning()
    assert not mathdx.describe_launch(mathdx.matmul, x, w.T, out=y.array).is_tuned
    mathdx.load_tuning(tmp_path / "tuning")
    assert mathdx.describe_launch(mathdx.matmul, x, w.T, out=y.array) == tuned
    mathdx.matmul(x, w.T, out=y.array)
    y.check(exact(x) @ exact(w).T)
    mathdx.clear_tuning()
    with pytest.raises(OSError, match="missing"):
        mathdx.load_tuning(tmp_path / "missing")
