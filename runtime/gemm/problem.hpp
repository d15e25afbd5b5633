// A description, checked and brought into one form: transposes are folded into the views, and batches have one axis.
#pragma once

#include <optional>

#include "description.hpp"
#include "kernels/epilogue.hpp"

namespace mathdx::detail::gemm {

constexpr bool has_blocks(scale_mode mode) { return mode >= scale_mode::vector_128; }

// A caller's matrix that no pipeline can address, and the copy in the workspace that stands for it.
struct staged_matrix {
  raw_matrix given{}, dense{};
  bool is_listed = false;      // in an array of pointers, which its batch stride counts
  long long plane_offset = 0;  // in real values
};

// Which algorithms a plan may hold.
struct algorithm_filter {
  unsigned schemes = ~0U, instructions = ~0U;  // a bit for each choice
  double max_waves = 0;

  algorithm_filter() = default;
  algorithm_filter(const integers& scheme_list, const integers& instruction_list, double most_waves);
  // As " name=value" for each that is not at its default.
  std::string words() const;
};

struct problem {
  raw_matrix a, b, c, d;  // without their pointers. A broadcast C has an ld of zero
  std::optional<staged_matrix> staged_a, staged_b, staged_c, staged_d;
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
  int groups = 0;         // of rows; B has a batch for each
  int k_groups = 0;       // D has a batch for each, which A and B seem to serve alike
  bool batched_bias = false;
  ab<scale_mode> modes;
  mathdx_gemm_type weights = MATHDX_GEMM_DEFAULT;  // the type of a 4-bit B
  int weight_group_size = 0;
  bool zero_points = false;
  pointer_mode factors = pointer_mode::host;
  bool stores_aux = false;
  mathdx_gemm_type aux_type = MATHDX_GEMM_DEFAULT;  // if aux is stored or read
  gradient_of gradient = gradient_of::none;
  bias_axis gradient_axis = bias_axis::none;
  bool d_amax = false, aux_amax = false;

  std::size_t max_workspace_bytes = SIZE_MAX;
  int min_alignment = max_vector_bytes;
  int multiprocessors = INT32_MAX;  // the most to occupy
  bool always_slice = false;
  algorithm_filter allowed;

  bool is_pedantic() const { return computes == compute::f16_pedantic || computes == compute::f32_pedantic; }
  long long bias_length() const { return axis == bias_axis::per_row ? d.view.rows : d.view.cols; }
  bool has_weights() const { return weights != MATHDX_GEMM_DEFAULT; }
  // Scales that vary along k travel with their input. Other vectors of scales are the epilogue's.
  bool has_views() const { return has_weights() || has_blocks(modes.a) || has_blocks(modes.b); }
  bool has_scale_vectors() const {
    return !has_views() && (modes.a != scale_mode::scalar || modes.b != scale_mode::scalar);
  }
  long long products() const { return b.view.batch_count; }  // batches or groups
  // Groups of rows share one vector that has a value for each row.
  long long gradients() const { return gradient_axis == bias_axis::per_row ? d.view.batch_count : products(); }
  int any_groups() const { return groups + k_groups; }
  bool is_staged() const { return staged_a || staged_b || staged_c || staged_d; }
  bool has_aux() const { return aux_type != MATHDX_GEMM_DEFAULT; }
  bool has_factor_vectors() const { return factors >= pointer_mode::vectors; }
  // Whether its epilogue is one that only a kernel for training, or the general second pass, can run.
  bool has_aux_or_sums_d() const { return has_aux() || gradient == gradient_of::d; }
  bool trains() const { return has_aux_or_sums_d() || d_amax; }
  bool sums_input() const { return gradient == gradient_of::a || gradient == gradient_of::b; }
  bool has_operands() const { return trains() || gradient != gradient_of::none || has_factor_vectors(); }
  // Groups are of A's rows and only B has 4 bits, so neither can trade places with the other input.
  bool may_swap() const { return groups == 0 && !has_weights(); }
};

problem make_problem(const operation& op, const layout& a, const layout& b, const layout& c, const layout& d,
                     const preference& wishes);

// Chooses the compute, scale and bias types, and checks all types against each other.
void resolve_types(const operation& op, problem& task);

// The same for aux, the bias gradient and amax.
void resolve_training(const operation& op, problem& task);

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
