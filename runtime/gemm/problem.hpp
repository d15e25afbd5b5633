// A description, checked and brought into one form: transposes are folded into the views, and batches have one axis.
#pragma once

#include <optional>

#include "description.hpp"
#include "kernels/epilogue.hpp"

namespace mathdx::detail::gemm {

struct problem {
  raw_matrix a, b, c, d;  // without their pointers
  ab<bool> conjugate;
  compute computes = compute::f32;
  format scale;
  std::optional<format> rival_scale;  // cuBLASLt's, where that differs and the user has named none
  bias_axis axis = bias_axis::none;
  format bias_type;
  activation function = activation::none;
  bool fast_accumulation = false;
  int mantissa_bits = 0;  // zero asks for no slices

  std::size_t max_workspace_bytes = SIZE_MAX;
  int min_alignment = max_vector_bytes;
  int multiprocessors = INT32_MAX;  // the most to occupy
  bool always_slice = false;

  bool is_pedantic() const { return computes == compute::f16_pedantic || computes == compute::f32_pedantic; }
};

problem make_problem(const operation& op, const layout& a, const layout& b, const layout& c, const layout& d,
                     const preference& wishes);

// Chooses the compute, scale and bias types, and checks all types against each other.
void resolve_types(const operation& op, problem& task);

format format_of_type(std::int64_t type);
mathdx_gemm_type type_of_format(format kind);
inline const char* type_name(format kind) { return type_names[type_of_format(kind)]; }

raw_matrix transposed(raw_matrix matrix);
raw_matrix placed(raw_matrix matrix, const void* data);
// From its first byte to its last.
std::size_t span_bytes(const raw_matrix& matrix);

// Equal for problems that the same algorithms serve equally well. It is a part of the tuning file's format.
std::string key_of(const problem& task);

}  // namespace mathdx::detail::gemm
