// The descriptor's keys by number and by name, for code that treats them all alike.
#include "model/keys.hpp"

#include <boost/pfr/core.hpp>
#include <vector>

namespace mathdx::plugin {
namespace {

// Calls visit(element, index) for each element of a key.
template <class Key, class Visit>
void for_each_element(Key& key, Visit visit) {
  if constexpr (Key::arity == 1) {
    visit(key.value, 0);
  } else {
    auto tuple = key.value();
    boost::pfr::for_each_field(tuple, visit);
    static_cast<decltype(tuple)&>(key) = tuple;
  }
}

template <class Visit>
void visit_key(descriptor& described, int wanted, Visit visit) {
  boost::pfr::for_each_field(described, [&](auto& key, std::size_t index) {
    if (static_cast<int>(index) == wanted) visit(key);
  });
}

}  // namespace

std::span<const key_info> all_keys() {
  static const std::vector<key_info> keys = [] {
    std::vector<key_info> found;
    boost::pfr::for_each_field(descriptor{},
                               [&]<class Key>(const Key&) { found.push_back({Key::name, Key::arity, Key::takes}); });
    return found;
  }();
  return keys;
}

std::optional<int> find_key(std::string_view name) {
  for (std::size_t key = 0; key < all_keys().size(); ++key) {
    if (name == all_keys()[key].name) return static_cast<int>(key);
  }
  return std::nullopt;
}

key_value get_key(const descriptor& described, int key) {
  key_value value;
  descriptor copy = described;
  visit_key(copy, key, [&](auto& field) {
    value.state = field.state;
    for_each_element(field, [&](auto element, std::size_t i) { value.elements[i] = detail::number(element); });
  });
  return value;
}

void set_key(descriptor& described, int key, const key_value& value) {
  visit_key(described, key, [&]<class Key>(Key& field) {
    field = Key{};
    field.state = value.state;
    if (!field.given()) return;
    for_each_element(field, [&]<class T>(T& element, std::size_t i) { element = static_cast<T>(value.elements[i]); });
  });
}

}  // namespace mathdx::plugin
