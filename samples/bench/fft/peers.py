"""cuFFT with a plan made beforehand, and the libraries that build_peers.py made of cuFFTDx."""

import ctypes
import weakref
from pathlib import Path

import torch
from batched.contest import address, raise_text, stream
from batched.nvidia import Library
from batched.row import Row
from rows import library_of

CUFFT = "libcufft.so.12"
FORWARD, INVERSE = -1, 1


class Cufft:
    def __init__(self, row: Row, count: int) -> None:
        kind, self.execute = {"f32": (0x29, "cufftExecC2C"), "f64": (0x69, "cufftExecZ2Z")}[row.precision]
        self.library, self.plan = Library(CUFFT), ctypes.c_int()
        self.library.call("cufftPlan1d", ctypes.byref(self.plan), row.n, kind, count)
        weakref.finalize(self, self.library.call, "cufftDestroy", self.plan)
        self.library.call("cufftSetStream", self.plan, stream())

    def launch(self, signals: torch.Tensor, output: torch.Tensor, response: torch.Tensor | None) -> None:
        """A convolution is three kernels, of which the product is PyTorch's."""
        self.library.call(self.execute, self.plan, address(signals), address(output), FORWARD)
        if response is not None:
            output.mul_(response)
            self.library.call(self.execute, self.plan, address(output), address(output), INVERSE)


class Cufftdx:
    def __init__(self, row: Row, cache: Path) -> None:
        self.n = row.n
        self.library = ctypes.CDLL(str(library_of(row, cache).resolve()))
        self.library.launch.restype = ctypes.c_char_p
        self.signals_per_block: int = self.library.signals_per_block(row.n)

    def launch(self, signals: torch.Tensor, output: torch.Tensor, response: torch.Tensor | None) -> None:
        operands = map(address, (signals, output, response))
        raise_text(self.library.launch(self.n, *operands, ctypes.c_longlong(len(signals)), stream()))


def versions(row: Row, cache: Path) -> str:
    number = Cufftdx(row, cache).library.version()
    return f"cuFFTDx {number // 10000}.{number // 100 % 100}.{number % 100}, cuFFT {Library(CUFFT).version('cufft')}"
