// What the host tells a kernel that fuses the epilogues of training.
#pragma once

#include <mathdx/abi/input_state.hpp>

#include "epilogue.hpp"

namespace mathdx::detail::gemm {

// Bit `col % 8` of a byte stands for column `col`. The strides count bytes.
struct bit_matrix {
  unsigned char* data = nullptr;
  long long ld = 0, batch_stride = 0;
};

// In the kernel's terms, so all matrices are row-major. With X = alpha a_scale b_scale A B + beta c_scale C + bias,
// Y is activation(X), or X times the activation's gradient at aux, and D = d_scale Y.
struct training_epilogue {
  // Without vectors of scales. C, the bias and aux have the type that `fused_bias` names. Beside an fp8 D all but an
  // aux that is read may be f16, and C and a stored aux may have D's type.
  epilogue steps;
  // At most one of these has data. A gradient reads it, and any other activation stores X there, or whether X > 0.
  raw_matrix aux{};
  bit_matrix mask{};
  const float* aux_scale = nullptr;  // of an fp8 aux
  float* aux_amax = nullptr;         // the largest |X|. It holds zero at the start
  // Each row has the sums of `strip` rows of Y, or each column those of `strip` columns.
  bias_axis sums_axis = bias_axis::none;
  int strip = 0;
  matrix_view<float> strip_sums{};
  // Their boxes are pieces. A 16-bit D has the pipeline's own.
  bool has_maps = false;
  tensor_map aux_map{}, d_map{};
};

// The sums along k of A's rows or B's columns, as the kernel sees them. Null asks for none.
struct input_sums {
  void* sums = nullptr;
  bias_axis axis = bias_axis::none;
  precision sum_type = f32;  // or the inputs' own, if there is one part
  int parts = 1;             // at least as many as k is split into. Those that a tile lacks become zeros
  long long part_stride = 0, batch_stride = 0;
};

struct summing_epilogue {
  epilogue steps;
  input_sums sums;
};

inline constexpr int piece_rows = 16, piece_cols = 64;  // of Y, that a warp finishes at a time

// A cluster that joins a split k deals out a tile's rows by warps. Otherwise four warps add up theirs.
constexpr int strip_length(bias_axis axis, bool joins_in_cluster) {
  return axis == bias_axis::per_row ? piece_cols : joins_in_cluster ? piece_rows : 4 * piece_rows;
}

}  // namespace mathdx::detail::gemm
