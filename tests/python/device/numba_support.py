"""Inputs on which products are exact, outputs with guarded edges, and linking with no launch."""

import numpy as np
from cuda.core import Linker, LinkerOptions, ObjectCode
from mathdx.device import Matmul
from numba import cuda

ROW, COL = "row_major", "col_major"
POISON = 77
GUARD = 64


def half_product(size=(64, 64, 32), **arguments):
    arguments = {"arrangement": (ROW, COL, ROW), "block_size": 128, **arguments}
    return Matmul(size, (np.float16, np.float16, np.float32), "real", **arguments)


def integers(shape, dtype, order=ROW, seed=0):
    random = np.random.default_rng([seed, *shape])
    values = random.integers(0 if np.dtype(dtype).kind == "u" else -3, 4, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * random.integers(-3, 4, shape)
    return np.asarray(values, dtype, order="C" if order == ROW else "F")


def exact(matrix):
    return matrix.astype(np.complex128 if matrix.dtype.kind == "c" else np.float64)


class Output:
    """A matrix on the device that starts as `initial`, or as poison, and lies between guards."""

    def __init__(self, shape, dtype, order=ROW, initial=None):
        self.shape, self.order = shape, "C" if order == ROW else "F"
        whole = np.full(np.prod(shape) + 2 * GUARD, POISON, dtype)
        if initial is not None:
            whole[GUARD:-GUARD] = initial.ravel(self.order)
        self.whole = cuda.to_device(whole)
        self.array = self.whole[GUARD:-GUARD].reshape(shape, order=self.order)

    def check(self, expected):
        whole = self.whole.copy_to_host()
        np.testing.assert_array_equal(whole[GUARD:-GUARD].reshape(self.shape, order=self.order), expected)
        np.testing.assert_array_equal(np.r_[whole[:GUARD], whole[-GUARD:]], POISON)


def link(function, signature, cc=(9, 0, "a"), launch_bounds=None):
    """Returns the kernel's PTX after link-time optimisation, and what ptxas says of it."""
    codes, _ = cuda.compile_all(function, signature, device=False, abi="numba", cc=cc, launch_bounds=launch_bounds)
    objects = [ObjectCode.from_ltoir(getattr(code, "data", None) or getattr(code, "code", code)) for code in codes]
    options = {"arch": "sm_" + "".join(map(str, cc)), "link_time_optimization": True, "no_cache": True}
    ptx = Linker(*objects, options=LinkerOptions(ptx=True, **options)).link("ptx").code.decode()
    linker = Linker(*objects, options=LinkerOptions(verbose=True, ptxas_options=["-v"], **options))
    linker.link("cubin")
    return ptx, linker.get_info_log()
