// Whether an FFT's descriptor is valid. Only the plugin includes this.
#pragma once

#include <mathdx/fft/plan.hpp>
#include <mathdx/kernel/common_rules.hpp>

namespace mathdx::detail {

constexpr fault_list find_key_faults(const fft_descriptor& d) {
  fault_list faults;
  check_given(d.size, "1024", faults);
  check_named(d.arrangement.value <= col_major, {d.arrangement}, faults);
  check_named(d.scaling.value <= fft_scaling::both, {d.scaling}, faults);
  check_common_keys(d, "an FFT", faults);
  if (faults.empty() && d.size.value < 1) faults.add({"size", {d.size, 0}, "size is %0, but must be at least 1", {d.size.value}, 1});
  if (faults.empty()) check_range("signals-per-block", d.elements_per_thread, 1, d.size.value, faults);
  check_range("signals-per-block", d.signals_per_block, 1, max_block_threads, faults);
  return faults;
}

constexpr fft_descriptor with_size(fft_descriptor d, number size) {
  d.size = size;
  if (d.elements_per_thread.given()) d.elements_per_thread = lesser(d.elements_per_thread.value, size);
  return d;
}

enum class fft_shortage : std::uint8_t { none, threads, registers, shared_memory };

constexpr fft_shortage shortage_of(const fft_descriptor& d, architecture sm) {
  if (d.size.value > max_fft_size) return fft_shortage::shared_memory;
  const kernel_placement placed = place_all(sm, d);
  const fft_plan plan = plan_fft(d, placed.block.threads);
  if (placed.shared_bytes() > shared_memory_limit(sm)) return fft_shortage::shared_memory;
  if (plan.lanes * plan.signals > plan.threads) return fft_shortage::threads;
  return plan.registers(plan.passes().held) > placed.block.registers ? fft_shortage::registers : fft_shortage::none;
}

constexpr bool is_fast_size(number size) { return prime_factors(static_cast<int>(size)).largest <= 7; }

// The nearest size from `from` on, in steps of `step`, that has only small factors and fits; or zero.
constexpr number fitting_fast_size(const fft_descriptor& d, number from, int step, architecture sm) {
  for (number size = from; size >= 1 && size <= max_fft_size; size += step) {
    if (is_fast_size(size) && shortage_of(with_size(d, size), sm) == fft_shortage::none) return size;
  }
  return 0;
}

// Whether the keys that fix each other agree.
constexpr void check_fft_threads(const fft_descriptor& d, int threads, fault_list& faults) {
  const int tiles = fft_tiles(d, threads), signals = given_signals(d);
  const fft_plan plan = plan_fft(d, threads);
  const char* const scope = d.execution.value == per_warp ? "per_warp" : "per_thread";
  if (d.execution.value == per_thread ? signals != 0 && signals != threads : signals % tiles != 0) {
    faults.add({"signals-per-block",
                {d.signals_per_block, 0},
                "signals_per_block is %0, but %1 the block's %2 threads have %3 equal tiles; %4 would pass",
                {signals, scope, threads, tiles, d.execution.value == per_thread ? threads : round_up(signals, tiles)},
                d.execution.value == per_thread ? threads : round_up(signals, tiles)});
  } else if (d.elements_per_thread.given() && plan.lanes * plan.signals > plan.threads) {
    const int most = greater(plan.threads / plan.signals, 1);
    const int needed = ceil_div(plan.length, most) * plan.run();
    faults.add({"signals-per-block",
                {d.elements_per_thread, 0},
                "elements_per_thread is %0, so %1 of %2 points %3 %4 threads, but there are %5; %6 would pass",
                {d.elements_per_thread.value, plan.signals == 1 ? "a signal" : "the signals", plan.n,
                 plan.signals == 1 ? "needs" : "need", plan.lanes * plan.signals, plan.threads, needed},
                needed});
  } else if (plan.signals > plan.threads) {
    faults.add({"signals-per-block",
                {d.signals_per_block, 0},
                "signals_per_block is %0, but each needs a thread and the block has %1; %1 would pass",
                {signals, threads},
                threads});
  }
}

constexpr void refuse_fft_size(const fft_descriptor& d, fft_shortage lacking, architecture sm, fault_list& faults) {
  const number size = d.size.value;
  const char* const tag = lacking == fft_shortage::registers ? "registers" : "shared-memory";
  const char* const what = lacking == fft_shortage::registers ? "registers" : "shared memory";
  fft_descriptor free = d;
  free.elements_per_thread = {};
  if (d.elements_per_thread.given() && shortage_of(free, sm) == fft_shortage::none) {
    const fft_plan plan = plan_fft(free, place_all(sm, free).block.threads);
    faults.add({tag,
                {d.elements_per_thread, 0},
                "with %0 elements_per_thread the FFT does not fit the %1 of %2; %3 would pass",
                {d.elements_per_thread.value, what, name_of(sm), plan.values() * plan.run()},
                plan.values() * plan.run()});
    return;
  }
  const number largest = fitting_fast_size(d, max_fft_size, -1, sm);
  const char* const keys = d.signals_per_block.given() || gives_block_dim(d) || d.elements_per_thread.given() ||
                                   d.execution.value != per_block
                               ? " with these keys"
                               : "";
  if (size > largest) {
    faults.add({tag,
                {d.size, 0},
                "an FFT of %0 points does not fit the %1 of %2; the largest that does%3 has %4",
                {size, what, name_of(sm), keys, largest}});
    return;
  }
  faults.add({tag,
              {d.size, 0},
              "an FFT of %0 points, with its prime factor %5, does not fit the %1 of %2; the next size that does%3 is "
              "%6, and the largest %4",
              {size, what, name_of(sm), keys, largest, prime_factors(static_cast<int>(size)).largest,
               fitting_fast_size(d, size, 1, sm)}});
}

constexpr void check_fit_on(const fft_descriptor& d, architecture sm, fault_list& faults) {
  if (d.size.value <= max_fft_size) check_fft_threads(d, place_all(sm, d).block.threads, faults);
  if (!faults.empty()) return;
  if (const fft_shortage lacking = shortage_of(d, sm); lacking != fft_shortage::none) refuse_fft_size(d, lacking, sm, faults);
}

}  // namespace mathdx::detail
