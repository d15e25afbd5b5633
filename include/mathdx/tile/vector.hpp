// One value for each row, or each column, of a tile, held by every thread that has a sum there.
#pragma once

#include <mathdx/tile/transfer.hpp>

namespace mathdx {
namespace detail {

// Products whose threads own the same rows have the same map, whatever their columns.
template <bool OfRows, axis Along, axis Across, group_plan Group>
struct vector_map {
  static constexpr bool of_rows = OfRows;
  static constexpr axis along = Along;
  using layout = register_layout<OfRows ? tiling{Along, Across} : tiling{Across, Along}, Group>;

  static constexpr int count = Along.values();
  static constexpr bool overhangs = Along.overhangs();
  static constexpr int offset(int value) { return Along.offset(value); }
  static MATHDX_DEVICE int first() { return OfRows ? layout::origin().row : layout::origin().col; }
  // Of the threads that hold a value, one stores it.
  static MATHDX_DEVICE bool leads() { return (OfRows ? layout::origin().col : layout::origin().row) == 0; }
};

constexpr axis threads_only(const axis& a) { return {.lanes = a.lanes, .warps = a.warps}; }

template <bool OfRows, tiling Tiles, group_plan Group>
constexpr auto map_along(register_layout<Tiles, Group> /*layout*/) {
  return vector_map<OfRows, OfRows ? Tiles.rows : Tiles.cols, threads_only(OfRows ? Tiles.cols : Tiles.rows), Group>{};
}

template <bool OfRows, class Layout>
using vector_map_of = decltype(map_along<OfRows>(Layout{}));

template <class F, class... Args>
concept gives_number = requires(F f, Args... args) { as_element(f(args...)); };

template <class T>
concept any_vector = requires { typename T::vector_map; };

template <class Vector, class Map>
constexpr bool check_vector() {
  if constexpr (!any_vector<Vector>) {
    misuse<"vector", "a vector's transform takes only other vectors, not %0", Vector>{};
    return false;
  } else if constexpr (Vector::vector_map::of_rows != Map::of_rows) {
    misuse<"vector", "a row_vector and a col_vector do not line up", Vector>{};
    return false;
  } else if constexpr (Vector::length != Map::along.extent) {
    misuse<"vector", "the vector has %0 values, but %1 are needed", value<Vector::length>, value<Map::along.extent>>{};
    return false;
  } else if constexpr (Vector::vector_map::layout::tiles != Map::layout::tiles) {
    misuse<"vector", "the vector's values are in other threads; give both products '.whole_rows = true'", Vector>{};
    return false;
  } else {
    return true;
  }
}

template <class Vector, class Layout>
constexpr bool check_vector_of() {
  return check_vector<Vector, vector_map_of<Vector::vector_map::of_rows, Layout>>();
}

}  // namespace detail

// A row_vector or a col_vector.
template <class T, class Map>
struct MATHDX_KIND("vector") tile_vector {
  using value_type = T;
  using vector_map = Map;
  static constexpr int length = Map::along.extent;

  T values[Map::count];

  static constexpr int size() { return Map::count; }
  MATHDX_DEVICE T& operator[](int index) { return values[index]; }
  MATHDX_DEVICE const T& operator[](int index) const { return values[index]; }

  // x = f(x, others...) or f(x, others..., position in the tile).
  template <class F, class... Others>
  MATHDX_OPERATION("vector.transform")
  MATHDX_DEVICE void transform(F&& f, const Others&... others) {
    if constexpr (!(detail::check_vector<Others, Map>() && ...)) {
    } else if constexpr (detail::gives_number<F&, T&, const typename Others::value_type&...>) {
      visit(length, [&](int i, int) MATHDX_LAMBDA { values[i] = detail::convert<T>(f(values[i], others[i]...)); });
    } else if constexpr (detail::gives_number<F&, T&, const typename Others::value_type&..., int>) {
      visit(length,
            [&](int i, int at) MATHDX_LAMBDA { values[i] = detail::convert<T>(f(values[i], others[i]..., at)); });
    } else {
      detail::misuse<"transform",
                     "the function must take a %0 and %1 more values, with or without an int, and return a number", T,
                     detail::value<sizeof...(Others)>>{};
    }
  }

  // The first `count` values, from or to consecutive elements.
  template <class Stored>
  MATHDX_OPERATION("vector.load")
  MATHDX_DEVICE void load(const Stored* from, long long count = length) {
    if constexpr (detail::check_storable<Stored>()) {
      visit(count, [&](int i, int at) MATHDX_LAMBDA {
        values[i] = detail::convert<T>(detail::load_aligned<detail::element<detail::format_in<Stored>>>(from + at));
      });
    }
  }
  template <class Stored>
  MATHDX_OPERATION("vector.store")
  MATHDX_DEVICE void store(Stored* to, long long count = length) const {
    if constexpr (std::is_const_v<Stored>) {
      detail::misuse<"const", "the destination is written, so it cannot hold %0", Stored>{};
    } else if constexpr (detail::check_storable<Stored>()) {
      if (Map::leads()) visit(count, [&](int i, int at) MATHDX_LAMBDA { to[at] = detail::convert<Stored>(values[i]); });
    }
  }

  // The value that goes with a sum.
  template <class Layout>
  static constexpr int index_for(int index) {
    constexpr detail::tiling tiles = Layout::tiles;
    const int block = index / (tiles.rows.run * tiles.cols.run);
    if (Map::of_rows) return block / tiles.cols.blocks * tiles.rows.run + index / tiles.cols.run % tiles.rows.run;
    return block % tiles.cols.blocks * tiles.cols.run + index % tiles.cols.run;
  }

 private:
  template <class Visit>
  static MATHDX_DEVICE void visit(long long count, Visit each) {
    if (!Map::layout::is_thread_active()) return;
    MATHDX_UNROLL
    for (int i = 0; i < size(); ++i) {
      const int at = Map::first() + Map::offset(i);
      if ((count >= length || at < count) && (!Map::overhangs || at < length)) each(i, at);
    }
  }
};

namespace detail {

template <bool OfRows, class Layout, class T>
MATHDX_DEVICE auto make_vector(const T& value) {
  tile_vector<T, vector_map_of<OfRows, Layout>> made;
  MATHDX_UNROLL
  for (T& each : made.values) each = value;
  return made;
}

}  // namespace detail
}  // namespace mathdx
