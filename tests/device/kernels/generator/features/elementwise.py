"""Features in which each element is on its own."""

from ..epilogue import Epilogue, feature
from ..kernel import BF16, F16, F32, I8, I32, INPUT_BOUND
from .slices import draw_part


@feature(2, needs_tile=False)
def coordinates(e: Epilogue) -> None:
    part = draw_part(e, "row", "col")
    e.grow(term=10)
    term = f"({e.row} + 3 * {e.col} + 5 * tile.batch) % 11"
    e.device(f"{part.accumulator}.transform([&]({e.sum} x, int row, int col) {{ return x + {term}; }});")
    e.reference(f"x = where({part.mask}, x + (tiles.row() + 3 * tiles.col() + 5 * tiles.batch()) % 11, x);")


@feature(1.5, needs_tile=False)
def bias(e: Epilogue) -> None:
    if e.kernel.chance(0.5):
        axis, given = "row", e.kernel.input("bias", e.tile.sum, (e.problem.m, 1, e.problem.batches), "col_major")
    else:
        axis, given = "col", e.kernel.input("bias", e.tile.sum, (1, e.problem.n, e.problem.batches), "row_major")
    e.grow(term=INPUT_BOUND)
    e.device(
        f"auto terms = {e.mm if e.product.has_tile else 'tile'}.make_{axis}_vector({e.sum}(0));",
        f"terms.load({given}.batch(tile.batch).data + tile.{axis}, tile.{axis}s);",
        f"acc.transform([]({e.sum} x, {e.sum} term) {{ return x + term; }}, terms);",
    )
    e.reference(f"x = x + initial({given});")


@feature(1.5, needs_tile=False)
def residual(e: Epilogue) -> None:
    stored = e.kernel.pick(I32, I8) if e.tile.sum == I32 else e.kernel.pick(F32, F16, BF16)
    given = e.kernel.input("residual", stored, e.problem.c_shape)
    e.grow(term=INPUT_BOUND)
    e.device(f"acc.transform([]({e.sum} x, {stored.name} r) {{ return x - {e.sum}(float(r)); }}, tile.of({given}));")
    e.reference(f"x = x - initial({given});")


@feature(0.7)
def gated(e: Epilogue) -> None:
    """Two slices of one accumulator meet, as in a gated unit with one B."""
    e.product.keys["whole_rows"] = "true"
    half = e.tile.n // 2
    e.grow(factor=2)
    combine = f"[&]({e.sum} x, {e.sum} y, int, int col) {{ return {e.col} + {half} < {e.problem.n} ? x - y : x; }}"
    e.device(f"slice_cols<0, {half}>(acc).transform({combine}, slice_cols<{half}, {half}>(acc));")
    e.reference(f"x = where(tiles.col_in_tile() < {half}, x - shifted(x, {half}), x);")


@feature(1, needs_tile=False)
def mapped(e: Epilogue) -> None:
    to = e.kernel.pick(F32, I32)
    out = e.output("mapped", to)
    e.device(f"acc.map([]({e.sum} x) {{ return {to.name}(x < 0 ? -x : x); }}).store(tile.of({out}));")
    e.reference(f"test.expect({out}, where(x < 0, 0 - x, x));")


@feature(1, needs_tile=False)
def scattered(e: Epilogue) -> None:
    """Adds, so that an element that is visited twice shows."""
    part = draw_part(e, "row", "col")
    out = e.kernel.view(e.kernel.matrix("scattered", I32, e.problem.c_shape, None, filled=True), "int")
    add = f"atomicAdd(&{out}.batch(tile.batch)({e.row}, {e.col}), int(x));"
    e.device(f"{part.accumulator}.for_each([&]({e.sum} x, int row, int col) {{ {add} }});")
    e.reference(f"test.expect({out}, initial({out}) + x, {part.mask});")


@feature(1, needs_tile=False)
def blended(e: Epilogue) -> None:
    out = e.kernel.view(e.kernel.matrix("blended", e.tile.sum, e.problem.c_shape, None, filled=True), e.sum)
    e.limit(2**22)
    e.device(f"acc.axpby({e.sum}(2), {e.sum}(-3), tile.of({out}));")
    e.reference(f"test.expect({out}, 2 * x - 3 * initial({out}));")
