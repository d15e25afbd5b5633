// Walks the keys of two descriptors of any one family.
#pragma once

#include <type_traits>
#include <utility>

#include <mathdx/core/key.hpp>

// Clang binds a struct's fields to a pack. Boost.PFR does that for the others, but is slow to parse.
#if defined(__clang__) && !defined(__NVCC__) && __cpp_structured_bindings >= 202411L
#define MATHDX_BINDS_PACKS
#else
#include <boost/pfr/core.hpp>
#endif

namespace mathdx::detail {

// Calls visit(key of x, the same key of y) for each key.
template <class X, class Y, class Visit>
constexpr void for_each_key_pair(X& x, Y& y, Visit visit) {
#ifdef MATHDX_BINDS_PACKS
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"
  auto& [... of_x] = x;
  auto& [... of_y] = y;
#pragma clang diagnostic pop
  (visit(of_x, of_y), ...);
#else
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (visit(boost::pfr::get<I>(x), boost::pfr::get<I>(y)), ...);
  }(std::make_index_sequence<boost::pfr::tuple_size_v<std::remove_const_t<X> > >{});
#endif
}

template <class Descriptor>
constexpr void override_keys(Descriptor& merged, const Descriptor& part) {
  // These two keys set one thing.
  if constexpr (requires { part.block_dim; }) {
    if (part.block_dim.state != presence::absent || part.block_size.state != presence::absent) {
      merged.block_dim = {};
      merged.block_size = {};
    }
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

// Specialised for the descriptors that have no `merge` of their own.
template <class Descriptor>
inline constexpr bool merges_by_first_part = false;

}  // namespace mathdx::detail

namespace mathdx {

struct descriptor;

// As for a product, but the first part must have its type, so that a bare list there stays a product's.
template <class First, class... More>
  requires(detail::merges_by_first_part<First>)
constexpr First merge(const First& first, const std::type_identity_t<First>& second = {},
                      const std::type_identity_t<First>& third = {}, const std::type_identity_t<First>& fourth = {},
                      const More&... more) {
  First merged = first;
  detail::override_keys(merged, second);
  detail::override_keys(merged, third);
  detail::override_keys(merged, fourth);
  (detail::override_keys<First>(merged, more), ...);
  return merged;
}

// Equal descriptors give the same keys the same values. An absent key differs from its default, as it does in a merge.
template <class Descriptor>
  requires(detail::merges_by_first_part<Descriptor> || std::is_same_v<Descriptor, descriptor>)
constexpr bool operator==(const Descriptor& x, const Descriptor& y) {
  bool same = true;
  detail::for_each_key_pair(x, y, [&](const auto& left, const auto& right) { same &= detail::same_key(left, right); });
  return same;
}

}  // namespace mathdx
