"""FFTs inside an epilogue."""

from ..epilogue import EXACT_IN_ALL, Epilogue, feature
from ..kernel import ARRANGEMENTS, I32
from .floating import draw_values, store_tile

THREAD_SIZES = (2, 3, 4, 5, 6, 8, 9, 12)
# The last row has Rader's and Bluestein's, which a real signal has at twice the length.
SIZES = (
    *(*THREAD_SIZES, 13, 15, 16, 22, 32, 35, 60, 64, 100, 128, 243),
    *(37, 41, 74, 83, 94),
)


@feature(2)
def rotated(e: Epilogue) -> None:
    """The tile's rows or columns, cut or padded to the FFT's size, turn round by the phases of their spectra."""
    kernel, values = e.kernel, draw_values(e.kernel)
    order = kernel.pick(*ARRANGEMENTS)
    axis, across = ("row", "col") if order == "row_major" else ("col", "row")
    signals, size = (e.tile.m, e.tile.n) if axis == "row" else (e.tile.n, e.tile.m)
    keys = values.keys() | {"arrangement": order}
    scaling = kernel.pick("inverse", "inverse", "neither", "both")
    keys["scaling"] = f"fft_scaling::{scaling}"
    is_accumulator = signals * size * values.size <= 16384 and kernel.chance(0.5)
    if is_accumulator:
        keys["signals_per_block"] = signals
    else:
        keys["execution"] = kernel.pick("per_block", "per_block", "per_warp", "per_thread")
        size = kernel.pick(*(THREAD_SIZES if keys["execution"] == "per_thread" else SIZES))
    fft = kernel.attribute("fft", "fft", keys | {"size": size})

    e.limit(EXACT_IN_ALL)
    distance, phases, out = kernel.random.randrange(1, size), kernel.name("phases"), e.output("rotated", I32)
    kernel.setup.add(f"const auto& {phases} = test.phases({size}, {distance});")
    kernel.view(phases, "const double")
    bin_type = f"complex<{values.part.name}>"
    factor = f"{bin_type}({phases}({across}, 0), {phases}({across}, 1)) * unit<{values.name}>()"
    if scaling == "neither":
        factor += f" * {values.part.name}(1.0 / {size})"

    def rotate(source: str, place: str) -> None:
        e.device(
            f"auto spectra = {fft}.forward({source});",
            f"spectra.transform([&]({bin_type} z, [[maybe_unused]] int row, [[maybe_unused]] int col) {{",
            f"  return z * {factor};",
            "});",
            f"const auto found = {fft}.inverse(spectra).map([]({values.name} x) {{ return nearest_integer(x); }});",
            f"found.store(get_tile(part_of({out}, tile), {fft}.dim, {place}));",
        )

    if is_accumulator:
        rotate("acc", "0, 0")
    else:
        given, place = store_tile(e), "nth, 0" if axis == "row" else "0, nth"
        first, step = "0" if keys["execution"] == "per_block" else f"{fft}.tile_index()", f"{fft}.tiles_per_block"
        is_inside = f"{first} < {step} && nth * {fft}.signals_per_tile < tile.{axis}s"
        with kernel.body.block(f"for (int nth = {first}; {is_inside}; nth += {step})"):
            rotate(f"get_tile(part_of({given}, tile), {fft}.dim, {place})", place)
    turned = f"tiles.rotated(x, scope::{axis}s, {size}, {distance})"
    e.reference(f"test.expect({out}, {turned}, tiles.{across}_in_tile() < {size});")
