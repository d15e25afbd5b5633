"""Lets Numba's kernels run under mathdx-sim.

The simulator runs PTX, which a cubin keeps only beside line information. It also lacks the private part of the driver
through which NVRTC and nvJitLink reach their cache. Numba has a setting for neither.
"""

import functools

from numba.cuda.cudadrv import driver, nvrtc


def _overriding(options: type, **forced: bool) -> object:
    return functools.wraps(options, updated=())(lambda **given: options(**{**given, **forced}))


def adapt_numba() -> None:
    driver.LinkerOptions = _overriding(driver.LinkerOptions, no_cache=True, lineinfo=True)
    nvrtc.ProgramOptions = _overriding(nvrtc.ProgramOptions, no_cache=True)
