// The type of the object that [[mathdx::queue]] declares, and the kernel parameter that it reads.
#pragma once

#include <mathdx/kernel/attribute.hpp>
#include <mathdx/kernel/operations.hpp>
#include <mathdx/queue/plan.hpp>
#include <mathdx/stream/queues/open.hpp>
#include <mathdx/stream/queues/output_queue.hpp>

namespace mathdx {
namespace detail {

template <class Room>
struct own_queue {
  static constexpr queue_plan plan = Room::plan;
  using threads = typename Room::threads;
};

template <int Index, auto... Ds>
struct MATHDX_KIND("product") queue_room {
  static constexpr queue_descriptor description = nth_of<Index>(Ds...);
  static constexpr queue_plan plan = plan_queue(description, operations<Ds...>::template placed_on<target>, Index);
  using threads = group<group_of_queue(operations<Ds...>::template placed_on<target>, Index)>;
  using value_type = detail::value_type<plan.stage.kind>;

  static constexpr int rows = plan.stage.layout.rows, cols = plan.stage.layout.cols;
  static constexpr int depth = plan.memory.stages;
  static constexpr int block_size = threads::threads;
  static constexpr tile_dim<rows, cols, plan.stage.layout.order> dim{};

  template <class... Source>
  MATHDX_OPERATION("product.open")
  static MATHDX_DEVICE auto open(const Source&... source) {
    if constexpr (description.output.value) {
      if constexpr (check_sink<Source...>()) {
        return output_queue<own_queue<queue_room>>(source.state...);
      } else {
        return answer<silent_members>{};
      }
    } else if constexpr (check<Source...>()) {
      return open_queue<own_queue<queue_room>>(source...);
    } else {
      return answer<silent_members>{};
    }
  }

  MATHDX_OPERATION("product.thread_rank")
  static MATHDX_DEVICE int thread_rank() { return static_cast<int>(threads::rank_or_beyond()); }
  MATHDX_OPERATION("product.sync")
  static MATHDX_DEVICE void sync() { threads::sync(); }

  static MATHDX_DEVICE void begin_kernel() {
    threads::enter();
    if constexpr (plan.has_producer && plan.block.first_producer == Index) take_roles<own_queue<queue_room>>();
  }

 private:
  template <class... Sink>
  static constexpr bool check_sink() {
    constexpr bool fits =
        sizeof...(Sink) == 1 && (std::is_same_v<Sink, sink_parameter<plan.stage.layout, plan.stage.kind>> && ...);
    if constexpr (!fits) {
      misuse<"queue", "a queue of outputs opens on a kernel parameter of type queue_sink<D> with its descriptor",
             queue_room, Sink...>{};
    }
    return fits;
  }

  template <class Source>
  static constexpr bool serves() {
    if constexpr (any_queue_source<Source>) {
      return Source::stage == plan.stage.layout && Source::stage_kind == plan.stage.kind &&
             Source::sharers == cluster_of(description);
    }
    return false;
  }

  template <class... Source>
  static constexpr bool check() {
    constexpr bool is_shared = cluster_of(description) > 1;
    if constexpr ((any_queue_sink<Source> || ...)) {
      misuse<"queue", "only a queue with '.output = true' writes to a queue_sink", Source...>{};
    } else if constexpr (sizeof...(Source) > 1 || !(serves<Source>() && ...)) {
      misuse<"queue", "open takes nothing, or a kernel parameter of type queue_source<D> with this queue's descriptor",
             Source...>{};
    } else if constexpr (sizeof...(Source) == 0 && (description.producer.value || is_shared)) {
      misuse<"queue", "with no source all threads copy, so the queue takes no '%0'; remove it, or give open a source",
             std::conditional_t<is_shared, words<"cluster">, words<"producer">>, queue_room>{};
    } else if constexpr (is_shared && (names_view<typename Source::name> || ...)) {
      misuse<"queue", "blocks share tiles by TMA, which cannot read a view; remove the queue's 'cluster'", Source...>{};
    } else {
      return (check_scales_of<Source>() && ...);
    }
    return false;
  }
};

// GCC 12, nvcc's host compiler, crashes on aliases that make these calls, or that take D as other than `auto`.
template <queue_descriptor D>
struct queue_stage {
  static constexpr swizzle shape = stage_of(D).layout;
  static constexpr format kind = stage_of(D).kind;
  static constexpr int sharers = cluster_of(D);
  using value = value_type<kind>;
};

}  // namespace detail

// The matrix behind a queue with this descriptor. `launch` takes a matrix_view for it, or a view if that is `T`.
template <auto D, class T = typename detail::queue_stage<D>::value>
using queue_source =
    detail::source_parameter<detail::source_role::other, detail::queue_stage<D>::shape, detail::queue_stage<D>::kind,
                             std::remove_const_t<T>, detail::queue_stage<D>::sharers>;
// The same for a queue of outputs, and a matrix_view of the descriptor's type.
template <auto D>
using queue_sink = detail::sink_parameter<detail::queue_stage<D>::shape, detail::queue_stage<D>::kind>;

}  // namespace mathdx
