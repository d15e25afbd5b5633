"""Queues, on a source or on tensors, and a loop over k with them."""

from dataclasses import dataclass

from .kernel import Kernel, Type, ceil_div
from .product import Tile
from .views import Operand


@dataclass(frozen=True)
class Queue:
    """It is `from_a` or `from_b` in the kernel."""

    mm: str
    operand: str
    matrix: str
    has_source: bool

    def make(self) -> str:
        return f"auto from_{self.operand} = {self.mm}.queue_{self.operand}({self.matrix if self.has_source else ''});"

    def push(self, i: str, j: str, batch: str) -> str:
        if self.has_source:
            return f"from_{self.operand}.push({i}, {j}, {batch});"
        return self.push_from(f"{self.matrix}.batch({batch})", i, j)

    def push_from(self, view: str, i: str, j: str) -> str:
        return f"from_{self.operand}.push(get_tile({view}, {self.mm}.{self.operand}_dim, {i}, {j}));"


def draw_queue(kernel: Kernel, mm: str, operand: str, given: Operand, stored: Type, *, as_tiles: bool = True) -> Queue:
    """A source can only serve a matrix that is cut `as_tiles` from its first row on."""
    kernel.products[mm].setdefault("pipeline_depth", kernel.pick(2, 2, 3, 4))
    if not given.is_plain:
        source = f"{operand}_source<{mm}_descriptor, source_name<{{}}>>"
        return Queue(mm, operand, kernel.deduced("source", given.view, source), has_source=True)
    matrix = given.matrix
    queue = Queue(mm, operand, matrix, as_tiles and kernel.chance(0.7))
    if queue.has_source:
        source = f"{operand}_source<{mm}_descriptor, {stored.name}>"
        kernel.parameter(source, matrix, f"view<const {stored.name}>({matrix})")
    else:
        kernel.view(matrix, f"const {stored.name}")
    return queue


def multiply_by_queues(
    kernel: Kernel,
    mm: str,
    matrices: tuple[Operand, Operand],
    tile: Tile,
    stored: Type,
    k: int,
    *,
    grouped: bool,
    into: str,
) -> None:
    """Declares the accumulator `into`, with the product for the kernel's `tile`."""
    a = draw_queue(kernel, mm, "a", matrices[0], stored, as_tiles=not grouped)
    b = draw_queue(kernel, mm, "b", matrices[1], stored)
    steps = ceil_div(k, tile.k)
    ahead = kernel.random.randrange(int(str(kernel.products[mm]["pipeline_depth"])))
    code = kernel.body
    code.add(a.make(), b.make(), f"auto {into} = {mm}.get_accumulator();")
    with code.block(f"for (int step = 0; step < {steps + ahead}; ++step)"):
        with code.block(f"if (step < {steps})"):
            if grouped:
                code.add(a.push_from(f"rows_of({a.matrix}, tile)", "0", "step"))
            else:
                code.add(a.push(f"tile.row / {tile.m}", "step", "tile.batch"))
            code.add(b.push("step", f"tile.col / {tile.n}", "tile.batch"))
        if ahead:
            code.add(f"if (step < {ahead}) continue;")
        if kernel.chance(0.3):
            code.add(f"{mm}.execute_async(from_a.front(), from_b.front(), {into});", f"{into}.wait();")
        else:
            code.add(f"{mm}.execute(from_a.front(), from_b.front(), {into});")
        code.add("from_a.pop();", "from_b.pop();")
