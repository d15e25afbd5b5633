// The rules of the keys that several families have.
#pragma once

#include <mathdx/core/fault.hpp>
#include <mathdx/kernel/common_keys.hpp>

namespace mathdx::detail {

inline constexpr number max_block_z = 64;
inline constexpr number max_leading_dimension = (1 << 24) - 1;

constexpr const char* name_of(arrangement order) { return order == row_major ? "row_major" : "col_major"; }

template <class Descriptor>
constexpr key_place block_key(const Descriptor& d) {
  return d.block_dim.given() ? key_place{d.block_dim} : key_place{d.block_size};
}

template <class Descriptor>
constexpr void check_group_enumerators(const Descriptor& d, fault_list& faults) {
  check_named(d.execution.value <= per_thread, {d.execution}, faults);
  check_named(!d.sm.given() || facts_of(static_cast<int>(d.sm.value)).sm == d.sm.value, {d.sm}, faults);
}

template <class Descriptor>
constexpr void check_one_block_key(const Descriptor& d, fault_list& faults) {
  if (d.block_dim.state != presence::absent && d.block_size.state != presence::absent) {
    faults.add(fault{"conflict", {d.block_size}, "'block_size' and 'block_dim' are both given in one part; keep one"});
  }
}

// `needs_warps` names what else than per_warp does, if anything.
template <class Descriptor>
constexpr void check_block_keys(const Descriptor& d, const char* needs_warps, fault_list& faults) {
  if (d.execution.value == per_warp) needs_warps = "per_warp";
  if (!gives_block_dim(d)) return;
  const char* key = block_key(d).key;
  const xyz<number> block = block_dim_or(d, 0);
  const number extents[] = {block.x, block.y, block.z};
  const char* const names[] = {d.block_dim.given() ? "block_dim.x" : key, "block_dim.y", "block_dim.z"};
  for (int i = 0; i < 3; ++i) {
    const number most = i == 2 ? max_block_z : max_block_threads;
    if (extents[i] >= 1 && extents[i] <= most) continue;
    faults.add(fault{"block-dim", {key, i}, "%0 is %1, but must be from 1 to %2", {names[i], extents[i], most}});
    return;
  }
  const number threads = block.x * block.y * block.z;
  if (threads > max_block_threads) {
    faults.add(fault{"block-dim",
                     {key},
                     "block_dim is %0 x %1 x %2 = %3 threads, but a block has at most 1024",
                     {block.x, block.y, block.z, threads}});
  } else if (threads % warp_threads != 0 && needs_warps != nullptr) {
    const number whole = round_up(threads, warp_threads);
    faults.add(fault{"block-dim",
                     {key, block.x == threads ? 0 : -1},
                     "%0 gives %1 threads, but %2 needs whole warps, a multiple of 32; %3 would pass",
                     {key, threads, needs_warps, whole},
                     block.x == threads ? whole : 0});
  }
}

// Of a family that computes in f32 or f64, on one kind of value. `noun` is "a solver", say.
template <class Descriptor>
constexpr void check_common_keys(const Descriptor& d, const char* noun, fault_list& faults) {
  const precision part = d.precision.value;
  check_given(d.precision, "f32", faults);
  check_named(static_cast<int>(part) < precision_count, {d.precision}, faults);
  if (d.precision.given() && static_cast<int>(part) < precision_count && part != f32 && part != f64) {
    faults.add(
        fault{"precision",
              {d.precision, 0},
              "precision is %0, but %1 computes in f32 or f64; f32 would pass, and the values may still be stored as "
              "%2, which is converted on the way",
              {name_of(part), noun, name_of(stored_precision(part))},
              "f32"});
  }
  if (d.data_type.value != data_type::real && d.data_type.value != data_type::complex)
    faults.add(fault{"value", {d.data_type}, "%0 has one kind of value, so 'data_type' is real or complex", {noun}});
  check_group_enumerators(d, faults);
  check_one_block_key(d, faults);
  if (faults.empty()) check_block_keys(d, nullptr, faults);
}

// `sm` in a descriptor is the oldest architecture that it is meant for. Newer ones get their own plans. `faults` are
// those of its keys, and its family has a check_fit_on.
template <class Descriptor>
constexpr fault_list find_faults_up_to(const Descriptor& d, fault_list faults, const char* noun, architecture target) {
  if (faults.empty() && d.sm.given()) {
    if (target < d.sm.value) {
      faults.add(fault{"architecture",
                       {d.sm},
                       "the %2 is for %0 or newer, but is being compiled for %1; use --cuda-gpu-arch=%0",
                       {name_of(d.sm.value), name_of(target), noun}});
    } else if (target != d.sm.value) {
      check_fit_on(d, d.sm.value, faults);
    }
  }
  if (faults.empty()) check_fit_on(d, target, faults);
  return faults;
}

// The largest value below `refused` that fits, or zero. Whatever is less than one that fits must fit too.
template <class Fits>
constexpr number largest_below(number refused, Fits fits) {
  number passes = 0;
  while (refused - passes > 1) {
    const number middle = passes + (refused - passes) / 2;
    (fits(middle) ? passes : refused) = middle;
  }
  return passes;
}

}  // namespace mathdx::detail
