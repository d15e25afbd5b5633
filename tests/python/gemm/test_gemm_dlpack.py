"""Arrays that are on the device, from a stand-in for a framework."""

import ctypes

import numpy as np
import pytest
from gemm_arrays import assert_exact, integers, poisoned, wide
from mathdx import gemm

CUDA = 2  # as DLPack's type of device
cudart = ctypes.CDLL("libcudart.so.13")
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class TensorStart(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("device_type", ctypes.c_int32), ("device", ctypes.c_int32)]


class DeviceArray:
    """A copy of a NumPy array, which exports that one's description with its own address."""

    def __init__(self, values, device=0):
        self.values, self.device, self.address = values, device, ctypes.c_void_p()
        assert cudart.cudaMalloc(ctypes.byref(self.address), ctypes.c_size_t(values.nbytes)) == 0
        self.copy(self.address, values.ctypes)

    def __del__(self):
        cudart.cudaFree(self.address)

    def copy(self, to, source):
        assert cudart.cudaMemcpy(to, source, ctypes.c_size_t(self.values.nbytes), 4) == 0

    def on_host(self):
        self.copy(self.values.ctypes, self.address)
        return self.values

    def __dlpack_device__(self):
        return CUDA, self.device

    def __dlpack__(self, stream):
        capsule = self.values.__dlpack__()
        tensor = TensorStart.from_address(capsule_pointer(capsule, b"dltensor"))
        tensor.data, tensor.device_type, tensor.device = self.address, CUDA, self.device
        return capsule


A, B = integers(8, 256, dtype=np.float16), integers(256, 16, dtype=np.float16)


def test_a_workspace_must_have_the_algorithms_bytes():
    a, b, out = DeviceArray(A), DeviceArray(B), DeviceArray(poisoned(8, 16, dtype=np.float16))
    algorithm = gemm.Matmul(a, b).algorithm
    algorithm.tile = next(each for each in algorithm.tiles if each[2] <= 64)
    algorithm.split_k, algorithm.reduction_scheme = 2, "every_tile"
    with pytest.raises(ValueError, match=f"needs a workspace of {algorithm.workspace_bytes} bytes"):
        algorithm(a, b, out=out, workspace=DeviceArray(np.zeros(256, np.uint8)))
    assert_exact(out.on_host(), poisoned(8, 16))
    algorithm(a, b, out=out, workspace=DeviceArray(np.zeros(algorithm.workspace_bytes // 4 + 1, np.float32)))
    assert_exact(out.on_host(), wide(A) @ wide(B))


def test_an_array_of_another_device_is_named():
    a, b, out = DeviceArray(A), DeviceArray(B), DeviceArray(poisoned(8, 16, dtype=np.float16))
    with pytest.raises(ValueError, match="'a' is on device 1, but the plan is for device 0"):
        gemm.Matmul(a, b)(DeviceArray(A, device=1), b, out=out)
    with pytest.raises(ValueError, match="'b' is on device 1"):
        gemm.matmul(a, DeviceArray(B, device=1), out=out)
    assert_exact(out.on_host(), poisoned(8, 16))
