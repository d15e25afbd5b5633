"""Products and queues inside an epilogue."""

from ..epilogue import EXACT_IN_ALL, WHOLE_BLOCK, Epilogue, feature
from ..kernel import BF16, F16, F32, I8, TF32, Type, ceil_div
from ..product import Tile, draw_extent, draw_orders, draw_shared_layouts
from ..queues import draw_queue, multiply_by_queues
from ..views import Recipe, draw_input, draw_recipe, plain_input


def add_product(e: Epilogue, tile: Tile, **keys: object) -> str:
    if e.kernel.chance(0.3):
        keys["static_block_dim"] = "true"
    return e.kernel.product("second", tile.keys() | keys)


def draw_group(e: Epilogue, second: str) -> tuple[str, str]:
    """What goes before `copy` and `copy_wait`, and the barrier to match."""
    if e.threads == WHOLE_BLOCK and e.kernel.chance(0.5):
        return "", WHOLE_BLOCK.barrier
    return f"{second}.", f"{e.kernel.pick(second, e.mm)}.sync();"


def draw_follower(e: Epilogue, m: int, precision: Type) -> Tile:
    """A product whose A is the accumulator."""
    e.limit(EXACT_IN_ALL)
    return Tile(m, e.kernel.pick(8, 16, 16, 32), e.tile.n, precision, draw_orders(e.kernel))


def weights_shape(e: Epilogue, tile: Tile) -> tuple[int, int, int]:
    return e.problem.n, tile.n, e.problem.batches


def weights_tile(e: Epilogue, second: str, weights: str) -> str:
    return f"get_tile({weights}.batch(tile.batch), {second}.b_dim, tile.col / {e.tile.n}, 0)"


def expect_products(e: Epilogue, second: str, tile: Tile, weights: str, row_index: str = "0") -> str:
    """Gives the tensor that takes the tile's product with `weights`."""
    out = e.kernel.output("chained", tile.sum, (e.problem.m, e.product.tile_counts[1] * tile.n, e.problem.batches))
    e.reference(f"test.expect({out}, tiles.tile_products(x, initial({weights})));")
    return f"get_tile(rows_of({out}, tile), {second}.c_dim, {row_index}, tile.col / {e.tile.n})"


@feature(2)
def chained_in_registers(e: Epilogue) -> None:
    tile = draw_follower(e, e.tile.m, e.kernel.pick(F16, BF16))
    e.product.keys["whole_rows"] = "true"
    second = add_product(e, tile, shared="shared_b", whole_rows="true")
    a = "acc" if e.tile.sum == F32 else f"acc.map([]({e.sum} x) {{ return float(x); }})"
    weights = plain_input(e.kernel, "weights", tile.precision, weights_shape(e, tile), tile.orders[1])
    out = expect_products(e, second, tile, weights.matrix)
    if e.kernel.chance(0.4):
        queue = draw_queue(e.kernel, second, "b", weights, tile.precision)
        batch = "tile.batch" if e.problem.batches > 1 else "0"
        e.device(queue.make(), queue.push(f"tile.col / {e.tile.n}", "0", batch))
        e.device(f"{second}.execute({a}, from_b.front()).store({out});", "from_b.pop();")
    else:
        group, barrier = draw_group(e, second)
        given = e.kernel.view(weights.matrix, f"const {tile.precision.name}")
        e.device(f"auto w = {second}.shared();", f"{group}copy({weights_tile(e, second, given)}, w);")
        e.device(f"{group}copy_wait();", f"{second}.execute({a}, w).store({out});", barrier)


@feature(2)
def chained_in_shared_memory(e: Epilogue) -> None:
    tile = draw_follower(e, e.tile.m, e.kernel.weighted({F16: 3, BF16: 2, TF32: 1, I8: 1}))
    second = add_product(e, tile, **draw_shared_layouts(e.kernel, tile))
    weights = e.kernel.input("weights", tile.precision, weights_shape(e, tile))
    group, barrier = draw_group(e, second)
    e.device(
        f"auto [hidden, w] = {second}.shared();",
        "acc.store(hidden);",
        f"{group}copy({weights_tile(e, second, weights)}, w);",
        f"{group}copy_wait();",
        f"{second}.execute(hidden, w).store({expect_products(e, second, tile, weights)});",
        barrier,
    )


@feature(1)
def chained_per_warp(e: Epilogue) -> None:
    """Each warp takes strips of 16 rows."""
    tile = draw_follower(e, 16, e.kernel.pick(F16, BF16))
    second = add_product(e, tile, execution="per_warp", shared="shared_b")
    weights = e.kernel.input("weights", tile.precision, weights_shape(e, tile))
    memory = e.kernel.shared_array("hidden", tile.precision, e.tile.m * e.tile.n)
    e.device(
        f"auto hidden = make_tensor({memory}, make_layout<{e.tile.m}, {e.tile.n}, {tile.orders[0]}>());",
        "acc.store(hidden);",
        e.threads.barrier,
    )
    warp, warps = f"{second}.product_index()", f"{second}.products_per_block"
    with e.kernel.body.block(f"if ({warp} < {warps})"):
        e.device(f"auto w = {second}.shared();", f"{second}.copy({weights_tile(e, second, weights)}, w);")
        e.device(f"{second}.copy_wait();")
        with e.kernel.body.block(f"for (int strip = {warp}; strip < {ceil_div(e.tile.m, 16)}; strip += {warps})"):
            out = expect_products(e, second, tile, weights, "strip")
            e.device(f"{second}.execute(get_tile(hidden, {second}.a_dim, strip, 0), w).store({out});")
    e.device(e.threads.barrier)


@feature(1.5)
def queued_product(e: Epilogue) -> None:
    """Another product for the same tile, as a low-rank update is, through queues."""
    kernel, problem = e.kernel, e.problem
    tile = Tile(e.tile.m, e.tile.n, kernel.pick(16, 16, 32, 32, 24, 40), kernel.pick(F16, BF16), draw_orders(kernel))
    second = add_product(e, tile)
    k = draw_extent(kernel, tile.k, 5)
    a = plain_input(kernel, "left", tile.precision, (problem.m, k, problem.batches), tile.orders[0])
    recipe = Recipe(tile.precision)
    if kernel.has_views and kernel.chance(0.5):
        recipe = draw_recipe(kernel, "b", tile.precision, tile.precision, tile.orders[1])
    b = draw_input(kernel, "right", recipe, (k, problem.n, problem.batches_or_groups), tile.orders[1])
    multiply_by_queues(kernel, second, (a, b), tile, tile.precision, k, grouped=bool(problem.offsets), into="update")
    out = e.output("update", F32)
    e.device(f"update.store(tile.of({out}));")
    e.reference(f"test.expect({out}, tiles.product({a.values}, {b.values}));")
