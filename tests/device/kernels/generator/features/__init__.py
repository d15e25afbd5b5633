"""The steps of an epilogue. Importing a module registers its features."""

from . import elementwise, own_memory, reductions, second_products

__all__ = ["elementwise", "own_memory", "reductions", "second_products"]
