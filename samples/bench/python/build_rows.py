"""The time from a kernel's source to its result. Each run of this script is a new process for one contestant."""

import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import mathdx
import torch
from figure import LINEAR, Figure, Layer
from library import RowError
from problem import Data

EDITS = 5
CACHED_LIMIT = 0.2e6  # microseconds


def edited(path: Path, old: str, new: str, folder: Path, floor: int) -> Path:
    source = path.read_text()
    if source.count(old) != 1:
        raise RowError(f"{path} must hold '{old}' once")
    copy = folder / f"edit_{floor}{path.suffix}"
    copy.write_text(source.replace(old, new))
    return copy


def microseconds_to_result(who: str, layer: Layer, folder: Path, floor: int) -> float:
    """The edit moves the ReLU's floor."""
    if who == "Triton":
        path = edited(Path(__file__).with_name("triton_linear.py"), "<= 0, 0", f"<= {floor}, {floor}", folder, floor)
    else:
        path = edited(LINEAR, "<= 0 ? 0", f"<= {floor} ? {floor}", folder, floor)
    if who == "one tile":
        edited(path, "{.precision", "{.size = {128, 256, 64}, .precision", folder, floor)
    torch.cuda.synchronize()
    start = time.perf_counter()
    if who == "Triton":
        runpy.run_path(str(path))["linear"](layer.x, layer.w, layer.bias, layer.y)
    else:
        mathdx.load(path)["sample::linear"](mathdx.pipeline(layer.x, layer.w.T, layer.y), layer.bias)
    torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    layer.check(who, layer.y, floor)
    return seconds * 1e6


def in_new_process(who: str, folder: str, floors: range) -> list[float]:
    caches = {"MATHDX_CACHE": f"{folder}/mathdx", "TRITON_CACHE_DIR": f"{folder}/triton"}
    command = [sys.executable, __file__, who, folder, *map(str, floors)]
    ended = subprocess.run(command, env=os.environ | caches, capture_output=True, text=True, check=False)
    if ended.returncode != 0:
        raise RowError(f"{who}: {ended.stderr}")
    return [float(each) for each in ended.stdout.split()]


def rows() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = (in_new_process(who, folder, range(1 + EDITS)) for who in ("ours", "Triton"))
        (cached,), (theirs_cached,) = (in_new_process(who, folder, range(1)) for who in ("ours", "Triton"))
        tiled = in_new_process("one tile", folder, range(EDITS))
    their_edit = statistics.median(theirs[1:])
    yield Figure("build: the first ever", ours[0], "Triton", theirs[0])
    yield Figure("build: an edit", statistics.median(ours[1:]), "Triton", their_edit, 1.0)
    yield Figure("build: an edit, with Triton's one tile", statistics.median(tiled), "Triton", their_edit)
    yield Figure("build: cached, in a new process", cached, "the limit", CACHED_LIMIT, 1.0)
    yield Figure("build: cached, in a new process", cached, "Triton", theirs_cached)


def main(who: str, folder: str, *floors: str) -> None:
    if who == "Triton":
        import triton.language  # noqa: F401  # imports do not count
    torch.set_default_device("cuda")
    layer = Layer(1024, 1024, 1024, Data(is_exact=True))
    for floor in floors:
        print(microseconds_to_result(who, layer, Path(folder), int(floor)))


if __name__ == "__main__":
    main(*sys.argv[1:])
