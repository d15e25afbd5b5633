// Merges a product's descriptors. This is a template, so that only its users pay for walking the keys.
#pragma once

#include <mathdx/core/merge.hpp>
#include <mathdx/matmul/descriptor.hpp>

namespace mathdx {

// Later parts override earlier ones, key by key. The first four parts may be bare lists: `merge(base, {.size = ...})`.
template <class Descriptor = descriptor, class... More>
constexpr descriptor merge(const std::type_identity_t<Descriptor>& first, const descriptor& second = {},
                           const descriptor& third = {}, const descriptor& fourth = {}, const More&... more) {
  Descriptor merged = first;
  detail::override_keys<Descriptor>(merged, second);
  detail::override_keys<Descriptor>(merged, third);
  detail::override_keys<Descriptor>(merged, fourth);
  (detail::override_keys<Descriptor>(merged, more), ...);
  return merged;
}

}  // namespace mathdx
