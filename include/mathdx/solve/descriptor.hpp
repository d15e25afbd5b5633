// What the user says about a solver. This is the only list of its keys.
#pragma once

#include <mathdx/core/merge.hpp>

namespace mathdx {

enum class solve_method : std::uint8_t { cholesky, lu, qr, triangular };
using enum solve_method;

struct solve_descriptor {
  detail::tuple_key<"size", mnk, detail::number> size{};
  detail::scalar_key<"precision", mathdx::precision> precision{};
  detail::scalar_key<"data_type", mathdx::data_type> data_type{};
  detail::scalar_key<"method", solve_method> method{};
  detail::tuple_key<"arrangement", ab, mathdx::arrangement> arrangement{};
  detail::tuple_key<"leading_dimension", ab, detail::number> leading_dimension{};
  detail::scalar_key<"triangle", matrix_part> triangle{};
  detail::scalar_key<"unit_diagonal", bool> unit_diagonal{};
  detail::scalar_key<"pivoting", bool> pivoting{};
  detail::tuple_key<"block_dim", xyz, detail::number, detail::spellings{.suggested = true, .trailing_ones = true}>
      block_dim{};
  detail::scalar_key<"block_size", detail::number, detail::spellings{.suggested = true}> block_size{};
  detail::scalar_key<"static_block_dim", bool> static_block_dim{};
  detail::scalar_key<"execution", execution_scope> execution{};
  detail::scalar_key<"problems_per_block", detail::number, detail::spellings{.suggested = true}> problems_per_block{};
  detail::scalar_key<"sm", architecture> sm{};
  detail::scalar_key<"shared", shared_tensors> shared{};
};

template <>
inline constexpr bool detail::merges_by_first_part<solve_descriptor> = true;

}  // namespace mathdx

#ifdef __NVCC__
// In the host stub of a kernel template that takes a descriptor, nvcc calls the type by its mangled name.
using _ZN6mathdx16solve_descriptorE = mathdx::solve_descriptor;
#endif
