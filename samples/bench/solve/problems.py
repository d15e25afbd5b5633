"""The solvers' random inputs. Matrices are column-major, so the tensors that hold them are their transposes."""

import math
from functools import partial

import residuals
import torch
from batched.contest import Contest
from batched.row import Row

BYTES = 128 << 20


def spoil(*outputs: torch.Tensor) -> None:
    for output in outputs:
        output.fill_(math.nan if output.is_floating_point() else -1)


def make_problem(row: Row, size: int = BYTES) -> Contest:
    n, dtype = row.n, {"f32": torch.float32, "f64": torch.float64}[row.precision]
    count = size // (n * n * row.real_bytes)
    given = torch.randn(count, n, n, dtype=dtype)
    if row.kind == "cholesky":
        given = given @ given.mT / (2 * n) + torch.eye(n) / 4
        given = (given + given.mT).contiguous()
    work = given.clone()
    info = torch.empty(count, dtype=torch.int32)
    # Each kind has its operands, the outputs that are no inputs, and what else it reads.
    if row.kind == "cholesky":
        operands, outputs, other_bytes = (work, None, None, info), [info], 0
        error = partial(residuals.cholesky, given.mT, work.mT, info)
    elif row.kind == "lu":
        pivots = torch.empty(count, n, dtype=torch.int32)
        operands, outputs, other_bytes = (work, pivots, None, info), [pivots, info], 0
        error = partial(residuals.lu, given.mT, work.mT, pivots, info)
    elif row.kind == "qr":
        tau = torch.empty(count, n, dtype=dtype)
        operands, outputs, other_bytes = (work, tau, None, info), [tau], 0
        error = partial(residuals.qr, given.mT, work.mT, tau)
    else:
        # Small elements off the diagonal keep the solution from growing exponentially.
        triangle = torch.randn_like(given).triu(1) / math.sqrt(n) + (1 + torch.rand(count, n, dtype=dtype)).diag_embed()
        a = triangle.clone()
        operands, outputs, other_bytes = (a, work, None, info), [], a.nbytes
        error = partial(residuals.trsm, triangle.mT, given.mT, a.mT, work.mT)
    moved = 2 * work.nbytes + sum(output.nbytes for output in outputs) + other_bytes
    return Contest(operands, count, moved, partial(spoil, *outputs), error, residuals.LIMIT, partial(work.copy_, given))
