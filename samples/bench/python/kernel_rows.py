"""The speed of a kernel that Python compiled, beside that of its C++ build."""

import ctypes
from collections.abc import Iterator
from pathlib import Path

import mathdx
import torch
from figure import LINEAR, Figure, Layer
from library import RowError
from measure import microseconds
from problem import Data

SHAPES = [(4096, 4096, 4096), (8192, 3072, 768), (1024, 1024, 1024), (1, 4096, 4096)]
TARGET = 0.98
ROUNDS = 41


def measure_shape(library: ctypes.CDLL, m: int, n: int, k: int) -> Figure:
    linear = mathdx.load(LINEAR)["sample::linear"]

    def from_python(copy: int) -> None:
        layer = layers[copy]
        linear(mathdx.pipeline(layer.x, layer.w.T, layer.y), layer.bias)

    def from_cpp(copy: int) -> None:
        layer = layers[copy]
        pointers = [ctypes.c_void_p(each.data_ptr()) for each in (layer.x, layer.w, layer.bias, layer.y)]
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        if not library.linear(*pointers, *map(ctypes.c_longlong, (m, n, k)), stream):
            raise RowError("the C++ build's launch failed")

    for data in (Data(is_exact=True), Data(is_exact=False)):
        with torch.device("cuda"):
            layers = [Layer(m, n, k, data) for _ in range(data.copies(2 * (m + n) * k))]
        for run in (from_python, from_cpp):
            run(0)
            layers[0].check(run.__name__, layers[0].y)
    ours, theirs = microseconds([from_python, from_cpp], len(layers), ROUNDS)
    return Figure(f"kernel: {m}x{n}x{k}", ours, "its C++ build", theirs, TARGET)


def rows(path: Path) -> Iterator[Figure]:
    library = ctypes.CDLL(str(path.resolve()))
    library.linear.restype = ctypes.c_bool
    for shape in SHAPES:
        yield measure_shape(library, *shape)
