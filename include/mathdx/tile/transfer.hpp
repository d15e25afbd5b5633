// Moves values between a thread's registers and the elements of a tensor that they stand for.
#pragma once

#include <mathdx/layout/tensor.hpp>
#include <mathdx/tile/fragment.hpp>

namespace mathdx {
namespace detail {

// Calls visit(index, row, col) on the first value of each of the caller's runs that starts inside `valid`.
// With `Whole`, that is known to be the whole tile.
template <class Layout, bool Whole, arrangement Order = row_major, int Run = 1, class Visit>
MATHDX_DEVICE void for_each_value(extents valid, Visit visit) {
  constexpr tiling tiles = Layout::tiles;
  constexpr bool tests_rows = !Whole || tiles.rows.overhangs();
  constexpr bool tests_cols = !Whole || tiles.cols.overhangs();
  const position first = Layout::origin();
  const extents room{(Whole ? Layout::rows : valid.rows) - first.row, (Whole ? Layout::cols : valid.cols) - first.col};
  MATHDX_UNROLL
  for (int j = 0; j < Layout::col_values; j += Order == row_major ? Run : 1) {
    MATHDX_UNROLL
    for (int i = 0; i < Layout::row_values; i += Order == col_major ? Run : 1) {
      const position offset{Layout::row_offset(i), Layout::col_offset(j)};
      if ((!tests_rows || offset.row < room.rows) && (!tests_cols || offset.col < room.cols)) {
        visit(Layout::index(i, j), first.row + offset.row, first.col + offset.col);
      }
    }
  }
}

// How many of a thread's values one access to the tensor might move, and how far apart their indices are.
template <class Layout, class Tensor>
struct register_runs {
  static constexpr arrangement order = Tensor::layout_type::order;
  static constexpr axis along = order == row_major ? Layout::tiles.cols : Layout::tiles.rows;
  static constexpr int length = along.step == 1 ? longest_run<Tensor>(power_of_two_in(along.extent, along.run)) : 1;
  static constexpr int stride = order == row_major ? 1 : Layout::tiles.cols.run;
};

// A tensor as one thread addresses it: from its own first value, so that the others lie at constant distances.
template <class Layout, class Tensor>
class own_view {
 public:
  MATHDX_DEVICE explicit own_view(const Tensor& t)
      : first_(is_swizzled<typename Tensor::layout_type> ? position{} : Layout::origin()),
        from_first_(shifted(t, first_.row, first_.col)) {}

  template <int Count>
  MATHDX_DEVICE auto read(int row, int col) const {
    return read_run<Count>(from_first_, row - first_.row, col - first_.col);
  }
  template <int Count, class Value>
  MATHDX_DEVICE void write(int row, int col, Value value_at) const {
    write_run<Count>(from_first_, row - first_.row, col - first_.col, value_at);
  }

 private:
  position first_;
  tensor<typename Tensor::element_type, typename Tensor::layout_type, Tensor::conjugated> from_first_;
};

template <class Layout, class Tensor>
MATHDX_DEVICE bool has_whole_runs(const Tensor& t, int alignment = 1) {
  return is_whole(t) && has_runs<register_runs<Layout, Tensor>::length>(t, alignment);
}

// Calls take(index, element) on each element of a tensor that `has_whole_runs`.
template <class Layout, class Tensor, class Take>
MATHDX_DEVICE void read_whole_runs(const Tensor& t, Take take) {
  using runs = register_runs<Layout, Tensor>;
  const own_view<Layout, Tensor> own(t);
  for_each_value<Layout, true, runs::order, runs::length>({}, [&](int index, int row, int col) MATHDX_LAMBDA {
    const auto read = own.template read<runs::length>(row, col);
    MATHDX_UNROLL
    for (int i = 0; i < runs::length; ++i) take(index + i * runs::stride, read.values[i]);
  });
}

// The same for any tensor. Beyond a window's edge the element is zero, or without `Zeros` is passed over.
template <class Layout, bool Zeros = true, class Tensor, class Take>
MATHDX_DEVICE void read_values(const Tensor& t, Take take, int alignment = 1) {
  if constexpr (register_runs<Layout, Tensor>::length > 1) {
    if (has_whole_runs<Layout>(t, alignment)) return read_whole_runs<Layout>(t, take);
  }
  const own_view<Layout, Tensor> own(t);
  constexpr bool visits_all = Zeros || !Tensor::layout_type::bounded;
  for_each_value<Layout, visits_all>(t.layout().valid(), [&](int index, int row, int col) MATHDX_LAMBDA {
    const bool inside = !Zeros || contains(t, row, col);
    take(index, inside ? own.template read<1>(row, col).values[0] : element<format_stored<Tensor>>{});
  });
}

// A warp's store would cover only 16 bytes of a line of 16-bit values, half of what global memory moves at a time.
// So neighbouring lanes trade pairs of values, and each stores a run of this length.
template <class Tensor>
inline constexpr int traded_run = Tensor::layout_type::order == row_major ? 4 : 2;

template <class Layout, class Tensor>
inline constexpr bool trades_pairs =
    Tensor::layout_type::global && format_stored<Tensor>.bytes() == 2 && !format_stored<Tensor>.complex &&
    Layout::tiles.rows.step == 8 && (Tensor::layout_type::order == col_major || Layout::tiles.cols.blocks % 2 == 0) &&
    !Layout::tiles.overhangs() && Tensor::layout_type::may_have_runs(traded_run<Tensor>);

template <class Tensor, class Value>
MATHDX_DEVICE unsigned packed_pair(Value value_at, int index) {
  return same_bits<unsigned>(
      narrow_run<format_stored<Tensor>, 2>([&](int nth) MATHDX_LAMBDA { return value_at(index + nth); }));
}

// Of a block's two halves, lanes with an even row store the upper and the others the lower.
template <class Layout, class Tensor, class Value>
MATHDX_DEVICE void write_traded_columns(const Tensor& t, Value value_at) {
  const position first = Layout::origin();
  const bool odd = (first.row & 1) != 0;
  const auto own = shifted(t, first.row + (odd ? 7 : 0), first.col);
  MATHDX_UNROLL
  for (int j = 0; j < Layout::col_values; j += 2) {
    MATHDX_UNROLL
    for (int i = 0; i < Layout::row_values; i += 2) {
      const unsigned top = packed_pair<Tensor>(value_at, Layout::index(i, j));
      const unsigned bottom = packed_pair<Tensor>(value_at, Layout::index(i + 1, j));
      const unsigned traded = __shfl_xor_sync(all_lanes, odd ? top : bottom, 4);
      const unsigned upper = odd ? traded : top;
      const unsigned lower = odd ? bottom : traded;
      store_aligned(address_of<2>(own, Layout::row_offset(i), 4 * j), (upper & 0xffff) | lower << 16);
      store_aligned(address_of<2>(own, Layout::row_offset(i), 4 * j + 1), upper >> 16 | (lower & 0xffff0000));
    }
  }
}

// Of two neighbouring blocks of columns, even lanes store the first and odd lanes the second.
template <class Layout, class Tensor, class Value>
MATHDX_DEVICE void write_traded_rows(const Tensor& t, Value value_at) {
  const position first = Layout::origin();
  const bool odd = (Layout::threads::rank() & 1) != 0;
  const auto own = shifted(t, first.row, first.col + (odd ? 6 : 0));
  MATHDX_UNROLL
  for (int i = 0; i < Layout::row_values; ++i) {
    MATHDX_UNROLL
    for (int j = 0; j < Layout::col_values; j += 4) {
      const unsigned left = packed_pair<Tensor>(value_at, Layout::index(i, j));
      const unsigned right = packed_pair<Tensor>(value_at, Layout::index(i, j + 2));
      const unsigned traded = __shfl_xor_sync(all_lanes, odd ? left : right, 1);
      const unsigned words[2] = {odd ? traded : left, odd ? right : traded};
      store_aligned(address_of<4>(own, Layout::row_offset(i), 4 * j), words);
    }
  }
}

// Writes value_at(index) to each element of the tile.
template <class Layout, class Tensor, class Value>
MATHDX_DEVICE void write_values(const Tensor& t, Value value_at, int alignment = 1) {
  using runs = register_runs<Layout, Tensor>;
  if constexpr (requires { typename Tensor::staging_for_stores; }) {
    return t.template store<Layout>(value_at);
  } else {
    const own_view<Layout, Tensor> own(t);
    if constexpr (trades_pairs<Layout, Tensor>) {
      if (is_whole(t) && has_runs<traded_run<Tensor>>(t, alignment)) {
        if constexpr (runs::order == row_major) {
          return write_traded_rows<Layout>(t, value_at);
        } else {
          return write_traded_columns<Layout>(t, value_at);
        }
      }
    } else if constexpr (runs::length > 1) {
      if (is_whole(t) && has_runs<runs::length>(t, alignment)) {
        return for_each_value<Layout, true, runs::order, runs::length>(
            {}, [&](int index, int row, int col) MATHDX_LAMBDA {
              own.template write<runs::length>(row, col,
                                               [&](int i) MATHDX_LAMBDA { return value_at(index + i * runs::stride); });
            });
      }
    }
    for_each_value<Layout, !Tensor::layout_type::bounded>(
        t.layout().valid(), [&](int index, int row, int col) MATHDX_LAMBDA {
          own.template write<1>(row, col, [&](int) MATHDX_LAMBDA { return value_at(index); });
        });
  }
}

template <text Role, class Tensor, class Fragment, bool Written>
constexpr bool check_counterpart() {
  using layout = typename Fragment::register_layout;
  return check_tile<Role, Tensor, extents{layout::rows, layout::cols}, format_in<typename Fragment::value_type>,
                    Written>();
}

template <class T, class Layout, class Tensor>
MATHDX_DEVICE void load_fragment(const Tensor& from, fragment<T, Layout>& to, int alignment = 1) {
  if constexpr (check_counterpart<"the source", Tensor, fragment<T, Layout>, false>() && device_pass) {
    if (!Layout::is_thread_active()) return;
    Layout::threads::finish_stores();
    read_values<Layout>(from, [&](int i, auto x) MATHDX_LAMBDA { to[i] = convert<T>(x); }, alignment);
  }
}

template <class T, class Layout, class Tensor>
MATHDX_DEVICE void store_fragment(const fragment<T, Layout>& from, const Tensor& to, int alignment = 1) {
  if constexpr (check_counterpart<"the destination", Tensor, fragment<T, Layout>, true>() && device_pass) {
    Layout::threads::require_threads();
    if (!Layout::is_thread_active()) return;
    Layout::threads::finish_stores();
    write_values<Layout>(to, [&](int i) MATHDX_LAMBDA { return from[i]; }, alignment);
  }
}

// An enumerator, because nvcc's device code cannot refer to a constant object.
enum class unchanged_t : std::uint8_t { unchanged };

template <class F, class T, format Kind>
MATHDX_DEVICE auto apply_functor(const F& f, const element<Kind>& x) {
  if constexpr (std::is_same_v<F, unchanged_t>) {
    return x;
  } else if constexpr (requires(const T& value) { as_element(f(value)); }) {
    return as_element(f(same_bits<T>(x)));
  } else {
    misuse<"functor", "an element functor must take one %0 and return a number, but %1 does not", T, F>{};
    return x;
  }
}

// t = store(alpha sums + beta load(t)). All loads come first, so that they overlap.
template <class T, class Layout, class Alpha, class Beta, class Tensor, class Load = unchanged_t,
          class Store = unchanged_t>
MATHDX_DEVICE void blend_into(const fragment<T, Layout>& sums, const Alpha& alpha, const Beta& beta, const Tensor& t,
                              const Load& load = {}, const Store& store = {}) {
  if constexpr (!check_factors<Alpha, Beta>()) {
  } else if constexpr (check_counterpart<"C", Tensor, fragment<T, Layout>, true>() && device_pass) {
    using wide = value_type<scaling_format<T, typename Tensor::value_type, Alpha, Beta>()>;
    if (!Layout::is_thread_active()) return;
    Layout::threads::finish_stores();
    const auto add_c = [&](wide sum, auto x) MATHDX_LAMBDA {
      return add_scaled(sum, beta, apply_functor<Load, typename Tensor::value_type>(load, x));
    };
    const auto finish = [&](wide sum) MATHDX_LAMBDA { return apply_functor<Store, wide>(store, as_element(sum)); };
    if constexpr (sizeof(wide) == sizeof(T)) {
      fragment<wide, Layout> blended;
      MATHDX_UNROLL
      for (int i = 0; i < Layout::size; ++i) blended[i] = scaled<wide>(alpha, sums[i]);
      if (!is_zero(beta)) {
        read_values<Layout, false>(t, [&](int i, auto x) MATHDX_LAMBDA { blended[i] = add_c(blended[i], x); });
      }
      write_values<Layout>(t, [&](int i) MATHDX_LAMBDA { return finish(blended[i]); });
    } else {
      // Each is narrowed at once: a tile of wider values would not fit the registers.
      constexpr format stored = format_stored<Tensor>;
      run<stored, Layout::size> done{};
      if (is_zero(beta)) {
        MATHDX_UNROLL
        for (int i = 0; i < Layout::size; ++i) done.values[i] = narrow<stored>(finish(scaled<wide>(alpha, sums[i])));
      } else {
        read_values<Layout, false>(t, [&](int i, auto x) MATHDX_LAMBDA {
          done.values[i] = narrow<stored>(finish(add_c(scaled<wide>(alpha, sums[i]), x)));
        });
      }
      write_values<Layout>(t, [&](int i) MATHDX_LAMBDA { return done.values[i]; });
    }
  }
}

}  // namespace detail

// Holds the place of an element functor.
using detail::unchanged_t::unchanged;

// Between a fragment and a tensor, either way. `alignment` is a promise about the tensor's pointer.
template <class From, class To>
MATHDX_OPERATION("copy_fragment")
MATHDX_DEVICE void copy_fragment(const From& from, To&& to, int alignment = 1) {
  using namespace detail;
  using destination = std::remove_cvref_t<To>;
  if constexpr (any_fragment<destination> && std::is_const_v<std::remove_reference_t<To>>) {
    misuse<"const", "the destination is written, so it cannot be const", To>{};
  } else if constexpr (any_fragment<From> && any_fragment<destination>) {
    if constexpr (check_fragment_of<"the destination", destination, typename From::register_layout>()) {
      MATHDX_UNROLL
      for (int i = 0; i < From::register_layout::size; ++i) {
        fragment_of(to)[i] = convert<typename destination::value_type>(fragment_of(from)[i]);
      }
    }
  } else if constexpr (any_fragment<From>) {
    store_fragment(fragment_of(from), to, alignment);
  } else if constexpr (!any_fragment<destination>) {
    misuse<"copy", "copy_fragment needs registers on one side; use copy between global and shared memory", From, To>{};
  } else {
    load_fragment(from, fragment_of(to), alignment);
  }
}

}  // namespace mathdx
