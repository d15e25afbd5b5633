// Joins the parts of a tile whose k was split among blocks.
#pragma once

#include <mathdx/block/fragment.hpp>
#include <mathdx/pipeline/stages.hpp>
#include <mathdx/pipeline/work.hpp>

namespace mathdx::detail {

// Calls visit(memory, index, sums) on each vector of a thread's sums. Neighbouring threads' vectors are neighbours.
template <class Sums, class Visit>
MATHDX_DEVICE char* for_each_vector(char* part, Sums& sums, Visit visit) {
  using layout = typename Sums::register_layout;
  using sum = typename Sums::value_type;
  constexpr int count = power_of_two_in(layout::size, max_vector_bytes / sizeof(sum));
  constexpr int row_bytes = layout::tiles.threads() * count * sizeof(sum);
  char* const own = part + layout::threads::rank() * (count * sizeof(sum));
  MATHDX_UNROLL
  for (int i = 0; i < layout::size; i += count) {
    visit(own + i / count * row_bytes, sums.values + i, std::integral_constant<int, count>{});
  }
  return part + layout::size / count * row_bytes;
}

// The workspace is not cleared, which would take a launch of its own. The first part to get here does it.
MATHDX_DEVICE void claim_counter(unsigned long long* counter, unsigned long long tag) {
  const unsigned long long seen = *static_cast<volatile unsigned long long*>(counter);
  if (seen - tag >= launch_tag_step) atomicCAS(counter, seen, tag);
}

// Returns true in the team that arrives last, with the complete sums. It adds the parts in the order of k, so the
// result does not depend on who that is, and nobody waits for anybody.
template <class MM, class... Sums>
MATHDX_DEVICE bool join_parts(const work_order& work, const work_item& item, const stages<MM>& memory, Sums&... sums) {
  using layout = typename MM::c_registers;
  using sum = typename MM::accumulator_type::value_type;
  constexpr std::size_t part_bytes =
      round_up(sizeof...(Sums) * layout::tiles.threads() * layout::size * sizeof(sum), max_vector_bytes);
  char* const parts = work.partial_sums + static_cast<std::size_t>(item.split_tile) * work.splits * part_bytes;

  unsigned long long* const counter = work.arrivals + item.split_tile;
  const bool counts = MM::threads::member() && MM::threads::rank() == 0;

  if (layout::is_thread_active()) {
    char* next = parts + item.part * part_bytes;
    const auto save = [](char* to, const sum* values, auto count) MATHDX_LAMBDA {
      store_aligned(to,
                    narrow_run<format_in<sum>, decltype(count)::value>([&](int i) MATHDX_LAMBDA { return values[i]; }));
    };
    ((next = for_each_vector(next, sums, save)), ...);
  }
  if (counts) claim_counter(counter, work.launch_tag);
  unsigned& earlier = memory.flag(MM::threads::index());
  MM::sync();
  if (counts) {
    __threadfence();
    earlier = static_cast<unsigned>(atomicAdd(counter, 1ULL) - work.launch_tag);
    __threadfence();
    // A graph runs again with the same tag.
    if (earlier + 1 == static_cast<unsigned>(work.splits)) *counter = 0;
  }
  MM::sync();
  // The shuffle tells ptxas that the whole warp goes one way.
  if ((stages<MM>::by_tma ? from_first_lane(earlier) : earlier) + 1 < static_cast<unsigned>(work.splits)) return false;

  (sums.clear(), ...);
  const auto add = [](const char* from, sum* values, auto count) MATHDX_LAMBDA {
    const auto part = load_aligned<run<format_in<sum>, decltype(count)::value>>(from);
    MATHDX_UNROLL
    for (int i = 0; i < decltype(count)::value; ++i) {
      if constexpr (std::is_integral_v<sum>) {
        values[i] = multiply_add(widen(part.values[i]), sum{1}, values[i]);
      } else {
        values[i] = values[i] + widen(part.values[i]);
      }
    }
  };
  if (!layout::is_thread_active()) return true;
  // As many parts' loads in flight as the registers allow.
  constexpr int together = static_cast<int>(clamped(128 / MM::planned.accumulator_registers, 1LL, 2LL));
#pragma unroll together
  for (int part = 0; part < work.splits; ++part) {
    char* next = parts + part * part_bytes;
    ((next = for_each_vector(next, sums, add)), ...);
  }
  return true;
}

}  // namespace mathdx::detail
