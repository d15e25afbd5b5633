// Chooses how a queue is filled. Every thread that shares a queue calls each of its functions.
#pragma once

#include <mathdx/stream/queues/page_copier.hpp>
#include <mathdx/stream/queues/source.hpp>
#include <mathdx/stream/queues/tma_queue.hpp>

namespace mathdx::detail {

template <class Slot, class Filled>
class sourced_queue : public Filled {
 public:
  MATHDX_DEVICE explicit sourced_queue(const typename Filled::state& source) : Filled(source) {}

  // Tile (i, j) of the source, or of a range of its rows or columns. It is zero beyond them.
  template <whole_number I, whole_number J, class Range = whole_source_range>
  MATHDX_OPERATION("queue.push")
  MATHDX_DEVICE void push(I i, J j, long long batch = 0, Range range = {}) {
    using stage = typename Filled::stage;
    if constexpr (any_range<Range>) {
      const wanted_tile wanted = tile_in<stage>(this->source_.input.given.view, i, j, batch, range);
      this->template fill<Range>(wanted, tile_edge::around(wanted.inside, {stage::rows, stage::cols}));
    } else {
      misuse<"queue", "after the batch, push takes row_range{first, count} or col_range{first, count}, not %0",
             Range>{};
    }
  }
  template <bool OfRows>
  MATHDX_OPERATION("queue.push")
  MATHDX_DEVICE void push(long long i, long long j, source_range<OfRows> range) { push(i, j, 0, range); }
  template <class Tile, class... Rest>
    requires any_tensor<Tile> || any_fragment<Tile>
  MATHDX_OPERATION("queue.push")
  MATHDX_DEVICE void push(const Tile& /*tile*/, Rest... /*rest*/) {
    misuse<
        "queue",
        "this queue loads tile (i, j) of its source; one with no source takes tensors, and one with '.output = true' "
        "accumulators",
        Tile>{};
  }
  // Whatever else converts to an index, such as an element of a tensor.
  template <class Range = whole_source_range>
  MATHDX_OPERATION("queue.push")
  MATHDX_DEVICE void push(long long i, long long j, long long batch = 0, Range range = {}) {
    push<long long, long long, Range>(i, j, batch, range);
  }
};

template <class Slot, class Copier>
using copied_queue = sourced_queue<Slot, std::conditional_t<device_pass && Slot::plan.can_signal(),
                                                            thread_filled<Slot, Copier>, barrier_filled<Slot, Copier>>>;

// A queue's stages have no room for scales, which can have a queue of their own.
template <class Source>
constexpr bool check_scales_of() {
  constexpr precision part = Source::stage_kind.part;
  if constexpr (named_view<typename Source::name>::type::scaling_type::exists && (is_fp8(part) || !is_floating(part))) {
    misuse<"view",
           "a queue applies scales to the elements, which %0 cannot hold; give it a 16-bit precision such as bf16, to "
           "which it converts the view, or give the scales a queue of their own",
           value_type<Source::stage_kind>, Source>{};
    return false;
  }
  return true;
}

template <class Slot>
MATHDX_DEVICE auto open_queue() {
  return copying_queue<Slot>();
}

template <class Slot, class Source>
MATHDX_DEVICE auto open_queue(const Source& source) {
  constexpr stage_format own = Slot::plan.stage;
  if (!source.state.prepared) ptx::trap_pipeline_not_prepared();
  if constexpr (names_view<typename Source::name>) {
    using view = typename named_view<typename Source::name>::type;
    if constexpr (device_pass && Slot::plan.can_signal() && page_copier<own, view>::serves(copying_threads<Slot>)) {
      return copied_queue<Slot, page_copier<own, view>>(source.state);
    } else {
      return copied_queue<Slot, view_copier<own, view>>(source.state);
    }
  } else if constexpr (device_pass && Slot::plan.is_by_tma()) {
    return sourced_queue<Slot, tma_filled<Slot>>(source.state);
  } else {
    return copied_queue<Slot, matrix_copier<own>>(source.state);
  }
}

// At the start of a kernel whose queues have a producer. That runs the user's code too, in a copy of its own.
template <class Slot>
MATHDX_DEVICE void take_roles() {
  constexpr int all = Slot::plan.block.launch_threads;
  if (blockDim.x != all) ptx::trap_too_few_threads();
#ifndef MATHDX_COPIES_ROLES  // or else in_each_role does this
  constexpr int computing = Slot::plan.block.threads;
  const int role = is_optimised ? role_in_copy(computing) : both_roles;
  // Without a use, a kernel whose registers do not move would get no copies.
  if (role == producers_copy) ptx::pin_memory();
  if (role == consumers_copy) register_shares<Slot>::take_from_producer();
  if (role == producers_copy) register_shares<Slot>::give_to_consumers();
#endif
}

}  // namespace mathdx::detail
