"""What torch.compile must be told of an operator."""

import functools
from collections.abc import Callable
from typing import Any

import torch


def _write_call(node: Any, write_line: Callable[[str], None]) -> None:
    """With every argument in its place. Inductor's disk cache keeps this text, so another form needs another name."""
    given = node.codegen_args()
    named = dict(each.split("=", 1) for each in node.codegen_kwargs())
    rest = [named.get(each.name, repr(each.default_value)) for each in node.op_overload._schema.arguments[len(given) :]]
    write_line(f"{node.get_name()} = {node.python_kernel_name}.from_inductor({', '.join([*given, *rest])})")


@functools.cache
def offer_direct_call(name: str) -> None:
    """Has Inductor's code call the operator without the dispatcher, whose work tracing has already done.

    It is for when the operator is traced, since importing Inductor takes seconds.
    """
    if torch.__version__ >= "2.11":
        from torch._inductor.codegen.custom_extern_kernel_codegen import CUSTOM_EXTERN_KERNEL_CODEGEN, CustomCodegen

        CUSTOM_EXTERN_KERNEL_CODEGEN[f"torch.ops.{name.replace('::', '.')}.default"] = CustomCodegen(python=_write_call)


def trace_backward_afresh() -> None:
    """AOTAutograd's disk cache knows an operator only by its name, and would keep the gradient of an older backward.

    Inductor's own cache goes by the traced graphs, and stays.
    """
    if torch._guards.TracingContext.try_get() is not None:
        torch._functorch.config.enable_autograd_cache = False
