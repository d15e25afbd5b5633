// A channels-last image as the matrix that a convolution multiplies.
#pragma once

#include <mathdx/layout/view.hpp>

namespace mathdx {

template <class T>
struct image_view {
  T* data = nullptr;
  long long images = 0, height = 0, width = 0, channels = 0;
};

template <class T>
constexpr image_view<T> image(T* data, long long images, long long height, long long width, long long channels) {
  return {data, images, height, width, channels};
}

// Each is {down, across}.
struct patch_window {
  struct pair {
    int down, across;

    constexpr pair(detail::whole_number auto of_rows, detail::whole_number auto of_cols)
        : down(detail::clamped_int(of_rows)), across(detail::clamped_int(of_cols)) {}
    constexpr detail::extents value() const { return {down, across}; }
  };

  pair filter{1, 1}, stride{1, 1}, padding{0, 0}, dilation{1, 1};
};

namespace detail {

// How far the filter can move over the padded image; negative if it does not fit.
constexpr long long room_for_filter(int image, int filter, int padding, int dilation) {
  return image + 2LL * padding - (filter - 1LL) * dilation - 1;
}

constexpr int output_extent(int image, int filter, int stride, int padding, int dilation) {
  const long long room = room_for_filter(image, filter, padding, dilation);
  return room < 0 || stride < 1 ? 0 : clamped_int(room / stride + 1);
}

constexpr long long product_of(int x, int y, int z) { return number{clamped_int(number{x} * y)} * z; }

}  // namespace detail

// A row for each output pixel. Columns go by filter row, filter column and channel.
template <class T>
MATHDX_HOST_DEVICE auto patches(const image_view<T>& of, const patch_window& window) {
  using namespace detail;
  const auto [filter, stride, padding, dilation] = window;
  patch_geometry shape;
  shape.images = clamped_int(of.images);
  shape.channels = clamped_int(of.channels);
  shape.image = {clamped_int(of.height), clamped_int(of.width)};
  shape.filter = filter.value();
  shape.stride = stride.value();
  shape.padding = padding.value();
  shape.dilation = dilation.value();
  shape.output = {output_extent(shape.image.rows, filter.down, stride.down, padding.down, dilation.down),
                  output_extent(shape.image.cols, filter.across, stride.across, padding.across, dilation.across)};
  const auto by = [](long long count) { return divisor(greater(clamped_int(count), 1)); };
  shape.by_output_pixels = by(number{shape.output.rows} * shape.output.cols);
  shape.by_output_cols = by(shape.output.cols);
  shape.by_channels = by(shape.channels);
  shape.by_filter_cols = by(filter.across);

  const auto pixels =
      as_view(matrix(static_cast<const T*>(of.data), product_of(shape.image.rows, shape.image.cols, shape.images),
                     of.channels, row_major));
  operand_view<typename decltype(pixels)::stored_type, scaling<>, map_kind::patches> made{pixels};
  made.rows = product_of(shape.output.rows, shape.output.cols, shape.images);
  made.cols = product_of(filter.down, filter.across, shape.channels);
  made.map_count = 1;
  made.maps[0].kind = map_kind::patches;
  made.patches = shape;
  return made;
}

}  // namespace mathdx
