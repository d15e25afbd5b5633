"""The FFTs' rows and targets."""

from pathlib import Path

from batched.row import Row, Target

PRIMES = (127, 1021)
SMOOTH = (8, 16, 60, 64, 100, 128, 210, 256, 343, 400, 512, 1000, 1024, 1536, 2048, 2187, 2401, 3125, 3360, 4096)
SIZES = {
    ("fft", "f32"): (*SMOOTH, *PRIMES),
    ("fft", "f64"): (64, 256, 1000, 1024, 2187, 4096, *PRIMES),
    ("convolution", "f32"): (64, 128, 256, 512, 1000, 1024, 2048, 4096),
    ("convolution", "f64"): (256, 1024, 4096),
}


def target_of(kind: str, n: int) -> Target:
    if kind == "convolution":
        return Target(kind, 1.05)
    return Target("fft of primes", 2.0) if n in PRIMES else Target(kind, 0.92)


ROWS = [Row(kind, precision, n, target_of(kind, n)) for (kind, precision), sizes in SIZES.items() for n in sizes]


def library_of(row: Row, cache: Path) -> Path:
    """Sizes share a library of cuFFTDx's kernels, because its headers are slow to parse."""
    return cache / f"{row.kind}-{row.precision}.so"
