// What the keys that several families have mean.
#pragma once

#include <mathdx/core/precision.hpp>
#include <mathdx/kernel/placement.hpp>

namespace mathdx::detail {

template <class Descriptor>
constexpr bool gives_block_dim(const Descriptor& d) {
  return d.block_dim.given() || d.block_size.given();
}

template <class Descriptor>
constexpr xyz<number> block_dim_or(const Descriptor& d, number suggested_threads) {
  if (d.block_dim.given()) return d.block_dim;
  return {d.block_size.given() ? d.block_size.value : suggested_threads, 1, 1};
}

constexpr int threads_in(xyz<number> block) { return static_cast<int>(block.x * block.y * block.z); }

// The same operation in a block whose size another attribute of the kernel has set.
template <class Descriptor>
constexpr Descriptor with_block_dim(Descriptor d, xyz<number> block_dim) {
  d.block_size = {};
  d.block_dim = block_dim;
  return d;
}

// Of a family with one precision.
template <class Descriptor>
constexpr format format_of_keys(const Descriptor& d, bool is_complex_if_absent = false) {
  if (d.data_type.given()) return {d.precision.value, d.data_type.value == data_type::complex};
  return {d.precision.value, is_complex_if_absent || d.precision.state == presence::given_as_complex};
}

// Solvers and FFTs hand results to all their threads, which threads that sit out would take for their own.
template <class Descriptor>
constexpr bool is_exact_unless_refused(const Descriptor& d) {
  return !d.static_block_dim.given() || d.static_block_dim.value;
}

}  // namespace mathdx::detail
