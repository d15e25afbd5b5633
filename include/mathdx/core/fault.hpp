// What a rule reports about a descriptor, as plain values that the plugin turns into a diagnostic.
#pragma once

#include <mathdx/core/arithmetic.hpp>
#include <mathdx/core/key.hpp>

namespace mathdx::detail {

// A number, or a word if `word` is set.
struct fault_argument {
  number value = 0;
  const char* word = nullptr;

  constexpr fault_argument() = default;
  constexpr fault_argument(number given) : value(given) {}
  constexpr fault_argument(const char* given) : word(given) {}
};

// A key, or one of its values.
struct key_place {
  const char* key = nullptr;
  int element = -1;

  constexpr key_place() = default;
  constexpr key_place(const char* name, int index = -1) : key(name), element(index) {}
  // nvcc garbles `{d.size.name}` on its way to the host compiler, so the rules write `{d.size}`.
  template <class Key>
    requires requires { Key::name; }
  constexpr key_place(const Key& /*of*/, int index = -1) : key(Key::name), element(index) {}
};

struct fault {
  const char* tag = nullptr;
  key_place place{};
  const char* message = nullptr;  // %0 to %7 stand for the arguments
  fault_argument arguments[8]{};
  fault_argument fix{};  // the nearest value that passes, if there is just one
};

class fault_list {
 public:
  constexpr void add(const fault& found) {
    if (count_ < capacity) faults_[count_++] = found;
  }
  constexpr bool empty() const { return count_ == 0; }
  constexpr int size() const { return count_; }
  constexpr const fault* begin() const { return faults_; }
  constexpr const fault* end() const { return faults_ + count_; }

 private:
  static constexpr int capacity = 8;
  fault faults_[capacity]{};
  int count_ = 0;
};

template <class Key>
constexpr void check_given(const Key& key, const char* example, fault_list& faults) {
  if (key.given()) return;
  faults.add(
      {"missing-key", {Key::name}, "the descriptor has no '%0'; add one, such as '.%0 = %1'", {Key::name, example}});
}

// A cast can make a value that has no name, and the tables have no row for it.
constexpr void check_named(bool is_named, key_place place, fault_list& faults) {
  if (!is_named) faults.add({"value", place, "this value of '%0' is none of its enumerators", {place.key}});
}

template <class Key>
constexpr void check_range(const char* tag, const Key& key, number least, number most, fault_list& faults) {
  if (!key.given() || (key.value >= least && key.value <= most)) return;
  faults.add(fault{tag,
                   {Key::name, 0},
                   "%0 is %1, but must be from %2 to %3",
                   {Key::name, key.value, least, most},
                   clamped(key.value, least, most)});
}

}  // namespace mathdx::detail
