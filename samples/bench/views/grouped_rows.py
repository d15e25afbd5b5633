"""The rows of groups, and of experts that gather their tokens."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
from problem import Data, Problem, Row
from torch.nn import functional
from triton_experts import TritonExperts

Routing = Callable[[], torch.Tensor]  # draws the group of each row


def routed(tokens: int, top: int, count: int) -> torch.Tensor:
    """Each token goes to `top` different experts."""
    return torch.rand(tokens, count).topk(top).indices.flatten()


def uneven(rows: int, count: int) -> torch.Tensor:
    """Sizes go from nothing to twice the mean."""
    return torch.multinomial(torch.rand(count), rows, replacement=True)


def padded(rows: int, count: int) -> torch.Tensor:
    """The same in whole tiles of 256 rows, which waste nothing on either side."""
    return uneven(rows // 256, count).repeat_interleave(256)


def skewed(rows: int, count: int) -> torch.Tensor:
    """Sizes follow Zipf's law."""
    return torch.multinomial(1 / (1 + torch.randperm(count)), rows, replacement=True)


def offsets_of(group_of: torch.Tensor, count: int) -> torch.Tensor:
    return functional.pad(group_of.bincount(minlength=count).cumsum(0), (1, 0)).int()


def grouped_product(x: torch.Tensor, w: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
    ranges = enumerate(pairwise(offsets.tolist()))
    return torch.cat([x[begin:end].float() @ w[group].float().T for group, (begin, end) in ranges if end > begin])


def groups(route: Routing, count: int, n: int, k: int, tile_rows: int, data: Data) -> Problem:
    """Each copy has a routing of its own, so that few rows meet other weights each time."""
    first = route()
    m = len(first)
    copies = range(data.copies(2 * k * (m + n * len(first.unique()))))
    offsets = [offsets_of(route(), count) for _ in copies]
    ends = [each[1:].clone() for each in offsets]
    x = [data.values(m, k) for _ in copies]
    w = [data.values(count, n, k) for _ in range(data.copies(2 * k * (m + n * count)))]
    y = torch.empty(m, n, dtype=torch.bfloat16)
    return Problem(
        [(x[i], w[i % len(w)], offsets[i], y, m, n, k, count, tile_rows) for i in copies],
        y,
        lambda: grouped_product(x[0], w[0], offsets[0]),
        {"torch._grouped_mm": lambda i: torch._grouped_mm(x[i], w[i % len(w)].transpose(1, 2), offs=ends[i])},
    )


def experts(tokens: int, top: int, count: int, n: int, k: int, data: Data) -> Problem:
    """One copy, since the weights are ten times the L2 cache."""
    expert_of = routed(tokens, top, count)
    token_of = (expert_of.argsort(stable=True) // top).int()
    offsets = offsets_of(expert_of, count)
    x, w, initial = data.values(tokens, k), data.values(count, n, k), data.values(tokens, n)
    weight = data.scales(tokens * top)
    if data.is_exact:
        # Y rounds at each addition, so all sums must be integers up to 256.
        x = x.sign() * torch.zeros_like(x).scatter_(1, torch.randint(k, (tokens, 30 // top)), 1)
        weight *= 2
    y = initial.clone()
    peer = TritonExperts(offsets)

    def reference() -> torch.Tensor:
        return initial.float().index_add_(0, token_of, grouped_product(x[token_of], w, offsets) * weight[:, None])

    arguments = (x, w, token_of, weight, offsets, y, tokens, tokens * top, n, k, count)
    return Problem([arguments], y, reference, {"Triton": lambda _: peer(x, w, token_of, weight, y)}, initial)


def group_row(
    shape: str,
    route: Routing,
    count: int,
    n: int = 2048,
    k: int = 2048,
    tile_rows: int = 0,
    target: float | None = None,
) -> Row:
    tile = f", tile of {tile_rows} rows" if tile_rows else ""
    return Row("groups", f"{shape} in {count}, {n}x{k}{tile}", partial(groups, route, count, n, k, tile_rows), target)


def token_row(
    tokens: int, top: int, count: int, n: int = 2048, k: int = 2048, tile_rows: int = 0, target: float | None = None
) -> Row:
    return group_row(f"{tokens} tokens top {top}", partial(routed, tokens, top, count), count, n, k, tile_rows, target)


ROWS = [
    group_row("32768 uneven", partial(uneven, 32768, 64), 64, target=1.0),
    group_row("32768 uneven", partial(uneven, 32768, 64), 64, tile_rows=128),
    group_row("32768 padded", partial(padded, 32768, 64), 64),
    group_row("32768 even", lambda: torch.arange(32768) // 512, 64),
    group_row("32768 even", lambda: torch.arange(32768) // 512, 64, tile_rows=128),
    group_row("32768 skewed", partial(skewed, 32768, 64), 64),
    group_row("8192 uneven", partial(uneven, 8192, 8), 8, 4096, 4096),
    group_row("2048 skewed", partial(skewed, 2048, 256), 256),
    token_row(8, 1, 512, 1024, target=1.0),
    token_row(8, 1, 512, 1024, tile_rows=64),
    token_row(8, 1, 512, target=1.0),
    token_row(8, 8, 512, target=1.0),
    token_row(1, 1, 512, 1024),
    token_row(1, 1, 512, 1024, tile_rows=64),
    token_row(1, 2, 8, 4096, 14336),
    token_row(1, 2, 8, 4096, 14336, tile_rows=64),
    token_row(128, 1, 64),
    token_row(128, 1, 512),
    token_row(128, 8, 128, 2048, 768),
    token_row(2048, 1, 64),
    token_row(2048, 1, 512),
    token_row(2048, 4, 64),
    token_row(2048, 8, 256, 2048, 512),
    token_row(2048, 8, 64),
    Row("experts", "8192 tokens top 4 in 32, 4096x2048", partial(experts, 8192, 4, 32, 4096, 2048), 1.1),
]
