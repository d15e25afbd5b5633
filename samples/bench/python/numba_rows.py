"""Times kernels of numba.cuda beside the same kernels in C++. Needs a GPU, and PyTorch for data and references."""

import statistics
from collections.abc import Callable, Iterator
from typing import Any

import mathdx
import numpy as np
import torch
from mathdx.device import MAX_ALIGNMENT, Matmul, copy, copy_wait, make_tensor, pipeline_extensions
from numba import cuda

Launch = Callable[[], object]
Pair = tuple[Launch, Launch]

CPP = """
#include <cuda_fp16.h>
#include <mathdx/mathdx.hpp>
using namespace mathdx;

constexpr descriptor tile{.size = {SIZE}, .precision = {PRECISION}, .arrangement = {row_major, col_major, row_major},
                          .alignment = 16, .block_size = THREADS, .static_block_dim = true};
using input = matmul_type<tile>::a_value_type;
using output = matmul_type<tile>::c_value_type;
"""

CPP_BATCHED = """
[[mathdx::matmul(mm, tile)]]
__global__ void kernel(const input* a, const input* b, output* c) {
  const size_t i = blockIdx.x;
  auto [sa, sb] = mm.shared();
  mm.copy(make_tensor(a + i * mm.a_size, mm.get_layout_gmem_a()), sa, 16);
  mm.copy(make_tensor(b + i * mm.b_size, mm.get_layout_gmem_b()), sb, 16);
  copy_wait();
  mm.execute(sa, sb).store(make_tensor(c + i * mm.c_size, mm.get_layout_gmem_c()));
}
"""

CPP_TWO_STAGES = """
[[mathdx::matmul(mm, tile)]] [[mathdx::matmul(second, tile)]]
__global__ void kernel(const input* a, const input* b, output* c, int n, int k) {
  const size_t row = blockIdx.x * mm.m, col = blockIdx.y * mm.n;
  auto now = mm.shared();
  auto [later_a, later_b] = second.shared();
  decltype(now) next{later_a, later_b};
  auto acc = mm.get_accumulator();
  for (int first = 0; first <= k; first += mm.k) {
    copy_wait();
    if (first < k) {
      mm.copy(make_tensor(a + row * k + first, mm.get_layout_gmem_a(k)), next.a, 16);
      mm.copy(make_tensor(b + col * k + first, mm.get_layout_gmem_b(k)), next.b, 16);
    }
    if (first > 0) mm.execute(now.a, now.b, acc);
    const auto used = now;
    now = next;
    next = used;
  }
  acc.store(make_tensor(c + row * n + col, mm.get_layout_gmem_c(n)));
}
"""

CPP_PIPELINED = """
[[mathdx::matmul(mm, tile, {.with_pipeline = true, .pipeline_depth = 4})]]
__global__ void kernel(device_pipeline<input, input, void> p, output* c, int n) {
  auto t = mm.get_tile(p, blockIdx.x, blockIdx.y);
  auto acc = mm.get_accumulator();
  t.execute(acc);
  acc.store(make_tensor(c + size_t{blockIdx.x} * mm.m * n + blockIdx.y * mm.n, mm.get_layout_gmem_c(n)));
}
"""


def describe(size: tuple[int, int, int], dtype: Any, threads: int, body: str) -> tuple[Any, Any]:
    """The product for Numba, and the C++ kernel."""
    precision = (dtype, dtype, np.promote_types(dtype, np.float32))
    order = ("row_major", "col_major", "row_major")
    options: dict[str, Any] = {
        "alignment": MAX_ALIGNMENT,
        "static_block_dim": True,
        "with_pipeline": body is CPP_PIPELINED,
    }
    mm = Matmul(size, precision, "real", arrangement=order, block_size=threads, **options)
    names = [f"f{8 * np.dtype(each).itemsize}" for each in precision]
    defines = {"SIZE": ",".join(map(str, size)), "PRECISION": ",".join(names), "THREADS": str(threads)}
    return mm, mathdx.compile(CPP + body, defines=defines).kernel


def batched(mm: Any, cpp: Any, a: Any, b: Any, c: Any) -> Pair:
    a_layout, b_layout = mm.suggest_layout_smem_a(), mm.suggest_layout_smem_b()

    def kernel(a: Any, b: Any, c: Any) -> None:
        i, shared = cuda.blockIdx.x, cuda.shared.array(0, mm.a_value_type, alignment=16)
        sa, sb = make_tensor(shared, a_layout), make_tensor(shared[a_layout.cosize :], b_layout)
        copy(make_tensor(a[i], mm.get_layout_gmem_a()), sa, 16)
        copy(make_tensor(b[i], mm.get_layout_gmem_b()), sb, 16)
        copy_wait()
        acc = mm.get_accumulator()
        mm.execute(sa, sb, acc)
        acc.partition_and_store(make_tensor(c[i], mm.get_layout_gmem_c()))

    size = mm.get_shared_storage_size_ab(a_layout, b_layout)
    ours = cuda.jit(kernel, launch_bounds=(mm.block_size, 1))[len(a), mm.block_dim, 0, size]
    arrays, weights = [cuda.as_cuda_array(each) for each in (a, b.mT, c)], b.mT
    return lambda: ours(*arrays), lambda: cpp(a, weights, c, grid=len(a))


def two_stages(mm: Any, cpp: Any, a: Any, b: Any, c: Any) -> Pair:
    (m, n, k), a_layout, b_layout = mm.size, mm.suggest_layout_smem_a(), mm.suggest_layout_smem_b()
    stage = a_layout.cosize + b_layout.cosize

    def kernel(a: Any, b: Any, c: Any) -> None:
        row, col, depth = cuda.blockIdx.x * m, cuda.blockIdx.y * n, a.shape[1]
        rows, cols = a[row : row + m], b[:, col : col + n]
        shared = cuda.shared.array(0, mm.a_value_type, alignment=16)
        now = make_tensor(shared, a_layout), make_tensor(shared[a_layout.cosize :], b_layout)
        later = make_tensor(shared[stage:], a_layout), make_tensor(shared[stage + a_layout.cosize :], b_layout)
        acc = mm.get_accumulator()
        for first in range(0, depth + 1, k):
            copy_wait()
            if first < depth:
                copy(make_tensor(rows[:, first : first + k], mm.get_layout_gmem_a(depth)), later[0], 16)
                copy(make_tensor(cols[first : first + k], mm.get_layout_gmem_b(depth)), later[1], 16)
            if first > 0:
                mm.execute(now[0], now[1], acc)
            now, later = later, now
        acc.partition_and_store(make_tensor(c[row : row + m, col : col + n], mm.get_layout_gmem_c(c.shape[1])))

    grid, size = (c.shape[0] // m, c.shape[1] // n), 2 * mm.get_shared_storage_size_ab(a_layout, b_layout)
    ours = cuda.jit(kernel, launch_bounds=(mm.block_size, 1))[grid, mm.block_dim, 0, size]
    arrays, weights = [cuda.as_cuda_array(each) for each in (a, b, c)], b.T
    return lambda: ours(*arrays), lambda: cpp(a, weights, c, c.shape[1], a.shape[1], grid=grid)


def pipelined(mm: Any, cpp: Any, a: Any, b: Any, c: Any) -> Pair:
    m, n, _ = mm.size

    def kernel(pipeline: Any, c: Any) -> None:
        i, j = cuda.blockIdx.x, cuda.blockIdx.y
        tile = pipeline.get_tile(cuda.shared.array(0, np.byte, alignment=pipeline.buffer_alignment), i, j)
        acc = mm.get_accumulator()
        tile.execute(acc)
        acc.partition_and_store(
            make_tensor(c[i * m : (i + 1) * m, j * n : (j + 1) * n], mm.get_layout_gmem_c(c.shape[1]))
        )
        tile._del()

    grid, pipeline, result = (
        (c.shape[0] // m, c.shape[1] // n),
        mm.suggest_device_pipeline(4, a, b),
        cuda.as_cuda_array(c),
    )
    jitted = cuda.jit(kernel, extensions=pipeline_extensions, launch_bounds=(mm.block_size, 1))
    ours = jitted[grid, pipeline.block_dim, 0, pipeline.buffer_size]
    return lambda: ours(pipeline, result), lambda: cpp(mathdx.pipeline(a, b), c, c.shape[1], grid=grid)


# The kernel and its C++, the tile, the inputs' type, the threads, and the whole problem: [batches,] m, n, k.
ROWS = [
    (batched, CPP_BATCHED, (64, 64, 64), np.float16, 128, (32768, 64, 64, 64)),
    (batched, CPP_BATCHED, (32, 32, 32), np.float64, 128, (32768, 32, 32, 32)),
    (two_stages, CPP_TWO_STAGES, (128, 128, 64), np.float16, 256, (4096, 4096, 4096)),
    (two_stages, CPP_TWO_STAGES, (128, 128, 16), np.float32, 256, (4096, 4096, 1024)),
    (pipelined, CPP_PIPELINED, (128, 128, 64), np.float16, 256, (4096, 4096, 4096)),
    (pipelined, CPP_PIPELINED, (128, 256, 64), np.float16, 256, (8192, 4096, 4096)),
]


def microseconds(launch: Launch, count: int = 10) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    launch()  # the host queues the rest while this one runs
    start.record()
    for _ in range(count):
        launch()
    end.record()
    end.synchronize()
    return float(1000 * start.elapsed_time(end) / count)


def measure(
    make: Any, body: str, tile: Any, dtype: Any, threads: int, problem: tuple[int, ...]
) -> tuple[str, float, float]:
    *batches, m, n, k = problem
    mm, cpp = describe(tile, dtype, threads, body)
    kind, wide = (getattr(torch, np.dtype(each).name) for each in (dtype, mm.c_value_type))
    a = torch.randn(*batches, m, k, dtype=kind, device="cuda")
    b = torch.randn(*batches, n, k, dtype=kind, device="cuda").mT
    c = torch.empty(*batches, m, n, dtype=wide, device="cuda")
    name = f"Numba, {make.__name__.replace('_', ' ')}, {np.dtype(dtype).name}, tile {'x'.join(map(str, tile))}"
    launches = make(mm, cpp, a, b, c)
    # Each of k additions errs by at most a unit in the last place of a sum of magnitudes, in the reference too.
    expected, bound = a.double() @ b.double(), 2 * k * torch.finfo(wide).eps * (a.double().abs() @ b.double().abs())
    for launch in launches:
        c.fill_(torch.nan)
        launch()
        if not ((c - expected).abs() <= bound).all():
            raise SystemExit(f"{name}: a result is wrong")
    rounds = [[microseconds(launch) for launch in launches] for _ in range(9)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    return name, ours, theirs


def rows() -> Iterator[tuple[str, float, float]]:
    """A name, and the microseconds from Numba and from C++."""
    for row in ROWS:
        yield measure(*row)


if __name__ == "__main__":
    for name, ours, theirs in rows():
        print(f"{name:<50} {ours:8.1f} us, C++ {theirs:8.1f} us: {theirs / ours:.2f}")
