"""Chooses the tile of a linear layer's kernel.

Between other kernels, one with all the usual forms starts with its code out of the instruction caches. On an H100 that
made layers of up to 60 us a fifth slower than kernels with one tile. The constants are fitted to 80 such layers.
"""

import functools

from mathdx._toolkit import current_architecture

from ._operands import kernels, multiprocessors

USUAL_FORMS = -1

_MOST_PRODUCTS, _LONGEST_K, _FEW_ROWS = 2**35, 8192, 32
# Costs, in products of two values on one multiprocessor.
_LOAD, _STORE, _JOIN = 40, 128, 4e6
_PING_PONG = 1.05
_MOST_PARTS = 4
# Where a long k meets a grid that is emptier than this, the usual forms share the work better.
_SHORT_K, _LEAST_FILL = 1024, 0.6


@functools.lru_cache(maxsize=4096)
def choose_tile(m: int, n: int, k: int, device: int) -> int:
    """A place in the `tiles` of linear.cu, for 16-bit inputs that are contiguous along k."""
    if current_architecture() != "sm_90a" or m * n * k > _MOST_PRODUCTS or (k > _LONGEST_K and m > _FEW_ROWS):
        return USUAL_FORMS
    blocks, choices = multiprocessors(device), []
    for place, tile in enumerate(kernels("linear.cu").tiles):
        rows, cols, kind = tile["rows"], tile["cols"], tile["kind"]
        count = -(-m // rows) * -(-n // cols)
        waves = -(-count // blocks)
        loop = k * max(rows * cols, _LOAD * (rows + cols))
        if kind == "swapped":
            loop = min(loop, loop / min(max(blocks // count, 1), _MOST_PARTS) + _JOIN)
        # The other kinds hide all but their last epilogue.
        stores = rows * cols * (waves if kind == "plain" else 1)
        cost = waves * loop * (_PING_PONG if kind == "alternating" else 1) + _STORE * stores
        is_good = kind == "swapped" or k <= _SHORT_K or m * n >= _LEAST_FILL * waves * blocks * rows * cols
        choices.append((cost, place if is_good else USUAL_FORMS))
    return min(choices, key=lambda choice: choice[0])[1]
