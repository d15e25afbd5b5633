// How threads cut a tile for ordinary arithmetic.
#pragma once

#include <mathdx/core/architecture.hpp>
#include <mathdx/core/arithmetic.hpp>
#include <mathdx/layout/tiling.hpp>

namespace mathdx::detail {

// A's rows, or B's columns.
struct fma_side {
  int extent;
  int value_bytes;
  bool is_contiguous;  // in the operand, which is otherwise so along k
  bool is_along_c;     // it is the contiguous direction of C

  constexpr int longest_run() const { return power_of_two_in(extent, max_vector_bytes / value_bytes); }
};

// The part of a side that each of `count` threads takes.
struct fma_share {
  int count, values, run;
};

// The time of a warp for four values of k, in slots of its scheduler. Four schedulers share one path to shared memory,
// which serves 8 bytes of each lane in a cycle if pairs of lanes agree, and else 4.
constexpr int fma_time(const fma_side (&sides)[2], const fma_share (&shares)[2], int slots_of_term) {
  const bool is_paired = shares[0].count % 2 == 0 && shares[1].count % 2 == 0;
  int issued = 4 * shares[0].values * shares[1].values * slots_of_term;
  int reading = 0;
  for (int i = 0; i < 2; ++i) {
    const int bytes = sides[i].is_contiguous ? shares[i].run * sides[i].value_bytes
                                             : lesser(4 * sides[i].value_bytes, max_vector_bytes);
    const int loads = 4 * shares[i].values * sides[i].value_bytes / bytes;
    issued += loads;
    reading += 4 * loads * greater(bytes / (is_paired ? 8 : 4), 1);
  }
  return 4 * greater(issued, reading) + issued + reading;
}

// `run` is the longest that is of use. Unless it `fills` it, the thread's values decide.
constexpr fma_share share_of(const fma_side& side, int count, int run, bool fills) {
  const int values = round_up(ceil_div(side.extent, count), fills ? run : 1);
  const int needed = ceil_div(side.extent, values);
  return {needed % 2 != 0 && needed < count ? needed + 1 : needed, values, power_of_two_in(values, run)};
}

constexpr axis fma_axis(const fma_side& side, fma_share share, int lanes, bool is_paired) {
  const auto [count, values, run] = share;
  return {side.extent, run, 1, values / run, count * run, lanes, run, count / lanes, lanes * run, 0, is_paired ? 1 : 0};
}

// Each row stays in one thread.
constexpr tiling fma_tiling_by_rows(const fma_side& rows, const fma_side& cols, int threads) {
  const auto run = [](const fma_side& side) { return side.is_contiguous ? side.longest_run() : 1; };
  const int values = ceil_div(rows.extent, threads);
  const fma_share down{ceil_div(rows.extent, values), values, power_of_two_in(values, run(rows))};
  return {fma_axis(rows, down, down.count, false), fma_axis(cols, {1, cols.extent, run(cols)}, 1, false)};
}

// Neighbouring lanes go along C, unless only the other direction is contiguous in its operand.
constexpr tiling fma_tiling(const fma_side& rows, const fma_side& cols, int threads, int slots_of_term) {
  const bool is_transposed =
      threads > 1 && (rows.is_contiguous != cols.is_contiguous ? rows.is_contiguous : rows.is_along_c);
  const fma_side sides[] = {is_transposed ? cols : rows, is_transposed ? rows : cols};
  const int runs[] = {sides[0].is_contiguous || sides[0].is_along_c ? sides[0].longest_run() : 1,
                      sides[1].is_contiguous ? sides[1].longest_run() : 1};
  const long long even_share = ceil_div(static_cast<long long>(rows.extent) * cols.extent, threads);
  fma_share best[] = {share_of(sides[0], 1, runs[0], false), share_of(sides[1], threads, runs[1], false)};
  // A tile that cannot fit the registers is only to be refused.
  const int most_down = even_share > 1024 ? 0 : lesser(threads, sides[0].extent + 1);
  int least = INT32_MAX;
  for (int down = 1; down <= most_down; ++down) {
    if (down < most_down && threads / (down + 1) == threads / down) continue;
    for (int fills = 0; fills < 4; ++fills) {
      const fma_share shares[] = {share_of(sides[0], down, runs[0], fills / 2 != 0),
                                  share_of(sides[1], threads / down, runs[1], fills % 2 != 0)};
      const int time = fma_time(sides, shares, slots_of_term);
      if (time >= least) continue;
      least = time;
      best[0] = shares[0];
      best[1] = shares[1];
    }
  }
  // A warp of 4 by 8 threads reads the fewest distinct operands.
  const int across = best[0].count % 4 == 0 && best[1].count % 8 == 0   ? 8
                     : best[0].count % 8 == 0 && best[1].count % 4 == 0 ? 4
                                                                        : 0;
  const bool is_paired = best[0].count % 2 == 0 && best[1].count % 2 == 0;
  const tiling made{fma_axis(sides[0], best[0], across != 0 ? warp_threads / across : best[0].count, is_paired),
                    fma_axis(sides[1], best[1], across != 0 ? across : best[1].count, is_paired)};
  return is_transposed ? made.transposed() : made;
}

}  // namespace mathdx::detail
