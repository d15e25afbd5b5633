"""The steps of an epilogue. Importing a module registers its features."""

from . import combining, elementwise, ffts, own_memory, reductions, second_products, solvers

__all__ = ["combining", "elementwise", "ffts", "own_memory", "reductions", "second_products", "solvers"]
