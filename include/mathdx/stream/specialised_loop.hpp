// A producer and a consumer behind the interface of a multistage_loop. The producer runs ahead through the user's code.
#pragma once

#include <mathdx/stream/cluster_mail.hpp>
#include <mathdx/stream/consumer.hpp>
#include <mathdx/stream/register_shares.hpp>
#include <mathdx/stream/role_copies.hpp>
#include <mathdx/stream/views/view_producer.hpp>

namespace mathdx::detail {

template <class Op, class Inputs>
class specialised_loop {
  using memory_type = stages<Op>;
  using registers = register_shares<Op>;
  static constexpr bool has_cluster = Op::plan.cluster.m * Op::plan.cluster.n > 1;
  static constexpr int first_producer = memory_type::producer_warp * warp_threads;

 public:
  MATHDX_DEVICE specialised_loop(const Inputs& inputs, const memory_type& memory)
      : state_(inputs.state),
        direct_(inputs.direct()),
        // With few registers the producer cannot run the code that holds accumulators, so it needs a copy of its own.
        role_(registers::move ? role_in_copy(first_producer) : both_roles),
        warp_(from_first_lane(threadIdx.x / warp_threads)),
        memory_(memory),
        cluster_(has_cluster ? cluster_place(inputs.state.work.cluster) : cluster_place()),
        mail_(memory.mailboxes(), memory.cluster_barriers(), cluster_, Op::plan.cluster.m),
        producer_(inputs, memory, cluster_),
        consumer_(memory, warp_, 1, ptx::cluster_rank()) {
    memory.open_barriers(producer_of<Op, Inputs>::arrivals(inputs, memory.depth()), memory_type::consumer_warps);
    publish_shared_writes();
    meet_cluster();
    if (role_ == consumers_copy) registers::take_from_producer();
    if (role_ == producers_copy) registers::give_to_consumers();
  }

  MATHDX_DEVICE void begin(const tile_origin& at, int b_batch, int first_step, int /*steps*/) {
    at_ = at;
    b_batch_ = b_batch;
    step_ = first_step;
  }

  template <class... Accs>
  MATHDX_DEVICE void multiply(int steps, Accs&... acc) {
    if (!is_producer()) {
      if (memory_type::computing_warps == memory_type::producer_warp || warp_ < memory_type::computing_warps)
        consumer_.multiply(steps, no_step_function{}, [] {}, acc...);
    } else if (!direct_) {
      producer_.gather(at_, b_batch_, step_, steps);
    } else if constexpr (!Inputs::has_views) {
      if (warp_ == memory_type::producer_warp) stream(steps);
    }
    step_ += steps;
  }

  MATHDX_DEVICE void drain() {
    if (cluster_.size > 1 && direct_ && is_producer() && warp_ == memory_type::producer_warp) mail_.wait_for_others();
    Op::threads::finish_stores();
    meet_cluster();
    memory_.close_barriers();
  }

 private:
  MATHDX_DEVICE void stream(int steps) {
    publish_global_writes();
    const ab<int> wanted = has_cluster ? wanted_tiles() : ab<int>{};
    producer_.template stream_sharing<false>(at_, b_batch_, step_, steps, [&](int k, unsigned stage) MATHDX_LAMBDA {
      return cluster_.size > 1 ? mail_.agree(wanted, k / memory_type::step_k, stage) : ab<bool>{};
    });
    __syncwarp();
  }
  MATHDX_DEVICE bool is_producer() const {
    return role_ == both_roles ? warp_ >= memory_type::producer_warp : role_ == producers_copy;
  }
  // Each by its number in its matrix. Groups start at any row. A number beyond an int becomes one that no other block
  // has.
  MATHDX_DEVICE ab<int> wanted_tiles() const {
    const auto number_of = [&](int input, int batch, unsigned first, unsigned extent, unsigned tile) MATHDX_LAMBDA {
      const long long own_batch = batch & state_.readings[input].batch_mask;
      const long long nth = own_batch * ceil_div(extent, tile) + first / tile;
      return nth <= INT32_MAX ? static_cast<int>(nth) : ~static_cast<int>(cluster_.rank);
    };
    const work_order& work = state_.work;
    const bool has_second_b = memory_type::b_count == 2 && state_.readings[2].batch_mask != 0;
    return {work.row_offsets != nullptr ? at_.row : number_of(0, at_.batch, at_.row, work.size.m, Op::plan.tile.m),
            number_of(has_second_b ? 2 : 1, b_batch_, at_.col, work.size.n, Op::plan.tile.n)};
  }
  MATHDX_DEVICE void meet_cluster() const {
    __syncthreads();
    if (cluster_.size == 1) return;
    ptx::cluster_arrive();
    ptx::cluster_wait();
  }

  const pipeline_state& state_;
  bool direct_;
  int role_;
  unsigned warp_;
  memory_type memory_;
  cluster_place cluster_;
  cluster_mail mail_;
  producer_of<Op, Inputs> producer_;
  consumer<Op> consumer_;
  tile_origin at_;
  int b_batch_ = 0;
  int step_ = 0;
};

}  // namespace mathdx::detail
