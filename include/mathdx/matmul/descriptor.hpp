// What the user says about a product. This is the only list of keys; Boost.PFR walks it.
#pragma once

#include <mathdx/core/key.hpp>
#include <mathdx/core/values.hpp>

namespace mathdx {

struct descriptor {
  detail::tuple_key<"size", mnk, detail::number> size{};
  detail::tuple_key<"precision", abc, mathdx::precision, detail::spellings{.one_for_all = true}> precision{};
  detail::scalar_key<"data_type", mathdx::data_type> data_type{};
  detail::tuple_key<"arrangement", abc, mathdx::arrangement> arrangement{};
  detail::tuple_key<"conjugate", ab, bool> conjugate{};
  detail::tuple_key<"transpose_mode", ab, mathdx::transpose_mode> transpose_mode{};
  detail::tuple_key<"leading_dimension", abc, detail::number, detail::spellings{.suggested = true}> leading_dimension{};
  detail::tuple_key<"alignment", abc, detail::number, detail::spellings{.one_for_all = true}> alignment{};
  detail::tuple_key<"global_memory_alignment", abc, detail::number, detail::spellings{.one_for_all = true}>
      global_memory_alignment{};
  detail::tuple_key<"block_dim", xyz, detail::number, detail::spellings{.suggested = true, .trailing_ones = true}>
      block_dim{};
  detail::scalar_key<"block_size", detail::number, detail::spellings{.suggested = true}> block_size{};
  detail::scalar_key<"static_block_dim", bool> static_block_dim{};
  detail::scalar_key<"execution", execution_scope> execution{};
  detail::scalar_key<"sm", architecture> sm{};
  detail::scalar_key<"shared", shared_tensors> shared{};
  detail::scalar_key<"fast_accumulation", bool> fast_accumulation{};
  detail::scalar_key<"with_pipeline", bool> with_pipeline{};
  detail::scalar_key<"pipeline_depth", detail::number, detail::spellings{.suggested = true}> pipeline_depth{};
  detail::scalar_key<"enable_input_streaming", bool> enable_input_streaming{};
  detail::tuple_key<"cluster", mn, detail::number, detail::spellings{.suggested = true}> cluster{};
  detail::scalar_key<"schedule", tile_schedule, detail::spellings{.suggested = true}> schedule{};
  detail::scalar_key<"split_k", detail::number, detail::spellings{.suggested = true}> split_k{};
  detail::scalar_key<"whole_rows", bool> whole_rows{};
  detail::scalar_key<"b_operands", detail::number> b_operands{};
  detail::tuple_key<"shared_leading_dimension", abc, detail::number, detail::spellings{.suggested = true}>
      shared_leading_dimension{};
  detail::scalar_key<"batch_invariant", bool> batch_invariant{};
  detail::tuple_key<"forms", detail::list_of, detail::number, detail::spellings{.is_list = true}> forms{};
  detail::scalar_key<"products_per_block", detail::number> products_per_block{};
  detail::scalar_key<"triangle", matrix_part> triangle{};
  detail::scalar_key<"mantissa_bits", detail::number> mantissa_bits{};
};

}  // namespace mathdx

#ifdef __NVCC__
// In the host stub of a kernel template that takes a descriptor, nvcc calls these types by their mangled names.
using _ZN6mathdx10descriptorE = mathdx::descriptor;
enum _ZN6mathdx12architectureE : unsigned {};
#endif
