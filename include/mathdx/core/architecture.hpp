// Each GPU architecture as a row of capabilities. Other code asks for those, and never compares names.
#pragma once

#include <mathdx/core/values.hpp>

namespace mathdx::detail {

// What the library uses, which may be less than the hardware has.
enum class capability : std::uint8_t {
  fast_tanh,
  cp_async,
  paired_conversion,  // of two floats to f16 or bf16
  fp8_conversion,
  vector_red,  // and atomics on bf16
  tma,         // with mbarriers and proxy fences
  clusters,
  wgmma,
  register_moves,  // setmaxnreg
  early_start,     // programmatic dependent launch
  fast_f64,        // the other GPUs run f64 at 1/32 of f32 or less
  stmatrix,
  warp_reduction,  // redux.sync
};

struct capabilities {
  unsigned bits = 0;

  template <class... More>
  constexpr capabilities with(More... more) const {
    return {(bits | ... | (1U << static_cast<unsigned>(more)))};
  }
  constexpr bool has(capability wanted) const { return (bits >> static_cast<unsigned>(wanted) & 1) != 0; }
};

inline constexpr capabilities volta{};
inline constexpr capabilities turing = volta.with(capability::fast_tanh);
inline constexpr capabilities ampere =
    turing.with(capability::cp_async, capability::paired_conversion, capability::warp_reduction);
inline constexpr capabilities ada = ampere.with(capability::fp8_conversion);
inline constexpr capabilities after_ada = ada.with(capability::vector_red);
inline constexpr capabilities hopper =
    after_ada.with(capability::tma, capability::clusters, capability::wgmma, capability::register_moves,
                   capability::early_start, capability::stmatrix);

struct architecture_facts {
  architecture sm;
  const char* name;
  int shared_kib;  // the most that one block can opt in to
  capabilities can;
  // The toolkits that build for it, as CUDA_VERSION.
  int since_toolkit = 0, dropped_by_toolkit = INT32_MAX;

  constexpr bool is_in_toolkit(int version) const { return version >= since_toolkit && version < dropped_by_toolkit; }
};

inline constexpr architecture_facts all_architectures[] = {
    {sm_70, "sm_70", 96, volta, 0, 13000},
    {sm_72, "sm_72", 96, volta, 0, 13000},
    {sm_75, "sm_75", 64, turing},
    {sm_80, "sm_80", 163, ampere.with(capability::fast_f64)},
    {sm_86, "sm_86", 99, ampere},
    {sm_87, "sm_87", 163, ampere},
    {sm_88, "sm_88", 99, ampere, 13000},
    {sm_89, "sm_89", 99, ada},
    {sm_90, "sm_90", 227, after_ada.with(capability::fast_f64)},
    {sm_90a, "sm_90a", 227, hopper.with(capability::fast_f64)},
    {sm_100, "sm_100", 227, after_ada.with(capability::fast_f64)},
    {sm_100a, "sm_100a", 227, after_ada.with(capability::fast_f64)},
    {sm_103, "sm_103", 227, after_ada, 12090},
    {sm_103a, "sm_103a", 227, after_ada, 12090},
    {sm_110, "sm_110", 227, after_ada, 13000},
    {sm_110a, "sm_110a", 227, after_ada, 13000},
    {sm_120, "sm_120", 99, after_ada},
    {sm_121, "sm_121", 99, after_ada, 12090},
};

// The newest known architecture that is not newer than `code`, which is __CUDA_ARCH__ plus one for an `a` target.
constexpr const architecture_facts& facts_of(int code) {
  const architecture_facts* found = all_architectures + sizeof(all_architectures) / sizeof(architecture_facts) - 1;
  while (found != all_architectures && static_cast<int>(found->sm) > code) --found;
  return *found;
}

constexpr const char* name_of(architecture sm) { return facts_of(static_cast<int>(sm)).name; }
constexpr int shared_memory_limit(architecture sm) { return facts_of(static_cast<int>(sm)).shared_kib * 1024; }

constexpr bool has(architecture sm, capability wanted) { return facts_of(static_cast<int>(sm)).can.has(wanted); }

constexpr architecture find_oldest_with(capability wanted) {
  const architecture_facts* found = all_architectures;
  while (!found->can.has(wanted)) ++found;
  return found->sm;
}

// A constant, because the planner asks often and the compiler remembers no call's result.
template <capability Wanted>
inline constexpr architecture oldest_with = find_oldest_with(Wanted);

// The same GPU without and with the instructions of an `a` target.
constexpr architecture generic_form(architecture sm) { return facts_of(static_cast<int>(sm) / 10 * 10).sm; }
constexpr architecture specific_form(architecture sm) { return facts_of(static_cast<int>(sm) / 10 * 10 + 1).sm; }

inline constexpr int warp_threads = 32;
inline constexpr int warpgroup_threads = 128;
inline constexpr int max_block_threads = 1024;
inline constexpr int max_vector_bytes = 16;

// Registers come in eights, from a quarter of the file for each warp.
constexpr int registers_per_thread(int block_threads) {
  const int warpgroups = (block_threads + warpgroup_threads - 1) / warpgroup_threads;
  return warpgroups <= 2 ? 255 : 512 / warpgroups / 8 * 8;
}

}  // namespace mathdx::detail
