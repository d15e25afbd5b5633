// One thread's share of a tile, in registers.
#pragma once

#include <mathdx/abi/operation_plan.hpp>
#include <mathdx/kernel/group.hpp>
#include <mathdx/kernel/unhoisted.hpp>
#include <mathdx/layout/tensor.hpp>
#include <mathdx/layout/tiling.hpp>
#include <mathdx/tile/result_type.hpp>

namespace mathdx {
namespace detail {

// Where a product has only a triangle of C. Its values elsewhere are unspecified.
struct triangle_plan {
  matrix_part part = matrix_part::whole;
  int pipeline = -1;  // whose tiles lie in a larger matrix; without one the tile is the matrix
  int shift = 0;      // of a slice: its first row less its first column

  constexpr triangle_plan sliced(position first) const {
    return {part, pipeline, part == matrix_part::whole ? 0 : shift + first.row - first.col};
  }
};

constexpr triangle_plan triangle_in(const operation_plan& op) {
  return {op.triangle, op.triangle == matrix_part::whole ? -1 : op.memory.pipeline};
}

// The layout of C in registers: which element of the tile each of a thread's values is.
template <tiling Tiles, group_plan Group, triangle_plan Triangle = triangle_plan{}>
struct register_layout {
  using threads = group<Group>;
  static constexpr group_plan grouping = Group;
  static constexpr tiling tiles = Tiles;
  static constexpr int rows = Tiles.rows.extent, cols = Tiles.cols.extent;
  static constexpr int size = Tiles.values(), cosize = size;
  static constexpr int alignment = max_vector_bytes;  // suits an array of any values, though none needs it
  static constexpr matrix_part triangle = Triangle.part;
  static constexpr int triangle_pipeline = Triangle.pipeline, triangle_shift = Triangle.shift;
  template <tiling Other, position First = position{}>
  using with_tiles = register_layout<Other, Group, triangle_plan(Triangle).sliced(First)>;

  // Device code goes through these. Clang reads a static member of class type from memory instead of folding it, and
  // nvcc from 13.2 on does so with a template argument whose address a call takes, but not with a copy.
  static constexpr int row_values = Tiles.rows.values(), col_values = Tiles.cols.values();
  static constexpr int index(int row_value, int col_value) { return tiling(Tiles).index(row_value, col_value); }
  static constexpr int row_value(int index) { return tiling(Tiles).row_value(index); }
  static constexpr int col_value(int index) { return tiling(Tiles).col_value(index); }
  static constexpr position offset(int index) { return tiling(Tiles).offset(index); }
  static constexpr int row_offset(int row_value) { return axis(Tiles.rows).offset(row_value); }
  static constexpr int col_offset(int col_value) { return axis(Tiles.cols).offset(col_value); }

  static MATHDX_DEVICE bool is_thread_active() { return threads::template among_first<Tiles.threads()>(); }
  // By the active threads, which may be part of a warp.
  static MATHDX_DEVICE void finish_stores() { threads::template finish_stores<Tiles.threads()>(); }
  static constexpr bool is_predicated() { return tiling(Tiles).overhangs(); }
  // `Rare` code, such as that for a matrix's edge, holds no registers while it does not run.
  template <bool Rare = false>
  static MATHDX_DEVICE position origin() {
    return origin_of(Rare ? unhoisted(threads::rank()) : threads::rank());
  }
  static constexpr position origin_of(unsigned rank) { return tiling(Tiles).origin(rank); }
  static MATHDX_DEVICE position at(int index) {
    const position first = origin();
    const position further = offset(index);
    return {first.row + further.row, first.col + further.col};
  }
};

}  // namespace detail

template <class T, class Layout>
struct MATHDX_KIND("fragment") fragment {
  using value_type = T;
  using register_layout = Layout;

  T values[Layout::size];

  static constexpr int size() { return Layout::size; }
  static constexpr Layout layout() { return {}; }
  MATHDX_DEVICE T& operator[](int index) { return values[index]; }
  MATHDX_DEVICE const T& operator[](int index) const { return values[index]; }
  MATHDX_DEVICE T& operator()(int index) { return values[index]; }
  MATHDX_DEVICE const T& operator()(int index) const { return values[index]; }

  MATHDX_DEVICE void clear() {
    MATHDX_UNROLL
    for (int i = 0; i < size(); ++i) values[i] = detail::zero_of<T>();
  }
};

// A fragment whose values are an array of the thread's own.
template <class T, class Layout>
struct MATHDX_KIND("fragment") fragment_view {
  using value_type = std::remove_const_t<T>;
  using register_layout = Layout;

  T* values;

  static constexpr int size() { return Layout::size; }
  static constexpr Layout layout() { return {}; }
  constexpr T* data() const { return values; }
  MATHDX_DEVICE T& operator[](int index) const { return values[index]; }
  MATHDX_DEVICE T& operator()(int index) const { return values[index]; }

  MATHDX_DEVICE void clear() const {
    MATHDX_UNROLL
    for (int i = 0; i < size(); ++i) values[i] = detail::zero_of<value_type>();
  }
};

template <class T, class Layout>
  requires requires { Layout::row_values; }
MATHDX_OPERATION("make_tensor")
MATHDX_DEVICE auto make_tensor(T* pointer, Layout /*layout*/) {
  if constexpr (detail::check_storable<T>()) {
    return fragment_view<T, Layout>{pointer};
  } else {
    return fragment<float, Layout>{};
  }
}

namespace detail {

// An accumulator too.
template <class T>
concept any_fragment = requires { typename T::register_layout; };

template <class T>
concept any_accumulator = any_fragment<T> && requires(T acc) { acc.get_results(); };

template <class T>
MATHDX_DEVICE auto& fragment_of(T& holder) {
  if constexpr (any_accumulator<std::remove_const_t<T>>) {
    return holder.get_results();
  } else {
    return holder;
  }
}

// Calls visit(index) on the values that may be written: all of a fragment's, but of a slice only those inside it.
template <class Values, class Visit>
MATHDX_DEVICE void for_each_index(const Values& /*values*/, Visit visit) {
  using layout = typename Values::register_layout;
  constexpr bool has_others = requires { Values::first_row; } && layout::is_predicated();
  MATHDX_UNROLL
  for (int i = 0; i < layout::size; ++i) {
    const position at = has_others ? layout::at(i) : position{};
    if (at.row >= 0 && at.col >= 0 && at.row < layout::rows && at.col < layout::cols) visit(i);
  }
}

// A fragment knows of no edge.
template <class T>
MATHDX_DEVICE tile_edge edge_of_values(const T& holder) {
  if constexpr (any_accumulator<T>) {
    return place_of(holder).edge();
  } else {
    return {};
  }
}

template <text Role, class T>
constexpr bool check_fragment() {
  if constexpr (!any_fragment<T>) misuse<"fragment", "%0 must be a fragment, not %1", words<Role>, T>{};
  return any_fragment<T>;
}

template <text Role, class Own, class Other>
constexpr bool check_same_groups() {
  constexpr bool same = have_same_groups(Own::grouping, Other::grouping);
  if constexpr (!same) {
    misuse<"fragment",
           "%0 belongs to a group of %1 threads, not of %2; give both products the same 'products_per_block', or go "
           "through shared memory",
           words<Role>, value<Own::threads::threads>, value<Other::threads::threads>>{};
  }
  return same;
}

// Whether a fragment has every value that one in the layout `To` takes from it.
template <class From, class To>
constexpr bool check_triangle_serves() {
  constexpr bool serves = From::triangle == matrix_part::whole ||
                          (From::triangle == To::triangle && From::triangle_pipeline == To::triangle_pipeline &&
                           From::triangle_shift == To::triangle_shift);
  if constexpr (!serves) {
    misuse<"triangle",
           "these values exist only in a triangle, but others are needed here; store them into a cleared tensor, and "
           "use that",
           From, To>{};
  }
  return serves;
}

// Of an A in registers, for a product whose C has the layout `Product`.
template <class From, class Product>
constexpr bool check_whole_operand() {
  if constexpr (check_same_groups<"A", From, Product>())
    return check_triangle_serves<From, register_layout<Product::tiles, Product::grouping>>();
  return false;
}

// `T` takes values from the layout if it `IsWritten`, and else gives them.
template <text Role, class T, class Layout, bool IsWritten = true>
constexpr bool check_fragment_of() {
  if constexpr (!check_fragment<Role, T>()) {
    return false;
  } else if constexpr (!check_same_groups<Role, typename T::register_layout, Layout>()) {
    return false;
  } else if constexpr (T::register_layout::tiles != Layout::tiles) {
    misuse<"fragment", "%0 is a share of a %1x%2 tile among %3 threads, which does not line up with %4x%5 among %6%7",
           words<Role>, value<T::register_layout::rows>, value<T::register_layout::cols>,
           value<T::register_layout::tiles.threads()>, value<Layout::rows>, value<Layout::cols>,
           value<Layout::tiles.threads()>,
           std::conditional_t<
               T::register_layout::tiles.cols.skipped != Layout::tiles.cols.skipped,
               words<"; slices of columns line up with '.whole_rows = true', if they start on multiples of 8">,
               std::conditional_t<T::register_layout::tiles.rows.skipped != Layout::tiles.rows.skipped,
                                  words<"; these rows are in other threads, so exchange them through shared memory">,
                                  words<"; pass it through shared memory">>>>{};
    return false;
  } else if constexpr (IsWritten) {
    return check_triangle_serves<Layout, typename T::register_layout>();
  } else {
    return check_triangle_serves<typename T::register_layout, Layout>();
  }
}

template <class... Factors>
constexpr bool check_factors() {
  if constexpr (!(scalar<Factors> && ...))
    misuse<"value-type", "alpha and beta must be numbers, not %0 and %1", Factors...>{};
  return (scalar<Factors> && ...);
}

template <class To, class Values, class Layout = typename Values::register_layout>
MATHDX_DEVICE fragment<To, Layout> converted(const Values& from) {
  const auto narrowed = narrow_run<format_in<To>, Layout::size>([&](int i) MATHDX_LAMBDA { return from[i]; });
  fragment<To, Layout> to;
  // By whole words, narrow values stay packed in their registers from one round of a loop to the next.
  constexpr int unit = sizeof(To) < 4 && sizeof(to.values) % 4 == 0 ? 4 : sizeof(To);
  struct words {
    std::conditional_t<unit == sizeof(To), To, unsigned> at[sizeof(to.values) / unit];
  };
  const auto whole = same_bits<words>(narrowed);
  MATHDX_UNROLL
  for (int i = 0; i < Layout::size; i += unit / sizeof(To)) {
    auto word = whole.at[i / (unit / sizeof(To))];
    if constexpr (unit != sizeof(To) && device_pass) {
      if constexpr (is_fp8(format_in<To>.part)) word = ptx::join_halves(word, word >> 16);
      ptx::pin(word);
    }
    __builtin_memcpy(static_cast<void*>(&to[i]), &word, unit);
  }
  return to;
}

}  // namespace detail

// Zeros, laid out like `other`.
template <class T, class Fragment>
MATHDX_DEVICE auto make_fragment_like(const Fragment& other) {
  if constexpr (detail::check_fragment<"the argument of make_fragment_like", Fragment>() &&
                detail::check_storable<T>()) {
    fragment<T, typename Fragment::register_layout> made;
    made.clear();
    return made;
  } else {
    return other;
  }
}

// y = alpha x + beta y, in registers. y is not read when beta is zero.
template <class Alpha, class X, class Beta, class Y>
MATHDX_OPERATION("axpby")
MATHDX_DEVICE void axpby(const Alpha& alpha, const X& x, const Beta& beta, Y&& y) {
  using namespace detail;
  using result = std::remove_cvref_t<Y>;
  if constexpr (!check_factors<Alpha, Beta>()) {
  } else if constexpr (!check_fragment<"x", X>()) {
  } else if constexpr (std::is_const_v<std::remove_reference_t<Y>>) {
    misuse<"const", "y is written, so it cannot be const", Y>{};
  } else if constexpr (check_fragment_of<"y", result, typename X::register_layout>() && device_pass) {
    using out = typename result::value_type;
    using wide = value_type<scaling_format<typename X::value_type, out, Alpha, Beta>()>;
    auto& to = fragment_of(y);
    const bool reads = !is_zero(beta);
    for_each_index(to, [&](int i) MATHDX_LAMBDA {
      const wide sum = scaled<wide>(alpha, fragment_of(x)[i]);
      to[i] = convert<out>(reads ? add_scaled(sum, beta, to[i]) : sum);
    });
  }
}

}  // namespace mathdx
