"""Writes whole kernels, each with its host reference, from seeds."""
