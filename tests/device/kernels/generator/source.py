"""Draws a whole kernel from a seed, and writes files of them."""

from collections.abc import Iterable

from . import features  # noqa: F401  # registers them
from .kernel import Code, Kernel, braces
from .loops import LOOPS, for_each_tile

ARCHITECTURES = ("sm_90a", "sm_80")
# C++ wants a descriptor's keys in this order.
KEY_ORDER = {
    "matmul": (
        *("size", "precision", "arrangement", "block_size", "static_block_dim", "execution", "shared"),
        *("with_pipeline", "pipeline_depth", "cluster", "schedule", "split_k", "whole_rows", "b_operands"),
        *("shared_leading_dimension", "forms"),
    ),
    "solve": (
        *("size", "precision", "data_type", "method", "arrangement", "triangle", "unit_diagonal", "pivoting"),
        *("block_size", "static_block_dim", "execution", "problems_per_block", "shared"),
    ),
    "fft": (
        *("size", "precision", "data_type", "arrangement", "signals_per_block", "scaling"),
        *("block_size", "static_block_dim", "execution"),
    ),
}


def architecture_of(seed: int) -> str:
    return "sm_80" if seed % 5 == 0 else "sm_90a"


def draw_kernel(seed: int) -> Kernel:
    kernel = Kernel(seed, architecture_of(seed))
    kernel.has_views = kernel.chance(1 / 3)
    if kernel.chance(0.3 if kernel.has_views else 0.05):
        for_each_tile(kernel, has_tile=False)  # which must be the kernel's only product
        return kernel
    kernel.block_size = kernel.weighted({None: 12, 128: 4, 256: 2, 64: 1, 96: 0.5})
    for _ in range(kernel.weighted({1: 16, 2: 4, 3: 0.3})):
        kernel.weighted(LOOPS)(kernel)
    return kernel


def initialisers(keys: dict[str, object]) -> str:
    return braces(*(f".{key} = {value}" for key, value in keys.items()))


def draw_config(kernel: Kernel) -> str:
    """A small grid gives each block several tiles, on a GPU too."""
    config: dict[str, object] = {}
    if kernel.needs_grid or kernel.chance(0.4):
        config["grid"] = "resident" if kernel.chance(0.1) else kernel.cluster_blocks * kernel.pick(1, 2, 3, 4)
    if kernel.needs_grid and kernel.chance(0.3):
        config["grid"] = braces(*(extent * kernel.pick(1, 2) for extent in kernel.cluster))
    is_exact = any(
        "with_pipeline" in keys or keys.get("static_block_dim") == "true" for keys in kernel.products.values()
    )
    if kernel.block_size and not is_exact and kernel.chance(0.6):
        config["block"] = kernel.block_size + kernel.pick(32, 128)  # the others sit out
    if kernel.extra_shared_bytes:
        config["extra_shared_bytes"] = kernel.extra_shared_bytes
    return initialisers(config)


def kernel_lines(seed: int) -> list[str]:
    kernel = draw_kernel(seed)
    code = Code()
    families = dict.fromkeys(kernel.products, "matmul") | kernel.families
    for name, keys in kernel.products.items():
        ordered = {key: keys[key] for key in sorted(keys, key=KEY_ORDER[families[name]].index)}
        type_name = f"{families[name]}_descriptor".removeprefix("matmul_")
        code.add(f"constexpr {type_name} {name}_descriptor{initialisers(ordered)};")
    code.add(*kernel.helpers.lines)
    instance = "kernel"
    if deduced := kernel.deduced_parameters:
        code.add(f"template <{', '.join(f'class {name}_type' for name in deduced)}>")
        instance += f"<{', '.join(f'decltype({name})' for name in deduced)}>"
    code.add(*(f"[[mathdx::{family}({name}, {name}_descriptor)]]" for name, family in families.items()))
    with code.block(f"__global__ void kernel({', '.join(kernel.parameters)})"):
        code.add(*kernel.prologue.lines, *kernel.body.lines, *kernel.ending.lines)
    with code.block("void check(kernel_case& test)"):
        code.add(*kernel.setup.lines)
        code.add(f"if (!test.ran(launch<{instance}>({', '.join([draw_config(kernel), *kernel.arguments])}))) return;")
        code.add(*kernel.reference.lines)
    return code.lines


def file_text(seeds: Iterable[int]) -> str:
    """drop_refused.py defines REFUSED_<seed>, and finds a kernel's lines by its namespace."""
    lines = ['#include "device/kernels/harness/prelude.hpp"', "using namespace mathdx;", "using namespace kernels;"]
    for seed in seeds:
        lines += ["", f"namespace seed_{seed} {{", f"#ifdef REFUSED_{seed}"]
        lines += [f"const bool added = add_refused_kernel({seed}, REFUSED_{seed});", "#else", *kernel_lines(seed)]
        lines += [f"const bool added = add_kernel({seed}, check);", "#endif", "}"]
    return "\n".join(lines) + "\n"
