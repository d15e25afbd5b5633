// Flags through which kernels, streams and GPUs tell each other what has been stored.
#pragma once

#include <mathdx/kernel/group.hpp>

namespace mathdx {
namespace detail {

inline constexpr unsigned flag_pause_ns = 200;

// A limit that is negative or NaN allows no wait, and none lasts longer than about 30 years.
constexpr std::uint64_t nanoseconds_in(double seconds) {
  constexpr double longest = 1e9;
  return seconds > 0 ? static_cast<std::uint64_t>((seconds < longest ? seconds : longest) * 1e9) : 0;
}

// Orders only the caller's ordinary accesses. TMA needs `publish_global_writes` too.
MATHDX_DEVICE std::uint64_t await_flag(const std::uint64_t* flag, std::uint64_t value, std::uint64_t limit_ns) {
  std::uint64_t seen = ptx::acquire_flag(flag);
  if (seen >= value) [[likely]]
    return seen;
  const std::uint64_t start = ptx::global_nanoseconds();
#pragma unroll 1
  for (;;) {
    // The clock is read first, so a thread that was suspended for long still looks once more.
    const bool is_late = ptx::global_nanoseconds() - start > limit_ns;
    seen = ptx::acquire_flag(flag);
    if (seen >= value) return seen;
    if (is_late) ptx::trap_flag_timed_out();
    ptx::nanosleep(flag_pause_ns);
  }
}

}  // namespace detail

// Returns the flag once it is at least `value`. The caller then sees all that was stored before the flag was set, and
// other threads do after a barrier with it. After `timeout_seconds` the kernel traps.
MATHDX_DEVICE std::uint64_t wait_for_flag(const std::uint64_t* flag, std::uint64_t value, double timeout_seconds = 10) {
  const std::uint64_t seen = detail::await_flag(flag, value, detail::nanoseconds_in(timeout_seconds));
  detail::publish_global_writes();
  return seen;
}

// Whoever sees the new value, on any GPU, also sees what the caller has stored, and what those that met it at a barrier
// stored before that.
MATHDX_OPERATION("set_flag")
MATHDX_DEVICE void set_flag(std::uint64_t* flag, std::uint64_t value) { detail::ptx::release_flag(flag, value); }
MATHDX_OPERATION("set_flag")
MATHDX_DEVICE void add_to_flag(std::uint64_t* flag, std::uint64_t value) {
  detail::ptx::release_flag_adding(flag, value);
}

}  // namespace mathdx
