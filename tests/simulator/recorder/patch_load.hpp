// One im2col load, from a map's arguments to what shared memory then holds.
#pragma once

#include <cuda.h>

#include <array>
#include <optional>

#include "recorder.hpp"

namespace recorder {

// Dimensions run from the channel to the image.
struct patch_map {
  u32 rank = 4;
  std::array<cuuint64_t, 5> sizes{};
  std::array<int, 3> lower{}, upper{};
  std::array<cuuint32_t, 5> steps{1, 1, 1, 1, 1};
  u32 channels = 16, pixels = 64;
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_32B;
  CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  u32 element_bytes = 2;
  std::optional<u32> pixel_stride{};  // in bytes; by default, the least that holds a pixel
};

struct patch_place {
  int start[5];
  std::uint16_t offsets[3];
};

// Loads each place from a seeded tensor, and records all the boxes. Several blocks receive one multicast.
void record_patches(const std::string& name, const patch_map& given, const std::vector<patch_place>& places,
                    u32 blocks = 1);

}  // namespace recorder
