// Barriers of a warp, a block and a cluster.
#include "isa/instructions.hpp"

namespace sim {
namespace {

// Unlike other collectives, lanes may meet at different bar.warp.sync instructions.
void synchronise_warp(warp& by, operand members) {
  lane_mask present = by.mask;
  for (const path& each : by.paths) present |= each.waits_for == wait::warp_sync ? each.lanes : 0;
  lane_mask released = 0;
  for (const u32 lane : each_lane{by.mask}) {
    const lane_mask partners = by.partners_of(members, lane);
    if ((partners & ~present) == 0) released |= partners;
  }
  for (std::size_t index = 0, count = by.paths.size(); index < count; ++index) {
    const path waiting = by.paths[index];
    if (waiting.waits_for != wait::warp_sync || (waiting.lanes & released) == 0) continue;
    by.paths[index] = {waiting.pc + 1, waiting.lanes & released, wait::nothing};
    if ((waiting.lanes & ~released) != 0) by.paths.push_back({waiting.pc, waiting.lanes & ~released, wait::warp_sync});
    by.horizon = 0;
  }
  by.retry(by.mask & ~released, wait::warp_sync);
  if (released != 0) by.tick();
}

action cluster_barrier(decoder& d) {
  // A relaxed arrival is taken to order memory too, since fences may go with it.
  d.ignore({"aligned", "release", "relaxed", "acquire"});
  if (d.take_one({"arrive", "wait"}) == 0) {
    return d.make([](warp& by) {
      by.at_cluster_barrier |= by.mask;
      if (by.at_cluster_barrier == by.live) by.home->group->arrive(by);
    });
  }
  return d.make([](warp& by) {
    const cluster& group = *by.home->group;
    if ((by.at_cluster_barrier & by.mask) != 0 || by.cluster_phase > group.phase) {
      by.retry(by.mask, wait::turn);
    } else if (by.cluster_phase == 0) {
      fail(by, first_lane(by.mask), "deadlock", "the thread waits at the cluster's barrier without having arrived");
    } else {
      by.known.join(group.completed);
    }
  });
}

struct block_barrier {
  enum reduction_type : i8 { none = -1, count, all, any };
  bool aligned = false;
  bool waits = true;
  reduction_type reduction = none;
  operand result, id, threads, vote;

  void pass(warp& by) const {
    by.past_barrier &= ~by.mask;
    if (reduction == count) {
      for (const u32 lane : each_lane{by.mask}) by.set(result, lane, by.barrier_result.votes);
    } else if (reduction != none) {
      const auto [votes, voters] = by.barrier_result;
      by.set_predicate(result, (reduction == all ? votes == voters : votes != 0) ? all_lanes : 0);
    }
  }

  void arrive(warp& by) const {
    const u32 lane = first_lane(by.mask);
    const u32 number = by.get(id, lane);
    const u32 expected = threads ? by.get(threads, lane) : 0;
    if (number >= block::barrier_count || expected % warp_size != 0 || (threads && expected == 0)) {
      fail(by, lane, "divergence",
           format("barrier %u for %u threads: there are 16 barriers, and they count whole warps", number, expected));
    }
    if (by.at_barrier == 0) {
      by.barrier_votes = 0;
    } else if (number != by.barrier_id || (aligned && by.barrier_pc != by.pc - 1)) {
      fail(by, lane, "divergence", "threads of one warp wait at different barriers",
           format("%s waits\n  at %s", describe_thread(by, first_lane(by.at_barrier)).c_str(),
                  describe_instruction(*by.code, by.barrier_pc).c_str()));
    }
    by.barrier_id = number;
    by.barrier_threads = expected;
    by.barrier_pc = by.pc - 1;
    if (vote) by.barrier_votes += std::popcount(by.predicate(vote) & by.mask);
    if (waits) {
      by.at_barrier |= by.mask;
      by.retry(by.mask, wait::barrier);
    }
    if (!waits || by.at_barrier == by.live) by.home->arrive(by, waits);
  }

  void operator()(warp& by) const {
    const lane_mask lanes = by.mask;
    by.mask = lanes & ~by.past_barrier;
    const lane_mask passing = lanes & by.past_barrier;
    if (by.mask != 0 && (waits || by.gather())) arrive(by);
    by.mask = passing;
    pass(by);
  }
};

}  // namespace

action decode_barrier(decoder& d) {
  if (d.take("cluster")) return cluster_barrier(d);
  if (d.take("warp")) {
    d.take("sync");
    return d.make([members = d.in(0, b32_type)](warp& by) { synchronise_warp(by, members); });
  }
  d.ignore({"cta"});
  block_barrier barrier;
  barrier.aligned = d.take("aligned") || d.name() == "bar";
  const u32 kind = d.take_one({"sync", "arrive", "red"});
  barrier.waits = kind != 1;
  u32 first = 0;
  u32 end = d.argument_count();
  if (kind == 2) {
    barrier.reduction = static_cast<block_barrier::reduction_type>(d.take_one({"popc", "and", "or"}));
    d.take_type();
    barrier.result = d.out(first++, barrier.reduction == block_barrier::count ? b32_type : predicate_type);
    barrier.vote = d.in(--end, predicate_type);
  }
  barrier.id = d.in(first, b32_type);
  if (first + 1 < end) barrier.threads = d.in(first + 1, b32_type);
  return d.make(barrier);
}

}  // namespace sim
