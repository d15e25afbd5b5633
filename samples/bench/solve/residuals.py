"""The scaled residuals of LAPACK's tests, in f64: the largest over a batch. A NaN anywhere gives a NaN.

A matrix is indexed by batch, row and column, whatever its layout.
"""

import torch
from library import RowError

LIMIT = 30  # LAPACK's threshold


def roundoff(matrix: torch.Tensor) -> float:
    return float(torch.finfo(matrix.dtype).eps) / 2


def norm(matrix: torch.Tensor) -> torch.Tensor:
    return matrix.abs().sum(-2).amax(-1)


def scaled(residual: torch.Tensor, a: torch.Tensor) -> torch.Tensor:
    return norm(residual) / (a.shape[-1] * norm(a.double()) * roundoff(a))


def require(holds: torch.Tensor, fault: str) -> None:
    if not holds.all():
        raise RowError(f"{fault}, first at {holds.logical_not().nonzero()[0].tolist()}")


def cholesky(a: torch.Tensor, factored: torch.Tensor, info: torch.Tensor) -> float:
    require(info == 0, "info is not 0")
    lower = factored.tril().double()
    require(lower.diagonal(dim1=1, dim2=2) > 0, "the diagonal is not positive")
    return float(scaled(lower @ lower.mT - a, a).max())


def lu(a: torch.Tensor, factored: torch.Tensor, pivots: torch.Tensor, info: torch.Tensor) -> float:
    n = a.shape[-1]
    require(info == 0, "info is not 0")
    require((pivots > torch.arange(n)) & (pivots <= n), "a pivot is out of range")
    permutation, lower, upper = torch.lu_unpack(factored.double(), pivots)
    # A product with the pivot's reciprocal may round to just above 1.
    require(lower.abs() <= 1 + 8 * roundoff(a), "a pivot was not the largest of its column")
    return float(scaled(permutation @ (lower @ upper) - a, a).max())


def orthogonal_factor(factored: torch.Tensor, tau: torch.Tensor) -> torch.Tensor:
    """PyTorch's own would loop over the batch."""
    n = factored.shape[-1]
    reflectors = factored.tril(-1) + torch.eye(n)
    q = torch.eye(n, dtype=factored.dtype).repeat(len(factored), 1, 1)
    for j in reversed(range(n)):
        v, corner = reflectors[:, j:, j, None], q[:, j:, j:]
        corner.addcmul_(v, tau[:, j, None, None] * (v * corner).sum(1, keepdim=True), value=-1)
    return q


def qr(a: torch.Tensor, factored: torch.Tensor, tau: torch.Tensor) -> float:
    n = a.shape[-1]
    q = orthogonal_factor(factored.double(), tau.double())
    orthogonality = norm(q.mT @ q - torch.eye(n)) / (n * roundoff(a))
    return float(torch.maximum(scaled(q.mT @ a.double() - factored.triu(), a), orthogonality).max())


def trsm(a: torch.Tensor, b: torch.Tensor, a_after: torch.Tensor, solution: torch.Tensor) -> float:
    """For each right-hand side by itself."""
    require(a_after == a, "the triangle was written")
    lower, x = a.double(), solution.double()
    return float(((lower @ x - b).abs().sum(1) / (norm(lower)[:, None] * x.abs().sum(1) * roundoff(a))).max())
