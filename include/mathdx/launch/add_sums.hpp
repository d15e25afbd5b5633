// Adds the exact sums of an ordered view to its matrix, once the kernel that made them has ended.
#pragma once

#include <mathdx/layout/ordered.hpp>
#ifdef __CUDACC__
#include <mathdx/tile/atomic_put.hpp>
#endif

namespace mathdx::detail {

struct sums_job {
  matrix_view<char> to;
  std::uint64_t* sums;
  // A graph's memory is cleared only once, and its copies may run at once. Each term is then taken by just one of them.
  bool leaves_zeros;
};

inline constexpr int sums_job_threads = 256;

#ifdef __CUDACC__
// Returns whether any limb is not zero.
MATHDX_DEVICE bool take_sum(const sums_job& job, std::uint64_t first, std::uint64_t plane_bytes, unsigned used,
                            exact_sum& sum) {
  long long any = 0;
  MATHDX_UNROLL
  for (int i = 0; i < exact_sum::limbs; ++i) {
    if ((used >> i & 1) != 0)
      sum.limb[i] = ptx::load_relaxed<atomic_scope::gpu, std::uint64_t>(first + i * plane_bytes);
  }
  MATHDX_UNROLL
  for (int i = 0; i < exact_sum::limbs; ++i) {
    if (job.leaves_zeros && sum.limb[i] != 0)
      sum.limb[i] = atomicExch(static_cast<unsigned long long*>(__cvta_global_to_generic(first + i * plane_bytes)), 0);
  }
  MATHDX_UNROLL
  for (const long long each : sum.limb) {
    if (exact_sum::is_near_overflow(each)) ptx::trap_too_many_terms();
    any |= each;
  }
  return any != 0;
}

// The hardware's addition takes subnormal values for zero, which changes no result of a larger term.
inline constexpr double least_term_for_hardware = 0x1p-100;

MATHDX_DEVICE void add_tiny_term(char* to, double term) {
  auto* const word = reinterpret_cast<unsigned*>(to);
  for (unsigned expected = 0;;) {
    const float sum = same_bits<float>(expected) + static_cast<float>(term);
    const unsigned seen = atomicCAS(word, expected, same_bits<unsigned>(sum));
    if (seen == expected) return;
    expected = seen;
  }
}

// Along x go the elements of a row or column, and along y those of all batches. It is static because files may be
// compiled for different architectures.
template <precision Part>
static __global__ void __launch_bounds__(sums_job_threads) add_sums(sums_job job) {
  const sum_planes planes(job.to);
  const auto length = static_cast<int>(job.to.arrangement == row_major ? job.to.cols : job.to.rows);
  const auto used =
      static_cast<unsigned>(ptx::load_relaxed<atomic_scope::gpu, std::uint64_t>(__cvta_generic_to_global(job.sums)));
  for (long long line = blockIdx.y * blockDim.y + threadIdx.y; line < planes.lines * planes.batches;
       line += gridDim.y * blockDim.y) {
    const long long batch = planes.batches == 1 ? 0 : line / planes.lines;
    char* const to =
        job.to.data + (batch * job.to.batch_stride + (line - batch * planes.lines) * job.to.ld) * bytes_of(Part);
    std::uint64_t* const words = job.sums + sum_planes::header_words + line * planes.ld;
    for (long long at = blockIdx.x * blockDim.x + threadIdx.x; at < length; at += gridDim.x * blockDim.x) {
      exact_sum sum;
      if (!take_sum(job, sum_planes::permuted(__cvta_generic_to_global(words + at)),
                    planes.plane_words() * sizeof(*words), used, sum))
        continue;
      const double total = sum.value();
      if (Part == f32 && total < least_term_for_hardware && total > -least_term_for_hardware) {
        add_tiny_term(to + at * bytes_of(Part), total);
        continue;
      }
      // Atomic, so that it loses nothing that other kernels combine into the matrix meanwhile.
      put_among(atomic_put<combiner::add, Part>{}, {{1, length}, {0, 1}}, {0, static_cast<int>(at)})(
          to + at * bytes_of(Part), narrow<format{Part}>(total));
    }
  }
}
#endif

}  // namespace mathdx::detail
