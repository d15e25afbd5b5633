// The kernel from which the catalogue is instantiated, for plain matrices.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>

#include <mathdx/mathdx.hpp>

#include "catalogue.hpp"
#include "fused_epilogue.hpp"

namespace mathdx::detail::gemm {

template <descriptor D, operand Which>
using stored_as = value_type<format_of(D, Which)>;

template <descriptor D, class A, class B, class C>
[[mathdx::matmul(mm, D)]] __global__ void product(device_pipeline<A, B, C> p, const __grid_constant__ epilogue steps) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    [[maybe_unused]] float largest = 0;
    if (!steps.is_plain) {
      if constexpr (fuses_scale_vectors(D)) scale_by_vectors(acc, tile, steps);
      if constexpr (is_fp8(precision_of<C>)) {
        apply_fp8_epilogue<C>(acc, tile, steps, largest);
      } else {
        apply_epilogue<C>(acc, tile, steps);
      }
    }
    acc.store(tile.c());
    // Only now, since the fence before a store by TMA would wait for it.
    if constexpr (is_fp8(precision_of<C>)) {
      if (steps.d_amax != nullptr) publish_largest(steps.d_amax, largest, ptx::fresh_lane());
    }
  });
}

// A and B run along k and C along n, unless a variant says otherwise. The host transposes a problem whose D does not.
inline constexpr descriptor usual{.arrangement = {row_major, col_major, row_major}, .with_pipeline = true};

// The keys of `Variant` go in the descriptor's order.
template <descriptor Family, descriptor Variant = descriptor{}>
void add(kernel_list& list) {
  static constexpr descriptor d = merge(usual, Family, Variant);
  constexpr auto kernel = product<d, stored_as<d, operand::a>, stored_as<d, operand::b>, stored_as<d, operand::c>>;
  list.push_back({describe_kernel<kernel>(), d});
  if constexpr (d.mantissa_bits.given()) list.back().slices = find_slice_kernels<kernel, double, double>;
}

constexpr descriptor with_usual_forms(descriptor d) {
  d.forms = {};
  return d;
}

// `d` with only those of its named forms that are not usual.
constexpr descriptor with_unusual_forms(descriptor d) {
  const form_list usual_ones = forms_on(with_usual_forms(d), d.sm);
  number kept[longest_list]{};
  int count = 0;
  for (int i = 0; i < longest_list && d.forms[i] != 0; ++i) {
    const auto is_named = [&](form each) {
      return tile_form(each.size.m, each.size.n, each.size.k, each.schedule) == d.forms[i];
    };
    if (std::none_of(usual_ones.all, usual_ones.all + usual_ones.count, is_named)) kept[count++] = d.forms[i];
  }
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    d.forms = {kept[Index]...};
  }(std::make_index_sequence<longest_list>{});
  return d;
}

// Tuning files name forms, so the library keeps those that it names, whatever the usual ones are. All of both would be
// more than one kernel can name.
template <descriptor Family, descriptor Variant = descriptor{}>
void add_usual_and_named(kernel_list& list) {
  constexpr descriptor d = merge(usual, Family, Variant);
  add<with_usual_forms(d)>(list);
  if constexpr (with_unusual_forms(d).forms[0] != 0) add<with_unusual_forms(d)>(list);
}

}  // namespace mathdx::detail::gemm
