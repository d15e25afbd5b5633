// The moduli, scales and thresholds with which i8 slices give an f64 product of a stated accuracy.
#pragma once

#include <mathdx/launch/slices/jobs.hpp>

namespace mathdx::detail {

// Up to here the sums of magnitudes fit 32 bits.
inline constexpr long long longest_sliced_k =
    INT32_MAX / (usual_magnitude * usual_magnitude) / slice_tile.k * slice_tile.k;
// Up to here the sums of residues fit slice_modulus::reduce.
inline constexpr int slice_part_k = (1 << 30) / (128 * 128);

struct slice_numbers {
  slice_moduli moduli;
  limbs weights[max_moduli];
  limbs range;
  double range_reciprocal = 0;
  double largest_norm = 0;
  double magnitude_gain = 0;
  int needed_sum = 0, needed_scale = 0;
};

// These need a k of at least 1.
int count_moduli(int mantissa_bits, long long k);
slice_numbers find_slice_numbers(int mantissa_bits, long long k);

}  // namespace mathdx::detail
