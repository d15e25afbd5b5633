// Joins the residues of a product into f64, by the Chinese remainder theorem. Arithmetic names its rounding, so that
// -ffast-math cannot reorder it.
#pragma once

#include <mathdx/launch/slices/jobs.hpp>

namespace mathdx::detail {

// The integer of least magnitude that is congruent to `sum`, rounded to f64.
MATHDX_DEVICE double least_congruent(const join_job& job, limbs sum) {
  constexpr auto base = static_cast<double>(1LL << limbs::bits);
  auto& [low, middle, high] = sum.each;
  const double quotient = rint(__fma_rn(__fma_rn(high, base, middle), base, low) * job.range_reciprocal);
  MATHDX_UNROLL
  for (int i = 0; i < limbs::count; ++i) sum.each[i] = __fma_rn(-quotient, job.range.each[i], sum.each[i]);
  // The limbs may cancel, so what rounding drops from the upper two goes to the lowest.
  const double upper = __fma_rn(high, base, middle);
  const double dropped = __dsub_rn(middle, __fma_rn(-high, base, upper));
  return __fma_rn(upper, base, __fma_rn(dropped, base, low));
}

MATHDX_DEVICE int signed_byte(unsigned word, int nth) { return static_cast<std::int8_t>(word >> 8 * nth); }

MATHDX_DEVICE unsigned add_residues(const slice_modulus& modulus, unsigned first, unsigned second) {
  unsigned sums = 0;
  MATHDX_UNROLL
  for (int i = 0; i < joined_run; ++i) {
    const auto sum = static_cast<std::uint8_t>(modulus.reduce(signed_byte(first, i) + signed_byte(second, i)));
    sums |= static_cast<unsigned>(sum) << 8 * i;
  }
  return sums;
}

// Calls take(nth, run) for `Count` moduli after those that are `done`. Past the last one the weights are zero, so the
// loads need no condition, and overlap.
template <int Count, class Take>
MATHDX_DEVICE void load_runs(const join_job& job, const std::int8_t* first, int part, int done, Take take) {
  int left = job.moduli.count - done;
  ptx::pin(left);
  const std::int8_t* from = first + (part * job.moduli.count + done) * job.slice_bytes;
  MATHDX_UNROLL
  for (int nth = 0; nth < Count; ++nth) {
    take(nth, load_aligned<unsigned>(from));
    if (nth + 1 < left) from += job.slice_bytes;
  }
}

// Adds up the weighted residues of the run that starts at `first`.
MATHDX_DEVICE void weigh_residues(const join_job& job, const std::int8_t* first, limbs (&sums)[joined_run]) {
  unsigned words[max_moduli];
  load_runs<max_moduli>(job, first, 0, 0, [&](int nth, unsigned word) MATHDX_LAMBDA { words[nth] = word; });
  // A few at a time, or the compiler would hold all weights in registers.
  constexpr int together = 3;
  static_assert(max_moduli % together == 0);
#pragma unroll 1
  for (int done = 0; done < job.moduli.count; done += together) {
#pragma unroll 1
    for (int part = 1; part < job.parts; ++part) {
      load_runs<together>(job, first, part, done, [&](int nth, unsigned word) MATHDX_LAMBDA {
        words[nth] = add_residues(job.moduli.each[done + nth], words[nth], word);
      });
    }
    MATHDX_UNROLL
    for (int nth = 0; nth < together; ++nth) {
      const limbs& weight = job.weights[done + nth];
      MATHDX_UNROLL
      for (int i = 0; i < joined_run; ++i) {
        const double residue = signed_byte(words[nth], i);
        MATHDX_UNROLL
        for (int limb = 0; limb < limbs::count; ++limb)
          sums[i].each[limb] = __fma_rn(residue, weight.each[limb], sums[i].each[limb]);
      }
    }
    MATHDX_UNROLL
    for (int nth = together; nth < max_moduli; ++nth) words[nth - together] = words[nth];
  }
}

// The block's x runs along the rows, and any grid covers the job.
template <class Job>
static __global__ void __launch_bounds__(slice_block_threads) join_slices(const __grid_constant__ Job job) {
  if (!job.outcome->is_good) return;
  for (unsigned row = blockIdx.y * blockDim.y + threadIdx.y; row < job.rows; row += gridDim.y * blockDim.y) {
#pragma unroll 1
    for (int col = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) * joined_run; col < job.cols;
         col += static_cast<int>(gridDim.x * blockDim.x) * joined_run) {
      const long long at = static_cast<long long>(row) * job.ld + col;
      const int* const col_scales = job.col_scales + job.pair_rows.quotient_of(row) * job.cols;
      limbs sums[joined_run];
      weigh_residues(job, job.residues + at, sums);
      const auto value = [&](int i) MATHDX_LAMBDA {
        return ldexp(least_congruent(job, sums[i]), -job.row_scales[row] - col_scales[lesser(col + i, job.cols - 1)]);
      };
      // Rows are padded to whole runs.
      const double2 pairs[] = {{value(0), value(1)}, {value(2), value(3)}};
      store_aligned(job.values + at, pairs[0]);
      store_aligned(job.values + at + 2, pairs[1]);
    }
  }
}

}  // namespace mathdx::detail
