// A queue whose source is a view. All threads copy, as for a queue with no source.
#pragma once

#include <mathdx/stream/queue.hpp>
#include <mathdx/stream/views/stage_filler.hpp>

namespace mathdx::detail {

template <class Op, int Input, class View>
class view_queue : public copying_queue<Op, Input> {
 public:
  MATHDX_DEVICE explicit view_queue(const viewed_source& source) : source_(source) {}

  // Tile (i, j) of the view, which is zero beyond it.
  MATHDX_OPERATION("queue.push")
  MATHDX_DEVICE void push(long long i, long long j, long long batch = 0) {
    using stage = typename view_queue::stage;
    constexpr stage_format own = Op::plan.inputs[Input];
    constexpr format kind = own.kind;
    constexpr stage_shape shape(own.layout, 0);
    const view_state& view = source_.view;
    const bool exists = has_batch(source_, batch);
    const auto to = this->free_stage(edge_in<stage>(source_, i, j));
    if (!Op::threads::member()) return;
    const position first = corner_of<stage>(i, j);
    const extents end{lesser(static_cast<int>(view.rows), greater(first.row + stage::rows, 0)),
                      lesser(static_cast<int>(view.cols), greater(first.col + stage::cols, 0))};
    stage_filler<View, kind, own.layout.order, false, true, Op::threads::threads>(
        view, static_cast<int>(batch), {first, end}, shape, reinterpret_cast<char*>(to.data()), {Op::threads::rank()})
        .fill(exists ? source_.way : load_way::nothing);
  }

 private:
  const viewed_source& source_;
};

}  // namespace mathdx::detail
