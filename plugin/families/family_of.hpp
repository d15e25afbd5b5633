// What a family's row takes from its descriptor struct and from the headers' detail::family<Descriptor>.
#pragma once

#include <boost/pfr/core.hpp>

#include <mathdx/core/merge.hpp>

#include "model/family.hpp"

namespace mathdx::plugin {

template <class Descriptor>
class family_of : public family {
 public:
  using family::family;

  static Descriptor unpack(const description& described) {
    Descriptor whole;
    boost::pfr::for_each_field(whole, [&](auto& key, std::size_t index) {
      const key_value& value = described.keys[index];
      key.state = value.state;
      if (!key.given()) return;
      for_each_element(key, [&]<class T>(T& element, std::size_t i) { element = static_cast<T>(value.elements[i]); });
    });
    return whole;
  }

  description pack(Descriptor whole) const {
    description described = blank();
    boost::pfr::for_each_field(whole, [&](auto& key, std::size_t index) {
      key_value& value = described.keys[index];
      value.state = key.state;
      for_each_element(key, [&](auto element, std::size_t i) { value.elements[i] = detail::number(element); });
    });
    return described;
  }

  std::span<const key_info> keys() const final {
    static const std::vector<key_info> all = [] {
      std::vector<key_info> found;
      boost::pfr::for_each_field(Descriptor{},
                                 [&]<class Key>(const Key&) { found.push_back({Key::name, Key::arity, Key::takes}); });
      return found;
    }();
    return all;
  }

  description merge(const description& earlier, const description& later) const final {
    Descriptor merged = unpack(earlier);
    detail::override_keys<Descriptor>(merged, unpack(later));
    return pack(merged);
  }

  detail::thread_needs threads(const description& described, architecture sm) const final {
    return detail::family<Descriptor>::threads(unpack(described), sm);
  }

  detail::memory_needs memory(const description& described, const detail::block_plan& block) const final {
    return detail::family<Descriptor>::memory(unpack(described), block);
  }

 private:
  // Calls visit(element, index) for each element of a key.
  template <class Key, class Visit>
  static void for_each_element(Key& key, Visit visit) {
    if constexpr (Key::arity == 1) {
      visit(key.value, 0);
    } else {
      auto tuple = key.value();
      boost::pfr::for_each_field(tuple, visit);
      static_cast<decltype(tuple)&>(key) = tuple;
    }
  }
};

}  // namespace mathdx::plugin
