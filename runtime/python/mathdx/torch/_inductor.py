"""Has the code that Inductor generates call an operator without the dispatcher, which takes as long as a launch.

That code has plain tensors, and tracing has already applied autograd, autocast and all modes.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch


def _write_call(node: Any, write_line: Callable[[object], None]) -> None:
    from torch._inductor.codegen.wrapper import ExternKernelAllocLine
    from torch._inductor.virtualized import V

    node.python_kernel_name += ".from_inductor"
    write_line(ExternKernelAllocLine(V.graph.wrapper_code, node))


@functools.cache
def offer_direct_call(name: str) -> None:
    """For when the operator is traced, since importing Inductor takes seconds."""
    if torch.__version__ >= "2.11":
        from torch._inductor.codegen.custom_extern_kernel_codegen import CUSTOM_EXTERN_KERNEL_CODEGEN, CustomCodegen

        CUSTOM_EXTERN_KERNEL_CODEGEN[f"torch.ops.{name.replace('::', '.')}.default"] = CustomCodegen(python=_write_call)
