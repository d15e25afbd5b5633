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
  if (faults.empty() && d.size.value < 1)
    faults.add(fault{"size", {d.size, 0}, "size is %0, but must be at least 1", {d.size.value}, 1});
  if (faults.empty()) check_range("signals-per-block", d.elements_per_thread, 1, d.size.value, faults);
  check_range("signals-per-block", d.signals_per_block, 1, max_block_threads, faults);
  return faults;
}

constexpr fft_descriptor with_size(fft_descriptor d, number size) {
  d.size = size;
  if (d.elements_per_thread.given()) d.elements_per_thread = lesser(d.elements_per_thread.value, size);
  return d;
}

// Whether the block's signals divide among its tiles, with a thread for each.
constexpr bool can_share_signals(const fft_descriptor& d, int threads) {
  const int signals = given_signals(d);
  return signals <= threads && signals % fft_tiles(d, threads) == 0;
}

enum class fft_shortage : std::uint8_t { none, threads, registers, shared_memory };

constexpr fft_shortage shortage_of(const fft_descriptor& d, architecture sm) {
  if (d.size.value > max_fft_size) return fft_shortage::shared_memory;
  const kernel_placement placed = place_all(sm, d);
  const fft_plan plan = plan_fft(d, placed.block.threads);
  if (!can_share_signals(d, placed.block.threads) || plan.lanes * plan.signals > plan.threads)
    return fft_shortage::threads;
  if (placed.shared_bytes() > shared_memory_limit(sm)) return fft_shortage::shared_memory;
  return plan.registers(plan.passes().held) > placed.block.registers ? fft_shortage::registers : fft_shortage::none;
}

constexpr bool fft_fits(const fft_descriptor& d, architecture sm) { return shortage_of(d, sm) == fft_shortage::none; }

constexpr bool is_fast_size(number size) {
  for (int factor = 2; factor <= 7; ++factor) {
    while (size % factor == 0) size /= factor;
  }
  return size == 1;
}

// The nearest size from `from` on, in steps of `step`, that has only small factors and fits; or zero.
constexpr number fitting_fast_size(const fft_descriptor& d, number from, int step, architecture sm) {
  for (number size = from; size >= 1 && size <= max_fft_size; size += step) {
    if (is_fast_size(size) && fft_fits(with_size(d, size), sm)) return size;
  }
  return 0;
}

// Sizes with larger factors need no less, so they fit only a little beyond the last fast one that does.
constexpr number largest_fitting_size(const fft_descriptor& d, architecture sm) {
  number largest = fitting_fast_size(d, max_fft_size, -1, sm);
  for (number size = largest + 1, end = size + size / 32 + 32; size < end; ++size) {
    if (fft_fits(with_size(d, size), sm)) largest = size;
  }
  return largest;
}

// The nearest elements_per_thread that fits, or zero. A thread has registers for fewer than 256.
constexpr number fitting_elements(fft_descriptor d, architecture sm) {
  const number given = d.elements_per_thread.value;
  number nearest = 0;
  for (number elements = 1; elements <= lesser<number>(d.size.value, 256); ++elements) {
    if (nearest > 0 && elements - given > given - nearest) break;
    d.elements_per_thread = elements;
    if (fft_fits(d, sm)) nearest = elements;
  }
  return nearest;
}

constexpr void refuse_signals(const fft_descriptor& d, int threads, fault_list& faults) {
  const int tiles = fft_tiles(d, threads), signals = given_signals(d);
  const int nearest = lesser(round_up(signals, tiles), threads);
  faults.add(fault{"signals-per-block",
                   {d.signals_per_block, 0},
                   signals > threads && d.execution.value != per_thread
                       ? "signals_per_block is %0, but each needs a thread and the block has %2; %4 would pass"
                       : "signals_per_block is %0, but %1 the block's %2 threads have %3 equal tiles; %4 would pass",
                   {signals, d.execution.value == per_warp ? "per_warp" : "per_thread", threads, tiles, nearest},
                   nearest});
}

constexpr const char* name_of(fft_shortage lacking) {
  return lacking == fft_shortage::threads     ? "threads"
         : lacking == fft_shortage::registers ? "registers"
                                              : "shared memory";
}

constexpr const char* tag_of(fft_shortage lacking) {
  if (lacking == fft_shortage::threads) return "signals-per-block";
  return lacking == fft_shortage::registers ? "registers" : "shared-memory";
}

constexpr void refuse_elements(const fft_descriptor& d, fft_shortage lacking, number passing, architecture sm,
                               fault_list& faults) {
  const fft_plan plan = plan_fft(d, place_all(sm, d).block.threads);
  faults.add(fault{
      tag_of(lacking),
      {d.elements_per_thread, 0},
      lacking != fft_shortage::threads ? "with %0 elements_per_thread the FFT does not fit the %2 of %3; %1 would pass"
      : plan.signals == 1
          ? "elements_per_thread is %0, so a signal of %4 points needs %5 threads, but there are %6; %1 would pass"
          : "elements_per_thread is %0, so %7 signals of %4 points need %5 threads, but there are %6; %1 would pass",
      {d.elements_per_thread.value, passing, name_of(lacking), name_of(sm), plan.n, plan.lanes * plan.signals,
       plan.threads, plan.signals},
      passing});
}

constexpr void refuse_fft_size(const fft_descriptor& d, fft_shortage lacking, architecture sm, fault_list& faults) {
  const number size = d.size.value, largest = largest_fitting_size(d, sm);
  const char* const tag = tag_of(lacking);
  const char* const keys = d.signals_per_block.given() || gives_block_dim(d) || d.elements_per_thread.given() ||
                                   d.execution.value != per_block
                               ? " with these keys"
                               : "";
  if (largest == 0) {
    faults.add(fault{"shared-memory",
                     d.signals_per_block.given() ? key_place{d.signals_per_block} : block_key(d),
                     "so many signals do not fit the shared memory of %0, however short; give the block fewer",
                     {name_of(sm)}});
  } else if (size > largest) {
    faults.add(fault{tag,
                     {d.size, 0},
                     "an FFT of %0 points does not fit the %1 of %2; the largest that does%3 has %4",
                     {size, name_of(lacking), name_of(sm), keys, largest}});
  } else {
    const number next = fitting_fast_size(d, size, 1, sm);
    faults.add(
        fault{tag,
              {d.size, 0},
              "an FFT of %0 points, with its prime factor %5, does not fit the %1 of %2; the next good size%3 is "
              "%6, and the largest %4",
              {size, name_of(lacking), name_of(sm), keys, largest, prime_factors(static_cast<int>(size)).largest,
               next > 0 ? next : largest}});
  }
}

constexpr void check_fit_on(const fft_descriptor& d, architecture sm, fault_list& faults) {
  if (const int threads = place_all(sm, d).block.threads; !can_share_signals(d, threads))
    return refuse_signals(d, threads, faults);
  const fft_shortage lacking = shortage_of(d, sm);
  if (lacking == fft_shortage::none) return;
  if (const number passing = d.elements_per_thread.given() ? fitting_elements(d, sm) : 0)
    return refuse_elements(d, lacking, passing, sm, faults);
  refuse_fft_size(d, lacking, sm, faults);
}

}  // namespace mathdx::detail
