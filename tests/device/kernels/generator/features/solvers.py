"""Solvers inside an epilogue, on the systems of harness/linear_system.hpp."""

from dataclasses import dataclass

from ..epilogue import EXACT_IN_ALL, Epilogue, feature
from ..kernel import ARRANGEMENTS, I32, Kernel, braces
from .floating import Values, draw_values, store_tile

# Each with what it does to A.
SOLVES = {
    "solve": "non_transposed",
    "solve_transposed": "transposed",
    "solve_conj_transposed": "conj_transposed",
    "solve_right": "transposed",
    "inverse": "non_transposed",
}


@dataclass(frozen=True)
class Shape:
    m: int
    n: int
    scope: dict[str, object]  # the keys that give a block several problems
    is_accumulator: bool = False


def draw_shape(e: Epilogue, values: Values) -> Shape:
    """Small, because the time to compile follows the size."""
    kernel, tile = e.kernel, e.tile
    if tile.n <= tile.m and tile.m * tile.n * values.size <= 8192 and kernel.chance(0.4):
        return Shape(tile.m, tile.n, {}, is_accumulator=True)
    scope, largest = kernel.pick(
        ({}, 40),
        ({"problems_per_block": "suggested"}, 12),
        ({"execution": "per_warp"}, 20),
        ({"execution": "per_thread"}, 4),
    )
    n = kernel.random.randint(2, min(largest if values.size == 4 else largest * 3 // 4, tile.n))
    return Shape(n + kernel.random.randint(1, largest // 2) if kernel.chance(0.15) else n, n, dict(scope))


def draw_method(kernel: Kernel, shape: Shape) -> tuple[dict[str, object], str, str]:
    """Its keys, the structure of a matrix for it, and the part that it reads."""
    method = kernel.pick("cholesky", "lu", "qr", "triangular") if shape.m == shape.n else "qr"
    keys: dict[str, object] = {"method": method}
    if method == "lu" and kernel.chance(0.3):
        return keys | {"pivoting": "false"}, "general", "whole"
    if method in ("lu", "qr"):
        return keys, "needs_pivots", "whole"
    keys["triangle"] = part = kernel.pick("lower", "upper")
    if method == "triangular" and kernel.chance(0.4):
        return keys | {"unit_diagonal": "true"}, "unit_triangular", part
    return keys, "hermitian" if method == "cholesky" else "triangular", part


def write_solve(e: Epilogue, solver: str, shape: Shape) -> str:
    """Gives the solution."""
    call = e.kernel.pick(*SOLVES) if shape.m == shape.n else "solve"
    e.device(f"system.fill_sides<{SOLVES[call]}>({solver}, b);")
    size = "system.cols" if shape.m == shape.n else "system.rows, system.cols"
    if shape.is_accumulator:
        entry = f"system.stored(int(x), {e.row} - tile.row, {e.col} - tile.col)"
        e.device(f"const auto entries = acc.map([&]({e.sum} x, int row, int col) {{ return {entry}; }});")
    else:
        e.device(f"system.fill_matrix({solver}, a);")
    e.device(f"const auto factors = {solver}.factor({'entries' if shape.is_accumulator else 'a'}, {size});")
    if call == "inverse":
        e.device("const auto inverse = factors.inverse();")
        return "system.times(inverse, b)"
    e.device(f"factors.{call}({'transpose_view(b)' if call == 'solve_right' else 'b'});")
    return "b"


@feature(2)
def solved(e: Epilogue) -> None:
    """Each strip of the tile's rows is a problem."""
    kernel, values = e.kernel, draw_values(e.kernel)
    shape = draw_shape(e, values)
    m, n, k = shape.m, shape.n, min(kernel.pick(1, 1, 2, 3, 8), shape.n)
    keys, structure, part = draw_method(kernel, shape)
    keys |= values.keys() | shape.scope | {"size": braces(m, n, k)}
    keys["arrangement"] = braces(kernel.pick(*ARRANGEMENTS), kernel.pick(*ARRANGEMENTS))
    keys["shared"] = "shared_b" if shape.is_accumulator else "shared_ab"
    solver = kernel.attribute("solve", "solver", keys)

    e.limit(EXACT_IN_ALL)
    given, out = store_tile(e), e.output("solution", I32)
    first, step = (f"{solver}.problem_index()", f"{solver}.problems_per_block") if shape.scope else ("0", "1")
    with kernel.body.block(f"for (int nth = {first}; {first} < {step} && nth * {m} < tile.rows; nth += {step})"):
        form = f"{values.name}, structure::{structure}, matrix_part::{part}, {m}, {n}, {k}"
        e.device(f"const linear_system<{form}> system{{strip_of({given}, tile, nth * {m}, {m})}};")
        e.device(f"auto {'b' if shape.is_accumulator else '[a, b]'} = {solver}.shared();")
        solution = write_solve(e, solver, shape)
        e.device(f"system.write({solver}, {solution}, factors.info(), strip_of({out}, tile, nth * {m}, {m}));")
        e.device(f"{solver}.sync();")
    e.reference(
        f"const values row = tiles.row_in_tile() % {m}, width = tiles.reduced(1, scope::rows, reduction::add);",
        f"test.expect({out}, x, (row < {n}) * (row < width) * (tiles.col_in_tile() < {k}));",
    )
