"""A product's code for linkers other than Numba's."""

from . import _arguments as check
from ._matmul import Matmul
from ._nvrtc import Function, compile_functions, name_of, version
from ._values import Code, CodeType

_INTERFACES = ("static_leading_dimensions", "dynamic_leading_dimensions")


def compile_blas_execute(blas: Matmul, code_type: CodeType, execute_api: str = _INTERFACES[0]) -> tuple[Code, str]:
    """The LTO-IR and the symbol of a C function that computes C = alpha A B + beta C in shared memory.

    It takes pointers to `(alpha, a, b, beta, c)`. With "dynamic_leading_dimensions" it takes pointers to
    `(alpha, a, lda, b, ldb, beta, c, ldc)`. The factors have C's type, and the leading dimensions are `unsigned`.
    """
    is_dynamic = check.one_of(_INTERFACES)("execute_api", execute_api) == _INTERFACES[1]
    if not isinstance(code_type, CodeType) or code_type.kind != "lto":
        raise ValueError(f"code_type must be CodeType('lto', compute capability), not {code_type!r}")
    if (target := check.capability("code_type.cc", code_type.cc)) != blas.sm:
        raise ValueError(f"code_type is for {target}, but the Matmul for {blas.sm}; give it that sm")
    if blas.with_pipeline:
        raise ValueError("a Matmul with a pipeline has no execute")

    product = f"product<{name_of(blas._product)}>"
    parameters, arguments = [], []
    for operand, element in zip("abc", blas._elements, strict=True):
        if factor := {"a": "alpha", "c": "beta"}.get(operand):
            parameters.append(f"const {blas._elements[2].cpp}* {factor}")
            arguments.append(f"*{factor}")
        parameters.append(f"{element.cpp}* {operand}" + (f", const unsigned* ld{operand}" if is_dynamic else ""))
        layout = f"{product}::get_layout_smem_{operand}({f'*ld{operand}' if is_dynamic else ''})"
        arguments.append(f"tensor_in({operand}, {layout})")
    function = Function("void", ", ".join(parameters), f"{product}::execute({', '.join(arguments)});", (blas._product,))
    return Code(code_type, version(), compile_functions([function], blas._product.architecture)), function.symbol
