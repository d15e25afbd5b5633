// Facts about each GPU architecture.
#pragma once

#include <mathdx/core/values.hpp>

namespace mathdx::detail {

struct architecture_facts {
  architecture sm;
  const char* name;
  int shared_kib;  // the most that one block can opt in to
};

inline constexpr architecture_facts all_architectures[] = {
    {sm_70, "sm_70", 96},    {sm_72, "sm_72", 96},      {sm_75, "sm_75", 64},    {sm_80, "sm_80", 163},
    {sm_86, "sm_86", 99},    {sm_87, "sm_87", 163},     {sm_88, "sm_88", 99},    {sm_89, "sm_89", 99},
    {sm_90, "sm_90", 227},   {sm_90a, "sm_90a", 227},   {sm_100, "sm_100", 227}, {sm_100a, "sm_100a", 227},
    {sm_103, "sm_103", 227}, {sm_103a, "sm_103a", 227}, {sm_110, "sm_110", 227}, {sm_110a, "sm_110a", 227},
    {sm_120, "sm_120", 99},  {sm_121, "sm_121", 99}};

// The newest known architecture that is not newer than `code`, which is __CUDA_ARCH__ plus one for an `a` target.
constexpr architecture_facts facts_of(int code) {
  architecture_facts found = all_architectures[0];
  for (const architecture_facts& facts : all_architectures) {
    if (static_cast<int>(facts.sm) <= code) found = facts;
  }
  return found;
}

constexpr const char* name_of(architecture sm) { return facts_of(static_cast<int>(sm)).name; }
constexpr int shared_memory_limit(architecture sm) { return facts_of(static_cast<int>(sm)).shared_kib * 1024; }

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
