// Im2col loads: all the boxes of convolutions, and single boxes at the limits of the mode.
#include "patch_load.hpp"

namespace recorder {
namespace {

constexpr auto unswizzled = CU_TENSOR_MAP_SWIZZLE_NONE;
constexpr auto swizzle_64 = CU_TENSOR_MAP_SWIZZLE_64B;
constexpr auto swizzle_128 = CU_TENSOR_MAP_SWIZZLE_128B;

struct axis {
  int size, filter, padding = 0, stride = 1, dilation = 1;

  int upper_corner() const { return padding - ((filter - 1) * dilation); }
  int outputs() const { return ((size - 1 + padding + upper_corner()) / stride) + 1; }
};

// The width is the first axis.
patch_place place_of(const std::vector<axis>& axes, int output, int tap) {
  patch_place place{};
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const axis& each = axes[index];
    place.start[index + 1] = (output % each.outputs() * each.stride) - each.padding;
    place.offsets[index] = tap % each.filter * each.dilation;
    output /= each.outputs();
    tap /= each.filter;
  }
  place.start[axes.size() + 1] = output;
  return place;
}

// Every tap of every box, and of one more box, which starts past the last image.
void record_convolution(const std::string& name, const std::vector<axis>& axes, int images, patch_map map = {},
                        u32 blocks = 1) {
  map.rank = axes.size() + 2;
  map.sizes[0] = map.channels;
  map.sizes[map.rank - 1] = images;
  int outputs = images, taps = 1;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const axis& each = axes[index];
    map.sizes[index + 1] = each.size;
    map.steps[index + 1] = each.stride;
    map.lower[index] = -each.padding;
    map.upper[index] = each.upper_corner();
    outputs *= each.outputs();
    taps *= each.filter;
  }
  std::vector<patch_place> places;
  const int pixels = static_cast<int>(map.pixels);
  for (int output = 0; output < outputs + pixels; output += pixels) {
    for (int tap = 0; tap < taps; ++tap) places.push_back(place_of(axes, output, tap));
  }
  record_patches(name, map, places, blocks);
}

void record_convolutions() {
  const std::vector<axis> padded{{9, 3, 1}, {7, 3, 1}};
  record_convolution("1x1", {{9, 1}, {7, 1}}, 3);
  record_convolution("3x3", {{9, 3}, {7, 3}}, 3);
  record_convolution("3x3, padded", padded, 3);
  record_convolution("3x3, stride 2", {{14, 3, 1, 2}, {11, 3, 1, 2}}, 3);
  record_convolution("1x1, stride 2", {{14, 1, 0, 2}, {11, 1, 0, 2}}, 3);
  record_convolution("2x3, strides 8 and 3", {{37, 2, 1, 8}, {12, 3, 0, 3}}, 5);
  record_convolution("3x3, dilations 2 and 3", {{11, 3, 2, 1, 2}, {10, 3, 1, 1, 3}}, 2);
  record_convolution("5x2, strided and dilated", {{17, 5, 3, 3, 2}, {13, 2, 0, 2, 4}}, 4);
  record_convolution("1x7, padded", {{6, 1}, {9, 7, 3}}, 2);
  record_convolution("padding wider than the filter", {{4, 2, 5, 2}, {3, 1, 3}}, 2);
  record_convolution("images of one pixel", {{1, 3, 1}, {1, 3, 1}}, 70);
  record_convolution("one pixel in all", {{1, 1}, {1, 1}}, 1);
  record_convolution("one output an image", {{3, 3}, {2, 2}}, 70);
  record_convolution("a stride longer than the image", {{2, 3, 1, 4}, {3, 1, 0, 8}}, 70);
  record_convolution("a row longer than the box", {{300, 3, 1}, {2, 1}}, 1);
  record_convolution("the least corners and the largest offsets", {{5, 2, 128, 8, 255}, {130, 2, 0, 1, 128}}, 2);
  record_convolution("the largest corner", {{3, 1, 127, 5}, {2, 1}}, 2);
  record_convolution("3 dimensions", {{50, 3, 2, 2, 2}}, 4);
  record_convolution("3 dimensions, far taps", {{700, 2, 300, 8, 1000}}, 3);
  record_convolution("5 dimensions", {{6, 3, 1}, {7, 2, 0, 2}, {5, 2, 1, 3, 2}}, 3);
  record_convolution("5 dimensions, far taps", {{3, 2, 16, 2, 31}, {2, 2, 15, 1, 31}, {4, 2, 15, 1, 31}}, 2);
  record_convolution("unswizzled", padded, 3, {.channels = 24, .swizzle = unswizzled});
  record_convolution("64B", padded, 3, {.channels = 32, .swizzle = swizzle_64});
  record_convolution("128B, 256 pixels", padded, 5, {.channels = 64, .pixels = 256, .swizzle = swizzle_128});
  record_convolution("128B, narrow box", padded, 1, {.channels = 32, .swizzle = swizzle_128});
  record_convolution("1024 pixels", {{30, 2, 1}, {20, 1}}, 2, {.pixels = 1024});
  record_convolution("13 pixels", padded, 1, {.pixels = 13, .swizzle = unswizzled});
  record_convolution("u8", padded, 2, {.channels = 32, .type = CU_TENSOR_MAP_DATA_TYPE_UINT8, .element_bytes = 1});
  record_convolution("tf32", padded, 2, {.channels = 8, .type = CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, .element_bytes = 4});
  record_convolution("f64", padded, 2, {.channels = 4, .type = CU_TENSOR_MAP_DATA_TYPE_FLOAT64, .element_bytes = 8});
  record_convolution("multicast", padded, 3, {.channels = 64, .swizzle = swizzle_128}, 2);
  record_convolution("multicast, 3 dimensions", {{50, 3, 1}}, 2, {}, 2);
  record_convolution("multicast, 5 dimensions", {{4, 2}, {5, 1}, {3, 2, 1}}, 2, {}, 4);
}

void record_single_boxes() {
  const patch_map padded{.sizes = {43, 9, 7, 3}, .lower = {-1, -1}, .upper = {-1, -1}};
  record_patches("later channels", padded, {{{16, 2, 1, 0}, {1, 1}}});
  record_patches("over the last channel", padded, {{{32, 2, 1, 0}, {1, 1}}, {{48, 2, 1, 0}, {1, 1}}});
  record_patches("before the first channel", padded, {{{-8, 2, 1, 0}, {1, 1}}});
  record_patches("before the first image", padded, {{{0, 2, 1, -1}, {1, 1}}});
  record_patches("far past the last image", padded, {{{0, -1, -1, 100000}, {1, 1}}});
  record_patches("fewer channels than the box", {.sizes = {3, 9, 7, 3}}, {{{0, 2, 1, 0}, {}}});
  record_patches("a bounding box inside the image", {.sizes = {16, 9, 7, 3}, .lower = {2, 1}, .upper = {-3, -2}},
                 {{{0, 3, 2, 0}, {1, 0}}});
  record_patches("a start between the steps", {.sizes = {16, 9, 8, 4}, .steps = {1, 3, 2, 1}}, {{{0, 2, 1, 0}, {}}});
  record_patches("a step over images", {.sizes = {16, 3, 2, 20}, .steps = {1, 1, 1, 2}}, {{{0, 0, 0, 1}, {}}});
  record_patches("overlapping pixels", {.sizes = {16, 9, 7, 3}, .pixel_stride = 16}, {{{0, 2, 1, 0}, {}}});
  record_patches("a pixel stride of 0", {.sizes = {16, 9, 7, 3}, .pixel_stride = 0}, {{{0, 2, 1, 0}, {}}});
}

}  // namespace

void record_im2col_loads() {
  record_convolutions();
  record_single_boxes();
}

}  // namespace recorder
