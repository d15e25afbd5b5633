// From registers into the exact sums of an ordered view.
#pragma once

#include <mathdx/tile/ordered_tile.hpp>
#include <mathdx/tile/triangle.hpp>

namespace mathdx::detail {

MATHDX_DEVICE void add_to_limb(std::uint64_t address, long long value) {
  const unsigned words[] = {static_cast<unsigned>(value), static_cast<unsigned>(value >> 32)};
  ptx::red<combiner::add, u64, sizeof(value), atomic_scope::gpu>(address, words);
}

// Waits for neither memory nor another thread. Returns a bit for each limb that it has changed.
MATHDX_DEVICE unsigned add_exactly(std::uint64_t place, std::uint64_t plane_bytes, float value) {
  const std::uint64_t first = sum_planes::permuted(place);
  const auto code = same_bits<unsigned>(value);
  if (!exact_term::is_normal(code)) [[unlikely]] {
    if (code << 1 == 0) return 0;
    if (exact_term::exponent_of(code) == 0) {
      add_to_limb(first, exact_sum::subnormal_term(code));
    } else {
      ptx::red_or(first, exact_sum::infinities_in(code));
    }
    return 1;
  }
  const exact_term term(code);
  const std::uint64_t word = first + term.limb * plane_bytes;
  add_to_limb(word, term.low);
  if (term.high == 0) return 1U << term.limb;
  add_to_limb(word + plane_bytes, term.high);
  return 3U << term.limb;
}

// A limb that wraps round looks ordinary again, but on its way it is near overflow for 2^24 terms. So one round in 256
// inspects one of each lane's places. Even with whole warps on one element, all miss with a chance below 10^-100.
MATHDX_DEVICE void inspect_limbs(std::uint64_t place, std::uint64_t plane_bytes) {
  bool is_near_overflow = false;
  MATHDX_UNROLL
  for (int i = 0; i < exact_sum::limbs; ++i) {
    const auto digits =
        ptx::load_relaxed<atomic_scope::gpu, std::uint64_t>(sum_planes::permuted(place) + i * plane_bytes);
    is_near_overflow |= exact_sum::is_near_overflow(static_cast<long long>(digits));
  }
  if (is_near_overflow) ptx::trap_too_many_terms();
}

// The caller has `Rows` by `Cols` values, of which value_at(i, j) lies at place_of(i, j) in the tile. The loop takes a
// few at a time, since code for all of them would not fit the instruction cache. Lanes that hold the same values each
// take a `share`.
template <int Rows, int Cols, int Sharers = 1, class Window, class Place, class Value>
MATHDX_DEVICE void add_terms(const ordered_tile<Window>& to, extents valid, diagonals kept, Place place_of,
                             Value value_at, int share = 0) {
  constexpr int together = power_of_two_in(Cols, 8), per_row = Cols / together;
  const auto layout = to.window.layout();
  const extents inside{lesser(valid.rows, layout.valid().rows), lesser(valid.cols, layout.valid().cols)};
  const auto plane = stored_tensor(to.window, stored_index{}, stored_index{});
  const std::uint64_t col_bytes = plane.layout()(0, 1) * sizeof(std::uint64_t);
  const std::uint64_t plane_bytes = to.plane_words * sizeof(std::uint64_t);
  const auto seed = static_cast<unsigned>(clock64());
  unsigned used = 0;
#pragma unroll 1
  for (int nth = share; nth < Rows * per_row; nth += Sharers) {
    float held[together] = {};
    MATHDX_UNROLL
    for (int each = 0; each < Rows * per_row; ++each) {
      if (nth != each) continue;
      MATHDX_UNROLL
      for (int j = 0; j < together; ++j) {
        held[j] = convert<float>(value_at(each / per_row, each % per_row * together + j));
        // Or the values would be looked up in local memory.
        ptx::pin(held[j]);
      }
    }
    const int down = place_of(nth / per_row, 0).row;
    const stored_index row = layout.stored_row(down, is_below(down, inside.rows));
    if (!row.exists) continue;
    auto row_start = static_cast<long long>(__cvta_generic_to_global(address_of(plane, row.at, 0)));
    // Or each value would work it out again.
    ptx::pin(row_start);
    const auto with_place = [&](int j, auto use) MATHDX_LAMBDA {
      const int across = place_of(0, nth % per_row * together + j).col;
      const stored_index col = layout.stored_col(across, is_below(across, inside.cols) && kept.has(down, across));
      if (col.exists) use(row_start + static_cast<unsigned>(col.at) * col_bytes);
    };
    MATHDX_UNROLL
    for (int j = 0; j < together; ++j)
      with_place(j, [&](std::uint64_t place) MATHDX_LAMBDA { used |= add_exactly(place, plane_bytes, held[j]); });
    if (const unsigned drawn = (seed + nth) * 0x9e3779b9U >> 21; drawn < 8) [[unlikely]] {
      with_place(static_cast<int>(drawn % together),
                 [&](std::uint64_t place) MATHDX_LAMBDA { inspect_limbs(place, plane_bytes); });
    }
  }
  const std::uint64_t header = __cvta_generic_to_global(to.used_limbs);
  if (used != 0 && (used & ~ptx::load_relaxed<atomic_scope::gpu, std::uint64_t>(header)) != 0)
    ptx::red_or(header, used);
}

// The values beyond `edge` are unspecified, so they stay out of it.
template <class Accumulator, class To>
MATHDX_DEVICE void add_accumulator(const Accumulator& acc, const To& to, tile_edge edge) {
  using own = typename Accumulator::register_layout;
  if constexpr (!any_ordered_tile<To>) {
    misuse<"ordered",
           "combine::ordered_add needs a tile of an ordered view; give launch ordered(matrix), as C or for tile.of or "
           "get_tile",
           To>{};
  } else if constexpr (check_counterpart<"the destination", typename To::window_of_sums, Accumulator, true>() &&
                       device_pass) {
    own::threads::require_threads();
    if (!own::is_thread_active()) return;
    constexpr bool is_triangle = meets_triangle<own, typename To::window_of_sums>;
    const position first = own::template origin<true>();
    add_terms<own::row_values, own::col_values>(
        to, edge.inside({own::rows, own::cols}),
        is_triangle ? moved_diagonals<own>(placed_like(acc, to.window)) : diagonals{},
        [&](int i, int j)
            MATHDX_LAMBDA { return position{first.row + own::row_offset(i), first.col + own::col_offset(j)}; },
        [&](int i, int j) MATHDX_LAMBDA { return acc[own::index(i, j)]; });
  }
}

}  // namespace mathdx::detail
