// A description, checked and brought into one form: transposes are folded into the views, and batches have one axis.
#pragma once

#include <optional>

#include "description.hpp"
#include "kernels/epilogue.hpp"

namespace mathdx::detail::gemm {

constexpr bool has_blocks(scale_mode mode) { return mode >= scale_mode::vector_128; }

struct problem {
  raw_matrix a, b, c, d;  // without their pointers
  ab<bool> conjugate;
  ab<bool> is_transposed;  // by op(), as their scales must be
  compute computes = compute::f32;
  format scale;
  std::optional<format> rival_scale;  // cuBLASLt's, where that differs and the user has named none
  bias_axis axis = bias_axis::none;
  format bias_type;
  activation function = activation::none;
  bool fast_accumulation = false;
  int mantissa_bits = 0;  // zero asks for no slices
  int groups = 0;         // B has a batch for each
  bool batched_bias = false;
  ab<scale_mode> modes;
  mathdx_gemm_type weights = MATHDX_GEMM_DEFAULT;  // the type of a 4-bit B
  int weight_group_size = 0;
  bool zero_points = false;

  std::size_t max_workspace_bytes = SIZE_MAX;
  int min_alignment = max_vector_bytes;
  int multiprocessors = INT32_MAX;  // the most to occupy
  bool always_slice = false;

  bool is_pedantic() const { return computes == compute::f16_pedantic || computes == compute::f32_pedantic; }
  long long bias_length() const { return axis == bias_axis::per_row ? d.view.rows : d.view.cols; }
  bool has_weights() const { return weights != MATHDX_GEMM_DEFAULT; }
  // Scales that vary along k travel with their input. Other vectors of scales are the epilogue's.
  bool has_views() const { return has_weights() || has_blocks(modes.a) || has_blocks(modes.b); }
  bool has_scale_vectors() const {
    return !has_views() && (modes.a != scale_mode::scalar || modes.b != scale_mode::scalar);
  }
  // Groups are of A's rows and only B has 4 bits, so neither can trade places with the other input.
  bool may_swap() const { return groups == 0 && !has_weights(); }
};

problem make_problem(const operation& op, const layout& a, const layout& b, const layout& c, const layout& d,
                     const preference& wishes);

// Chooses the compute, scale and bias types, and checks all types against each other.
void resolve_types(const operation& op, problem& task);

format format_of_type(std::int64_t type);
mathdx_gemm_type type_of_format(format kind);
inline const char* type_name(format kind) { return type_names[type_of_format(kind)]; }
constexpr bool is_4_bit(std::int64_t type) { return type >= MATHDX_GEMM_U4; }
raw_matrix matrix_of_type(std::int64_t type, const matrix_view<char>& view);

raw_matrix transposed(raw_matrix matrix);
raw_matrix placed(raw_matrix matrix, const void* data);
// From its first byte to its last.
std::size_t span_bytes(const raw_matrix& matrix);

// Equal for problems that the same algorithms serve equally well. It is a part of the tuning file's format.
std::string key_of(const problem& task);

}  // namespace mathdx::detail::gemm
