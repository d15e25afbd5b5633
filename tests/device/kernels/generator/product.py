"""Draws a product's descriptor, and the matrices that it multiplies."""

from dataclasses import dataclass, replace

from .kernel import ARRANGEMENTS, BF16, E4M3, F16, F32, F64, I8, I32, TF32, Kernel, Shape, Type, braces, ceil_div
from .views import Operand, Recipe, draw_input, draw_maps, draw_output, draw_recipe, draw_weights, plain_input

Sizes = tuple[tuple[int, int, int], ...]

USUAL_ORDERS = ("row_major", "col_major", "row_major")
# Of 16-bit inputs. The wide ones decode a B of 4 or 8 bits in registers, and the tall ones an A.
NARROW_FORMS: Sizes = (
    (128, 32, 64),
    (128, 48, 32),
    (64, 32, 64),
    (64, 48, 64),
    (16, 64, 64),
    (32, 64, 128),
    (8, 64, 128),
)
WIDE_FORMS: Sizes = ((16, 128, 64), (8, 128, 128), (32, 128, 128), (64, 128, 64), (16, 128, 256))
TALL_FORMS: Sizes = ((128, 8, 128), (128, 24, 64), (128, 16, 256))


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
    def c_shape(self) -> Shape:
        return self.m, self.n, self.batches


def draw_orders(kernel: Kernel) -> tuple[str, str, str]:
    if kernel.chance(0.5):
        return USUAL_ORDERS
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


def draw_forms(kernel: Kernel, family: Sizes) -> list[Tile]:
    """One is of the family, and mostly the others too."""
    precision = kernel.weighted({F16: 8, BF16: 8, I8: 1, TF32: 1, E4M3: 0 if kernel.architecture == "sm_80" else 2})
    orders = draw_orders(kernel) if family == NARROW_FORMS or kernel.chance(0.3) else USUAL_ORDERS
    sizes = kernel.random.sample(family, kernel.pick(2, 2, 2, 3))
    if kernel.chance(0.3):
        sizes[-1] = kernel.pick(*NARROW_FORMS)
    if precision.size == 1:
        sizes = [(ceil_div(m, 16) * 16, ceil_div(n, 16) * 16, max(k, 128)) for m, n, k in sizes]
    elif precision == TF32:
        sizes = [(m, n, k // 4) for m, n, k in sizes]
    return [Tile(m, n, k, precision, orders) for m, n, k in dict.fromkeys(sizes)]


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
    m = draw_extent(kernel, tile.m, 4)
    n = draw_extent(kernel, tile.n, 5 if tile.n < 128 else 2)
    k = draw_extent(kernel, tile.k, 12 if tile.k <= 128 else 4)
    if kernel.has_views:  # pages and filters must divide them
        units = kernel.pick(1, 1, 4, 16), kernel.pick(1, 1, 8, 16), kernel.pick(1, 8, 32, 48, 64, 72)
        m, n, k = (ceil_div(extent, unit) * unit for extent, unit in zip((m, n, k), units, strict=True))
    kind = kernel.weighted({"plain": 5, "batched": 2, "grouped": 3})
    if kind != "grouped":
        return Problem(m, n, k, kernel.pick(2, 3) if kind == "batched" else 1, ())
    cuts = [kernel.random.randint(0, m) for _ in range(kernel.pick(1, 2, 3))]
    if kernel.chance(0.4):
        cuts.append(kernel.pick(0, m, *cuts))  # an empty group
    return Problem(m, n, k, 1, (0, *sorted(cuts), m))


class Product:
    """One of the kernel's attributes, with the matrices of its whole problem."""

    def __init__(self, kernel: Kernel, viewable: str = "", *, has_tile: bool = True) -> None:
        """`viewable` names those of "abc" that its loop can take as views."""
        self.kernel, self.has_tile = kernel, has_tile
        family = NARROW_FORMS
        if has_tile:
            self.tile = tile = draw_tile(kernel)
            self.keys = tile.keys()
        else:
            family = kernel.weighted({NARROW_FORMS: 4, WIDE_FORMS: 4 if kernel.has_views else 1, TALL_FORMS: 1})
            forms = draw_forms(kernel, family)
            self.tile = tile = kernel.pick(*forms)  # which only sizes the problem
            self.keys = tile.keys() | {"forms": braces(*(f"tile_form({t.m}, {t.n}, {t.k})" for t in forms))}
            del self.keys["size"]
        self.problem = problem = draw_problem(kernel, tile)
        if kernel.chance(0.25 if has_tile else 0.1):
            self.keys["whole_rows"] = "true"
        self.mm = kernel.product("mm", self.keys)
        self.stored = F32 if tile.precision in (F16, BF16, TF32) and kernel.chance(0.1) else tile.precision
        self.c_type = kernel.pick(I32, I32, I8) if tile.sum == I32 else kernel.pick(tile.sum, F16, BF16)
        self.offsets = f"{kernel.ints('offsets', problem.offsets)}.data<int>()" if problem.offsets else "nullptr"

        if problem.offsets and "c" not in viewable:  # a source has no groups
            viewable = viewable.replace("a", "")
        self.recipes = self.draw_recipes(viewable, {WIDE_FORMS: "b", TALL_FORMS: "a"}.get(family))
        a_batches = kernel.pick(1, problem.batches, problem.batches)
        self.a = self.make_input("a", (problem.m, problem.k, a_batches), tile.orders[0])
        self.b = self.make_b()
        self.combines = kernel.pick("add", "add", "max", "min") if self.c_type != I8 and kernel.chance(0.15) else None
        mapped = kernel.has_views and "c" in viewable and kernel.chance(0.35 if self.recipes else 1)
        self.c = draw_output(
            kernel, "c", self.c_type, problem.c_shape, tile.orders[2], mapped=mapped, combines=bool(self.combines)
        )

    def draw_recipes(self, viewable: str, decoded: str | None) -> dict[str, Recipe]:
        """For the inputs that are views. `decoded` is the one that the forms can decode in registers."""
        kernel, tile = self.kernel, self.tile
        if not kernel.has_views:
            return {}
        if decoded and kernel.chance(0.8):
            weights = replace(draw_weights(kernel, decoded, tile.precision), maps=draw_maps(kernel, kernel.chance(0.2)))
            other = {"b" if decoded == "a" else "a": Recipe(self.stored, maps=draw_maps(kernel, 1))}
            return {decoded: weights} | (other if kernel.chance(0.25) else {})
        roles = kernel.weighted({"a": 3, "b": 3, "ab": 3, "": 1}) if "c" in viewable else kernel.pick("b", "ab", "ab")
        return {
            role: draw_recipe(kernel, role, tile.precision, self.stored, tile.orders["ab".index(role)])
            for role in roles
            if role in viewable
        }

    def make_input(self, role: str, shape: Shape, order: str) -> Operand:
        if role in self.recipes:
            return draw_input(self.kernel, role, self.recipes[role], shape, order)
        return plain_input(self.kernel, role, self.stored, shape, order)

    def make_b(self) -> Operand:
        return self.make_input(
            "b", (self.problem.k, self.problem.n, self.problem.batches_or_groups), self.tile.orders[1]
        )

    @property
    def tile_counts(self) -> tuple[int, int]:
        return ceil_div(self.problem.m, self.tile.m), ceil_div(self.problem.n, self.tile.n)
