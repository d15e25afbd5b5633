// The i8 products of slices, and the verdict on their accuracy.
#pragma once

#include <mathdx/launch/slices/jobs.hpp>
#include <mathdx/matmul/matmul.hpp>
#include <mathdx/stream/sliced_product.hpp>

namespace mathdx::detail {

// It is no attribute, since `mathdx lower` would then copy the library's headers into every file. A template costs
// nothing where it is not used.
template <precision Byte>
struct slice_product {
  static constexpr descriptor described{.size = {slice_tile.m, slice_tile.n, slice_tile.k},
                                        .precision = {Byte, Byte, i32},
                                        .arrangement = {row_major, col_major, row_major},
                                        .with_pipeline = true,
                                        .split_k = 1};
  using products = operations<described>;
};

template <precision Byte>
static __global__ void __launch_bounds__(slice_product<Byte>::products::launch_threads, 1)
    multiply_slices(const __grid_constant__ device_pipeline<std::int8_t> p,
                    const __grid_constant__ slice_product_job job) {
  // Older GPUs have no room for its stages.
  if constexpr (target_has<capability::cp_async>) {
    const typename slice_product<Byte>::products::template at<0> mm{};
    enter(mm);
    if (job.outcome != nullptr && !is_good(job.outcome)) return;
    mm.for_each_tile(p, [&](auto& acc, auto tile) MATHDX_LAMBDA {
      if (job.outcome != nullptr) {
        const slice_modulus& modulus = job.moduli.each[job.pairs.quotient_of(tile.batch)];
        acc.transform([modulus](int sum) MATHDX_LAMBDA { return modulus.reduce(sum); });
        acc.store(tile.c());
      } else {
        const int least = acc.reduce([](int x, int y) MATHDX_LAMBDA { return lesser(x, y); });
        const int nth = (tile.batch * job.tiles.m + tile.row / tile.m) * job.tiles.n + tile.col / tile.n;
        if (tile.thread_rank() == 0) job.least_sums[nth] = least;
      }
    });
  }
}

// One block. It writes the outcome once and whole, because copies of a graph may share it.
template <class Job>
static __global__ void __launch_bounds__(max_block_threads) give_verdict(const __grid_constant__ Job job) {
  __shared__ int least[3];
  if (threadIdx.x < 3) least[threadIdx.x] = INT32_MAX;
  __syncthreads();
  const auto lower = [](int& common, int_span all) MATHDX_LAMBDA {
    int own = INT32_MAX;
    for (unsigned i = threadIdx.x; i < all.count; i += blockDim.x) own = lesser(own, all.first[i]);
    atomicMin(&common, own);
  };
  lower(least[0], job.least_sums);
  lower(least[1], job.row_scales);
  lower(least[2], job.col_scales);
  __syncthreads();
  if (threadIdx.x == 0)
    *job.outcome = {job.values, least[0] >= job.needed_sum && least[1] + least[2] >= job.needed_scale};
}

}  // namespace mathdx::detail
