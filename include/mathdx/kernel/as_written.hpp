// How nvcc evaluates an attribute for itself, so that a lowered file can assert that `mathdx lower` saw the same.
#pragma once

#include <boost/pfr/core.hpp>
#include <initializer_list>

#include <mathdx/core/config.hpp>
#include <mathdx/core/merge.hpp>
#include <mathdx/kernel/operations.hpp>

namespace mathdx::detail {

// The value of one key. As in an attribute, its elements may come from other keys, traits or a dim3.
struct written_value {
  number elements[longest_list]{1, 1, 1};
  int count = 0;
  presence state = presence::given;

  template <class... Values>
  constexpr written_value(Values... values) {
    (add(values), ...);
  }

  template <class Value>
  constexpr void add(Value value) {
    if constexpr (std::is_same_v<Value, suggested_t>) {
      state = presence::suggested;
    } else if constexpr (std::is_same_v<Value, complex_precision>) {
      add(value.part);
      state = value.state;
    } else if constexpr (!std::is_class_v<Value>) {
      elements[count++] = static_cast<number>(value);
    } else if constexpr (requires { Value::arity; }) {
      add_key(value);
    } else if constexpr (requires { value.z; }) {
      add(value.x), add(value.y), add(value.z);
    } else {
      add_fields(value, std::make_index_sequence<boost::pfr::tuple_size_v<Value>>{});
    }
  }

  template <class Key>
  constexpr void add_key(Key key) {
    if constexpr (Key::arity == 1) {
      add(key.value);
    } else {
      add(key.value());
    }
    state = key.state;
  }

  template <class Value, std::size_t... I>
  constexpr void add_fields(Value value, std::index_sequence<I...>) {
    (add(boost::pfr::get<I>(value)), ...);
  }
};

// One list of `.key = value`, in any order.
template <class Descriptor>
struct written_part : Descriptor {
  template <class Key>
  constexpr written_part with(Key Descriptor::* member, written_value value) const {
    const auto element = [&](int index) {
      return static_cast<typename Key::element_type>(
          value.elements[Key::takes.one_for_all && value.count == 1 ? 0 : index]);
    };
    written_part part = *this;
    Key& key = part.*member;
    if constexpr (Key::arity == 1) {
      key = Key(element(0));
    } else if constexpr (Key::arity == 2) {
      key = Key(element(0), element(1));
    } else if constexpr (Key::takes.is_list) {
      [&]<int... I>(std::integer_sequence<int, I...>) {
        key = Key((I < value.count ? element(I) : 0)...);
      }(std::make_integer_sequence<int, Key::arity>{});
    } else {
      key = Key(element(0), element(1), element(2));
    }
    key.state = value.state;
    return part;
  }
};

// The parts merged. A suggested key loses any value that it carried, so that equal descriptors give one type.
template <class Descriptor, class... Parts>
constexpr Descriptor as_written(const Parts&... parts) {
  Descriptor merged{};
  (override_keys<Descriptor>(merged, parts), ...);
  for_each_key_pair(merged, merged, []<class Key>(Key& key, Key&) {
    if (key.state != presence::suggested) return;
    key = Key();
    key.state = presence::suggested;
  });
  return merged;
}

template <class Products, class... Checked>
inline constexpr bool is_among = (std::is_same_v<Products, Checked> || ...);

constexpr bool is_any_of(number value, std::initializer_list<number> checked) {
  for (const number one : checked) {
    if (one == value) return true;
  }
  return false;
}

// Warps that ask for registers which the block was not given wait for ever.
template <class Products>
constexpr bool bounds_hold(number threads, number blocks = 1) {
  const bool moves_registers = Products::template placed_on<target>.block.moves_registers;
  if (!device_pass || threads <= 0) return true;
  return moves_registers ? threads == Products::launch_threads && blocks <= 1 : threads >= Products::launch_threads;
}

template <class T>
concept grid_constant_type = requires { typename T::mathdx_grid_constant; };

template <class... Parameters>
inline constexpr bool has_grid_constant = (grid_constant_type<Parameters> || ...);

// Whether `tokens` is a part of `text`, spaces aside.
constexpr bool holds_tokens(const char* text, const char* tokens) {
  for (; *text != '\0'; ++text) {
    const char* wanted = tokens;
    for (const char* found = text;; ++found, ++wanted) {
      while (*found == ' ') ++found;
      while (*wanted == ' ') ++wanted;
      if (*wanted == '\0') return true;
      if (*found != *wanted) break;
    }
  }
  return false;
}

}  // namespace mathdx::detail
