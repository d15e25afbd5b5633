// What the user says about a queue. This is the only list of its keys.
#pragma once

#include <mathdx/core/merge.hpp>
#include <mathdx/core/values.hpp>

namespace mathdx {

struct queue_descriptor {
  detail::tuple_key<"size", mn, detail::number> size{};
  detail::scalar_key<"precision", mathdx::precision> precision{};
  detail::scalar_key<"data_type", mathdx::data_type> data_type{};
  detail::scalar_key<"arrangement", mathdx::arrangement> arrangement{};
  detail::scalar_key<"output", bool> output{};
  detail::scalar_key<"depth", detail::number> depth{};
  detail::scalar_key<"least_depth", detail::number> least_depth{};
  detail::scalar_key<"block_size", detail::number> block_size{};
  detail::scalar_key<"producer", bool> producer{};
  detail::scalar_key<"producer_registers", detail::number> producer_registers{};
  detail::scalar_key<"cluster", detail::number> cluster{};
};

template <>
inline constexpr bool detail::merges_by_first_part<queue_descriptor> = true;

}  // namespace mathdx

#ifdef __NVCC__
// In the host stub of a kernel template that takes a descriptor, nvcc calls the type by its mangled name.
using _ZN6mathdx16queue_descriptorE = mathdx::queue_descriptor;
#endif
