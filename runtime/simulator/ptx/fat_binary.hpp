// Finds the PTX in a fat binary or a cubin, and picks an image as the driver does.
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

  // Both throw a refusal if the payload is damaged.
  std::string contents() const;
  std::string text() const;
};

// The extent of what a program gives by its address alone: a fat binary or a compiler's wrapper of one, a cubin, or
// PTX.
std::string_view device_code_at(const void* start);
std::string_view cubin_at(const void* start);

bool is_fat_binary(std::string_view bytes);
bool is_cubin(std::string_view bytes);

// Both throw a refusal if the cubin is damaged. Only one that was built with line information has its PTX.
image cubin_image(std::string_view cubin);
std::string ptx_in_cubin(std::string_view cubin);

// Throws a refusal if the container is damaged.
std::vector<image> read_fat_binary(std::string_view bytes);

// Null if no PTX image can run on `arch`.
const image* choose_ptx(const std::vector<image>& images, u32 arch, bool prefer_specific);

}  // namespace sim::ptx
