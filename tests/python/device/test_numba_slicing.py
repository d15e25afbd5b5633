"""Slices beside tensors take a shorter way than Numba's own, and must mean what NumPy's do."""

import itertools

import numpy as np
from numba import cuda
from numba_support import half_product

MM = half_product()


@cuda.jit
def summary(view):
    """Its shape, and its values with a weight for each place."""
    total = 0
    for row in range(view.shape[0]):
        for col in range(view.shape[1]):
            total += view[row, col] * (1 + row + 10 * col)
    return (total * 100 + view.shape[0]) * 100 + view.shape[1]


def cut(array, start, stop):
    plane = array[-1 if start < 0 else 1, start:]
    return plane[:, :stop], plane[start:stop], array[start:stop, 2, start:stop], array[0][start:stop][1:, start::2]


def test_ends_inside_outside_negative_and_crossed():
    inlined = cuda.jit(cut, inline="always")

    @cuda.jit
    def kernel(array, ends, results):
        i = cuda.threadIdx.x
        views = inlined(array, ends[i, 0], ends[i, 1])
        results[i, 0], results[i, 1] = summary(views[0]), summary(views[1])
        results[i, 2], results[i, 3] = summary(views[2]), summary(views[3]) + MM.get_accumulator()[0]

    array = np.arange(3 * 5 * 4).reshape(3, 5, 4)
    ends = np.array(list(itertools.product([-9, -4, -1, 0, 1, 3, 4, 5, 6, 2**63 - 1], repeat=2)))
    results = cuda.to_device(np.full((len(ends), 4), -1))
    kernel[1, len(ends)](cuda.to_device(array), cuda.to_device(ends), results)
    expected = [[summary.py_func(view) for view in cut(array, *pair)] for pair in ends]
    np.testing.assert_array_equal(results.copy_to_host(), expected)
    assert "branch_weights" in kernel.inspect_llvm(kernel.signatures[0])
