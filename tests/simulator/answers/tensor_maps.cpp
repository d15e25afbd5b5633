// Which tensor maps the driver encodes. Each question changes some arguments of a sound map.
#include <array>

#include "answers.hpp"

namespace {

struct map_arguments {
  unsigned rank = 4;
  std::size_t misalignment = 0;
  std::array<cuuint64_t, 6> sizes{64, 300, 300, 300, 2, 2};
  std::array<cuuint64_t, 5> strides{128, 1 << 16, 1 << 25, 1L << 34, 1L << 36};
  std::array<int, 4> lower{}, upper{};
  unsigned channels = 16, pixels = 64;
  std::array<cuuint32_t, 6> steps{1, 1, 1, 1, 1, 1};
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
};

constexpr auto half = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;

void* tensor_for(const map_arguments& given) {
  static int* const memory = new_counter();
  return reinterpret_cast<char*>(memory) + given.misalignment;
}

CUresult im2col(const map_arguments& given) {
  CUtensorMap map;
  return DRIVER(cuTensorMapEncodeIm2col)(&map, half, given.rank, tensor_for(given), given.sizes.data(),
                                         given.strides.data(), given.lower.data(), given.upper.data(), given.channels,
                                         given.pixels, given.steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, given.swizzle,
                                         CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

CUresult tiled(const map_arguments& given) {
  CUtensorMap map;
  const std::array<cuuint32_t, 5> box{given.channels, given.pixels, 1, 1, 1};
  return DRIVER(cuTensorMapEncodeTiled)(&map, half, given.rank, tensor_for(given), given.sizes.data(),
                                        given.strides.data(), box.data(), given.steps.data(),
                                        CU_TENSOR_MAP_INTERLEAVE_NONE, given.swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

void ask_about_corners() {
  topic("Corners");
  ASK(im2col({.rank = 3, .lower = {-32768}, .upper = {32767}}));
  ASK(im2col({.rank = 3, .lower = {-32769}}));
  ASK(im2col({.rank = 3, .upper = {32768}}));
  ASK(im2col({.lower = {-128, 127}, .upper = {127, -128}}));
  ASK(im2col({.lower = {-129, 0}}));
  ASK(im2col({.lower = {0, 128}}));
  ASK(im2col({.upper = {128, 0}}));
  ASK(im2col({.upper = {0, -129}}));
  ASK(im2col({.rank = 5, .lower = {-16, 15, -16}, .upper = {15, -16, 15}}));
  ASK(im2col({.rank = 5, .lower = {0, 0, -17}}));
  ASK(im2col({.rank = 5, .upper = {0, 0, 16}}));

  topic("Bounding boxes of one pixel and of none");
  ASK(im2col({.sizes = {64, 3, 9, 2}, .upper = {-2, -8}}));
  ASK(im2col({.sizes = {64, 3, 9, 2}, .upper = {-3, 0}}));
  ASK(im2col({.sizes = {64, 3, 9, 2}, .upper = {-4, 0}}));
  ASK(im2col({.sizes = {64, 3, 9, 2}, .upper = {0, -9}}));
  ASK(im2col({.sizes = {64, 3, 9, 2}, .lower = {2, 8}}));
  ASK(im2col({.sizes = {64, 3, 9, 2}, .lower = {3, 0}}));
  ASK(im2col({.sizes = {64, 3, 9, 2}, .lower = {-1, 0}, .upper = {-3, 0}}));
}

void ask_about_im2col_boxes() {
  topic("Channels and pixels");
  ASK(im2col({.channels = 0}));
  ASK(im2col({.channels = 4}));
  ASK(im2col({.channels = 8}));
  ASK(im2col({.channels = 12}));
  ASK(im2col({.channels = 256}));
  ASK(im2col({.channels = 264}));
  ASK(im2col({.pixels = 0}));
  ASK(im2col({.pixels = 1}));
  ASK(im2col({.pixels = 1024}));
  ASK(im2col({.pixels = 1025}));
  ASK(im2col({.channels = 256, .pixels = 456}));
  ASK(im2col({.channels = 256, .pixels = 457}));
  ASK(im2col({.channels = 256, .pixels = 1024}));
  ASK(im2col({.channels = 8, .swizzle = CU_TENSOR_MAP_SWIZZLE_32B}));
  ASK(im2col({.channels = 24, .swizzle = CU_TENSOR_MAP_SWIZZLE_32B}));
  ASK(im2col({.channels = 40, .swizzle = CU_TENSOR_MAP_SWIZZLE_64B}));
  ASK(im2col({.channels = 64, .swizzle = CU_TENSOR_MAP_SWIZZLE_128B}));
  ASK(im2col({.channels = 72, .swizzle = CU_TENSOR_MAP_SWIZZLE_128B}));

  topic("Element strides");
  ASK(im2col({.steps = {1, 8, 8, 8}}));
  ASK(im2col({.steps = {1, 9, 1, 1}}));
  ASK(im2col({.steps = {1, 1, 0, 1}}));
  ASK(im2col({.steps = {1, 1, 1, 9}}));
  ASK(im2col({.steps = {0, 1, 1, 1}}));
  ASK(im2col({.steps = {2, 1, 1, 1}}));
  ASK(im2col({.steps = {9, 1, 1, 1}}));
}

}  // namespace

void ask_about_tensor_maps() {
  topic("The tensor of an im2col map");
  ASK(im2col({}));
  ASK(im2col({.rank = 2}));
  ASK(im2col({.rank = 6}));
  ASK(im2col({.misalignment = 8}));
  ASK(im2col({.misalignment = 16, .swizzle = CU_TENSOR_MAP_SWIZZLE_128B}));
  ASK(im2col({.sizes = {64, 9, 9, 0}}));
  ASK(im2col({.sizes = {64, 9, 9, 1L << 32}}));
  ASK(im2col({.sizes = {64, 9, 9, (1L << 32) + 1}}));
  ASK(im2col({.sizes = {64, 1 << 20, 1 << 20, 2}}));
  ASK(im2col({.strides = {136, 1 << 16, 1 << 25}}));
  ASK(im2col({.strides = {128, 1 << 16, 1L << 40}}));
  ASK(im2col({.strides = {16, 32, 16}}));
  ASK(im2col({.strides = {0, 0, 0}}));
  ask_about_corners();
  ask_about_im2col_boxes();

  topic("Tiled maps");
  ASK(tiled({.rank = 2, .strides = {0}}));
  ASK(tiled({.rank = 2, .strides = {16}}));
  ASK(tiled({.rank = 2, .strides = {8}}));
  ASK(tiled({.rank = 3, .strides = {0, 0}}));
  ASK(tiled({.rank = 3, .strides = {128, 0}}));
  ASK(tiled({.rank = 3, .strides = {1 << 16, 16}}));
  ASK(tiled({.channels = 256, .pixels = 256}));
  ASK(tiled({.pixels = 257}));
  ASK(tiled({.steps = {1, 9, 1, 1}}));
}
