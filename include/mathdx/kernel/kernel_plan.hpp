// What the products of one kernel share: a block size, and the dynamic shared memory, in which they follow each other.
#pragma once

#include <mathdx/matmul/plan.hpp>

namespace mathdx::detail {

constexpr bool gives_block_dim(const descriptor& d) { return d.block_dim.given() || d.block_size.given(); }

// The first that is given, or else the largest suggestion.
constexpr xyz<number> joint_block_dim(const descriptor* products, int count) {
  xyz<number> largest{};
  for (int i = 0; i < count; ++i) {
    const xyz<number> own = block_dim_of(products[i]);
    if (gives_block_dim(products[i])) return own;
    if (own.x > largest.x) largest = own;
  }
  return largest;
}

constexpr descriptor in_kernel(const descriptor* products, int count, int index) {
  if (count == 1) return products[0];
  return with_block_dim(products[index], joint_block_dim(products, count));
}

// Where product `index` starts; with `count` for it, where the last one ends.
constexpr number shared_offset(const descriptor* products, int count, int index, architecture sm) {
  number bytes = 0;
  for (int i = 0; i < index; ++i) bytes += make_plan(in_kernel(products, count, i), sm).shared_bytes;
  return bytes;
}

constexpr int launch_threads(const descriptor* products, int count, architecture sm) {
  int threads = 0;
  for (int i = 0; i < count; ++i)
    threads = greater(threads, make_plan(in_kernel(products, count, i), sm).launch_threads);
  return threads;
}

// The launch bound of a kernel's marker tells the host what no attribute of CUDA does about the code that a device
// runs.
inline constexpr int generic_marker_bound = 32;
inline constexpr int specific_marker_bound = 64;     // it is for an `a` target, such as sm_90a
inline constexpr int early_start_marker_bound = 96;  // and may start before the kernel ahead of it has ended

}  // namespace mathdx::detail
