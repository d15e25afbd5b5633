// Merges and compares descriptors. These are templates, so that only their users pay for walking the keys.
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

// Equal descriptors give the same keys the same values. An absent key differs from its default, as it does in a merge.
template <class Descriptor>
  requires std::is_same_v<Descriptor, descriptor>
constexpr bool operator==(const Descriptor& x, const Descriptor& y) {
  bool same = true;
  detail::for_each_key_pair(x, y, [&](const auto& left, const auto& right) { same &= detail::same_key(left, right); });
  return same;
}

}  // namespace mathdx
