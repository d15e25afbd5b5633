// Chooses how the scales and zeros that travel in a stage get there.
#pragma once

#include <mathdx/abi/operation_plan.hpp>
#include <mathdx/abi/pipeline_state.hpp>

namespace mathdx::detail {

struct way_of_factors {
  bool can_stream = false;  // they are copied beside the boxes of TMA, if there are any
  bool in_chunks = false;
  const char* slowed_by = nullptr;  // where that costs much, and the user can change it
};

way_of_factors choose_factor_way(const view_state& view, int input, const operation_plan& op);

}  // namespace mathdx::detail
