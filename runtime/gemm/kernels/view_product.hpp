// The kernel for inputs that have scales along k: fp8 in blocks, and 4-bit weights.
#pragma once

#include <cuda_fp8.h>

#include "product.hpp"

namespace mathdx::detail::gemm {

// With `StoresSums` one kernel serves every type of C, D and the bias, which is cheaper to build than two.
template <descriptor D, class A, class B, class C, bool StoresSums>
[[mathdx::matmul(mm, D)]] __global__ void view_product(device_pipeline<A, B, C> p,
                                                       const __grid_constant__ epilogue steps) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    if constexpr (StoresSums) {
      if (steps.sums.data != nullptr) return acc.store(tile.of(steps.sums));
    }
    if (!steps.is_plain) apply_epilogue<C>(acc, tile, steps);
    acc.store(tile.c());
  });
}

template <descriptor D, class A, class B, input_views Views>
void add_view_product(kernel_list& list) {
  input_views views = Views;
  views.plan = needs_of_views<A, B>::plan;
  list.push_back(
      {describe_kernel<view_product<D, A, B, stored_as<D, operand::c>, Views.stores_sums>>(), D, nullptr, views});
}

// A has a scale for each row's 128 values, and B one for those of `Cols` columns.
template <descriptor Family, int Cols, bool StoresSums>
void add_block_scales(kernel_list& list) {
  static constexpr descriptor d = merge(usual, Family);
  using a = operand_view<const stored_as<d, operand::a>, scaling<1, 128, float>>;
  using b = operand_view<const stored_as<d, operand::b>, scaling<128, Cols, float>>;
  add_view_product<d, a, b, {.stores_sums = StoresSums}>(list);
}

// B has a scale in A's type for each `Group` values of a column, and zero points in its own.
template <descriptor Family, int Group, input_views Views>
void add_weights(kernel_list& list) {
  static constexpr descriptor d = merge(usual, Family);
  using half = stored_as<d, operand::a>;
  using packed = nth_type<Views.weights - MATHDX_GEMM_U4, uint4x2, int4x2, e2m1x2>;
  using zero = std::conditional_t<Views.takes_zeros, packed, void>;
  add_view_product<d, half, operand_view<const packed, scaling<Group, 1, half, zero>>, Views>(list);
}

// These serve every size of a group, and every type of D.
template <descriptor Family>
void add_general_weights(kernel_list& list) {
  add_weights<Family, 32, {.weights = MATHDX_GEMM_U4, .takes_zeros = true, .stores_sums = true}>(list);
  add_weights<Family, 32, {.weights = MATHDX_GEMM_I4, .takes_zeros = true, .stores_sums = true}>(list);
  add_weights<Family, 32, {.weights = MATHDX_GEMM_E2M1, .stores_sums = true}>(list);
}

}  // namespace mathdx::detail::gemm
