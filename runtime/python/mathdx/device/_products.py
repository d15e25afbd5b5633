"""A Matmul's methods in a kernel."""

from typing import Any

from llvmlite import ir
from numba.cuda import cgutils, types

from . import _expressions as cpp
from ._call import Call
from ._layouts import Layout
from ._matmul import Matmul
from ._operations import Lowering, method, require
from ._tensors import check_alike, check_tensor, new_fragment, stored_in
from ._types import AccumulatorType, LayoutType, MatmulType, TensorType


def _declare_layout(name: str) -> None:
    def plain(this: MatmulType) -> Lowering:
        layout = getattr(this.mm, name)()
        stride = cgutils.intp_t(layout._leading_dimension)
        return LayoutType(layout), lambda call, *_: call.make(LayoutType(layout), leading_dimension=stride)

    def strided(this: MatmulType, leading_dimension: Any = types.none) -> Lowering:
        kind, emit = plain(this)
        if leading_dimension == types.none:
            return kind, emit
        require(
            isinstance(leading_dimension, types.Integer), f"leading_dimension is {leading_dimension}, not an integer"
        )
        return kind, lambda call, _, given: call.make(
            kind, leading_dimension=call.cast(given, leading_dimension, types.int64)
        )

    plain.__name__ = strided.__name__ = name
    method(MatmulType)(strided if "gmem" in name else plain)


for _name in vars(Matmul):
    if "_layout_" in _name:
        _declare_layout(_name)


@method(MatmulType, "get_accumulator", "suggest_accumulator")
def get_accumulator(this: MatmulType) -> Lowering:
    kind = AccumulatorType(this.mm)
    return kind, lambda call, _: new_fragment(call, kind)


def _check_operand(mm: Matmul, operand: str, kind: Any) -> None:
    plain = Layout(mm, "smem", operand)
    if not isinstance(kind, TensorType):
        stored_in(operand, kind, plain)
        return
    require(kind.layout.memory == "smem", f"{operand} must be in shared memory, but has {kind.layout}")
    require(kind.element == plain._element, f"{operand} holds {kind.element}, but must hold {plain._element}")
    check_alike(kind, TensorType(plain, plain._element))


def _operand(call: Call, mm: Matmul, operand: str, kind: Any, value: ir.Value, stride: ir.Value | None = None) -> str:
    if isinstance(kind, TensorType):
        return cpp.tensor(call, kind, value)
    plain = Layout(mm, "smem", operand)
    return f"tensor_in({cpp.array(call, kind, value, plain._element.cpp)}, {cpp.layout(call, plain, stride)})"


@method(MatmulType)
def execute(this: MatmulType, *args: Any) -> Lowering:
    mm, sums = this.mm, AccumulatorType(this.mm)
    forms = {3: "a b acc", 5: "alpha a b beta c", 8: "alpha a lda b ldb beta c ldc"}
    require(not mm.with_pipeline, "a Matmul with a pipeline runs through get_tile, and the tile's execute")
    require(
        len(args) in forms, "execute takes " + " or ".join(f"({form.replace(' ', ', ')})" for form in forms.values())
    )
    kinds = dict(zip(forms[len(args)].split(), args, strict=True))
    for name, kind in kinds.items():
        if name in ("alpha", "beta"):
            cpp.check_factor(name, kind, sums.element)
        elif name == "acc":
            check_tensor("the third of three arguments", kind, in_registers=True)
            check_alike(kind, sums)
        elif name.startswith("ld"):
            require(isinstance(kind, types.Integer), f"{name} must be an integer, not {kind}")
            cpp.check_array(f"beside {name}, {name[2]}", kinds[name[2]])
        else:
            _check_operand(mm, name, kind)

    def emit(call: Call, _: ir.Value, *given: ir.Value) -> ir.Value:
        values = dict(zip(kinds, given, strict=True))
        arguments = []
        for name, kind in kinds.items():
            if name in ("alpha", "beta"):
                arguments.append(cpp.factor(call, kind, values[name], sums.element))
            elif not name.startswith("ld"):
                ld = f"ld{name}"
                stride = call.cast(values[ld], kinds[ld], types.int64) if ld in kinds else None
                arguments.append(_operand(call, mm, name, kind, values[name], stride))
        return call.run(f"{cpp.product(call, mm)}::execute({', '.join(arguments)});")

    return types.void, emit
