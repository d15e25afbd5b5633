// Random views on the device, each beside the values that it must read as. Nothing here uses the product's arithmetic.
#pragma once

#include <memory>
#include <vector>

#include <mathdx/layout/patches.hpp>

#include "support/device_matrix.hpp"

namespace views {

using support::device_matrix;
using support::host_matrix;
using support::index_t;

enum class coding : std::uint8_t { none, uint4, int4, e2m1, e8m0 };

// Small integers, their differences and their products with scales are exact in every precision.
enum class drawn : std::uint8_t { integers, scales, reals };

struct stored_spec {
  index_t rows = 0, cols = 0;
  mathdx::arrangement order = mathdx::row_major;
  index_t batches = 1;
  bool is_aligned = true;  // or else nothing starts on 16 bytes, and packed rows start in the middle of a byte
  drawn values = drawn::integers;
};

struct model {
  host_matrix values;
  std::vector<std::shared_ptr<device_matrix>> memory{};

  // Each gives what the view takes, and keeps it.
  mathdx::matrix_view<const char> store(mathdx::detail::format kind, coding code, const stored_spec& spec);
  const int* keep(const std::vector<int>& ints);
  // Some are repeated, and some outside.
  const int* gather(bool rows, index_t count);
  // The last pages of a sequence are in the table, but one is outside the matrix. Lengths include 0 and too much.
  struct pages {
    mathdx::matrix_view<const int> table;
    const int* lengths;
  };
  pages page(bool rows, index_t page_size, index_t sequences, index_t most_pages);
  void scale(const model& scales, const model* zeros, mathdx::detail::extents block);
  void take_patches(index_t images, index_t height, index_t width, const mathdx::patch_window& window);
};

template <class View>
struct modelled : model {
  View view;
};

template <class T>
auto stored(const stored_spec& spec) {
  using namespace mathdx;
  constexpr coding code = std::is_same_v<T, uint4x2>  ? coding::uint4
                          : std::is_same_v<T, int4x2> ? coding::int4
                          : std::is_same_v<T, e2m1x2> ? coding::e2m1
                          : std::is_same_v<T, e8m0>   ? coding::e8m0
                                                      : coding::none;
  model made{{spec.rows, spec.cols, spec.batches}};
  const matrix_view<const T> view = detail::view_cast<const T>(made.store(detail::memory_format<T>(), code, spec));
  return modelled<matrix_view<const T>>{made, view};
}

template <class View>
modelled<View> with_view(const model& values, const View& view) {
  return {values, view};
}

template <class View>
auto rows_at(modelled<View> m, index_t count) {
  const auto view = m.view.rows_at(m.gather(true, count), count);
  return with_view(m, view);
}

template <class View>
auto cols_at(modelled<View> m, index_t count) {
  const auto view = m.view.cols_at(m.gather(false, count), count);
  return with_view(m, view);
}

template <bool Rows = true, class View>
auto paged(modelled<View> m, index_t page_size, index_t sequences, index_t most_pages) {
  const auto [table, lengths] = m.page(Rows, page_size, sequences, most_pages);
  if constexpr (Rows) {
    return with_view(m, m.view.paged(table, page_size, lengths));
  } else {
    return with_view(m, m.view.paged_cols(table, page_size, lengths));
  }
}

// It comes before any map, since the model scales what it holds.
template <int Rows, int Cols, class Scale, class Zero = void, class View>
auto scaled(modelled<View> m, mathdx::arrangement order = mathdx::row_major, drawn values = drawn::scales,
            bool is_aligned = true) {
  stored_spec spec{(m.values.rows() + Rows - 1) / Rows,
                   (m.values.cols() + Cols - 1) / Cols,
                   order,
                   m.values.batches(),
                   is_aligned,
                   values};
  const auto scales = stored<Scale>(spec);
  if constexpr (std::is_void_v<Zero>) {
    m.scale(scales, nullptr, {Rows, Cols});
    return with_view(m, m.view.template scaled<Rows, Cols>(scales.view));
  } else {
    spec.values = drawn::integers;
    const auto zeros = stored<Zero>(spec);
    m.scale(scales, &zeros, {Rows, Cols});
    return with_view(m, m.view.template scaled<Rows, Cols>(scales.view, zeros.view));
  }
}

struct image_spec {
  index_t images, height, width, channels;
};

template <class T>
auto pixels_of(const image_spec& of) {
  model made{{1, of.images * of.height * of.width * of.channels}};
  const auto* const data =
      reinterpret_cast<const T*>(made.store(mathdx::detail::format_in<T>, coding::none, {1, made.values.cols()}).data);
  made.values =
      host_matrix(of.images * of.height * of.width, of.channels).map([&](support::number, support::position at) {
        return made.values[{0, at.row * of.channels + at.col}];
      });
  return with_view(made, mathdx::image(data, of.images, of.height, of.width, of.channels));
}

template <class T>
auto patches_of(modelled<mathdx::image_view<const T>> m, const mathdx::patch_window& window) {
  m.take_patches(m.view.images, m.view.height, m.view.width, window);
  return with_view(m, mathdx::patches(m.view, window));
}

// Group g of A times batch g of B. The groups cover all rows.
host_matrix grouped_product(const host_matrix& a, const host_matrix& b, const std::vector<int>& offsets);

}  // namespace views
