"""What the benchmarks of solvers and of FFTs share."""
