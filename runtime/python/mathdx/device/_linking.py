"""Gathers the C++ functions that one of Numba's functions calls, so that NVRTC runs once for all of them."""

import collections
import functools
import weakref
from typing import Any

from cuda.bindings import driver
from numba import cuda

from .._errors import LaunchError, warn_of_speed
from ._nvrtc import Function, compile_functions


def _checked(returned: tuple[Any, ...]) -> Any:
    if returned[0] != driver.CUresult.CUDA_SUCCESS:
        raise LaunchError(f"cannot raise a kernel's limit of shared memory: {returned[0].name}")
    return returned[-1]


def _allow_all_shared_memory(module: Any) -> None:
    """Suggested layouts take a little more than nvmath-python's, which must not push a program past 48 KiB."""
    device = cuda.get_current_device()
    attributes = driver.CUfunction_attribute
    count = _checked(driver.cuLibraryGetKernelCount(module.handle))
    for kernel in _checked(driver.cuLibraryEnumerateKernels(count, module.handle)):
        own = _checked(driver.cuKernelGetAttribute(attributes.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel, device.id))
        most = device.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN - own
        limit = attributes.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        _checked(driver.cuKernelSetAttribute(limit, most, kernel, device.id))


_callers: collections.Counter[str] = collections.Counter()


class _Unit(cuda.LTOIR):
    """Numba asks for its data when it links, and by then all functions are known."""

    def __init__(self, architecture: str, library: Any) -> None:
        super().__init__(None, "mathdx.ltoir", setup_callback=_allow_all_shared_memory)
        self.architecture = architecture
        # The same in each run of a program, for the cache.
        _callers[library.name] += 1
        self.scope = f"{library.name} {_callers[library.name]}"
        self._library = weakref.ref(library)
        self.functions: set[Function] = set()

    @functools.cached_property
    def data(self) -> bytes:
        library = self._library()
        if library is not None and library._entry_name is not None and not library._lto:
            warn_of_speed(f"{library.name} is linked without LTO, so its accumulators lie in memory; give it lto=True")
        return compile_functions(self.functions, self.architecture)


_units: "weakref.WeakKeyDictionary[Any, dict[str, _Unit]]" = weakref.WeakKeyDictionary()


def link(library: Any, function: Function, architecture: str) -> str:
    """Returns the symbol to call."""
    units = _units.setdefault(library, {})
    if architecture not in units:
        units[architecture] = _Unit(architecture, library)
        library.add_linking_file(units[architecture])
    scoped = function._replace(scope=units[architecture].scope)
    units[architecture].functions.add(scoped)
    return scoped.symbol
