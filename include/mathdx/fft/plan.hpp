// What an FFT asks of its kernel: the threads of a signal, the signals of a tile, and memory for their exchanges.
#pragma once

#include <mathdx/abi/operation_plan.hpp>
#include <mathdx/fft/descriptor.hpp>
#include <mathdx/fft/factoring.hpp>
#include <mathdx/kernel/common_keys.hpp>
#include <mathdx/kernel/group_plan.hpp>

namespace mathdx::detail {

// Beyond all that registers and shared memory hold. Larger sizes are planned as this one, to be refused.
inline constexpr number max_fft_size = 1 << 16;
// What a thread needs beside its values.
inline constexpr int fft_working_registers = 32;

// Thread t of a signal holds its points t, t + lanes and so on, so that its loads and stores coalesce. A real signal of
// even length is a complex one of half that length.
struct fft_plan {
  format kind{};  // of the signal
  arrangement order = row_major;
  int n = 1;
  int length = 1;  // in complex values
  fft_method method{};
  int lanes = 1, signals = 1;  // threads of a signal; signals of a tile
  int threads = 1;             // of a tile, with idle ones

  constexpr int value_bytes() const { return 2 * bytes_of(kind.part); }
  constexpr int words() const { return value_bytes() / 4; }
  constexpr int bins() const { return kind.complex ? n : n / 2 + 1; }
  constexpr int run() const { return n / length; }
  constexpr int values() const { return ceil_div(length, lanes); }
  constexpr bool is_local() const { return lanes == 1 && method.algorithm == fft_algorithm::radices; }
  // Between calls, the lanes of a warp then go along the short signals, so that loads and stores coalesce after all.
  constexpr bool is_spread() const {
    return order == row_major && lanes * value_bytes() < 32 && length > 2 * lanes && length < warp_threads &&
           signals >= warp_threads;
  }
  constexpr fft_passes passes() const {
    return {method.inner, lanes, words(), method.algorithm == fft_algorithm::rader};
  }

  constexpr int registers(int held) const {
    return (held + (method.algorithm == fft_algorithm::bluestein ? values() : 0)) * words() + fft_working_registers;
  }
  // The values of a signal in shared memory, with room to pad them. Bluestein's filter lies after them.
  constexpr int exchanged() const {
    const int needed = greater(method.inner, length) + 1;
    return needed + needed / (needed > 8192 ? 16 : 8);
  }
  // From one signal to the next. Neighbouring ones start in the banks where the lanes of the one before leave off.
  constexpr int stride() const {
    const int own = exchanged() + (method.algorithm == fft_algorithm::bluestein ? method.inner : 0);
    return order == row_major ? own + ((lanes - own) & (128 / value_bytes() - 1)) : own;
  }
  constexpr number bytes() const {
    return is_local() && threads == 1 ? 0 : round_up(number{stride()} * signals * value_bytes(), max_vector_bytes);
  }
};

// The cheapest number of threads for a signal, up to `most`. With `idles`, the rest of those have no other work.
constexpr int suggested_lanes(fft_plan plan, int most, bool idles) {
  const int inner = plan.method.inner, most_values = 224 / plan.words();
  int best = lesser(most, inner);
  long long least = INT64_MAX;
  const auto consider = [&](int lanes) {
    plan.lanes = lanes;
    const fft_passes passes = plan.passes();
    if (plan.registers(passes.held) > registers_per_thread(idles ? most * plan.signals : lanes * plan.signals)) return;
    // Short rows cut a warp's access into many pieces, and worse where those are parts of sectors.
    const int piece = lanes * plan.value_bytes();
    const int scatter = plan.order != row_major ? 0
                        : piece % 32 == 0       ? 15 * (piece == 32)
                                                : lesser(2400 / piece, plan.length < 32 ? 30 : 300);
    const long long instructions = passes.cost + 100 + scatter * plan.values();
    // More registers leave fewer warps to wait for memory, and a lone block has none while it computes.
    const bool is_alone =
        round_up(lanes * plan.signals, warp_threads) * round_up(plan.registers(passes.held), 8) > 32 * 1024;
    const long long cost =
        instructions * (idles ? most : lanes) * (96 + greater(passes.held * plan.words(), 32)) * (is_alone ? 8 : 5);
    if (cost < least) best = lanes;
    least = lesser(least, cost);
  };
  // Rader's time goes to shared memory, where only powers of two keep out of each other's banks.
  const bool is_rader = plan.method.algorithm == fft_algorithm::rader;
  for (int values = ceil_div(inner, most); values <= lesser(inner, most_values) && !is_rader; ++values) {
    const bool is_far_beyond = values > 32 && least != INT64_MAX;
    if (inner % values == 0 && !is_far_beyond && (values > 3 || inner < 32 || idles)) consider(inner / values);
  }
  if (idles && most <= inner) consider(most);
  for (int lanes = power_of_two_up_to(lesser(most, inner)); lanes * most_values >= inner; lanes /= 2) {
    if (least == INT64_MAX || (is_rader && lanes * largest_radix(plan.words()) >= inner)) consider(lanes);
  }
  return best;
}

// The fewest that fill a few warps well.
constexpr int suggested_signals(fft_plan plan) {
  int best = plan.signals;
  // Barriers among fewer warps cost less.
  if (best * plan.lanes % (2 * warp_threads) == 0) return best;
  long long least = INT64_MAX;
  for (int signals = best; signals * plan.lanes <= 2 * warpgroup_threads; signals += plan.signals) {
    const int busy = signals * plan.lanes;
    if (signals > plan.signals && number{signals} * plan.stride() * plan.value_bytes() > 48 * 1024) break;
    const long long cost =
        1000LL * round_up(busy, warp_threads) / busy + greater(warpgroup_threads - busy, 0) + busy / 8;
    if (cost < least) best = signals;
    least = lesser(least, cost);
  }
  return best;
}

constexpr int fft_tiles(const fft_descriptor& d, int block_threads) {
  if (d.execution.value == per_block) return 1;
  return d.execution.value == per_warp ? greater(block_threads / warp_threads, 1) : block_threads;
}

constexpr fft_plan plan_signal(const fft_descriptor& d) {
  fft_plan plan;
  plan.kind = format_of_keys(d, true);
  plan.order = d.arrangement.value;
  plan.n = static_cast<int>(lesser(d.size.value, max_fft_size));
  plan.length = !plan.kind.complex && plan.n % 2 == 0 ? plan.n / 2 : plan.n;
  plan.method = choose_method(plan.length, plan.words());
  if (d.elements_per_thread.given())
    plan.lanes = static_cast<int>(
        ceil_div(plan.length, ceil_div(lesser<number>(d.elements_per_thread.value, plan.n), plan.run())));
  return plan;
}

// Columns lie side by side, so that a tile's rows are whole sectors if they can be.
constexpr int least_signals(const fft_plan& plan) {
  int signals = plan.order == col_major ? 128 / plan.kind.bytes() : 1;
  const auto limit = [&] { return (signals * plan.kind.bytes() > 64 ? 48 : 96) * 1024; };
  while (signals > 1 && number{signals} * plan.stride() * plan.value_bytes() > limit()) signals /= 2;
  return signals;
}

// In a tile of `threads`, or if that is zero, of as many as suit it. `signals` is zero if it is free too. None of it
// depends on the architecture, since the host computes the grid from it.
constexpr fft_plan plan_tile(const fft_descriptor& d, int threads, int signals) {
  fft_plan plan = plan_signal(d);
  const int room = threads > 0 ? threads : max_block_threads;
  plan.signals = signals > 0 ? signals : lesser(least_signals(plan), room);
  if (signals == 0 && d.elements_per_thread.given()) plan.signals = clamped(room / plan.lanes, 1, plan.signals);
  while (signals == 0 && plan.signals > 1 && plan.registers(plan.method.inner * plan.signals / room) > 160)
    plan.signals /= 2;
  if (!d.elements_per_thread.given())
    plan.lanes = suggested_lanes(plan, greater(room / plan.signals, 1), threads > 0 && signals > 0);
  if (signals == 0) plan.signals = threads > 0 ? greater(threads / plan.lanes, 1) : suggested_signals(plan);
  plan.threads = threads > 0 ? threads : round_up(plan.lanes * plan.signals, warp_threads);
  return plan;
}

constexpr int given_signals(const fft_descriptor& d) {
  return d.signals_per_block.given() ? static_cast<int>(d.signals_per_block.value) : 0;
}

constexpr int suggested_fft_block(const fft_descriptor& d) {
  const int signals = given_signals(d);
  if (d.execution.value == per_block) return plan_tile(d, 0, signals).threads;
  const int each = d.execution.value == per_warp ? warp_threads : 1;
  const fft_plan tile = plan_tile(d, each, 0);
  if (signals > 0) {
    int tiles = ceil_div(signals, tile.signals);
    while (signals % tiles != 0) ++tiles;
    return tiles * each;
  }
  int threads = warpgroup_threads;
  while (threads > each && threads / each * tile.bytes() > 48 * 1024) threads /= 2;
  return threads;
}

constexpr fft_plan plan_fft(const fft_descriptor& d, int block_threads) {
  const int tiles = fft_tiles(d, block_threads);
  if (d.execution.value == per_block) {
    const fft_plan free = plan_tile(d, 0, given_signals(d));
    if (free.threads == block_threads) return free;
  }
  return plan_tile(d, block_threads / tiles, given_signals(d) > 0 ? greater(given_signals(d) / tiles, 1) : 0);
}

// Of `extent` values of each signal, of which a thread holds `run` in a row. Where it can, a warp holds a rectangle.
constexpr tiling fft_tiling(const fft_plan& plan, int extent, int run) {
  const bool by_rows = plan.order == row_major;
  const int across = by_rows ? plan.lanes : plan.signals, down = by_rows ? plan.signals : plan.lanes;
  const bool has_whole_warps =
      across % warp_threads == 0 || (warp_threads % across == 0 && across * down % warp_threads == 0);
  const int wide = has_whole_warps ? lesser(across, warp_threads) : across;
  const int high = has_whole_warps ? warp_threads / wide : down;
  const auto share = [](int length, int each, int threads, int lanes) {
    return axis{length,          each,        1, ceil_div(length, each * threads), each * threads, lanes, each,
                threads / lanes, lanes * each};
  };
  const axis points = share(extent, run, plan.lanes, by_rows ? wide : high);
  const axis signals = share(plan.signals, 1, plan.signals, by_rows ? high : wide);
  return by_rows ? tiling{signals, points} : tiling{points, signals};
}

// That of the results, and of the accumulators that the user gets.
constexpr tiling fft_result_tiling(const fft_plan& plan, int extent, int run) {
  if (!plan.is_spread()) return fft_tiling(plan, extent, run);
  const int across = extent / run, down = plan.lanes * plan.signals / across;
  return {{plan.signals, 1, 1, ceil_div(plan.signals, down), down, down, 1, 1, down},
          {extent, run, 1, 1, extent, across, run, 1, extent}};
}

constexpr group_plan group_of_fft(const fft_descriptor& d, const kernel_placement& placed, int index) {
  return plan_group(placed, index, d.execution.value, fft_tiles(d, placed.block.threads), 1);
}

template <int Index, auto... Ds>
struct fourier_transform;

template <>
struct family<fft_descriptor> : plain_family {
  template <int Index, auto... Ds>
  using object = fourier_transform<Index, Ds...>;

  static constexpr thread_needs threads(const fft_descriptor& d, architecture /*sm*/) {
    return {
        .block_dim = block_dim_or(d, gives_block_dim(d) ? 0 : lesser(suggested_fft_block(d), max_block_threads)),
        .is_given = gives_block_dim(d),
        .is_implied = d.signals_per_block.given() && (d.elements_per_thread.given() || d.execution.value == per_thread),
        .is_exact = is_exact_unless_refused(d)};
  }
  static constexpr memory_needs memory(const fft_descriptor& d, const block_plan& block) {
    const fft_plan plan = plan_fft(d, block.threads);
    return {plan.bytes() * fft_tiles(d, block.threads) * block.consumers};
  }
};

}  // namespace mathdx::detail
