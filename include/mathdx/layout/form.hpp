// A layout as a plain value: all that the compiler knows of it.
#pragma once

#include <mathdx/layout/swizzle.hpp>

namespace mathdx::detail {

inline constexpr int at_run_time = -1;

// An element is `along` the contiguous direction and `across` it. Its offset is found in three steps, of which most
// layouts need only the last:
//   1. a cut adds its corner, and a reshape counts the same elements in the extents that they had before;
//   2. a swizzled layout finds the panel, and permutes the chunks in it;
//   3. any other gives across * ld + along * step.
struct layout_form {
  int rows = 1, cols = 1;
  arrangement order = row_major;
  int ld = at_run_time;
  int step = 1;       // or at_run_time, and then `order` is only the one that the code is tuned for
  int alignment = 1;  // of the pointer, in bytes
  int value_bytes = 1;
  bool global = false;
  bool bounded = false;  // it may hang over an edge, which is known at run time
  bool swizzled = false;
  bool planar = false;  // it maps real parts, and the imaginary ones lie a distance further that is known at run time
  swizzle panels{};     // of the whole tile, if this is a cut of it
  extents grain{};      // of which a cut's corner is a multiple; nothing if the pointer could move there instead
  int former_along = 0, reshaped_along = 0;  // before and after a reshape

  constexpr extents shape() const { return {rows, cols}; }
  constexpr int along() const { return shape().along(order); }
  constexpr int across() const { return shape().across(order); }
  constexpr bool has_corner() const { return grain.rows > 0; }
  constexpr bool has_static_strides() const { return swizzled || (ld != at_run_time && step != at_run_time); }
  // Whether equal distances between elements are equal distances in memory.
  constexpr bool is_linear() const { return !swizzled && former_along == 0; }

  constexpr layout_form transposed() const {
    layout_form turned = *this;
    turned.rows = cols;
    turned.cols = rows;
    turned.order = flipped(order);
    turned.panels = panels.transposed();
    turned.grain = {grain.cols, grain.rows};
    return turned;
  }

  constexpr layout_form in_planes() const {
    layout_form split = *this;
    split.planar = true;
    return split;
  }

  // Any one of the tiles of `piece`, for elements of `bytes`.
  constexpr layout_form cut(extents piece, int bytes) const {
    layout_form part = *this;
    part.rows = piece.rows;
    part.cols = piece.cols;
    part.bounded = bounded || rows % piece.rows != 0 || cols % piece.cols != 0;
    constexpr int anywhere = 1 << 20;
    const auto start = [&](int whole, int own, int earlier) {
      return power_of_two_in(own >= whole ? 0 : own, has_corner() ? earlier : anywhere);
    };
    const extents starts{start(rows, piece.rows, grain.rows), start(cols, piece.cols, grain.cols)};
    if (is_linear()) {
      part.alignment = power_of_two_in(static_cast<long long>(starts.along(order)) * bytes, alignment);
    } else if (has_corner() || former_along != 0 || starts.across(order) < 8 ||
               starts.along(order) < panels.panel_values()) {
      part.grain = starts;
    }
    return part;
  }

  // The same elements, counted in the layout's order, with other extents.
  constexpr layout_form reshaped(extents other) const {
    layout_form changed = *this;
    changed.rows = other.rows;
    changed.cols = other.cols;
    if (is_linear() && step == 1 && ld == along()) {
      changed.ld = changed.along();
    } else if (changed.along() != along() || former_along != 0) {
      changed.former_along = former_along != 0 ? former_along : along();
      changed.reshaped_along = changed.along();
    }
    return changed;
  }

  // The most elements in a row that can be contiguous and aligned, whatever the run-time values.
  constexpr int longest_run() const {
    int run = swizzled            ? max_vector_bytes / panels.value_bytes
              : ld == at_run_time ? max_vector_bytes
                                  : power_of_two_in(ld, max_vector_bytes);
    if (has_corner()) run = lesser(run, grain.along(order));
    if (former_along != 0) run = power_of_two_in(former_along, power_of_two_in(reshaped_along, run));
    return run;
  }
};

constexpr layout_form swizzled_form(const swizzle& panels) {
  return {.rows = panels.rows,
          .cols = panels.cols,
          .order = panels.order,
          .ld = panels.panel_values(),
          .alignment = panels.period_bytes(),
          .value_bytes = panels.value_bytes,
          .swizzled = true,
          .panels = panels};
}

// A tile of a larger matrix, whose own arrangement is known at run time only.
constexpr layout_form window_form(int rows, int cols, arrangement order) {
  return {.rows = rows, .cols = cols, .order = order, .step = at_run_time, .global = true, .bounded = true};
}

}  // namespace mathdx::detail
