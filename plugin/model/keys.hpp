// A descriptor of any family as plain values, for code that treats all keys alike.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <mathdx/core/key.hpp>

namespace mathdx::plugin {

class family;

struct key_info {
  const char* name;
  int arity;
  detail::spellings takes;
};

// Enumerators and bools are held as their numbers. The elements of a key that is not given mean nothing.
struct key_value {
  detail::presence state = detail::presence::absent;
  std::array<detail::number, detail::longest_list> elements{};
};

struct description {
  const family* kind = nullptr;
  std::vector<key_value> keys{};  // in the order of the family's
};

inline std::optional<int> find_key(std::span<const key_info> keys, std::string_view name) {
  for (std::size_t key = 0; key < keys.size(); ++key) {
    if (name == keys[key].name) return static_cast<int>(key);
  }
  return std::nullopt;
}

}  // namespace mathdx::plugin
