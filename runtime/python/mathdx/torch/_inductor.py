"""Has the code that Inductor generates call an operator without the dispatcher, which takes as long as a launch.

That code has plain tensors, and tracing has already applied autograd, autocast, all modes and the check of devices.
"""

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
    """For when the operator is traced, since importing Inductor takes seconds."""
    if torch.__version__ >= "2.11":
        from torch._inductor.codegen.custom_extern_kernel_codegen import CUSTOM_EXTERN_KERNEL_CODEGEN, CustomCodegen

        CUSTOM_EXTERN_KERNEL_CODEGEN[f"torch.ops.{name.replace('::', '.')}.default"] = CustomCodegen(python=_write_call)
