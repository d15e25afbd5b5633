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

// As for a product, but the first part must have its type, so that a bare list there stays a product's.
template <class First, class... More>
  requires(std::is_same_v<First, queue_descriptor>)
constexpr First merge(const First& first, const queue_descriptor& second = {}, const queue_descriptor& third = {},
                      const queue_descriptor& fourth = {}, const More&... more) {
  First merged = first;
  detail::override_keys(merged, second);
  detail::override_keys(merged, third);
  detail::override_keys(merged, fourth);
  (detail::override_keys<First>(merged, more), ...);
  return merged;
}

}  // namespace mathdx

#ifdef __NVCC__
// In the host stub of a kernel template that takes a descriptor, nvcc calls the type by its mangled name.
using _ZN6mathdx16queue_descriptorE = mathdx::queue_descriptor;
#endif
