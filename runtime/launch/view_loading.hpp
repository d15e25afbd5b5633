// Chooses how each input of a pipeline that has views, or a queue's view, reaches its stages.
#pragma once

#include "device.hpp"

namespace mathdx::detail {

struct way_of_loading {
  load_way way;
  const char* slowed_by = nullptr;  // what keeps it from a faster one
};

// The input as its loaders see it: the view, or a plain matrix or its repacked copy.
view_state loaded_view(const pipeline_state& p, int input);

way_of_loading choose_way(const pipeline_state& p, int input, const operation_plan& op);

// For an argument that is a queue's source, and a view.
way_of_loading choose_way(const argument& given, const kernel_facts& kernel);

// How often each stored value appears in the view, on average. Only those of patches are known to repeat.
double repeats_in(const view_state& view);

// Whether all warps of the producer can copy each step of this A together.
bool can_share_rows(const view_state& view, const stage_format& stage, const input_loading& loading);

}  // namespace mathdx::detail
