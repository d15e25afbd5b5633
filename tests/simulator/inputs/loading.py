"""Tests the ways in which programs reach CUDA's libraries and their own device code. It runs in the simulator.

usage: loading.py FOLDER CUDA_LIBRARIES, where FOLDER holds worker.cu built as libshared.so and as modules
"""

import ctypes
import os
import shutil
import struct
import sys
import unittest
from pathlib import Path

os.chdir(sys.argv.pop(1))
CUDA_LIBRARIES = sys.argv.pop(1)
runtime = ctypes.CDLL("libcudart.so.13")
driver = ctypes.CDLL("libcuda.so.1")


def free_bytes() -> int:
    free = ctypes.c_size_t()
    runtime.cudaMemGetInfo(ctypes.byref(free), None)
    return free.value


class Loading(unittest.TestCase):
    def test_every_name_and_path_leads_to_the_simulator(self) -> None:
        name = ctypes.create_string_buffer(2048)
        for library in f"{CUDA_LIBRARIES}/libcudart.so", f"{CUDA_LIBRARIES}/libcudart.so.13", "/x/libcudart.so.12":
            self.assertEqual(ctypes.CDLL(library).cudaGetDeviceProperties(name, 0), 0)
            self.assertIn(b"mathdx-sim", name.value)
        for library in "libcuda.so", "/usr/lib/libcuda.so.1":
            self.assertEqual(ctypes.CDLL(library)._handle, driver._handle)

    def test_cuda_12_has_its_own_structures(self) -> None:
        old = ctypes.CDLL("libcudart.so.12")
        version = ctypes.c_int()
        old.cudaRuntimeGetVersion(ctypes.byref(version))
        self.assertEqual(version.value // 1000, 12)
        # The sizes and offsets are those of CUDA 12.9's headers.
        properties = ctypes.create_string_buffer(b"!" * 1040)
        self.assertEqual(old.cudaGetDeviceProperties_v2(properties, 0), 0)
        self.assertEqual(properties.raw[1031:1033], b"\0!")
        expected = {308: 32, 360: 9, 388: 8, 624: 2048, 696: 227 * 1024, 720: 1024, 744: 1, 772: 1}
        self.assertEqual({at: struct.unpack_from("i", properties, at)[0] for at in expected}, expected)
        attributes = ctypes.create_string_buffer(b"!" * 100)
        self.assertEqual(old.cudaPointerGetAttributes(attributes, attributes), 0)
        self.assertEqual(attributes.raw[23:25], b"\0!")

    def test_both_runtimes_share_the_device(self) -> None:
        old = ctypes.CDLL("libcudart.so.12")
        memory = ctypes.c_void_p()
        self.assertEqual(runtime.cudaMallocManaged(ctypes.byref(memory), 4, 1), 0)
        self.assertEqual([old.cudaMemPrefetchAsync_ptsz(memory, 4, device, None) for device in (-1, 0, 1)], [0, 0, 101])
        self.assertEqual(old.cudaFree(memory), 0)

    def test_an_unloaded_library_leaves_nothing(self) -> None:
        attributes = ctypes.create_string_buffer(1024)
        free = []
        for _ in range(3):
            library = ctypes.CDLL(shutil.copy("libshared.so", "./libunloaded.so"))
            library.kernel.restype = ctypes.c_void_p
            kernel = ctypes.c_void_p(library.kernel())
            self.assertEqual([library.work(0), library.work(0)], [1, 2])
            self.assertEqual(runtime.cudaFuncGetAttributes(attributes, kernel), 0)
            ctypes.CDLL(None).dlclose(ctypes.c_void_p(library._handle))
            self.assertEqual(runtime.cudaFuncGetAttributes(attributes, kernel), 400)
            free.append(free_bytes())
        self.assertEqual(len(set(free)), 1)

    def test_modules_load_from_files_and_from_memory(self) -> None:
        word, module, function = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        index, seen = ctypes.c_int(), ctypes.c_int()
        arguments = (ctypes.c_void_p * 2)(ctypes.addressof(word), ctypes.addressof(index))
        runtime.cudaMalloc(ctypes.byref(word), 4)
        for file in "worker.ptx", "worker.fatbin", "lines.cubin", "lines.fatbin":
            for load, source in (
                (driver.cuModuleLoad, file.encode()),
                (driver.cuModuleLoadData, Path(file).read_bytes()),
            ):
                with self.subTest(file):
                    runtime.cudaMemset(word, 0, 4)
                    self.assertEqual(load(ctypes.byref(module), source), 0)
                    self.assertEqual(driver.cuModuleGetFunction(ctypes.byref(function), module, b"_Z5storePii"), 0)
                    self.assertEqual(driver.cuLaunchKernel(function, *[1] * 6, 0, None, arguments, None), 0)
                    runtime.cudaMemcpy(ctypes.byref(seen), word, 4, 4)
                    self.assertEqual(seen.value, 1)
                    self.assertEqual(driver.cuModuleUnload(module), 0)
                    self.assertEqual(driver.cuLaunchKernel(function, *[1] * 6, 0, None, arguments, None), 400)
        self.assertEqual(driver.cuModuleLoad(ctypes.byref(module), b"sm_80.cubin"), 209)


unittest.main()
