"""Arrays of small integers, whose products are exact in every type that the tests use for them."""

import numpy as np
from ml_dtypes import bfloat16

POISON = 77


def integers(*shape, dtype=bfloat16, most=2, seed=0):
    return np.random.default_rng([seed, *shape]).integers(-most, most + 1, shape).astype(dtype)


def powers(*shape, dtype=np.float32, seed=0):
    return (2.0 ** np.random.default_rng([seed, *shape]).integers(-1, 2, shape)).astype(dtype)


def wide(array):
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def poisoned(*shape, dtype=bfloat16):
    return np.full(shape, POISON, dtype)


def gelu(x):
    return 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def assert_exact(given, wanted, dtype=None):
    """`wanted` is rounded once."""
    assert given.shape == np.shape(wanted)
    assert dtype is None or given.dtype == dtype
    np.testing.assert_array_equal(wide(given), wide(np.asarray(wanted).astype(given.dtype)))


def two_in_a_byte(values):
    """Along the last axis, the first in the low half."""
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, values.shape[-1] % 2)]).astype(np.uint8) & 15
    return padded[..., 0::2] | padded[..., 1::2] << 4
