// Lists the forms, clusters and splits of k that a launch could take, and chooses among them by the estimate.
#pragma once

#include <climits>
#include <optional>
#include <span>
#include <vector>

#include "schedule.hpp"

namespace mathdx::detail {

// More partial results than this have left the L2 cache before they are read.
inline constexpr number most_split_workspace = number{32} << 20;

struct open_choices {
  pipeline_choices given{};      // for what is not open
  unsigned forms = 1;            // a bit for each that may be taken
  unsigned fitting_forms = ~0U;  // those that could, wherever the matrices lay
  bool may_pair = false;         // in place of the given cluster, which is then one block
  bool may_split = false;        // in a workspace, in place of the given split
  bool may_join = false;         // the same in a cluster
  int most_splits = INT_MAX;
  number shared_bytes = INT_MAX;  // that stages may fill

  bool operator==(const open_choices&) const = default;
};

struct candidate {
  pipeline_choices choices;
  schedule work;
  double microseconds = 0;
};

// `forms` is the one plan of a pipeline that has a tile. The result is sorted, the fastest first.
std::vector<candidate> list_candidates(std::span<const operation_plan> forms, const problem_size& size,
                                       const open_choices& open, const gpu_share& gpu);

// The first of that list, without making it. Nothing if no cluster fits.
std::optional<candidate> choose_candidate(std::span<const operation_plan> forms, const problem_size& size,
                                          const open_choices& open, const gpu_share& gpu);

}  // namespace mathdx::detail
