"""Draws views of matrices, each with the reference for what it reads as, or for where it writes."""

from dataclasses import dataclass, replace

from .kernel import (
    ARRANGEMENTS,
    BF16,
    E4M3,
    F16,
    F32,
    I8,
    INPUT_BOUND,
    U8,
    Kernel,
    Shape,
    Type,
    braces,
    ceil_div,
)

UINT4, INT4, E2M1 = Type("u8", "uint4x2", 1), Type("u8", "int4x2", 1), Type("u8", "e2m1x2", 1)
E8M0 = Type("u8", "e8m0", 1)
FOUR_BITS = (UINT4, INT4, E2M1)
LARGEST_CODE, LARGEST_SCALE = 15, 4
# How often a combining store may meet one element, through each map of a view.
REPEATS = 2
MAPS_OF_ROWS, MAPS_OF_COLS = ("rows_at", "paged"), ("cols_at", "paged_cols")


@dataclass(frozen=True)
class Operand:
    matrix: str  # as it is stored
    view: str  # on the host
    values: str  # in the reference; an output's are the numbers of the stored elements
    bound: int = INPUT_BOUND
    is_plain: bool = False  # the view is all of `matrix`, as it is


@dataclass(frozen=True)
class Scaling:
    rows: int
    cols: int
    scales: Type
    zeros: Type | None


@dataclass(frozen=True)
class Recipe:
    """What two B operands must share."""

    stored: Type
    base: str = "matrix"  # or "windows", whose leading dimension is under its extent, or "patches"
    maps: tuple[str, ...] = ()  # from the stored matrix outwards
    scaling: Scaling | None = None


def draw_maps(kernel: Kernel, count: int, kinds: tuple[str, ...] = MAPS_OF_ROWS + MAPS_OF_COLS) -> tuple[str, ...]:
    return tuple(kernel.weighted({kind: 2 if kind.endswith("at") else 1 for kind in kinds}) for _ in range(count))


def draw_scaling(kernel: Kernel, role: str, precision: Type) -> Scaling:
    """Every value that it gives is exact in the precision."""
    along_k = kernel.pick(32, 64, 128, 128, 96) if precision == E4M3 else kernel.pick(1, 5, 16, 32, 32, 48, 64, 128)
    across = kernel.pick(1, 1, 1, 1, 2, 7, 16, 128)
    rows, cols = (across, along_k) if role == "a" else (along_k, across)
    zeros = kernel.pick(F32, F16, BF16, U8, UINT4) if precision != E4M3 else kernel.pick(F32, U8)
    return Scaling(rows, cols, kernel.pick(F32, F16, BF16, E8M0), zeros if kernel.chance(0.35) else None)


def draw_weights(kernel: Kernel, role: str, precision: Type) -> Recipe:
    """Values of 4 or 8 bits, mostly with scales."""
    stored = kernel.weighted({UINT4: 3, INT4: 2, E2M1: 2, I8: 1.5, E4M3: 0 if precision == I8 else 1.5})
    if precision == I8 or kernel.chance(0.2):
        return Recipe(stored)
    return Recipe(stored, scaling=draw_scaling(kernel, role, precision))


def draw_recipe(kernel: Kernel, role: str, precision: Type, stored: Type, order: str) -> Recipe:
    """For the input `role`, which is "a" or "b"."""
    recipe = Recipe(stored)
    if kernel.chance(0.3):
        recipe = draw_weights(kernel, role, precision)
    elif precision != I8 and kernel.chance(0.7 if precision == E4M3 else 0.15):
        recipe = Recipe(stored, scaling=draw_scaling(kernel, role, precision))
    base = kernel.weighted({"matrix": 6, "windows": 1, "patches": 2 if order == "row_major" else 0})
    is_view = recipe != Recipe(stored) or base != "matrix"
    count = kernel.weighted({0: 8 if is_view else 0, 1: 5, 2: 2, 3: 0 if base == "patches" else 0.5})
    if precision == E4M3 and recipe.scaling and kernel.chance(0.9):  # a partial sum has one scale
        maps = draw_maps(kernel, count, MAPS_OF_ROWS if role == "a" else MAPS_OF_COLS)
        return replace(recipe, base="matrix", maps=maps)
    return replace(recipe, base=base, maps=draw_maps(kernel, count))


def draw_divisor(kernel: Kernel, of: int, liked: tuple[int, ...]) -> int:
    divisors = [each for each in range(1, of + 1) if of % each == 0]
    return kernel.weighted({each: 8 if each in liked else 1 for each in divisors})


def draw_places(kernel: Kernel, count: int, bound: int, repeats: int) -> list[int]:
    """Each of those below `bound` comes at most `repeats` times. A few are outside."""
    places = [place for _ in range(repeats) for place in range(bound)]
    if kernel.chance(0.8):
        kernel.random.shuffle(places)
    share_outside = kernel.pick(0, 0.1, 0.1)
    return [
        places[nth] if nth < len(places) and not kernel.chance(share_outside) else kernel.pick(-1, bound, 2**31 - 1)
        for nth in range(count)
    ]


@dataclass(frozen=True)
class Call:
    """A member of a view, and the function of the same name in the reference."""

    name: str
    arguments: str
    reference_arguments: str

    def on(self, operand: Operand) -> Operand:
        view = f"{operand.view}.{self.name}({self.arguments})"
        values = f"model::{self.name}({operand.values}, {self.reference_arguments})"
        return Operand(operand.matrix, view, values, operand.bound)


def draw_map(kernel: Kernel, kind: str, shape: Shape, repeats: int) -> tuple[Call, Shape]:
    """Gives a view of `shape` from one of the shape that it returns."""
    rows, cols, batches = shape
    extent = rows if kind in MAPS_OF_ROWS else cols
    if kind.endswith("at"):
        bound = ceil_div(extent, kernel.random.randint(1, repeats)) + kernel.pick(0, 3, 16)
        index = kernel.ints("index", draw_places(kernel, extent, bound, repeats))
        call = Call(kind, f"{index}.data<int>(), {extent}", f"initial({index})")
    else:
        page = draw_divisor(kernel, extent, (8, 16, 32, 64, 128))
        sequences = batches if kernel.chance(0.8) else 1
        listed = sequences * extent // page
        pages = ceil_div(listed, repeats) + kernel.pick(0, 1, 2)
        bound = pages * page + kernel.pick(0, 0, 0, page // 2)
        table = kernel.ints("table", draw_places(kernel, listed, ceil_div(bound, page), repeats), sequences)
        some = [kernel.random.randint(extent // 2, extent) for _ in range(5)]
        least = 0 if sequences > 1 else extent
        lengths = kernel.ints("lengths", [kernel.pick(least, extent, extent + 5, *some) for _ in range(sequences)])
        arguments = f"view<const int>({table}), {page}, {lengths}.data<int>()"
        call = Call(kind, arguments, f"initial({table}), {page}, initial({lengths})")
        if sequences > 1 and kernel.chance(0.8):
            batches = 1
    return call, (bound, cols, batches) if kind in MAPS_OF_ROWS else (rows, bound, batches)


def draw_calls(kernel: Kernel, maps: tuple[str, ...], shape: Shape, repeats: int) -> tuple[list[Call], Shape]:
    calls: list[Call] = []
    for kind in reversed(maps):
        call, shape = draw_map(kernel, kind, shape, repeats)
        calls.insert(0, call)
    return calls, shape


@dataclass(frozen=True)
class Sweep:
    """A filter's way along one direction of an image."""

    pixels: int
    places: int
    filter: int
    stride: int
    padding: int
    dilation: int

    def __str__(self) -> str:
        return braces(self.pixels, self.places, self.filter, self.stride, self.padding, self.dilation)


def draw_sweep(kernel: Kernel, places: int, taps: int) -> Sweep:
    stride, dilation = kernel.pick(1, 1, 2, 3), kernel.pick(1, 1, 1, 2)
    padded = (places - 1) * stride + (taps - 1) * dilation + 1 + kernel.random.randrange(stride)
    padding = min(kernel.pick(0, 1, 1, 2), (padded - 1) // 2)
    return Sweep(padded - 2 * padding, places, taps, stride, padding, dilation)


def draw_patches(kernel: Kernel, rows: int, cols: int) -> tuple[Call, Shape]:
    """Its `arguments` follow the pointer to the image."""
    sweeps = []
    for _ in ("down", "across"):
        places = draw_divisor(kernel, rows, tuple(range(3, 17)))
        taps = kernel.pick(*(each for each in (1, 2, 3, 3, 3, 5) if cols % each == 0))
        sweeps.append(draw_sweep(kernel, places, taps))
        rows, cols = rows // places, cols // taps
    down, across = sweeps
    members = ("filter", "stride", "padding", "dilation")
    window = braces(*(f".{each} = {braces(getattr(down, each), getattr(across, each))}" for each in members))
    call = Call("patches", f"{rows}, {down.pixels}, {across.pixels}, {cols}), {window}", f"{down}, {across}")
    return call, (rows * down.pixels * across.pixels, cols, 1)


def plain_input(kernel: Kernel, stem: str, of: Type, shape: Shape, order: str | None) -> Operand:
    matrix = kernel.matrix(stem, of, shape, order, filled=True)
    return Operand(matrix, f"view<const {of.name}>({matrix})", f"initial({matrix})", is_plain=True)


def in_memory(
    kernel: Kernel, stem: str, of: Type, shape: Shape, order: str, ld: int | None, choices: tuple[int, ...]
) -> Operand:
    """A matrix that need not be one of the harness: it lies in a row of `choices`, which are codes if `of` has any."""
    rows, cols, batches = shape
    inner, outer = (cols, rows) if order == "row_major" else (rows, cols)
    is_aligned = kernel.chance(0.8)
    if ld is None:
        ld = ceil_div(inner, 32) * 32 if is_aligned else inner + kernel.pick(0, 1, 3)
    stride = (outer - 1) * ld + inner
    if is_aligned:
        stride = ceil_div(stride, 32) * 32
    name, has_pairs = kernel.name(stem), of in FOUR_BITS
    length = ceil_div(batches * stride, 2 if has_pairs else 1)
    spec = braces(of.precision, 1, length, "row_major", length, 0 if is_aligned else 1)
    kernel.setup.add(f"const auto& {name} = test.{'pairs_of' if has_pairs else 'any_of'}({spec}, {braces(*choices)});")
    view = f"matrix({name}.data<const {of.name}>(), {rows}, {cols}, {order}, {ld})"
    if batches > 1:
        view += f".batched({batches}, {stride})"
    memory = f"model::nibbles(initial({name}))" if has_pairs else f"initial({name})"
    if decoder := {INT4: "int4", E2M1: "twice_e2m1", E8M0: "e8m0"}.get(of):
        memory = f"model::{decoder}({memory})"
    steps = braces(ld, 1, stride) if order == "row_major" else braces(1, ld, stride)
    return Operand(name, view, f"model::strided({memory}, {rows}, {cols}, {batches}, {steps})", LARGEST_CODE)


def draw_stored(kernel: Kernel, stem: str, recipe: Recipe, shape: Shape, order: str) -> Operand:
    inner = shape[1] if order == "row_major" else shape[0]
    short = kernel.pick(0, 0, 1, 8, 32, inner // 2) % inner
    ld = {"matrix": None, "windows": short, "patches": inner}[recipe.base]
    if recipe.stored in FOUR_BITS:
        # Only an even scale makes the halves of e2m1 whole.
        left_out = (1, 3, 9, 11) if recipe.stored == E2M1 and not recipe.scaling else ()
        codes = tuple(code for code in range(LARGEST_CODE + 1) if code not in left_out)
        return in_memory(kernel, stem, recipe.stored, shape, order, ld, codes)
    if ld is None:
        return plain_input(kernel, stem, recipe.stored, shape, order)
    numbers = tuple(range(-INPUT_BOUND, INPUT_BOUND + 1))
    return replace(in_memory(kernel, stem, recipe.stored, shape, order, ld, numbers), bound=INPUT_BOUND)


def draw_factors(kernel: Kernel, recipe: Recipe, stored: Operand, shape: Shape) -> tuple[str, Operand]:
    """Gives the call of `scaled`, if there is one, and `stored` with the values that it then has."""
    unit = 2 if recipe.stored == E2M1 else 1
    if not (scaling := recipe.scaling):
        return "", replace(stored, values=f"{stored.values} / 2") if unit == 2 else stored
    rows, cols, batches = shape
    block = scaling.rows, scaling.cols

    def factors(stem: str, of: Type, choices: tuple[int, ...]) -> tuple[str, str]:
        own = ceil_div(rows, block[0]), ceil_div(cols, block[1]), kernel.pick(1, batches, batches)
        made = in_memory(kernel, stem, of, own, kernel.pick(*ARRANGEMENTS), None, choices)
        return made.view, f"model::spread({made.values}, {block[0]}, {block[1]}, {stored.values})"

    choices = (127, 128, 129) if scaling.scales == E8M0 else (1, 2, 3, LARGEST_SCALE, -1, -2)
    views, scales = factors(
        "scales", scaling.scales, tuple(x for x in choices if unit == 1 or x in (128, 129, 2, 4, -2))
    )
    values, bound = stored.values, stored.bound
    if scaling.zeros:
        largest = LARGEST_CODE if scaling.zeros == UINT4 else INPUT_BOUND
        view, zeros = factors("zeros", scaling.zeros, tuple(range(largest + 1)))
        views, values, bound = f"{views}, {view}", f"({values} - {unit} * {zeros})", bound + largest
    scaled = Operand(stored.matrix, stored.view, f"{values} * {scales} / {unit}", bound * LARGEST_SCALE)
    return f".scaled<{scaling.rows}, {scaling.cols}>({views})", scaled


def draw_input(kernel: Kernel, stem: str, recipe: Recipe, shape: Shape, order: str) -> Operand:
    """An image has no batches, so its view may have one in place of `shape`'s."""
    calls, stored_shape = draw_calls(kernel, recipe.maps, shape, repeats=3)
    if recipe.base == "patches":
        window, stored_shape = draw_patches(kernel, *stored_shape[:2])
    stored = draw_stored(kernel, stem, recipe, stored_shape, order)
    scaled, operand = draw_factors(kernel, recipe, stored, stored_shape)
    if recipe.base == "patches":
        view = f"patches(image({operand.view}.data, {window.arguments})"
        operand = replace(window.on(operand), view=view)
    scaled_after = kernel.random.randint(0, len(calls))  # it means the same anywhere
    for call in calls[:scaled_after]:
        operand = call.on(operand)
    operand = replace(operand, view=operand.view + scaled)
    for call in calls[scaled_after:]:
        operand = call.on(operand)
    return operand


def draw_output(
    kernel: Kernel, stem: str, of: Type, shape: Shape, order: str | None, *, mapped: bool, combines: bool
) -> Operand:
    maps = draw_maps(kernel, kernel.weighted({1: 3, 2: 1}) if mapped else 0)
    calls, stored_shape = draw_calls(kernel, maps, shape, REPEATS if combines else 1)
    matrix = kernel.matrix(stem, of, stored_shape, order, filled=combines)
    operand = Operand(matrix, f"view<{of.name}>({matrix})", f"model::numbered{stored_shape}", is_plain=True)
    for call in calls:
        operand = call.on(operand)
    return operand
