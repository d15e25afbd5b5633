// The descriptor's keys by number and by name, for code that treats them all alike.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include <mathdx/matmul/descriptor.hpp>

namespace mathdx::plugin {

struct key_info {
  const char* name;
  int arity;
  detail::spellings takes;
};

// Enumerators and bools are held as their numbers.
struct key_value {
  detail::presence state = detail::presence::absent;
  std::array<detail::number, 3> elements{};
};

std::span<const key_info> all_keys();
std::optional<int> find_key(std::string_view name);

key_value get_key(const descriptor& described, int key);
void set_key(descriptor& described, int key, const key_value& value);

}  // namespace mathdx::plugin
