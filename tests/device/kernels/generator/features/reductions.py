"""Reductions of rows, of columns and of the whole tile."""

from ..epilogue import Epilogue, feature
from ..kernel import I32
from .slices import WHOLE, draw_part

OPERATIONS = {"add": "x + y", "max": "x < y ? y : x", "min": "x < y ? x : y"}


def draw_operation(e: Epilogue, terms: int) -> tuple[str, str]:
    """As the kernel and the reference write it. Leaves room to subtract the result from each element."""
    name = e.kernel.pick(*OPERATIONS)
    e.grow(factor=terms + 1 if name == "add" else 2)
    return f"[]({e.sum} x, {e.sum} y) {{ return {OPERATIONS[name]}; }}", f"reduction::{name}"


def reduce_along(e: Epilogue, axis: str, across: str) -> None:
    use = e.kernel.pick("store", "for_each", "subtract")
    part = draw_part(e, across) if use == "subtract" else WHOLE
    operation, reduction = draw_operation(e, e.tile.n if axis == "row" else e.tile.m)
    if axis == "col" or "whole_rows" not in e.product.keys:
        e.device(f"__shared__ reduction_buffer<{e.mm}> buffer;")
        operation += ", buffer"
    e.device(f"auto results = {part.accumulator}.reduce_{axis}s({operation});")
    e.reference(f"const values results = tiles.reduced(x, scope::{axis}s, {reduction}, {part.mask});")
    if use == "subtract":
        e.device(f"{part.accumulator}.transform([]({e.sum} x, {e.sum} result) {{ return x - result; }}, results);")
        e.reference(f"x = where({part.mask}, x - results, x);")
        return

    # The results go to the tile's first column, or its first row, of a matrix as large as C.
    order = "col_major" if axis == "row" else "row_major"
    out = e.kernel.matrix("reduced", I32, e.problem.c_shape, order, filled=use == "for_each")
    e.device(f"int* first = &{e.kernel.view(out, 'int')}.batch(tile.batch)(tile.row, tile.col);")
    written = f"equal(tiles.{across}_in_tile(), 0)"
    if use == "store":
        as_int = f".map([]({e.sum} x) {{ return int(x); }})" if e.kernel.chance(0.4) else ""
        e.device(f"results{as_int}.store(first);")
        e.reference(f"test.expect({out}, results, {written});")
    else:
        e.device(f"results.for_each([&]({e.sum} x, int at) {{ atomicAdd(first + at, int(x)); }});")
        e.reference(f"test.expect({out}, initial({out}) + results, {written});")


@feature(2.5)
def reduce_rows(e: Epilogue) -> None:
    reduce_along(e, "row", "col")


@feature(2)
def reduce_cols(e: Epilogue) -> None:
    reduce_along(e, "col", "row")


@feature(1.5)
def reduce_tile(e: Epilogue) -> None:
    part = draw_part(e, "row", "col")
    operation, reduction = draw_operation(e, e.tile.m * e.tile.n)
    e.device(f"const {e.sum} result = {part.accumulator}.reduce({operation});")
    e.reference(f"const values result = tiles.reduced(x, scope::tile, {reduction}, {part.mask});")
    if part == WHOLE and e.kernel.chance(0.5):
        out = e.kernel.view(e.kernel.matrix("total", I32, e.problem.c_shape, None, filled=True), "int")
        add = f"atomicAdd(&{out}.batch(tile.batch)(tile.row, tile.col), int(result));"
        e.device(f"if ({e.threads.rank} == 0 && tile.rows > 0) {add}")
        written = "equal(tiles.row_in_tile() + tiles.col_in_tile(), 0)"
        e.reference(f"test.expect({out}, initial({out}) + result, {written});")
    else:
        e.device(f"{part.accumulator}.transform([&]({e.sum} x) {{ return x - result; }});")
        e.reference(f"x = where({part.mask}, x - result, x);")
