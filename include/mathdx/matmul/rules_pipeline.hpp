// The rules for a pipeline's keys.
#pragma once

#include <mathdx/core/fault.hpp>
#include <mathdx/matmul/shared_plan.hpp>

namespace mathdx::detail {

inline constexpr number max_pipeline_extent = 512;
inline constexpr number max_cluster_blocks = 4;
inline constexpr number max_split_k = 64;

// `owner` is a pipeline or a queue.
constexpr void check_stages(const descriptor& d, const char* owner, fault_list& faults) {
  if (d.execution.value != per_block) {
    faults.add({"pipeline",
                {d.execution},
                "execution is %0, but %1 needs per_block",
                {d.execution.value == per_warp ? "per_warp" : "per_thread", owner}});
  }
  check_range("pipeline-depth", d.pipeline_depth, 2, max_pipeline_depth, faults);
}

constexpr void check_queues(const descriptor& d, fault_list& faults) {
  check_stages(d, "a queue ('pipeline_depth')", faults);
  if (shares_plain_layouts(d) && d.execution.value != per_thread) {
    const char* key =
        d.leading_dimension.state != presence::absent ? d.leading_dimension.name : d.shared_leading_dimension.name;
    faults.add({"pipeline",
                {key},
                "'pipeline_depth' makes queues, whose stages have the suggested layouts; remove '%0'",
                {key}});
  }
  if (d.shared.value == shared_abc || d.shared.value == shared_none) {
    faults.add({"pipeline",
                {d.shared},
                "'pipeline_depth' makes queues of A and B, so 'shared' must be shared_ab, shared_a or shared_b"});
  }
}

constexpr void check_without_pipeline(const descriptor& d, fault_list& faults) {
  const char* needs_pipeline = nullptr;
  const auto consider = [&](const auto& key) {
    if (needs_pipeline == nullptr && key.state != presence::absent) needs_pipeline = key.name;
  };
  if (!has_queues(d)) consider(d.pipeline_depth);
  consider(d.enable_input_streaming);
  consider(d.cluster);
  consider(d.schedule);
  consider(d.split_k);
  consider(d.b_operands);
  consider(d.batch_invariant);
  if (needs_pipeline == nullptr) {
    if (has_queues(d)) check_queues(d, faults);
    return;
  }
  faults.add({"pipeline",
              {needs_pipeline},
              "'%0' is a key of pipelines; add '.with_pipeline = true', or remove it",
              {needs_pipeline}});
}

constexpr void check_cluster(const descriptor& d, fault_list& faults) {
  if (!d.cluster.given()) return;
  const number extents[] = {d.cluster.m, d.cluster.n};
  for (int i = 0; i < 2; ++i) {
    if (extents[i] == 1 || extents[i] == 2 || extents[i] == 4) continue;
    faults.add(
        {"cluster", {d.cluster, i}, "cluster.%0 is %1, but must be 1, 2 or 4", {i == 0 ? "m" : "n", extents[i]}});
    return;
  }
  if (d.cluster.m * d.cluster.n <= max_cluster_blocks) return;
  faults.add({"cluster",
              {d.cluster},
              "cluster is %0 x %1 blocks, but may have at most %2; {2, 2} would pass",
              {d.cluster.m, d.cluster.n, max_cluster_blocks}});
}

constexpr void check_pipeline(const descriptor& d, fault_list& faults) {
  const auto refuse = [&](const auto& key, const char* because) {
    if (key.state == presence::absent) return;
    const key_place place{key};
    faults.add({"pipeline", place, "a pipeline takes no '%0', because %1; remove it", {place.key, because}});
  };
  refuse(d.shared, "its stages are its shared memory");
  refuse(d.leading_dimension, "each matrix brings its own");
  refuse(d.shared_leading_dimension, "its stages have the suggested layouts");
  check_stages(d, "a pipeline", faults);
  check_range("split-k", d.split_k, 1, max_split_k, faults);
  check_range("b-operands", d.b_operands, 1, 2, faults);
  check_cluster(d, faults);
}

constexpr void check_pipeline_tile(const descriptor& d, fault_list& faults) {
  if (greater(d.size.m, d.size.n) <= max_pipeline_extent) return;
  const bool is_m = d.size.m > max_pipeline_extent;
  faults.add(
      {"size",
       {d.size, is_m ? 0 : 1},
       "%0 is %1, but a pipeline's 'size' is its tile, with m and n of at most %2; the matrices may be of any size",
       {is_m ? "m" : "n", is_m ? d.size.m : d.size.n, max_pipeline_extent}});
}

}  // namespace mathdx::detail
