"""The steps of an epilogue. Importing a module registers its features."""

from . import combining, elementwise, own_memory, reductions, second_products

__all__ = ["combining", "elementwise", "own_memory", "reductions", "second_products"]
