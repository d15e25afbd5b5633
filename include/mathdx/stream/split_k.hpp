// Joins the parts of a tile whose k was split among blocks, in a workspace.
#pragma once

#include <mathdx/stream/lease.hpp>
#include <mathdx/stream/partial_sums.hpp>
#include <mathdx/stream/stages.hpp>
#include <mathdx/stream/work.hpp>

namespace mathdx::detail {

// The consumer that finishes last adds up the parts, in the order of k, so the result does not depend on who that is.
// It waits only for those that have finished too and are writing, so no order of blocks can deadlock.
template <class Op>
class split_tile {
  using sums = partial_sums<Op>;
  using layout = typename sums::layout;
  using sum = typename sums::sum;
  static constexpr int row_bytes = layout::tiles.threads() * sizeof(typename sums::vector);
  static constexpr std::size_t own_part_bytes = Op::plan.partial_bytes();
  // A counter's first byte counts the parts that are finished, and its second those that are written.
  static constexpr unsigned long long one_written = 256;

 public:
  MATHDX_DEVICE split_tile(const stages<Op>& memory, const work_order& work, const work_item& item)
      : memory_(memory), work_(work), item_(item) {}

  // Before the K loop. The workspace is not cleared, which would take a launch of its own; the first part does it.
  MATHDX_DEVICE void begin() const {
    if (!counts() || is_leased()) return;
    const unsigned long long seen = read_counter();
    if (seen - work_.partials.launch_tag >= launch_tag_step)
      ptx::compare_and_swap(counter(), seen, work_.partials.launch_tag);
  }

  // Returns true in one consumer, with the complete values.
  template <class... Accs>
  MATHDX_DEVICE bool join(extents inside, Accs&... acc) {
    const position first = tiling(layout::tiles).warp_origin(layout::threads::rank());
    has_values_ =
        layout::is_thread_active() && (!stages<Op>::is_form || (first.row < inside.rows && first.col < inside.cols));
    if (is_leased()) slot_ = wait_for_slot();
    unsigned& earlier = memory_.flag(Op::threads::index());
    if (counts()) earlier = static_cast<unsigned>(atomicAdd(counter(), 1ULL) % one_written);
    Op::threads::sync();
    const bool last = for_whole_warp(earlier + 1 == static_cast<unsigned>(work_.splits));
    // The first two parts commute, so either can stay in its registers and take the others.
    const bool keeps_own = last && item_.part < 2;
    if (!keeps_own) save(own_values(item_.part), acc...);
    if (last) wait_for_writers();
    Op::threads::sync();
    if (!last) {
      if (counts()) report_written();
      return false;
    }
    // A graph runs again with the same tag.
    if (counts()) *counter() = 0;
    if (!keeps_own) (acc.clear(), ...);
    // Few values stay live here, because ptxas fills the other registers with loads, and would spill.
    const int kept = keeps_own ? item_.part : -1;
    const char* own = own_values(0);
#pragma nounroll
    for (int part = 0; part < work_.splits; ++part) {
      if (part != kept) add(sums::part_at(own, part, part_bytes()), acc...);
    }
    return true;
  }

 private:
  // Tells ptxas that the whole warp goes one way, which matters to WGMMA.
  static MATHDX_DEVICE bool for_whole_warp(bool condition) {
    return stages<Op>::by_tma ? __all_sync(all_lanes, condition) != 0 : condition;
  }
  static MATHDX_DEVICE bool counts() { return Op::threads::member() && Op::threads::rank() == 0; }
  MATHDX_DEVICE bool is_leased() const { return slot_lease(work_.partials).is_needed(); }
  MATHDX_DEVICE unsigned wait_for_slot() const {
    while (!for_whole_warp(memory_.leased_slot() < lease_slots)) {
    }
    return stages<Op>::by_tma ? from_first_lane(memory_.leased_slot()) : memory_.leased_slot();
  }
  MATHDX_DEVICE std::size_t slot_offset() const { return slot_ * work_.partials.slot_bytes; }
  MATHDX_DEVICE unsigned long long* counter() const {
    return reinterpret_cast<unsigned long long*>(reinterpret_cast<char*>(work_.partials.arrivals) + slot_offset()) +
           item_.split_tile;
  }
  MATHDX_DEVICE unsigned long long read_counter() const {
    return *static_cast<volatile unsigned long long*>(counter());
  }

  MATHDX_DEVICE void report_written() const {
    __threadfence();
    atomicAdd(counter(), one_written);
  }
  MATHDX_DEVICE void wait_for_writers() const {
    const unsigned long long complete = work_.partials.launch_tag + work_.splits + (work_.splits - 1) * one_written;
    while (!for_whole_warp(read_counter() == complete)) {
    }
    __threadfence();
  }

  MATHDX_DEVICE std::size_t part_bytes() const { return stages<Op>::is_form ? work_.part_bytes : own_part_bytes; }
  MATHDX_DEVICE char* own_values(int part) const {
    return work_.partials.results + slot_offset() +
           (static_cast<std::size_t>(item_.split_tile) * work_.splits + part) * part_bytes() +
           layout::threads::rank() * sizeof(typename sums::vector);
  }

  // Neighbouring threads' vectors are neighbours.
  template <class... Accs>
  MATHDX_DEVICE void save(char* own, Accs&... acc) const {
    const auto write = [&](int nth, const sum* values)
                           MATHDX_LAMBDA { store_aligned(own + nth * row_bytes, sums::packed(values)); };
    if (has_values_) sums::for_each_vector(work_, write, acc...);
  }

  template <class... Accs>
  MATHDX_DEVICE void add(const char* own, Accs&... acc) const {
    const auto read = [&](int nth, sum* values) MATHDX_LAMBDA { sums::add(own + nth * row_bytes, values); };
    if (has_values_) sums::template for_each_vector<layout::tiles.down().blocks, true>(work_, read, acc...);
  }

  const stages<Op>& memory_;
  const work_order& work_;
  const work_item& item_;
  unsigned slot_ = 0;
  bool has_values_ = false;
};

}  // namespace mathdx::detail
