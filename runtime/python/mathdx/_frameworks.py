"""What differs between the frameworks whose arrays a call takes. None is imported before one of its arrays comes."""

import sys
from typing import Any

Array = Any
"""A NumPy array, or anything with DLPack."""

_NO_WAIT = -1  # as DLPack's stream


class Framework:
    """Any that follows the array API, as JAX does. It has no current stream, so a call waits for its kernel."""

    is_on_host = False

    def export(self, array: Array, waiting: int) -> object:
        """Gives a DLPack capsule. Without a current stream, it makes that one wait for the array."""
        try:
            return array.__dlpack__(stream=waiting, max_version=(1, 1))
        except TypeError:  # which is how the protocol tells of a version before 1
            return array.__dlpack__(stream=waiting)

    def current_stream(self, device: int) -> int | None:
        return None

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        if not hasattr(like, "__array_namespace__"):
            raise TypeError(f"argument 'out' is needed, since a {type(like).__name__} has no way to make another")
        space = like.__array_namespace__()
        return space.zeros(shape, dtype=getattr(space, dtype), device=like.device)


def _numpy_dtype(name: str) -> Any:
    import numpy

    if name.startswith(("bfloat", "float8")):
        import ml_dtypes

        return numpy.dtype(getattr(ml_dtypes, name))
    return numpy.dtype(name)


class _NumPy(Framework):
    is_on_host = True

    def layout(self, array: Array) -> tuple[object, ...]:
        """Its DLPack lacks the narrow dtypes. A dtype's str, unlike its name, shows a foreign byte order."""
        return str(array.dtype), *array.__array_interface__["data"], array.shape, array.strides

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        return sys.modules["numpy"].empty(shape, _numpy_dtype(dtype))


class _CudaInterface(Framework):
    """Numba's device arrays have no DLPack."""

    def layout(self, array: Array) -> tuple[object, ...]:
        told = array.__cuda_array_interface__
        dtype = getattr(array, "dtype", None) or _numpy_dtype(told["typestr"])
        return str(dtype), *told["data"], told["shape"], told.get("strides"), told.get("stream") or 0


class _PyTorch(Framework):
    def __init__(self) -> None:
        self._torch = sys.modules["torch"]
        self.forward_mode = self._torch.autograd.forward_ad
        self.note_write = self._torch.autograd.graph.increment_version

    def records_gradient(self, tensor: Array) -> bool:
        return bool(self._torch.is_grad_enabled())

    def has_tangent(self, tensor: Array) -> bool:
        # Below autograd, as in an operator, asking would fail.
        return self._torch._C._is_fwd_grad_enabled() and self.forward_mode.unpack_dual(tensor).tangent is not None

    def export(self, array: Array, waiting: int) -> object:
        return super().export(array.detach(), _NO_WAIT)

    def current_stream(self, device: int) -> int:
        return int(self._torch.cuda.current_stream(device).cuda_stream)

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        return like.new_empty(shape, dtype=getattr(self._torch, dtype))


class _CuPy(Framework):
    def __init__(self) -> None:
        self._cupy = sys.modules["cupy"]

    def export(self, array: Array, waiting: int) -> object:
        return super().export(array, _NO_WAIT)

    def current_stream(self, device: int) -> int:
        return int(self._cupy.cuda.get_current_stream(device).ptr)

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        with like.device:
            return self._cupy.empty(shape, _numpy_dtype(dtype))


_BY_CLASS = {("numpy", "ndarray"): _NumPy, ("torch", "Tensor"): _PyTorch, ("cupy", "ndarray"): _CuPy}
_known: dict[type, Framework | None] = {}


def of_type(kind: type) -> Framework | None:
    """None if it is no array."""
    if kind not in _known:
        bases = [(base.__module__, base.__name__) for base in kind.__mro__]
        own = next((_BY_CLASS[base] for base in bases if base in _BY_CLASS), Framework)
        if hasattr(kind, "__dlpack__") and ("numpy", "generic") not in bases:
            _known[kind] = own()
        else:
            _known[kind] = _CudaInterface() if hasattr(kind, "__cuda_array_interface__") else None
    return _known[kind]


def empty_like(array: Array, shape: tuple[int, ...], dtype: str) -> Array:
    """A row-major array of the same framework, on the same device."""
    framework = _known.get(type(array)) or of_type(type(array))
    assert framework is not None
    return framework.empty(array, shape, dtype)


def dtype_name(dtype: object) -> str:
    """Of a framework's dtype or scalar type. A name stays as it is."""
    name = dtype.__name__ if isinstance(dtype, type) else str(dtype)
    return {"float": "float64", "int": "int64", "complex": "complex128"}.get(name, name).removeprefix("torch.")


def stream_number(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    number = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(number, int) or isinstance(number, bool) or not 0 <= number < 2**64:
        raise TypeError(f"argument 'stream' is {stream!r}, but must be a CUDA stream or its address")
    return number
