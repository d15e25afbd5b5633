// One problem's place in shared memory, and the threads that work on it.
#pragma once

#include <mathdx/layout/tensor_views.hpp>
#include <mathdx/solve/plan.hpp>
#include <mathdx/tile/group_object.hpp>

namespace mathdx::detail {

template <class T, int Rows, int Cols, arrangement Order, int Ld, int Alignment = max_vector_bytes>
using plain_tensor = tensor<T, layout<layout_form{Rows, Cols, Order, Ld, 1, Alignment, sizeof(T)}>>;

// The piece from (row, col) on, whose start is a multiple of `Grain` values.
template <int Rows, int Cols, int Grain, class Tensor>
MATHDX_DEVICE auto piece_of(const Tensor& t, int row, int col) {
  using value = typename Tensor::value_type;
  using whole = typename Tensor::layout_type;
  constexpr int alignment = power_of_two_in(Grain * sizeof(value), whole::alignment);
  using form = typename plain_tensor<value, Rows, Cols, whole::order, whole::ld, alignment>::layout_type;
  return tensor<value, form, Tensor::conjugated>(t.data() + t.layout()(row, col), {});
}

// The same tensor, whose offsets are then worked out anew, and do not wait in registers from a load until a store.
template <class Tensor>
MATHDX_DEVICE auto with_fresh_strides(const Tensor& t) {
  auto fresh = t.layout();
  if constexpr (Tensor::layout_type::form.ld == at_run_time && !is_mapped<typename Tensor::layout_type>) {
    ptx::pin(fresh.ld);
    if constexpr (Tensor::layout_type::form.step == at_run_time) ptx::pin(fresh.step);
  }
  return with_layout(t, fresh);
}

template <int Index, auto... Ds>
struct solver_plans {
  static constexpr solve_descriptor description = nth_of<Index>(Ds...);
  static constexpr block_plan block = operations<Ds...>::template placed_on<target>.block;
  static constexpr memory_slot slot = operations<Ds...>::template placed_on<target>.slots[Index];
  static constexpr group_plan grouping =
      group_of_solver(description, operations<Ds...>::template placed_on<target>, Index);
  static constexpr solve_plan plan = plan_solve(description, block);
  static constexpr format kind = plan.kind;
};

template <class Plans>
struct problem {
  static constexpr solve_plan plan = Plans::plan;
  using threads = group<Plans::grouping>;
  using value = value_type<plan.kind>;
  static constexpr int lanes = plan.lanes(), warps = plan.warps();

  char* memory;
  extents size;  // at run time. The rest of the matrix is zero

  template <int Rows = plan.rows, int Cols = plan.cols>
  MATHDX_DEVICE plain_tensor<value, Rows, Cols, plan.order, plan.ld> matrix() const {
    return {reinterpret_cast<value*>(memory), {}};
  }
  MATHDX_DEVICE value* taus() const { return reinterpret_cast<value*>(memory + plan.scalars_at); }
  MATHDX_DEVICE short* pivots() const { return reinterpret_cast<short*>(memory + plan.scalars_at); }
  // Row i of the factors came from this row of A.
  MATHDX_DEVICE short* row_order() const { return pivots() + plan.rows; }
  MATHDX_DEVICE value* work() const { return reinterpret_cast<value*>(memory + plan.work_at); }
  // When its matrix came. A count would need a start, which a kernel with no attribute does not have.
  MATHDX_DEVICE unsigned& generation() const { return *reinterpret_cast<unsigned*>(memory + plan.generation_at); }

  MATHDX_DEVICE int steps() const { return lesser(size.rows, size.cols); }
  // Read afresh, or all that follows from it in any step would hold registers through the loop over panels.
  static MATHDX_DEVICE unsigned thread() {
    unsigned own = threads::thread();
    if constexpr (plan.is_blocked()) ptx::pin(own);
    return own;
  }
  static MATHDX_DEVICE int rank() { return static_cast<int>(thread() % threads::threads); }
  static MATHDX_DEVICE int warp() {
    return warps == 1 ? 0 : static_cast<int>(from_first_lane(threads::rank() / warp_threads));
  }

  // Whether the caller's tensor starts in the matrix.
  template <class Tensor>
  MATHDX_DEVICE bool holds(const Tensor& t) const {
    if constexpr (Tensor::layout_type::global || Tensor::layout_type::swizzled) return false;
    return __isShared(t.data()) &&
           shared_address(t.data()) - shared_address(memory) < static_cast<unsigned>(plan.scalars_at);
  }
};

}  // namespace mathdx::detail
