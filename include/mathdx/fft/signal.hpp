// The threads of one signal, and the memory in which they exchange its values.
#pragma once

#include <mathdx/fft/plan.hpp>
#include <mathdx/kernel/operations.hpp>
#include <mathdx/tile/group_object.hpp>

namespace mathdx::detail {

template <int Index, auto... Ds>
struct fft_plans {
  static constexpr fft_descriptor description = nth_of<Index>(Ds...);
  static constexpr block_plan block = operations<Ds...>::template placed_on<target>.block;
  static constexpr memory_slot slot = operations<Ds...>::template placed_on<target>.slots[Index];
  static constexpr group_plan grouping =
      group_of_fft(description, operations<Ds...>::template placed_on<target>, Index);
  static constexpr fft_plan plan = plan_fft(description, block.threads);
  static constexpr format kind = plan.kind;
  // As the passes have them.
  using signal_layout = register_layout<fft_tiling(plan, plan.n, plan.run()), grouping>;
  using spectrum_layout = register_layout<fft_tiling(plan, plan.bins(), 1), grouping>;
};

template <class Plans>
class signal_threads {
 public:
  static constexpr fft_plan plan = Plans::plan;
  using real = real_type<plan.kind.part>;
  using value = complex<real>;
  static constexpr int lanes = plan.lanes, length = plan.length, values = plan.values();
  // Between a signal's neighbouring values in memory.
  static constexpr int step = plan.order == col_major && !plan.is_local() ? plan.signals : 1;

  // A signal of one thread needs no shared memory, and exchanges through `own`.
  MATHDX_DEVICE explicit signal_threads(value* own) : slots_(own) {
    if constexpr (!is_local) {
      // Or the twiddles would stay in registers from one transform to the next.
      unsigned rank = threads::rank();
      ptx::pin(rank);
      const position at = layout::origin_of(rank);
      const bool by_rows = plan.order == row_major;
      constexpr int stride = plan.stride();
      lane_ = by_rows ? at.col : at.row;
      slots_ = reinterpret_cast<value*>(memory_of_group<Plans>()) + (by_rows ? at.row * stride : at.col);
    }
  }

  // What follows from the copy is worked out where it is used, and holds no registers through a loop.
  MATHDX_DEVICE signal_threads afresh() const {
    signal_threads copy = *this;
    ptx::pin(copy.lane_);
    return copy;
  }

  MATHDX_DEVICE unsigned lane() const { return lanes == 1 ? 0 : lane_; }
  MATHDX_DEVICE value& operator[](unsigned index) const { return slots_[index * step]; }

  // Calls write() and then read() where they are due, with the barriers before and between.
  template <class Write, class Read>
  MATHDX_DEVICE void exchange(Write write, Read read) const {
    sync();
    if (is_active()) write();
    sync();
    // Idle threads share the place of others. Behind the same barriers they may read it, which spares a branch.
    if (lanes > 1 && !is_within_warp ? threads::member() : is_active()) read();
  }

  static MATHDX_DEVICE bool is_active() { return is_local || layout::is_thread_active(); }

  // Calls visit(i, point) on those of the caller's first `Count` points that lie below `End`. If it only `Reads`, the
  // others get the last point instead of a branch.
  template <int Count, int End, bool Reads = false, class Visit>
  MATHDX_DEVICE void for_each_point(Visit visit) const {
    MATHDX_UNROLL
    for (int i = 0; i < Count; ++i) {
      const unsigned point = lane() + i * lanes;
      if ((i + 1) * lanes <= End) {
        visit(i, point);
      } else if (Reads || point < End) {
        visit(i, Reads ? lesser(point, End - 1U) : point);
      }
    }
  }

 private:
  using threads = group<Plans::grouping>;
  using layout = typename Plans::spectrum_layout;
  static constexpr bool is_local = plan.is_local();
  static constexpr bool is_within_warp = plan.order == row_major && warp_threads % lanes == 0;

  static MATHDX_DEVICE void sync() {
    if constexpr (lanes > 1 && is_within_warp) {
      __syncwarp();
    } else if constexpr (lanes > 1) {
      threads::sync();
    }
  }

  value* slots_;
  unsigned lane_ = 0;
};

}  // namespace mathdx::detail
