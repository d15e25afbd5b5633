// The persistent loop over tiles, with each thread in its role.
#pragma once

#include <mathdx/stream/block_roles.hpp>
#include <mathdx/stream/form_producer.hpp>
#include <mathdx/stream/producer.hpp>
#include <mathdx/stream/tile_consumer.hpp>

namespace mathdx::detail {

// Calls use(consumer) with that of the form that runs, or of the one tile.
template <class Op, class C, class Use>
MATHDX_DEVICE void with_consumer(const pipeline_state& state, const stages<Op>& memory, const cluster_place& cluster,
                                 bool multiplies, Use use) {
  if constexpr (Op::plan.is_form()) {
    switch_on_form<Op, any_epilogue>(state.form.epilogue, [&]<class Form>(std::type_identity<Form>) MATHDX_LAMBDA {
      use(tile_consumer<Form, C>(state, stages<Form>(memory), cluster, multiplies));
    });
  } else {
    use(tile_consumer<Op, C>(state, memory, cluster, multiplies));
  }
}

// Without TMA. Of a pipeline with no tile, `Op` is the first form, here and below.
template <class Op, class C, class Inputs>
class copying_loop : public block_roles<Op, Inputs> {
 public:
  using block_roles<Op, Inputs>::block_roles;

  template <class Epilogue>
  MATHDX_DEVICE void run(Epilogue& epilogue) const {
    if (this->leases(0)) this->memory_.leased_slot() = this->lease().template take<false>();
    if (this->has_lease()) Op::threads::sync();
    with_consumer<Op, C>(this->state(), this->memory_, this->cluster_, this->multiplies_,
                         [&](const auto& each) MATHDX_LAMBDA { each.load_and_run(this->inputs_, epilogue); });
    Op::threads::sync();
    if (this->leases(0)) this->lease().give_back(this->memory_.leased_slot());
    Op::place_type::make_current();
  }
};

// With TMA and one tile. Every role finds its tiles for itself.
template <class Op, class C, class Inputs>
class tile_loop : public block_roles<Op, Inputs> {
  using base = block_roles<Op, Inputs>;
  using memory_type = stages<Op>;
  using base::cluster_, base::inputs_, base::memory_, base::multiplies_, base::state;

 public:
  using base::base;

  template <class Epilogue>
  MATHDX_DEVICE void run(Epilogue& epilogue) const {
    const bool is_first = ptx::takes_over_the_wait();
    const unsigned warp = from_first_lane(threadIdx.x / warp_threads);
    if (threadIdx.x == warp_threads && inputs_.direct()) this->prefetch_tensor_maps();
    if (this->leases(base::lessee)) memory_.leased_slot() = lease_slots;
    memory_.open_barriers(producer<Op, Inputs>::arrivals(inputs_),
                          memory_type::consumer_warps * static_cast<int>(cluster_.size));
    this->meet_first();
    if (warp >= memory_type::producer_warp) {
      produce(warp - memory_type::producer_warp, is_first);
    } else {
      base::registers::take_from_producer();
      this->wait_for_cluster();
      ptx::wait_for_earlier_grids();
      if (memory_type::computing_warps == memory_type::producer_warp || warp < memory_type::computing_warps)
        tile_consumer<Op, C>(state(), memory_, cluster_, multiplies_).run(warp, epilogue);
      this->end_consumer();
    }
    memory_.close_barriers();
  }

 private:
  // `is_first` says that the kernel has not touched global memory yet.
  MATHDX_DEVICE void produce(unsigned warp, bool is_first) const {
    base::registers::give_to_consumers();
    producer<Op, Inputs> loader(inputs_, memory_, cluster_);
    ptx::wait_for_earlier_grids();
    work_walker<Op> walk(state().work, cluster_, multiplies_);
    work_item item;
    if (this->has_lease() && warp == base::lessee_warp) memory_.leased_slot() = this->lease().template take<true>();
    if (!inputs_.direct()) [[unlikely]] {
      this->wait_for_cluster();
      while (walk.next(item)) loader.gather(walk.locate(item.tile), item.first_step, item.steps);
      loader.drain();
    } else {
      if (!is_first) publish_global_writes();
      bool waited = false;
      while (warp == 0 && walk.next(item)) {
        const tile_origin at = walk.locate(item.tile);
        if (!waited) this->wait_for_cluster();
        waited = true;
        loader.stream(at, item.first_step, item.steps);
      }
      if (!waited) this->wait_for_cluster();
      if (warp == 0) loader.drain();
    }
    this->end_producer();
  }
};

// With TMA and forms. All forms share the producer, which queues each tile for the consumers.
template <class Op, class C, class Inputs>
class form_loop : public block_roles<Op, Inputs> {
  using base = block_roles<Op, Inputs>;
  using memory_type = stages<Op>;
  using base::cluster_, base::inputs_, base::memory_, base::multiplies_, base::state;

 public:
  using base::base;

  template <class Epilogue>
  MATHDX_DEVICE void run(Epilogue& epilogue) const {
    const bool is_first = ptx::takes_over_the_wait();
    const unsigned warp = from_first_lane(threadIdx.x / warp_threads);
    if (warp >= memory_type::producer_warp) {
      produce(warp - memory_type::producer_warp, is_first);
    } else {
      consume(warp, epilogue);
    }
    memory_.close_barriers();
  }

 private:
  MATHDX_DEVICE void produce(unsigned warp, bool is_first) const {
    const bool streams = inputs_.direct() && warp <= memory_type::b_count;
    if (inputs_.direct() && (streams || state().direct_c) && ptx::elect_one())
      ptx::prefetch_tensor_map(streams ? &state().inputs[warp].map : &state().c_map);
    if (this->leases(base::lessee)) memory_.leased_slot() = lease_slots;
    __syncwarp();
    base::registers::give_to_consumers();
    if (!streams) {
      this->meet_first();
      this->wait_for_cluster();
    }
    if (!streams || state().work.row_offsets != nullptr) ptx::wait_for_earlier_grids();
    if (this->has_lease() && warp == base::lessee_warp) memory_.leased_slot() = this->lease().template take<true>();
    if (streams || !inputs_.direct()) load_tiles(warp, is_first);
    this->end_producer();
  }

  // A warp streams each input, and does all that it can before each of its waits.
  MATHDX_DEVICE void load_tiles(unsigned warp, bool is_first) const {
    work_walker<Op> walk(state().work, cluster_, multiplies_);
    form_producer<Op> streamer(state(), memory_, cluster_, lesser<unsigned>(warp, memory_type::b_count));
    producer<Op, Inputs> gatherer(inputs_, memory_, cluster_);
    work_queue queue = memory_.queue();
    bool has_begun = !inputs_.direct();
    for (bool exists = true; exists; has_begun = true) {
      placed_item next;
      exists = walk.next(next.item);
      if (exists) next.at = walk.locate(next.item.tile);
      if (!has_begun) {
        streamer.prefetch(next.at, next.item.first_step, next.item.steps);
        this->meet_first();
      }
      if (warp == 0) queue.push(exists, next);
      if (!has_begun) {
        this->wait_for_cluster();
        ptx::wait_for_earlier_grids();
        if (!is_first) publish_global_writes();
      }
      if (inputs_.direct()) [[likely]] {
        streamer.stream(next.at, next.item.first_step, next.item.steps);
      } else {
        gatherer.gather(next.at, next.item.first_step, next.item.steps);
      }
    }
    if (cluster_.size > 1) inputs_.direct() ? streamer.drain() : gatherer.drain();
  }

  template <class Epilogue>
  MATHDX_DEVICE void consume(unsigned warp, Epilogue& epilogue) const {
    const int warps = state().form.reading_warps;
    const int fillers = inputs_.direct() ? 1 + memory_type::b_count : warpgroup_threads;
    memory_.open_barriers(warp, fillers, warps * static_cast<int>(cluster_.size), warps * state().work.splits);
    __syncwarp();
    this->meet_first();
    base::registers::take_from_producer();
    clear_gaps(state().form, memory_);
    this->wait_for_cluster();
    ptx::wait_for_earlier_grids();
    with_consumer<Op, C>(state(), memory_, cluster_, multiplies_,
                         [&](const auto& each) MATHDX_LAMBDA { each.run_form(warp, epilogue); });
    this->end_consumer();
  }
};

template <class Op, class C, class Inputs>
using loop_over_tiles =
    std::conditional_t<!stages<Op>::by_tma, copying_loop<Op, C, Inputs>,
                       std::conditional_t<stages<Op>::is_form, form_loop<Op, C, Inputs>, tile_loop<Op, C, Inputs>>>;

}  // namespace mathdx::detail
