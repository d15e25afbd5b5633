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

}  // namespace mathdx::detail
