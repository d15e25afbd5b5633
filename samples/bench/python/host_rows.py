"""The host's time for a call, on a problem so small that the GPU keeps up."""

from collections.abc import Callable, Iterator
from typing import Any

import mathdx
import mathdx.torch
import torch
from figure import LINEAR, Figure, Layer, host_microseconds
from problem import Data

TARGET = 1 / 1.5
CALLS = 200


def rows() -> Iterator[Figure]:
    with torch.device("cuda"):
        layer = Layer(64, 128, 64, Data(is_exact=True))
    x, w, bias, y = layer.x, layer.w, layer.bias, layer.y
    b, linear = w.T, mathdx.load(LINEAR)["sample::linear"]
    linear(mathdx.pipeline(x, b, y), bias)
    layer.check("the kernel", y)
    layer.check("matmul", (mathdx.matmul(x, b, dtype=torch.float32) + bias).relu())

    # Each has the peer that allocates its output if it does.
    peers = {"torch.mm(out=)": lambda: torch.mm(x, b, out=y), "torch.mm": lambda: torch.mm(x, b)}
    ours: dict[str, tuple[Callable[[], Any], str]] = {
        "a kernel, with its pipeline": (lambda: linear(mathdx.pipeline(x, b, y), bias), "torch.mm(out=)"),
        "matmul": (lambda: mathdx.matmul(x, b), "torch.mm"),
        "matmul with an epilogue": (
            lambda: mathdx.matmul(x, b, epilogue="fmaxf(x + bias[col], 0)", bias=bias),
            "torch.mm",
        ),
        "the linear operator": (lambda: mathdx.torch.linear(x, w, bias, activation="relu"), "torch.mm"),
    }
    for name in ("matmul with an epilogue", "the linear operator"):
        layer.check(name, ours[name][0]())
    times = host_microseconds([*peers.values(), *(call for call, _ in ours.values())], CALLS, waits=False)
    time_of = dict(zip([*peers, *ours], times, strict=True))
    for name, (_, peer) in ours.items():
        yield Figure(f"host: {name}", time_of[name], peer, time_of[peer], TARGET)
