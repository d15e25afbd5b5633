// Scales the lines of an input, and cuts them into slices. A block's x runs along k and its y over lines, and any grid
// covers a job. The kernels are static because files may be compiled for different architectures. Arithmetic
// names its rounding, so that -ffast-math cannot reorder it.
#pragma once

#include <mathdx/kernel/group.hpp>
#include <mathdx/launch/repack.hpp>
#include <mathdx/launch/slices/jobs.hpp>

namespace mathdx::detail {

template <format From>
class line_reader {
 public:
  static constexpr int count = slice_tile.k / line_threads;

  MATHDX_DEVICE line_reader(const cut_job& job, unsigned line) : job_(job) {
    const unsigned batch = job.batch_lines.quotient_of(line);
    const unsigned within = line - batch * job.batch_lines.value();
    start_ = job.from + (batch * job.batch_stride + within * job.line_stride) * from_bytes;
  }

  // Threads take a step's values in turns, so that loads coalesce in either arrangement, but keep theirs together in a
  // slice. That permutes k alike in both inputs.
  MATHDX_DEVICE void read(int first, double (&values)[count]) const {
    const int own = first + static_cast<int>(threadIdx.x);
    int left = job_.length - own;
    ptx::pin(left);
    const long long stride = unprepared(job_.step_stride * from_bytes);
    const char* from = start_ + own * stride;
    MATHDX_UNROLL
    for (int i = 0; i < count; ++i, from += line_threads * stride) {
      values[i] = i * line_threads < left ? convert<double>(load_aligned<element<From>>(from)) : 0.0;
    }
  }

 private:
  static constexpr int from_bytes = From.bytes();

  const cut_job& job_;
  const char* start_;
};

// 1024 for an infinity or a NaN.
MATHDX_DEVICE int exponent_of(double x) { return (__double2hiint(x) >> 20 & 0x7ff) - 1023; }

// Finds each line's scale: the largest that keeps its 2-norm within the job's. The block's z shares out the steps of k.
template <format From>
static __global__ void __launch_bounds__(slice_block_threads) measure_lines(const __grid_constant__ cut_job job) {
  __shared__ double shares[measured_lines][3][measured_parts];
  for (unsigned first_line = blockIdx.y * blockDim.y; first_line < job.lines; first_line += gridDim.y * blockDim.y) {
    const unsigned line = first_line + threadIdx.y;
    const line_reader<From> reader(job, lesser(line, job.lines - 1));
    // For any line, one of these sums of squares neither overflows nor underflows.
    constexpr int shift = 600;
    const double factors[] = {0x1p-600, 1, 0x1p600};
    double sums[3] = {};
#pragma unroll 1
    for (int first = threadIdx.z * slice_tile.k; first < job.length; first += measured_parts * slice_tile.k) {
      double values[line_reader<From>::count];
      reader.read(first, values);
      MATHDX_UNROLL
      for (const double value : values) {
        MATHDX_UNROLL
        for (int i = 0; i < 3; ++i) {
          const double scaled = __dmul_rn(value, factors[i]);
          sums[i] = __fma_rn(scaled, scaled, sums[i]);
        }
      }
    }
    __syncthreads();
    MATHDX_UNROLL
    for (int i = 0; i < 3; ++i) {
      for (int lanes = 1; lanes < line_threads; lanes *= 2)
        sums[i] = __dadd_rn(sums[i], __shfl_xor_sync(all_lanes, sums[i], lanes));
      if (threadIdx.x == 0) shares[threadIdx.y][i][threadIdx.z] = sums[i];
    }
    __syncthreads();
    if (threadIdx.x != 0 || threadIdx.z != 0 || line >= job.lines) continue;
    MATHDX_UNROLL
    for (int i = 0; i < 3; ++i) {
      for (int part = 1; part < measured_parts; ++part) sums[i] = __dadd_rn(sums[i], shares[threadIdx.y][i][part]);
    }
    const int shifted = exponent_of(sums[1]) >= 900 ? -shift : exponent_of(sums[1]) < -900 ? shift : 0;
    const double sum = shifted < 0 ? sums[0] : shifted > 0 ? sums[2] : sums[1];
    job.scales[line] = exponent_of(sum) > 1023 ? scale_of_not_finite
                       : sum == 0              ? scale_of_zeros
                                               : exponent_of(__ddiv_rn(job.largest_norm, __dsqrt_rn(sum))) + shifted;
  }
}

// The low bytes of byte_at(0) to byte_at(15).
template <class ByteAt>
MATHDX_DEVICE uint4 packed_bytes(ByteAt byte_at) {
  const auto pair = [&](int i) MATHDX_LAMBDA { return __byte_perm(byte_at(i), byte_at(i + 1), 0x40); };
  const auto word = [&](int i) MATHDX_LAMBDA { return __byte_perm(pair(i), pair(i + 2), 0x5410); };
  return {word(0), word(4), word(8), word(12)};
}

template <format From>
static __global__ void __launch_bounds__(slice_block_threads) cut_lines(const __grid_constant__ cut_job job) {
  constexpr int count = line_reader<From>::count;
  for (unsigned line = blockIdx.y * blockDim.y + threadIdx.y; line < job.lines; line += gridDim.y * blockDim.y) {
    const line_reader<From> reader(job, line);
#pragma unroll 1
    for (int first = blockIdx.x * slice_tile.k; first < job.length; first += gridDim.x * slice_tile.k) {
      double values[count];
      reader.read(first, values);
      // A scale may lie beyond the exponents of f64, but no half of one does.
      const int scale = greater(job.scales[line], -scale_of_zeros);
      const auto power = [](int exponent) MATHDX_LAMBDA { return __hiloint2double((exponent + 1023) << 20, 0); };
      // The products of a line of zeros are exact, so it must not fail the verdict.
      const int least = scale == scale_of_zeros ? usual_magnitude : 0;
      unsigned long long integers[count];
      const uint4 magnitudes = packed_bytes([&](int i) MATHDX_LAMBDA {
        const double scaled = __dmul_rn(__dmul_rn(values[i], power(scale / 2)), power(scale - scale / 2));
        integers[i] = static_cast<unsigned long long>(__double2ll_rn(scaled)) ^ 1ULL << 63;
        return clamped(__double2int_rz(__dmul_rn(fabs(scaled), job.magnitude_gain)), least, 127);
      });
      std::int8_t* to = job.slices + (static_cast<long long>(line) * job.padded_length + first + threadIdx.x * count);
      store_aligned(to, magnitudes);
#pragma unroll 1
      for (int nth = 0; nth < job.moduli.count; ++nth) {
        const slice_modulus modulus = job.moduli.each[nth];
        to += job.slice_bytes;
        // The weighted bytes add up to a congruent float. Its quotient may be one too large, which still fits a byte.
        store_aligned(
            to, packed_bytes([&](int i) MATHDX_LAMBDA {
              const unsigned low = __dp4a(static_cast<unsigned>(integers[i]), modulus.byte_weights[0], modulus.addend);
              const unsigned sum = __dp4a(static_cast<unsigned>(integers[i] >> 32), modulus.byte_weights[1], low);
              const float quotient = __fmaf_rn(__uint_as_float(sum), modulus.reciprocal, 0x1.8p23F);
              return sum - __float_as_uint(quotient) * modulus.value;
            }));
      }
    }
  }
}

}  // namespace mathdx::detail
