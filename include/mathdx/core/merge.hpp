// Merges and compares descriptors. These are templates, so that only their users pay for walking the keys.
#pragma once

#include <boost/pfr/core.hpp>
#include <type_traits>
#include <utility>

#include <mathdx/matmul/descriptor.hpp>

namespace mathdx {
namespace detail {

// Calls visit(key of x, the same key of y) for each key.
template <class X, class Y, class Visit>
constexpr void for_each_key_pair(X& x, Y& y, Visit visit) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (visit(boost::pfr::get<I>(x), boost::pfr::get<I>(y)), ...);
  }(std::make_index_sequence<boost::pfr::tuple_size_v<std::remove_const_t<X>>>{});
}

template <class Descriptor>
constexpr void override_keys(Descriptor& merged, const Descriptor& part) {
  // These two keys set one thing.
  if (part.block_dim.state != presence::absent || part.block_size.state != presence::absent) {
    merged.block_dim = {};
    merged.block_size = {};
  }
  for_each_key_pair(merged, part, [](auto& key, const auto& later) {
    if (later.state != presence::absent) key = later;
  });
}

template <class Key>
constexpr bool same_key(const Key& x, const Key& y) {
  if (x.state != y.state || !x.given()) return x.state == y.state;
  if constexpr (Key::arity == 1) {
    return x.value == y.value;
  } else {
    return x.value() == y.value();
  }
}

}  // namespace detail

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
