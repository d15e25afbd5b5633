// How an accumulator, a fragment or a vector of one part lies in memory. Only what is inside its edge moves.
#pragma once

#include <mathdx/tile/accumulator.hpp>

namespace mathdx::detail {

// A slice's values are another's.
template <class T>
constexpr bool can_be_joined() {
  if constexpr (any_accumulator<T>) {
    return can_be_joined<std::remove_cvref_t<decltype(std::declval<T&>().get_results())>>();
  } else if constexpr (any_fragment<T>) {
    return std::is_same_v<T, fragment<typename T::value_type, typename T::register_layout>>;
  } else {
    return any_vector<T>;
  }
}

// Loads or stores `Count` values at once.
template <class T, int Count>
struct value_run {
  static constexpr int bytes = Count * sizeof(T);
  static constexpr int word_bytes = power_of_two_in(bytes, max_vector_bytes);

  bits<word_bytes> words[bytes / word_bytes];

  MATHDX_DEVICE void load(const char* from) {
    MATHDX_UNROLL
    for (int i = 0; i < bytes / word_bytes; ++i) words[i] = load_aligned<bits<word_bytes>>(from + i * word_bytes);
  }
  MATHDX_DEVICE void store(char* to) const {
    MATHDX_UNROLL
    for (int i = 0; i < bytes / word_bytes; ++i) store_aligned(to + i * word_bytes, words[i]);
  }
};

template <class Values>
struct part_values {
  using value = typename Values::value_type;
  using layout = typename Values::register_layout;
  static constexpr int bytes = round_up(layout::rows * layout::cols * sizeof(value), max_vector_bytes);
  // Where threads hold nothing but the tile, neighbouring threads' runs are neighbours. Otherwise it lies by rows.
  static constexpr int holders = layout::tiles.threads();
  static constexpr bool is_by_threads =
      holders * layout::size == layout::rows * layout::cols && !layout::is_predicated();
  static constexpr int length = is_by_threads && max_vector_bytes % sizeof(value) == 0
                                    ? power_of_two_in(layout::col_values, max_vector_bytes / sizeof(value))
                                    : 1;

  static MATHDX_DEVICE unsigned edge(const Values& values) {
    const tile_edge own = edge_of_values(values);
    return (own.rows << 16) + own.cols;
  }

  // Calls visit(offset in bytes, whether it moves, index), where index(i) is that of the run's value i.
  template <bool ToStore, class Visit>
  static MATHDX_DEVICE void for_each_run(const Values& values, Visit visit) {
    const extents inside = edge_of_values(values).inside({layout::rows, layout::cols});
    const position first = layout::origin();
    const unsigned rank = layout::threads::rank();
    MATHDX_UNROLL
    for (int nth = 0; nth < layout::size; nth += length) {
      const int down = nth / layout::col_values, across = nth % layout::col_values;
      const int row = first.row + layout::row_offset(down), col = first.col + layout::col_offset(across);
      const unsigned place = is_by_threads ? nth * holders + rank * length : row * layout::cols + col;
      visit(place * sizeof(value), layout::is_thread_active() && row < inside.rows && col < inside.cols,
            [=](int i) MATHDX_LAMBDA { return layout::index(down, across + i); });
    }
  }
};

template <class T, class Map>
struct part_values<tile_vector<T, Map>> {
  using value = T;
  using layout = typename Map::layout;
  static constexpr int extent = Map::along.extent;
  static constexpr int bytes = round_up(extent * sizeof(T), max_vector_bytes);
  static constexpr int length = 1;

  static MATHDX_DEVICE unsigned edge(const tile_vector<T, Map>& values) { return values.outside; }

  template <bool ToStore, class Visit>
  static MATHDX_DEVICE void for_each_run(const tile_vector<T, Map>& values, Visit visit) {
    const bool moves = layout::is_thread_active() && (!ToStore || Map::leads());
    MATHDX_UNROLL
    for (int nth = 0; nth < Map::count; ++nth) {
      const unsigned at = Map::first() + Map::offset(nth);
      visit(at * sizeof(T), moves && at < extent - values.outside, [=](int /*i*/) MATHDX_LAMBDA { return nth; });
    }
  }
};

template <class Values>
MATHDX_DEVICE void store_part(const Values& values, char* to) {
  using how = part_values<Values>;
  using value = typename how::value;
  how::template for_each_run<true>(values, [&](unsigned offset, bool moves, auto index) MATHDX_LAMBDA {
    value own[how::length];
    MATHDX_UNROLL
    for (int i = 0; i < how::length; ++i) own[i] = values[index(i)];
    if (moves) same_bits<value_run<value, how::length>>(own).store(to + offset);
  });
}

// Values that do not move become zeros.
template <class Values>
MATHDX_DEVICE void load_part(const char* from, Values& values) {
  using how = part_values<Values>;
  using value = typename how::value;
  struct unpacked {
    value at[how::length];
  };
  how::template for_each_run<false>(values, [&](unsigned offset, bool moves, auto index) MATHDX_LAMBDA {
    value_run<value, how::length> stored{};
    if (moves) stored.load(from + offset);
    const auto own = same_bits<unpacked>(stored);
    MATHDX_UNROLL
    for (int i = 0; i < how::length; ++i) values[index(i)] = own.at[i];
  });
}

}  // namespace mathdx::detail
