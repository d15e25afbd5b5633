// Chooses how each input of a pipeline that has views, or a queue's view, reaches its stages.
#pragma once

#include "device.hpp"

namespace mathdx::detail {

struct way_of_loading {
  load_way way;
  const char* slowed_by = nullptr;  // what keeps it from a faster one
};

// `loader` is the fastest that the kernel has. A group of rows `starts_anywhere`.
way_of_loading choose_way(const view_state& view, const stage_format& stage, loader_kind loader, architecture sm,
                          bool starts_anywhere);

// The input as its loaders see it: the view, or a plain matrix or its repacked copy.
view_state loaded_view(const pipeline_state& p, int input);

way_of_loading choose_way(const pipeline_state& p, int input, const operation_plan& op);

// Calls visit(view) on each that an argument has.
template <class Visit>
void for_each_view(const argument& given, Visit visit) {
  if (given.source != nullptr && given.source->is_view) visit(static_cast<viewed_source&>(*given.source).view);
  for (int i = 0; given.pipeline != nullptr && i <= output_view; ++i) {
    if (is_view(*given.pipeline, i)) visit(with_views(*given.pipeline).views[i]);
  }
}

// The matrix in TMA's elements, which are bytes where the stage holds stored bits.
raw_matrix in_bytes(raw_matrix stored);

}  // namespace mathdx::detail
