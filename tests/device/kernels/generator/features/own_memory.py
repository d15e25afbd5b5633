"""The kernel's own shared memory and barriers, beside the library's."""

from ..epilogue import Epilogue, feature
from ..kernel import I32


def draw_barrier(e: Epilogue) -> str:
    if e.kernel.chance(0.5):
        return e.threads.barrier
    return f'asm volatile("bar.sync {e.kernel.pick(1, 1, 2, 3)}, %0;" : : "r"({e.threads.count}) : "memory");'


@feature(2)
def staged(e: Epilogue) -> None:
    """The tile leaves through shared memory, by other threads than hold it."""
    m, n = e.tile.m, e.tile.n
    row_stride, col_stride = e.kernel.pick((n, 1), (n + 1, 1), (1, m), (1, m + 4))
    memory = e.kernel.shared_array("staging", e.tile.sum, max(m * row_stride, n * col_stride))
    out, barrier = e.output("staged"), draw_barrier(e)
    e.device(
        f"acc.store(make_tensor({memory}, make_layout<{m}, {n}>(strides{{{row_stride}, {col_stride}}})));", barrier
    )
    with e.each_element():
        e.device(f"rows_of({out}, tile)(row, tile.col + col) = {memory}[row * {row_stride} + col * {col_stride}];")
    e.device(barrier)
    e.reference(f"test.expect({out}, x);")


@feature(0.7)
def reshaped(e: Epilogue) -> None:
    """The tile is written as it is, and read as half as many rows of twice the length."""
    m, n = e.tile.m, e.tile.n
    memory = e.kernel.shared_array("staging", e.tile.sum, m * n)
    out, barrier = e.output("reshaped"), draw_barrier(e)
    e.device(f"auto staging = make_tensor({memory}, make_layout<{m}, {n}, row_major>());", "acc.store(staging);")
    e.device(barrier, f"const auto wide = reshape_view<{m // 2}, {2 * n}>(staging);")
    with e.each_element():
        e.device(f"rows_of({out}, tile)(row, tile.col + col) = wide(row / 2, row % 2 * {n} + col);")
    e.device(barrier)
    e.reference(f"test.expect({out}, x);")


@feature(1.5, needs_tile=False)
def table(e: Epilogue) -> None:
    """Filled before any product and read back after all, so a stage that overlaps it shows."""
    kernel = e.kernel
    length = kernel.weighted({13: 3, 509: 3, 6007: 3, 20011: 1})
    memory = kernel.shared_array("table", I32, length)
    each = f"for (int at = threadIdx.x; at < {length}; at += blockDim.x)"
    kernel.prologue.add(f"{each} {memory}[at] = at % 7;", "__syncthreads();")
    e.grow(term=6)
    entry = f"{memory}[({e.row} * 131 + {e.col}) % {length}]"
    e.device(f"acc.transform([&]({e.sum} x, int row, int col) {{ return x + {entry}; }});")
    e.reference(f"x = x + (tiles.row() * 131 + tiles.col()) % {length} % 7;")
    out = kernel.output("kept", I32, (1, length, 1), "row_major")
    kernel.ending.add(f"if (blockIdx.x == 0) {each} {out}(0, at) = {memory}[at];")
    e.reference(f"test.expect({out}, counting({length}) % 7);")
