"""Declares functions and methods that exist only in kernels.

Each is written as a function of its arguments' Numba types. That checks them, and gives the result's type and what
emits the code. Unlike an `overload`, the code goes straight into the caller, in whose frame a fragment must live.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NoReturn

from numba.cuda import cudadecl, cudaimpl, types
from numba.cuda.core.errors import TypingError
from numba.cuda.typing.templates import AbstractTemplate, Signature

from ._call import Call

# The second takes a Call, and then the arguments' values.
Lowering = tuple[types.Type, Callable[..., Any]]
Operation = Callable[..., Lowering]

_methods: dict[tuple[type, str], type] = {}


def require(holds: object, message: str) -> None:
    if not holds:
        raise TypingError(message)


def only_in_kernels(name: str) -> Callable[..., Any]:
    def refuse(*args: Any, **keywords: Any) -> NoReturn:
        raise RuntimeError(f"{name} can be called only in a numba.cuda kernel")

    return refuse


def _template(target: object, operation: Operation) -> type:
    parameters = inspect.signature(operation)

    class Template(AbstractTemplate):
        key = target
        prefer_literal = True
        this = None  # Numba sets it for a method

        def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Signature:
            receivers: list[types.Type] = [] if self.this is None else [self.this]
            try:
                given = parameters.bind(*receivers, *args, **keywords).args
            except TypeError as error:
                raise TypingError(f"{operation.__name__}: {error}") from None
            result, _ = operation(*given)
            # It puts keywords in their places, and leaves out what was not given.
            named = list(parameters.parameters.values())[len(receivers) : len(given)]
            order = parameters.replace(parameters=named) if keywords else None
            return Signature(result, given[len(receivers) :], self.this, order)

    @cudaimpl.registry.lower(target, types.VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Signature, values: list[Any]) -> Any:
        _, emit = operation(*signature.args)
        return emit(Call(context, builder), *values)

    return Template


def device_function(operation: Operation) -> Callable[..., Any]:
    function = functools.wraps(operation)(only_in_kernels(operation.__name__))
    cudadecl.registry.register_global(function, types.Function(_template(function, operation)))
    return function


def method(owner: type, *names: str) -> Callable[[Operation], Operation]:
    """Its name is the operation's own, unless others are given."""

    def declare(operation: Operation) -> Operation:
        for name in names or [operation.__name__]:
            _methods[owner, name] = _template(f"mathdx.{owner.__name__}.{name}", operation)
        return operation

    return declare


def find_method(kind: types.Type, name: str) -> types.Type | None:
    template = _methods.get((type(kind), name))
    return template and types.BoundFunction(template, kind)
