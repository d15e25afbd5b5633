"""Kernels as PyTorch operators: `operator` makes one of any kernel, and the others are made by it."""

from ._attention import attention
from ._experts import experts
from ._linear import linear
from ._operator import operator
from ._w4a16 import w4a16_linear

__all__ = ["attention", "experts", "linear", "operator", "w4a16_linear"]
