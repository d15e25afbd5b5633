"""Emits a call from Numba's code to a line of C++."""

from typing import Any

from llvmlite import ir
from numba.cuda import cgutils, types
from numba.cuda.core.errors import TypingError

from .._toolkit import current_architecture
from ._linking import link
from ._nvrtc import Function, name_of
from ._traits import Product

_CPP = {types.int64: "long long", types.float32: "float", types.float64: "double", types.voidptr: "void*"}


def _members(kind: types.Type) -> list[types.Type]:
    if isinstance(kind, types.BaseTuple):
        return [member for each in kind for member in _members(each)]
    return [kind.type if isinstance(kind, types.Optional) else kind]


class Call:
    """Each method that gives text adds the arguments which that C++ expression needs."""

    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context, self.builder = context, builder
        self._parameters: list[str] = []
        self._arguments: list[ir.Value] = []
        self._products: set[Product] = set()

    def cast(self, value: ir.Value, given: types.Type, wanted: types.Type) -> ir.Value:
        return self.context.cast(self.builder, value, given, wanted)

    def fields(self, kind: types.Type, value: ir.Value) -> Any:
        return cgutils.create_struct_proxy(kind)(self.context, self.builder, value)

    def make(self, kind: types.Type, **fields: ir.Value) -> ir.Value:
        made = cgutils.create_struct_proxy(kind)(self.context, self.builder)
        for name, value in fields.items():
            setattr(made, name, value)
        return made._getvalue()

    def reserve(self, size: int) -> ir.Value:
        """So many bytes in the caller's frame, which become registers once the calls are inlined."""
        result = self.context.fndesc.restype
        if any(getattr(each, "lives_in_frame", False) for each in _members(result)):
            raise TypingError(
                "a fragment, an accumulator or a tile lives in the function that made it, which therefore cannot "
                "return one; pass it in, or declare the function with inline='always'"
            )
        with self.builder.goto_entry_block():
            room = self.builder.alloca(ir.ArrayType(cgutils.int8_t, size))
        room.align = 16
        return self.builder.bitcast(room, cgutils.voidptr_t)

    def descriptor(self, product: Product) -> str:
        self._products.add(product)
        return name_of(product)

    def argument(self, value: ir.Value, kind: types.Type = types.int64) -> str:
        name = f"p{len(self._arguments)}"
        self._parameters.append(f"{_CPP[kind]} {name}")
        self._arguments.append(value)
        return name

    def pointer(self, value: ir.Value) -> str:
        return self.argument(self.builder.bitcast(value, cgutils.voidptr_t), types.voidptr)

    def integer(self, value: ir.Value, kind: types.Type) -> str:
        return self.argument(self.cast(value, kind, types.int64))

    def run(self, body: str, result: types.Type = types.void) -> ir.Value:
        """`result` is void, int64 or voidptr."""
        is_void = result == types.void
        products = tuple(sorted(self._products))
        function = Function("void" if is_void else _CPP[result], ", ".join(self._parameters), body, products)
        architecture = products[0].architecture if products else current_architecture()
        symbol = link(self.context.active_code_library, function, architecture)
        returned = ir.VoidType() if is_void else self.context.get_value_type(result)
        kind = ir.FunctionType(returned, [each.type for each in self._arguments])
        callee = cgutils.get_or_insert_function(self.builder.module, kind, symbol)
        callee.attributes.add("convergent")
        value = self.builder.call(callee, self._arguments, attrs=("alwaysinline",))
        self._parameters, self._arguments, self._products = [], [], set()
        return self.context.get_dummy_value() if is_void else value
