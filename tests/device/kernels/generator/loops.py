"""The ways in which a kernel goes through a product's tiles and its k."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from . import steps
from .epilogue import WHOLE_BLOCK, Epilogue, Threads
from .kernel import Kernel, braces, ceil_div
from .product import Product, draw_shared_layouts
from .queues import multiply_by_queues
from .views import Operand


def store_c(e: Epilogue, c: str) -> None:
    product, stored = e.product, e.product.c.matrix
    e.store(c, product.c, product.c_type, product.combines)
    if product.c.is_plain and not product.combines and e.kernel.chance(0.15):
        out = e.output("read_back", product.c_type)
        if stored not in e.kernel.variables:
            e.kernel.view(stored, f"const {product.c_type.name}")
        e.device(e.threads.barrier)
        with e.each_element():
            e.device(f"rows_of({out}, tile)(row, tile.col + col) = rows_of({stored}, tile)(row, tile.col + col);")
        e.reference(f"test.expect({out}, x);")


def write_epilogue(
    product: Product, threads: Threads, c: str | None, second_b: Operand | None = None, a: Operand | None = None
) -> None:
    """Draws the features, and stores the result to `c`, or else to a new matrix. `a` is A after any functor."""
    kernel, problem, tile = product.kernel, product.problem, product.tile
    a = a or product.a
    e = Epilogue(product, threads, a.bound)
    with kernel.reference.block():
        e.reference(
            f"const tiling tiles{braces(*problem.c_shape, tile.m, tile.n, braces(*problem.offsets))};",
            f"values x = tiles.product({a.values}, {product.b.values});",
        )
        if second_b:
            e.bound *= 3
            e.device(f"acc.transform([]({e.sum} x, {e.sum} y) {{ return x - 2 * y; }}, other);")
            e.reference(f"x = x - 2 * tiles.product({a.values}, {second_b.values});")
        for _ in range(kernel.weighted({0: 1, 1: 4, 2: 4, 3: 2})):
            feature = e.draw_feature()
            in_helper = kernel.helper(feature.__name__, "acc", "tile") if kernel.chance(0.25) else None
            with in_helper or kernel.body.block(), kernel.reference.block():
                feature(e)
        if c:
            store_c(e, c)
        else:
            out = e.output("result")
            e.device(f"acc.store(tile.of({out}));")
            e.reference(f"test.expect({out}, x);")


def make_pipeline(product: Product, with_steps: str = "") -> tuple[str, Operand | None]:
    """Draws the keys that both kinds of pipeline have. Gives the parameter, and the second B if there is one."""
    kernel, keys = product.kernel, product.keys
    keys["with_pipeline"] = "true"
    if product.has_tile and kernel.chance(0.5):
        keys["pipeline_depth"] = kernel.pick(2, 2, 3, 4, 5)
    if kernel.chance(0.35):
        shapes = [(2, 1), (1, 2), (2, 2), (4, 1), (1, 4), (1, 1)]
        if kernel.cluster_blocks > 1 and kernel.chance(0.9):
            shapes = [(m, n) for m, n in shapes if m * n == kernel.cluster_blocks]
        m, n = kernel.pick(*shapes)
        keys["cluster"] = braces(m, n)
        if m * n > 1:
            kernel.cluster = m, n
    second_b = product.make_b() if kernel.chance(0.2) else None
    if second_b:
        keys["b_operands"] = 2

    stored, c_type = product.stored.name, product.c_type.name
    groups = f".grouped({product.problem.batches_or_groups}, {product.offsets})" if product.problem.offsets else ""
    views = [product.a.view + groups, *(b.view for b in (product.b, second_b) if b), product.c.view + groups]
    made = f"make_pipeline({', '.join(views)}){with_steps}"
    if product.recipes or with_steps or not product.c.is_plain:
        return kernel.deduced("p", made), second_b
    return kernel.parameter(f"device_pipeline<{stored}, {stored}, {c_type}>", kernel.name("p"), made), second_b


def for_each_tile(kernel: Kernel, *, has_tile: bool = True) -> None:
    product = Product(kernel, "abc", has_tile=has_tile)
    mm = product.mm
    has_steps = kernel.has_views and product.tile.precision in steps.PRECISIONS and kernel.chance(0.25)
    stepped = steps.draw_steps(product) if has_steps else None
    pipeline, second_b = make_pipeline(product, stepped.call if stepped else "")
    if has_tile and kernel.chance(0.5):
        product.keys["schedule"] = kernel.weighted({"ping_pong": 8, "cooperative": 1, "suggested": 1})
    if kernel.chance(0.3):
        product.keys["split_k"] = kernel.pick(1, 2, 2, 3, 4, 7)
    group = mm if has_tile else "tile"
    threads = Threads(f"int({group}.thread_rank())", f"{group}.block_size", f"{group}.sync();")
    opening = f"{mm}.for_each_tile({pipeline}, [&](auto& acc, {'auto& other, ' if second_b else ''}auto tile)"
    for c in ["tile.c()", None] if kernel.chance(0.08) else ["tile.c()"]:
        functor, a = "", product.a
        if stepped:
            functor, a = f", {stepped.function}", replace(a, values=stepped.a, bound=stepped.bound)
        elif not product.recipes and kernel.chance(0.08):
            functor = f", []({product.stored.name} x) {{ return {product.tile.sum.name}(-float(x)); }}"
            a = replace(a, values=f"0 - {a.values}")
        with kernel.body.block(opening, f"{functor});"):
            write_epilogue(product, threads, c, second_b, a)


@contextmanager
def own_order(product: Product) -> Iterator[None]:
    """A loop over `i`, `j` and `batch` for any grid. With groups, some of its tiles lie outside the product."""
    kernel = product.kernel
    kernel.needs_grid = True
    counts = list(zip(("i", "j", "batch"), (*product.tile_counts, product.problem.batches_or_groups), strict=True))
    kernel.random.shuffle(counts)
    indices, total = [], 1
    for name, count in counts:
        indices.append(f"{name} = index / {total} % {count}")
        total *= count
    first, blocks = "blockIdx.y * gridDim.x + blockIdx.x", "gridDim.x * gridDim.y"
    with kernel.body.block(f"for (int index = {first}; index < {total}; index += {blocks})"):
        kernel.body.add(f"const int {', '.join(indices)};")
        yield


def get_tile(kernel: Kernel) -> None:
    product = Product(kernel, "abc")
    mm, code = product.mm, kernel.body
    pipeline, second_b = make_pipeline(product)
    accumulators = ["acc", "other"] if second_b else ["acc"]
    with code.block():
        code.add(f"auto tile = {mm}.get_tile({pipeline}, {kernel.pick('0, 0', 'blockIdx.x, 0')});")
        with own_order(product):
            code.add("tile.reset_tile(i, j, batch);")
            code.add(*(f"auto {name} = {kernel.pick(mm, 'tile')}.get_accumulator();" for name in accumulators))
            if kernel.chance(0.3):
                steps = kernel.pick("1", "2", "1 + blockIdx.x % 3")
                code.add(f"do tile.execute({', '.join(accumulators)}, {steps}); while (tile.k_steps() > 0);")
            else:
                code.add(f"tile.execute({', '.join(accumulators)});")
            write_epilogue(product, WHOLE_BLOCK, "tile.c()", second_b)


@contextmanager
def own_tiles(product: Product) -> Iterator[None]:
    """For a product with no pipeline. What is added inside must declare `acc`."""
    kernel, problem, tile = product.kernel, product.problem, product.tile
    if kernel.chance(0.3):
        product.keys["static_block_dim"] = "true"
    offsets = kernel.parameter("const int*", kernel.name("offsets"), product.offsets) if problem.offsets else "nullptr"
    with own_order(product):
        place = f"{problem.m}, {problem.n}, {offsets}, i, j, batch"
        kernel.body.add(f"const own_tile<{tile.m}, {tile.n}, {tile.orders[2]}> tile({place});")
        kernel.body.add("if (tile.rows <= 0) continue;")
        yield
        write_epilogue(product, WHOLE_BLOCK, f"tile.of({kernel.view(product.c.matrix, product.c_type.name)})")


def copies(kernel: Kernel) -> None:
    product = Product(kernel)
    mm, code = product.mm, kernel.body
    a, b = (kernel.view(each.matrix, f"const {product.stored.name}") for each in (product.a, product.b))
    product.keys.update(draw_shared_layouts(kernel, product.tile))
    group, barrier = kernel.pick(("", WHOLE_BLOCK.barrier), (f"{mm}.", f"{mm}.sync();"))
    with own_tiles(product):
        code.add(f"auto [sa, sb] = {mm}.shared();", f"auto acc = {mm}.get_accumulator();")
        with code.block(f"for (int step = 0; step < {ceil_div(product.problem.k, product.tile.k)}; ++step)"):
            code.add(
                f"{group}copy(get_tile(rows_of({a}, tile), {mm}.a_dim, 0, step), sa);",
                f"{group}copy(get_tile({b}.batch(batch), {mm}.b_dim, step, j), sb);",
                f"{group}copy_wait();",
                f"{mm}.execute(sa, sb, acc);",
                barrier,
            )


def queues(kernel: Kernel) -> None:
    product = Product(kernel, "ab")
    problem, matrices = product.problem, (product.a, product.b)
    with own_tiles(product):
        grouped = bool(problem.offsets)
        multiply_by_queues(
            kernel, product.mm, matrices, product.tile, product.stored, problem.k, grouped=grouped, into="acc"
        )


LOOPS: dict[Callable[[Kernel], None], float] = {for_each_tile: 12, get_tile: 4, copies: 2, queues: 2}
