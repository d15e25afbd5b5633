"""Draws the part of the accumulator that a feature works on."""

from dataclasses import dataclass

from ..epilogue import Epilogue


@dataclass(frozen=True)
class Part:
    accumulator: str  # in the kernel
    mask: str  # in the reference


WHOLE = Part("acc", "1")


def draw_part(e: Epilogue, *axes: str) -> Part:
    """All of the accumulator, or a slice along one of `axes`, which are "row" and "col"."""
    if not e.product.has_tile or e.kernel.chance(0.7):
        return WHOLE
    axis = e.kernel.pick(*axes)
    extent = e.tile.m if axis == "row" else e.tile.n
    step = e.kernel.pick(1, 8)
    first = e.kernel.random.randrange(0, extent, step)
    end = min(extent, first + step + e.kernel.random.randrange(0, extent - first, step))
    index = f"tiles.{axis}_in_tile()"
    return Part(f"slice_{axis}s<{first}, {end - first}>(acc)", f"({first - 1} < {index}) * ({index} < {end})")
