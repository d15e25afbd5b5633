// A thread's part of a split k, as vectors that go through memory.
#pragma once

#include <mathdx/abi/work_order.hpp>
#include <mathdx/tile/pieces.hpp>

namespace mathdx::detail {

template <class Op>
struct partial_sums {
  using layout = typename Op::accumulator_type::register_layout;
  using sum = typename Op::accumulator_type::value_type;
  static constexpr int length = power_of_two_in(layout::size, max_vector_bytes / sizeof(sum));
  using vector = run<format_in<sum>, length>;

  // Calls visit(nth, values) on each vector that the running form has in the first `DownBlocks` blocks of rows.
  // `nth` is a constant, and narrow forms have the first ones. With `InSpans`, more code lets more loads overlap.
  template <int DownBlocks = layout::tiles.down().blocks, bool InSpans = false, class Visit, class... Accs>
  static MATHDX_DEVICE void for_each_vector(const work_order& work, Visit visit, Accs&... acc) {
    constexpr int count = sizeof...(Accs);
    sum* const all[] = {acc.values...};
    if constexpr (layout::tiles.piece_ends == 0) {
      MATHDX_UNROLL
      for (int i = 0; i < layout::size / length * count; ++i) visit(i, all[i % count] + i / count * length);
    } else {
      constexpr int per_block = 4 / length;
      constexpr int across_blocks = layout::tiles.across().blocks;
      const auto visit_piece = [&]<int First, int End>(std::integral_constant<int, First>,
                                                       std::integral_constant<int, End>) MATHDX_LAMBDA {
        MATHDX_UNROLL
        for (int i = First * DownBlocks * count * per_block; i < End * DownBlocks * count * per_block; ++i) {
          const int block = i / per_block / count;
          const int first = (block % DownBlocks * across_blocks + block / DownBlocks) * per_block + i % per_block;
          visit(i, all[i / per_block % count] + first * length);
        }
      };
      const int width = as_multiplied<layout>(work.tile.m, work.tile.n).across;
      if constexpr (InSpans) {
        // A form ends where a piece does, so only the widest has one left.
        for_each_span_of_pieces<layout>(width, visit_piece, [&](auto first, auto end) MATHDX_LAMBDA {
          if constexpr (decltype(end)::value == across_blocks) visit_piece(first, end);
        });
      } else {
        for_each_piece<layout>(width, visit_piece);
      }
    }
  }

  // Hides that a loop counts the part: LLVM would take long to weigh an induction variable for each vector's address.
  static MATHDX_DEVICE const char* part_at(const char* first, int part, std::size_t stride) {
    ptx::pin(part);
    return first + static_cast<unsigned>(part) * stride;
  }

  static MATHDX_DEVICE vector packed(const sum* values) {
    return narrow_run<format_in<sum>, length>([&](int i) MATHDX_LAMBDA { return values[i]; });
  }

  static MATHDX_DEVICE void add(const char* from, sum* values) {
    const auto stored = load_aligned<vector>(from);
    MATHDX_UNROLL
    for (int i = 0; i < length; ++i) {
      if constexpr (!is_floating(format_in<sum>.part)) {
        values[i] = multiply_add(widen(stored.values[i]), sum{1}, values[i]);
      } else {
        values[i] = values[i] + widen(stored.values[i]);
      }
    }
  }
};

}  // namespace mathdx::detail
