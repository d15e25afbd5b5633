"""Inputs of small integers, poisoned outputs, and device arrays that belong to no framework."""

import ctypes

import ml_dtypes
import numpy as np

bf16 = ml_dtypes.bfloat16
fp8 = ml_dtypes.float8_e4m3fn
POISON = 77


def integers(seed, shape, dtype, most=1):
    return np.random.default_rng(seed).integers(-most, most + 1, shape).astype(dtype)


def exact(array):
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def assert_same(got, expected):
    assert got.shape == np.shape(expected)
    np.testing.assert_array_equal(exact(got), expected)


class Guarded:
    """An output in the middle of a larger array, all of it poisoned."""

    def __init__(self, shape, dtype, margin=8):
        self._whole = np.full([extent + 2 * margin for extent in shape], POISON, dtype)
        self._inside = tuple(slice(margin, margin + extent) for extent in shape)
        self.array = self._whole[self._inside]

    def check(self, expected):
        whole = np.full(self._whole.shape, POISON, np.result_type(np.asarray(expected).dtype, np.float64))
        whole[self._inside] = expected
        assert_same(self._whole, whole)

    def check_untouched(self):
        self.check(POISON)


def product_source(name, parameters, body, size="{64, 64, 32}", keys="", precision="{bf16, bf16, f32}", start=""):
    """A pipelined kernel with a named tile, which compiles quickly."""
    return f"""{start}
[[mathdx::matmul(mm, {{.size = {size}, .precision = {precision}, .arrangement = {{row_major, col_major, row_major}},
                      .with_pipeline = true{keys}}})]]
__global__ void {name}({parameters}) {{
  mm.for_each_tile(p, [&](auto& acc, auto tile) {{ {body} }});
}}
"""


class _Tensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("dimensions", ctypes.c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
        ("context_and_deleter", ctypes.c_void_p * 2),
    ]


class DeviceMemory:
    """A copy of a contiguous NumPy array on the device."""

    def __init__(self, array):
        self._runtime = ctypes.CDLL("libcudart.so.13")
        self.shape, self.dtype, self._bytes = array.shape, array.dtype, ctypes.c_size_t(array.nbytes)
        self.address = ctypes.c_void_p()
        assert self._runtime.cudaMalloc(ctypes.byref(self.address), self._bytes) == 0
        assert self._runtime.cudaMemcpy(self.address, ctypes.c_void_p(array.ctypes.data), self._bytes, 1) == 0

    def __del__(self):
        self._runtime.cudaFree(self.address)

    def get(self):
        array = np.empty(self.shape, self.dtype)
        assert self._runtime.cudaMemcpy(ctypes.c_void_p(array.ctypes.data), self.address, self._bytes, 2) == 0
        return array


class WithDLPack(DeviceMemory):
    """It knows only DLPack's first version. `device` is the (type, number) that it claims."""

    def __init__(self, array, device=(2, 0)):
        super().__init__(array)
        self._device, self.streams = device, []
        code = 4 if array.dtype == bf16 else "iuf".index(array.dtype.kind)
        self._shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        self._tensor = _Tensor(self.address, device, array.ndim, (code, 8 * array.itemsize, 1, 0), self._shape)

    def __dlpack_device__(self):
        return self._device

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        make = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
        return make(("PyCapsule_New", ctypes.pythonapi))(ctypes.addressof(self._tensor), b"dltensor", None)


class WithCudaInterface(DeviceMemory):
    @property
    def __cuda_array_interface__(self):
        return {"data": (self.address.value, False), "shape": self.shape, "typestr": self.dtype.str, "version": 3}
