// What the host tells the kernels that make an f64 product from i8 ones. The method is Ozaki's second scheme: inputs
// are scaled to integers, multiplied modulo several numbers, and joined by the Chinese remainder theorem. A "line" is a
// row of A or a column of B, and a "slice" holds one byte for each element of an input or of the product.
#pragma once

#include <mathdx/abi/pipeline_state.hpp>

namespace mathdx::detail {

inline constexpr int max_moduli = 15;
// Of the i8 products. Slices are padded to whole steps of k.
inline constexpr mnk<int> slice_tile{128, 256, 128};
// Each thread of a line takes 16 values of a step.
inline constexpr int line_threads = 8;
inline constexpr int joined_run = 4;
// The largest block of the kernels that cut and join. With more threads they would spill.
inline constexpr int slice_block_threads = 512;
// A block that measures lines has so many, and so many parts of k.
inline constexpr int measured_lines = 8, measured_parts = 8;

// A line's scale is the power of two that makes integers of it. No finite line that holds a value has one of these.
inline constexpr int scale_of_zeros = 2000, scale_of_not_finite = -4000;
// The largest root mean square of a line in the slice of magnitudes.
inline constexpr int usual_magnitude = 32;

struct slice_modulus {
  int value = 0;
  // For a 32-bit sum.
  int fixed_reciprocal = 0;  // of 2^38
  // For a 64-bit input.
  float reciprocal = 0;        // rounded up
  unsigned byte_weights[2]{};  // 256^i modulo the value
  unsigned addend = 0;         // the bits of a float from 2^23 on, which undoes the input's offset of 2^63

  // A residue from -128 to 127, of a sum of at most 2^30.
  constexpr int reduce(int sum) const {
    const long long quotient = static_cast<long long>(sum) * fixed_reciprocal + (1LL << 37);
    return sum - static_cast<int>(quotient >> 38) * value;
  }
};

struct slice_moduli {
  int count = 0;
  slice_modulus each[max_moduli]{};
};

// The lines of all batches are numbered through.
struct cut_job {
  const char* from = nullptr;
  long long line_stride = 0, step_stride = 0, batch_stride = 0;  // in elements
  unsigned lines = 0;
  divisor batch_lines;
  int length = 0, padded_length = 0;
  double largest_norm = 0;    // of a scaled line
  double magnitude_gain = 0;  // from a scaled value to its magnitude
  int* scales = nullptr;
  std::int8_t* slices = nullptr;  // that of magnitudes, and then one for each modulus
  long long slice_bytes = 0;
  slice_moduli moduli{};
};

// A "pair" is a batch of both inputs. The batches of a single one count as more lines.
struct slice_product_job {
  const sliced_product* outcome = nullptr;  // null for the product of magnitudes, which decides it
  int* least_sums = nullptr;                // of that product's tiles
  mn<int> tiles{};
  divisor pairs;
  slice_moduli moduli{};
};

struct int_span {
  const int* first = nullptr;
  unsigned count = 0;
};

struct verdict_job {
  int_span least_sums, row_scales, col_scales;
  int needed_sum = 0;    // for the accuracy
  int needed_scale = 0;  // of a row and a column together, so that no order of their sum overflows
  matrix_view<const double> values;
  sliced_product* outcome = nullptr;
};

// An integer below 2^120. Sums of bytes times such limbs are exact.
struct limbs {
  static constexpr int count = 3, bits = 40;
  double each[count]{};
};

struct join_job {
  const sliced_product* outcome = nullptr;
  const std::int8_t* residues = nullptr;  // a slice for each modulus, of each part of k
  long long slice_bytes = 0;
  const int *row_scales = nullptr, *col_scales = nullptr;
  double* values = nullptr;
  unsigned rows = 0;  // of all pairs
  divisor pair_rows;
  int cols = 0, ld = 0, parts = 0;
  slice_moduli moduli{};
  limbs weights[max_moduli]{};  // each is one modulo its own modulus, and zero modulo the others
  limbs range{};                // the product of the moduli
  double range_reciprocal = 0;
};

}  // namespace mathdx::detail
