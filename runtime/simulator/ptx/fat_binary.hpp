// Finds the PTX images in a fat binary, and picks one as the driver does.
#pragma once

#include <string_view>
#include <vector>

#include "support/basics.hpp"

namespace sim::ptx {

struct image {
  bool is_ptx;
  u32 arch;
  bool specific;  // sm_90a: runs on that architecture alone
  u64 flags;
  u64 expanded_size;
  std::string_view payload;

  // Throws a refusal if the payload is damaged.
  std::string text() const;
};

// The extent of a fat binary that a program registered, from its own header.
std::string_view fat_binary_at(const void* start);

// Throws a refusal if the container is damaged.
std::vector<image> read_fat_binary(std::string_view bytes);

// Null if no PTX image can run on `arch`.
const image* choose_ptx(const std::vector<image>& images, u32 arch, bool prefer_specific);

}  // namespace sim::ptx
