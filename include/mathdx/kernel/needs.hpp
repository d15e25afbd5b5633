// What one attribute asks of its kernel, as plain values. Each family states them, and `place` grants them.
#pragma once

#include <mathdx/core/key.hpp>

namespace mathdx::detail {

struct thread_needs {
  xyz<number> block_dim{};  // of the threads that compute
  bool is_given = false;    // or else it is a suggestion
  bool is_implied = false;  // by a count of operations, so that no other suggestion replaces it
  bool is_exact = false;    // the launch has no other threads
  bool is_pipelined = false;
  int consumers = 1;         // groups of `block_dim` threads, which take tiles in turn
  bool producer = false;     // a warpgroup that only loads
  bool leads_block = false;  // its producer or its cluster lasts all through the kernel, so no pipeline can have one
  int producer_registers = 0;
  int groups = 1;  // equal parts of a consumer, of whole warps, that have an operation and a barrier each
  bool may_divide_warps = false;  // its groups may also be a power of two of lanes
  int cluster_blocks = 1;
  bool is_alone = false;  // its threads differ from launch to launch, so no other operation can share them
};

// Bytes of dynamic shared memory. Stages and store buffers give way to what the others need.
struct memory_needs {
  number fixed_bytes = 0;  // with the most that aligning can skip
  number stage_bytes = 0;
  int least_stages = 0, most_stages = 0;
  number buffer_bytes = 0;  // of one store buffer for each warp
  int most_buffers = 0;
  // Its stages, of whole `pool_alignment`s, lie with those of the others that say so, and its fixed bytes below them
  // all. One aligned address then serves every one.
  bool is_pooled = false;
  // Of a thread, with room for the user's code around it. Zero if there can never be too many.
  int ample_registers = 0;
};

// Specialised for each descriptor struct, with
//   static constexpr thread_needs threads(descriptor, architecture);
//   static constexpr memory_needs memory(descriptor, block_plan);
//   static constexpr operation_plan summary(descriptor, kernel_placement, index, view_plan);
//   template <int Index, auto... Ds> using object = the type of what the attribute declares;
//   template <Descriptor, architecture, Views> using forms = a type with `count` and `plans.operations`.
template <class Descriptor>
struct family;

}  // namespace mathdx::detail
