// The rules for a pipeline's keys.
#pragma once

#include <mathdx/describe/fault.hpp>
#include <mathdx/describe/shared_plan.hpp>

namespace mathdx::detail {

inline constexpr number max_pipeline_extent = 512;
inline constexpr number max_cluster_blocks = 4;
inline constexpr number max_split_k = 64;

constexpr void check_without_pipeline(const descriptor& d, fault_list& faults) {
  const char* needs_pipeline = nullptr;
  const auto consider = [&](const auto& key) {
    if (needs_pipeline == nullptr && key.state != presence::absent) needs_pipeline = key.name;
  };
  consider(d.pipeline_depth);
  consider(d.enable_input_streaming);
  consider(d.cluster);
  consider(d.schedule);
  consider(d.split_k);
  if (needs_pipeline == nullptr) return;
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
        {"cluster", {d.cluster.name, i}, "cluster.%0 is %1, but must be 1, 2 or 4", {i == 0 ? "m" : "n", extents[i]}});
    return;
  }
  if (d.cluster.m * d.cluster.n <= max_cluster_blocks) return;
  faults.add({"cluster",
              {d.cluster.name},
              "cluster is %0 x %1 blocks, but may have at most %2; {2, 2} would pass",
              {d.cluster.m, d.cluster.n, max_cluster_blocks}});
}

constexpr void check_pipeline(const descriptor& d, fault_list& faults) {
  const auto refuse = [&](const auto& key, const char* because) {
    if (key.state == presence::absent) return;
    faults.add({"pipeline", {key.name}, "a pipeline takes no '%0', because %1; remove it", {key.name, because}});
  };
  refuse(d.shared, "its stages are its shared memory");
  refuse(d.leading_dimension, "each matrix brings its own");
  if (d.execution.value != per_block) {
    faults.add({"pipeline",
                {d.execution.name},
                "execution is %0, but a pipeline needs per_block",
                {d.execution.value == per_warp ? "per_warp" : "per_thread"}});
  }
  const auto within = [&](const char* tag, const auto& key, number least, number most) {
    if (!key.given() || (key.value >= least && key.value <= most)) return;
    faults.add({tag,
                {key.name, 0},
                "%0 is %1, but must be from %2 to %3",
                {key.name, key.value, least, most},
                clamped(key.value, least, most)});
  };
  within("pipeline-depth", d.pipeline_depth, 2, max_pipeline_depth);
  within("split-k", d.split_k, 1, max_split_k);
  check_cluster(d, faults);
}

constexpr void check_pipeline_tile(const descriptor& d, fault_list& faults) {
  if (greater(d.size.m, d.size.n) <= max_pipeline_extent) return;
  const bool is_m = d.size.m > max_pipeline_extent;
  faults.add(
      {"size",
       {d.size.name, is_m ? 0 : 1},
       "%0 is %1, but a pipeline's 'size' is its tile, with m and n of at most %2; the matrices may be of any size",
       {is_m ? "m" : "n", is_m ? d.size.m : d.size.n, max_pipeline_extent}});
}

}  // namespace mathdx::detail
