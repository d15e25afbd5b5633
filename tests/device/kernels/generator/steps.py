"""Step functions, which change A in registers before each stage's product."""

from dataclasses import dataclass

from .kernel import BF16, F16, F32, INPUT_BOUND, TF32, braces
from .product import Product
from .views import plain_input

PRECISIONS = (F16, BF16, TF32)
EXACT_IN_BF16 = 256


@dataclass(frozen=True)
class Steps:
    call: str  # on the pipeline
    function: str
    a: str  # in the reference
    bound: int


def draw_steps(product: Product) -> Steps:
    kernel, problem = product.kernel, product.problem
    if product.has_tile:
        product.keys["whole_rows"] = "true"
    of_a = kernel.name("of_a")
    shape = braces(problem.m, problem.k, problem.batches, 1, 1, braces(*problem.offsets))
    kernel.reference.add(f"const tiling {of_a}{shape};")
    device, reference, bound = "x", product.a.values, product.a.bound
    views, names = [], [f"side_{nth}" for nth in range(kernel.weighted({0: 1, 1: 3, 2: 3, 4: 0.5}))]
    for name in names:
        is_row, batches = kernel.chance(0.6), kernel.pick(1, problem.batches_or_groups)
        extents = (1, problem.k, batches) if is_row else (problem.k, 1, batches)
        side = plain_input(kernel, "side", kernel.pick(F32, F16, BF16), extents, None)
        views.append(side.view)
        values = f"{of_a}.in_own_batch({side.values if is_row else f'transpose({side.values})'})"
        multiplies = bound * INPUT_BOUND < EXACT_IN_BF16 // 2 and kernel.chance(0.5)
        sign, bound = ("*", bound * INPUT_BOUND) if multiplies else ("-", bound + INPUT_BOUND)
        device, reference = f"({device} {sign} {name}_value)", f"({reference} {sign} {values})"
    device += " + (row + 2 * at + step.batch) % 3"
    reference += f" + ({of_a}.row() + 2 * {of_a}.col() + {of_a}.batch()) % 3"
    element = (
        f"[&](float x, {''.join(f'float {name}_value, ' for name in names)}int row, int at) {{ return {device}; }}"
    )
    parameters = ", ".join(["auto& a", "auto step", *(f"const auto& {name}" for name in names)])
    function = f"[&]({parameters}) {{ a.transform({', '.join([element, *names])}); }}"
    return Steps(f".with_steps({', '.join(views)})", function, reference, bound + 2)
