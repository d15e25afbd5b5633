// The one owner of a kernel's threads, registers, named barriers and dynamic shared memory.
#pragma once

#include <mathdx/core/architecture.hpp>
#include <mathdx/core/arithmetic.hpp>
#include <mathdx/kernel/needs.hpp>

namespace mathdx::detail {

inline constexpr int max_operations = 16;
inline constexpr int max_pipelines = 8;

inline constexpr int pool_alignment = 1024;

inline constexpr int named_barriers = 16;
// Barrier 0 is __syncthreads(), and the library's first is that of all threads that compute.
inline constexpr int max_groups_with_barriers = named_barriers - 2;

// With fewer registers than these, a producer's gathering path would spill.
inline constexpr int pipeline_producer_registers = 56;

// A block is one or two consumers of `threads` each, and then the producer's warpgroup, if there is one. Consumer i
// has the library's barrier i. Then come those of the groups that operations divide consumers into, and then those of
// the turns of warpgroups.
struct block_plan {
  architecture sm = sm_70;
  xyz<number> dim{};  // of one consumer
  int threads = 0;
  int consumers = 1;
  bool has_producer = false;
  bool is_pipelined = false;
  bool is_exact = false;
  int cluster_blocks = 1;  // that an attribute gives
  int first_turn = 2;      // among the library's barriers
  int launch_threads = 0;
  int registers = 0;  // of a consumer's thread
  bool moves_registers = false;
  int producer_registers = 0;  // what it keeps, if they move
  int first_producer = -1;     // among the operations

  constexpr int consumer_warps() const { return ceil_div(threads, warp_threads); }
  // If its producer runs the user's code.
  constexpr bool has_role_copies() const { return moves_registers || (has_producer && !is_pipelined); }
};

// Dynamic shared memory is the user's bytes, then the pipelines, the other operations and the pool. Places count back
// from its end, so that the user's start where an `extern __shared__` array does, and only pipelines move if stages
// give way.
struct memory_slot {
  memory_needs needs{};
  int pipeline = -1;  // its number among the kernel's pipelines
  int stages = 0;
  int buffers = 0;
  number from_end = 0;  // of its first byte

  constexpr number bytes() const {
    return needs.fixed_bytes + stages * needs.stage_bytes + buffers * needs.buffer_bytes;
  }
};

enum class conflict_kind : std::uint8_t {
  none,
  operations,
  pipelines,
  not_alone,
  beside_pipeline,
  block_dims,
  clusters,
  barriers,
  shared_memory
};

// Operation `later` cannot be had beside `earlier`, or beside all before it.
struct conflict {
  conflict_kind kind = conflict_kind::none;
  int earlier = 0, later = 0;
};

struct kernel_placement {
  block_plan block{};
  int count = 0;
  memory_slot slots[max_operations]{};
  int first_barriers[max_operations]{};  // of each one's groups; zero where they have none of their own
  conflict refusal{};

  constexpr number shared_bytes() const {
    number bytes = 0;
    for (int i = 0; i < count; ++i) bytes += slots[i].bytes();
    return bytes;
  }
  // How many blocks ptxas should leave registers for. Given all, it holds more values than it gains by.
  constexpr int resident_blocks() const {
    int registers = 0;
    for (int i = 0; i < count; ++i)
      registers = greater(registers, slots[i].needs.ample_registers > 0 ? slots[i].needs.ample_registers : INT32_MAX);
    if (registers == 0 || registers > block.registers) return 1;
    constexpr int schedulers = 4, system_bytes = 1024;
    const int by_registers = 512 / round_up(registers, 8) * schedulers / ceil_div(block.launch_threads, warp_threads);
    const number by_memory = (shared_memory_limit(block.sm) + system_bytes) / (shared_bytes() + system_bytes);
    return static_cast<int>(clamped<number>(by_memory, 1, greater(by_registers, 1)));
  }
  constexpr bool has_store_buffers() const {
    for (int i = 0; i < count; ++i) {
      if (slots[i].buffers > 0) return true;
    }
    return false;
  }
  constexpr void refuse(conflict found) {
    if (refusal.kind == conflict_kind::none) refusal = found;
  }
};

constexpr void share_registers(block_plan& block) {
  const int computing = block.threads * block.consumers;
  block.launch_threads = block.has_producer ? round_up(computing, warp_threads) + warpgroup_threads : computing;
  block.registers = registers_per_thread(block.launch_threads);
  block.moves_registers = block.has_producer && has(block.sm, capability::register_moves) &&
                          computing % warpgroup_threads == 0 && computing > warpgroup_threads &&
                          block.producer_registers < block.registers;
  if (block.moves_registers)
    block.registers += (block.registers - block.producer_registers) / (computing / warpgroup_threads) / 8 * 8;
}

// The nearest count that gives the groups of every operation whole warps, if there is one.
template <class Threads>
constexpr number divisible_threads(number wanted, int count, Threads threads_of) {
  const auto divides = [&](number threads) {
    for (int i = 0; i < count; ++i) {
      const thread_needs own = threads_of(i);
      if (own.may_divide_warps && threads % own.groups == 0 && is_power_of_two(threads / own.groups)) continue;
      if (own.groups > 1 && threads % (number{own.groups} * warp_threads) != 0) return false;
    }
    return true;
  };
  if (divides(wanted)) return wanted;
  number found = wanted;
  for (number threads = warp_threads; threads <= max_block_threads; threads += warp_threads) {
    if (!divides(threads)) continue;
    found = threads;
    if (threads >= wanted) break;
  }
  return found;
}

// The block is the one that is given, or else one that is implied, or else the largest suggestion.
template <class Threads>
constexpr void place_threads(kernel_placement& placed, Threads threads_of) {
  block_plan& block = placed.block;
  int sized_by = -1;
  int implied_by = -1;
  int clustered_by = -1;
  int led_by = -1;
  int pipelined = -1;
  int pipelines = 0;
  for (int i = 0; i < placed.count; ++i) {
    const thread_needs own = threads_of(i);
    if (own.leads_block) led_by = i;
    if (own.is_pipelined) pipelined = i;
    if (led_by >= 0 && pipelined >= 0) placed.refuse({conflict_kind::beside_pipeline, pipelined, led_by});
    if (own.is_alone && placed.count > 1) placed.refuse({conflict_kind::not_alone, i == 0 ? 1 : 0, i});
    if (sized_by < 0 && (own.is_given || own.block_dim.x > block.dim.x)) block.dim = own.block_dim;
    if (own.is_given && sized_by < 0) sized_by = i;
    if (own.is_implied && implied_by < 0) implied_by = i;
    if (own.is_given && own.block_dim != block.dim) placed.refuse({conflict_kind::block_dims, sized_by, i});
    if (own.cluster_blocks > 1 && clustered_by < 0) {
      clustered_by = i;
      block.cluster_blocks = own.cluster_blocks;
    }
    if (own.cluster_blocks > 1 && own.cluster_blocks != block.cluster_blocks)
      placed.refuse({conflict_kind::clusters, clustered_by, i});
    if (own.is_pipelined) placed.slots[i].pipeline = pipelines++;
    if (pipelines > max_pipelines) placed.refuse({conflict_kind::pipelines, 0, i});
    block.consumers = greater(block.consumers, own.consumers);
    if (own.producer && !block.has_producer) block.first_producer = i;
    if (own.producer) block.producer_registers = greater(block.producer_registers, own.producer_registers);
    block.has_producer |= own.producer;
    block.is_pipelined |= own.is_pipelined;
    block.is_exact |= own.is_exact || own.is_pipelined;
  }
  if (sized_by < 0) {
    block.dim.x =
        implied_by >= 0 ? threads_of(implied_by).block_dim.x : divisible_threads(block.dim.x, placed.count, threads_of);
  }
  block.threads = placed.count == 0 ? 0 : static_cast<int>(block.dim.x * block.dim.y * block.dim.z);
  share_registers(block);
}

// Equal groups share their barriers. Others cannot, since some warps may be at one while the rest are at another. A
// group of one warp needs none.
template <class Threads>
constexpr void place_barriers(kernel_placement& placed, Threads threads_of) {
  block_plan& block = placed.block;
  int next = block.consumers;
  for (int i = 0; i < placed.count; ++i) {
    const int groups = threads_of(i).groups;
    if (groups == 1 || block.threads / groups <= warp_threads) continue;
    int first_equal = 0;
    while (threads_of(first_equal).groups != groups) ++first_equal;
    placed.first_barriers[i] = first_equal < i ? placed.first_barriers[first_equal] : next;
    if (first_equal == i) next += block.consumers * groups;
    if (next >= named_barriers) placed.refuse({conflict_kind::barriers, 0, i});
  }
  block.first_turn = greater(block.first_turn, next);
}

constexpr void lay_out(kernel_placement& placed) {
  number from_end = 0;
  for (int pass = 0; pass < 3; ++pass) {
    for (int i = 0; i < placed.count; ++i) {
      memory_slot& slot = placed.slots[i];
      if (pass == (slot.needs.is_pooled ? 0 : slot.pipeline < 0 ? 1 : 2)) slot.from_end = from_end += slot.bytes();
    }
  }
}

// Each starts with its least. What is left goes, in turns, to a first store buffer, to stages, and to more buffers.
constexpr void place_memory(kernel_placement& placed) {
  number room = shared_memory_limit(placed.block.sm) - placed.shared_bytes();
  if (room < 0) placed.refuse({conflict_kind::shared_memory, 0, placed.count - 1});
  const auto grant = [&](int& count, int most, number bytes) {
    if (count >= most || bytes > room) return false;
    room -= bytes;
    ++count;
    return true;
  };
  for (int step = 0; step < 3; ++step) {
    for (bool granted = true; granted;) {
      granted = false;
      for (int i = 0; i < placed.count; ++i) {
        memory_slot& slot = placed.slots[i];
        const memory_needs& own = slot.needs;
        granted |= step == 1 ? grant(slot.stages, own.most_stages, own.stage_bytes)
                             : grant(slot.buffers, step == 0 ? lesser(own.most_buffers, 1) : own.most_buffers,
                                     own.buffer_bytes);
      }
    }
  }
  lay_out(placed);
}

// Places `count` operations, from threads_of(index) and memory_of(index, block). If they conflict, `refusal` says how.
template <class Threads, class Memory>
constexpr kernel_placement place(architecture sm, int count, Threads threads_of, Memory memory_of) {
  kernel_placement placed{.block = {.sm = sm}, .count = lesser(count, max_operations)};
  if (count > max_operations) placed.refuse({conflict_kind::operations, 0, max_operations});
  place_threads(placed, threads_of);
  place_barriers(placed, threads_of);
  bool has_pool = false;
  for (int i = 0; i < placed.count; ++i) {
    placed.slots[i].needs = memory_of(i, placed.block);
    placed.slots[i].stages = placed.slots[i].needs.least_stages;
    // The first of the pool has what aligning it can skip.
    if (placed.slots[i].needs.is_pooled && !has_pool)
      placed.slots[i].needs.fixed_bytes += pool_alignment - max_vector_bytes;
    has_pool |= placed.slots[i].needs.is_pooled;
  }
  place_memory(placed);
  return placed;
}

// Where the parts of a pooled slot start, counted back from the last aligned address.
struct pool_place {
  number stages = 0, fixed = 0;
  number from_end = 0;  // of the whole pool
};

constexpr pool_place place_in_pool(const kernel_placement& placed, int index) {
  pool_place found{.fixed = max_vector_bytes - pool_alignment};
  for (int i = 0; i < placed.count; ++i) {
    const memory_slot& slot = placed.slots[i];
    if (!slot.needs.is_pooled) continue;
    found.stages += i <= index ? slot.stages * slot.needs.stage_bytes : 0;
    found.fixed += i <= index ? slot.bytes() : slot.stages * slot.needs.stage_bytes;
    found.from_end = slot.from_end;
  }
  return found;
}

// The same for descriptors of any families.
template <class... Descriptors>
constexpr kernel_placement place_all(architecture sm, const Descriptors&... all) {
  const thread_needs threads[] = {family<Descriptors>::threads(all, sm)..., {}};
  const auto memory_of = [&]([[maybe_unused]] int index, [[maybe_unused]] const block_plan& block) {
    memory_needs found;
    ((found = index-- == 0 ? family<Descriptors>::memory(all, block) : found), ...);
    return found;
  };
  return place(sm, sizeof...(all), [&](int index) { return threads[index]; }, memory_of);
}

// A pipeline that has the kernel to itself, as `fitted` leaves it.
constexpr memory_slot fitted_alone(memory_slot slot, number room) {
  if (slot.bytes() > room) slot.buffers = lesser(slot.buffers, 1);
  while (slot.bytes() > room && slot.stages > slot.needs.least_stages) --slot.stages;
  slot.from_end = slot.bytes();
  return slot;
}

// Pipelines give way to the user's own shared memory: first all store buffers but one, then stages, the deepest first.
// The result may still be larger than `room`.
constexpr kernel_placement fitted(kernel_placement placed, number room) {
  for (int i = 0; i < placed.count && placed.shared_bytes() > room; ++i) {
    placed.slots[i].buffers = lesser(placed.slots[i].buffers, 1);
  }
  while (placed.shared_bytes() > room) {
    memory_slot* deepest = nullptr;
    for (int i = 0; i < placed.count; ++i) {
      memory_slot& slot = placed.slots[i];
      if (slot.pipeline >= 0 && slot.stages > slot.needs.least_stages &&
          (deepest == nullptr || slot.stages > deepest->stages))
        deepest = &slot;
    }
    if (deepest == nullptr) break;
    --deepest->stages;
  }
  lay_out(placed);
  return placed;
}

}  // namespace mathdx::detail
