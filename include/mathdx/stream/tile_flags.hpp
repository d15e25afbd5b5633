// How an epilogue tells other kernels and GPUs that its tile is stored.
#pragma once

#include <mathdx/kernel/flags.hpp>
#include <mathdx/layout/mapped.hpp>
#include <mathdx/layout/triangle.hpp>
#include <mathdx/stream/work.hpp>

namespace mathdx::detail {

// Afterwards a release by any of the threads covers the stores of all, and those that they gave to TMA.
template <class Threads>
MATHDX_DEVICE void sync_before_flags() {
  if (Threads::member()) {
    Threads::finish_stores();
    publish_global_writes();
  }
  Threads::sync();
}

template <class Flags>
constexpr bool check_flags() {
  constexpr bool fits = [] {
    if constexpr (any_view<Flags>) {
      return Flags::is_writable && std::is_same_v<typename Flags::stored_type, std::uint64_t>;
    } else {
      return std::is_same_v<Flags, matrix_view<std::uint64_t>>;
    }
  }();
  if constexpr (!fits) {
    misuse<"flags",
           "add_to_flags takes a column of std::uint64_t that is not const; use matrix(pointer, count, 1, row_major), "
           "or one of shards",
           Flags>{};
  }
  return fits;
}

// Null where a view drops it.
template <class Flags>
MATHDX_DEVICE std::uint64_t* nth_flag(const Flags& flags, int nth, int batch) {
  if constexpr (any_view<Flags>) {
    const auto one = mapped_window<1, 1, row_major, std::uint64_t>(flags, shards_in(flags), typename Flags::maps_type{},
                                                                   {nth, 0}, {1, 1}, batch);
    const auto row = one.layout().stored_row(0);
    const auto col = one.layout().stored_col(0);
    return row.exists && col.exists ? address_of(stored_tensor(one, row, col), row.at, col.at) : nullptr;
  } else {
    return &batch_of(flags, batch)(nth, 0);
  }
}

// Of the tile's rows from `first` to `end`, which count in the matrix.
template <matrix_part Triangle>
MATHDX_DEVICE std::uint64_t elements_in_rows(const tile_origin& at, int first, int end) {
  if constexpr (Triangle == matrix_part::whole) {
    return static_cast<unsigned>((end - first) * at.inside.cols);
  } else {
    unsigned count = 0;
#pragma unroll 1
    for (int row = first; row < end; ++row) {
      const int before_diagonal = row - at.col;
      count += Triangle == lower ? clamped(before_diagonal + 1, 0, at.inside.cols)
                                 : at.inside.cols - clamped(before_diagonal, 0, at.inside.cols);
    }
    return count;
  }
}

// A thread takes each range that the tile meets. Empty flags stand for none.
template <class Threads, matrix_part Triangle, class Flags>
MATHDX_DEVICE void count_in_flags(const Flags& flags, long long rows_per_flag, const tile_origin& at, int all_rows) {
  sync_before_flags<Threads>();
  if (flags.rows == 0 || flags.cols == 0 || at.is_empty() || !Threads::member()) return;
  const auto length = static_cast<unsigned>(clamped<long long>(rows_per_flag, 0, all_rows));
  const bool lacks_batch = flags.batch_count != 1 && at.batch >= flags.batch_count;
  if (flags.cols != 1 || flags.rows * length < all_rows || lacks_batch) return ptx::trap_flags_misshapen();
  const auto first = static_cast<unsigned>(at.row);
  const unsigned end = first + at.inside.rows;
  const unsigned last = (end - 1) / length;
#pragma unroll 1
  for (unsigned nth = first / length + Threads::rank(); nth <= last; nth += Threads::threads) {
    const std::uint64_t count = elements_in_rows<Triangle>(at, static_cast<int>(greater(nth * length, first)),
                                                           static_cast<int>(lesser(nth * length + length, end)));
    std::uint64_t* const flag = nth_flag(flags, static_cast<int>(nth), at.batch);
    if (flag != nullptr && count > 0) add_to_flag(flag, count);
  }
}

}  // namespace mathdx::detail
