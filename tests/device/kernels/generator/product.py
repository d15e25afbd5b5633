"""Draws a product's descriptor, and the matrices that it multiplies."""

from dataclasses import dataclass

from .kernel import ARRANGEMENTS, BF16, E4M3, F16, F32, F64, I8, I32, TF32, Kernel, Type, braces, ceil_div


@dataclass(frozen=True)
class Tile:
    m: int
    n: int
    k: int
    precision: Type  # of A and B
    orders: tuple[str, str, str]

    @property
    def sum(self) -> Type:
        return {I8: I32, F64: F64}.get(self.precision, F32)

    def keys(self) -> dict[str, object]:
        return {
            "size": braces(self.m, self.n, self.k),
            "precision": braces(self.precision.precision, self.precision.precision, self.sum.precision),
            "arrangement": braces(*self.orders),
        }


@dataclass(frozen=True)
class Problem:
    m: int
    n: int
    k: int
    batches: int
    offsets: tuple[int, ...]  # empty without groups

    @property
    def batches_or_groups(self) -> int:
        return len(self.offsets) - 1 if self.offsets else self.batches

    @property
    def c_shape(self) -> tuple[int, int, int]:
        return self.m, self.n, self.batches


def draw_orders(kernel: Kernel) -> tuple[str, str, str]:
    if kernel.chance(0.5):
        return "row_major", "col_major", "row_major"
    return kernel.pick(*ARRANGEMENTS), kernel.pick(*ARRANGEMENTS), kernel.pick(*ARRANGEMENTS)


def draw_tile(kernel: Kernel) -> Tile:
    """Mostly small, because the time to compile follows the accumulator's registers."""
    precision = kernel.weighted({F16: 8, BF16: 4, I8: 2, TF32: 1, E4M3: 1, F32: 0.5, F64: 0.5})
    if precision in (F32, F64) or (precision == E4M3 and kernel.architecture == "sm_80"):
        return Tile(kernel.pick(16, 32), kernel.pick(16, 32), kernel.pick(4, 8), precision, draw_orders(kernel))
    m = kernel.weighted({64: 12, 128: 5, 32: 2, 192: 0.5, 256: 0.5, 48: 1, 40: 0.5})
    n = kernel.weighted({16: 8, 32: 8, 48: 1, 64: 2, 128: 0.3, 8: 1, 24: 1, 20: 0.5})
    k = kernel.weighted({32: 4, 64: 4, 128: 2, 48: 0.5}) // precision.size
    return Tile(m, n, k, precision, draw_orders(kernel))


def draw_shared_layouts(kernel: Kernel, tile: Tile) -> dict[str, object]:
    """The key, if any, that gives `shared()` plain layouts."""
    if kernel.chance(0.7):
        return {}
    extents = zip(((tile.m, tile.k), (tile.k, tile.n), (tile.m, tile.n)), tile.orders, strict=True)
    padded = [(cols if order == "row_major" else rows) + kernel.pick(0, 1, 8) for (rows, cols), order in extents]
    return {"shared_leading_dimension": kernel.pick("suggested", braces(*padded))}


def draw_extent(kernel: Kernel, tile_extent: int, most_tiles: int) -> int:
    """Mostly with an edge tile."""
    whole = kernel.random.randint(1, most_tiles) * tile_extent
    return whole if kernel.chance(0.2) else whole - kernel.random.randrange(tile_extent)


def draw_problem(kernel: Kernel, tile: Tile) -> Problem:
    m, n, k = draw_extent(kernel, tile.m, 4), draw_extent(kernel, tile.n, 5), draw_extent(kernel, tile.k, 12)
    kind = kernel.weighted({"plain": 5, "batched": 2, "grouped": 3})
    if kind != "grouped":
        return Problem(m, n, k, kernel.pick(2, 3) if kind == "batched" else 1, ())
    cuts = [kernel.random.randint(0, m) for _ in range(kernel.pick(1, 2, 3))]
    if kernel.chance(0.4):
        cuts.append(kernel.pick(0, m, *cuts))  # an empty group
    return Problem(m, n, k, 1, (0, *sorted(cuts), m))


class Product:
    """One of the kernel's attributes, with the matrices of its whole problem."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.tile = tile = draw_tile(kernel)
        self.problem = problem = draw_problem(kernel, tile)
        self.keys = tile.keys()
        if kernel.chance(0.25):
            self.keys["whole_rows"] = "true"
        self.mm = kernel.product("mm", self.keys)
        self.stored = F32 if tile.precision in (F16, BF16, TF32) and kernel.chance(0.1) else tile.precision
        self.c_type = kernel.pick(I32, I32, I8) if tile.sum == I32 else kernel.pick(tile.sum, F16, BF16)
        a_batches = kernel.pick(1, problem.batches, problem.batches)
        self.a = kernel.matrix("a", self.stored, (problem.m, problem.k, a_batches), tile.orders[0], filled=True)
        self.b = self.make_b()
        self.c = kernel.matrix("c", self.c_type, problem.c_shape, tile.orders[2], filled=False)
        self.offsets = "nullptr"
        if problem.offsets:
            self.offsets = kernel.name("offsets")
            kernel.setup.add(f"const int* {self.offsets} = test.on_device({braces(*problem.offsets)});")

    def make_b(self) -> str:
        shape = (self.problem.k, self.problem.n, self.problem.batches_or_groups)
        return self.kernel.matrix("b", self.stored, shape, self.tile.orders[1], filled=True)

    @property
    def tile_counts(self) -> tuple[int, int]:
        return ceil_div(self.problem.m, self.tile.m), ceil_div(self.problem.n, self.tile.n)
