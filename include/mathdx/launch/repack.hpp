// Copies a matrix that TMA or cp.async cannot read into one that they can.
#pragma once

#include <mathdx/layout/matrix.hpp>
#include <mathdx/numeric/halves.hpp>
#include <mathdx/ptx/primitives.hpp>

namespace mathdx::detail {

// Both matrices by the inner and outer dimensions of the destination. A thread writes 16 bytes, or of tf32x3 as
// many of each half.
struct repack_job {
  const char* from;
  char* to;
  long long length, outer_count, batches;
  long long from_step, from_outer, from_batch;  // strides, in elements
  long long to_outer;
  long long from_plane;  // from real to imaginary parts, if the source is planar
};

// How many elements a thread takes.
constexpr int repacked_run(format to) {
  return max_vector_bytes / format{stored_precision(to.part), to.complex}.bytes();
}

#ifdef __CUDACC__
// `to` is where the run would lie if each value's halves were together.
template <class Run>
MATHDX_DEVICE void store_halves(char* to, bool is_second, const Run& values) {
  const auto codes = same_bits<run<format{f32}, 4>>(values);
  std::uint32_t high[4];
  std::uint32_t low[4];
  MATHDX_UNROLL
  for (int i = 0; i < 4; ++i) {
    const tf32_halves split = halves_of(codes.values[i].parts[0]);
    high[i] = split.high;
    low[i] = split.low;
  }
  if (is_second) to -= max_vector_bytes;
  store_aligned(to, high);
  store_aligned(to + floats_in_group * sizeof(float), low);
}

// Most threads take one run, and would gain nothing from the sums that a compiler prepares ahead of the loops.
MATHDX_DEVICE long long unprepared(long long value) {
  ptx::pin(value);
  return value;
}

// Calls visit(batch, outer, first) for each of the caller's runs of `count` elements. Any grid covers the job.
template <class Visit>
MATHDX_DEVICE void for_each_repacked_run(const repack_job& job, long long length, long long count, Visit visit) {
#pragma nounroll
  for (long long first = (blockIdx.x * count) * blockDim.x + threadIdx.x * count; first < length;
       first += (gridDim.x * count) * blockDim.x) {
#pragma nounroll
    for (long long batch = blockIdx.z; batch < job.batches; batch += gridDim.z) {
#pragma nounroll
      for (long long outer = blockIdx.y * blockDim.y + threadIdx.y; outer < job.outer_count;
           outer += gridDim.y * blockDim.y) {
        visit(unprepared(batch), unprepared(outer), unprepared(first));
      }
    }
  }
}

// Sixteen bytes from any address, through the two aligned vectors around it.
MATHDX_DEVICE uint4 load_unaligned(const char* from) {
  const auto skipped = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(from) % max_vector_bytes);
  const auto low = load_aligned<uint4>(from - skipped);
  const auto high = load_aligned<uint4>(from - skipped + max_vector_bytes);
  unsigned words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
  // By value, or Clang would choose an index, and then compare it with every register's.
  const auto either = [](bool is_first, unsigned first, unsigned second)
                          MATHDX_LAMBDA { return is_first ? first : second; };
  MATHDX_UNROLL
  for (int i = 0; i < 6; ++i) words[i] = either((skipped & 8) != 0, words[i + 2], words[i]);
  MATHDX_UNROLL
  for (int i = 0; i < 5; ++i) words[i] = either((skipped & 4) != 0, words[i + 1], words[i]);
  const auto word = [&](int i) MATHDX_LAMBDA { return __funnelshift_r(words[i], words[i + 1], skipped * 8); };
  return {word(0), word(1), word(2), word(3)};
}

// The block's x runs along the inner dimension and its y along the outer; the host shapes it so that reads coalesce
// too. It is static because files may be compiled for different architectures.
template <format From, format To, bool Planar = false>
static __global__ void __launch_bounds__(max_block_threads) repack(repack_job job) {
  constexpr format kind{stored_precision(To.part), To.complex};
  constexpr bool splits = To.part == tf32x3;
  constexpr int count = max_vector_bytes / kind.bytes();
  constexpr int from_bytes = Planar ? bytes_of(From.part) : From.bytes();
  constexpr int to_bytes = To.bytes();
  const long long length = splits ? round_up(job.length, 2 * count) : job.length;
  for_each_repacked_run(job, length, count, [&](long long batch, long long outer, long long first) MATHDX_LAMBDA {
    const int inside = static_cast<int>(lesser<long long>(job.length - first, count));
    const char* from = job.from + (batch * job.from_batch + outer * job.from_outer +
                                   (splits && inside <= 0 ? 0 : first) * job.from_step) *
                                      from_bytes;
    char* const to = job.to + ((batch * job.outer_count + outer) * job.to_outer + first) * to_bytes;
    if constexpr (From == To && count > 2 && !Planar) {
      // Both vectors lie inside the row or column.
      if (job.from_step == 1 && first > 0 && first + 2 * count <= job.length)
        return store_aligned(to, load_unaligned(from));
    }
    run<kind, count> values{};
    const long long step = unprepared(job.from_step * from_bytes);
    MATHDX_UNROLL
    for (int i = 0; i < count; ++i) {
      // Past the end the last value is read again, since loads that have no condition overlap.
      const auto value = load_run<run<From, 1>, Planar>(from, job.from_plane).values[0];
      if (i + 1 < inside) from += step;
      if (i < inside) values.values[i] = narrow<kind>(value);
    }
    if constexpr (splits) {
      store_halves(to, first / count % 2 != 0, values);
    } else {
      store_aligned(to, values);
    }
  });
}
#endif

}  // namespace mathdx::detail

#ifdef __NVCC__
// The name by which nvcc's host stub calls the kernel's template arguments.
using _ZN6mathdx6detail6formatE = mathdx::detail::format;
#endif
