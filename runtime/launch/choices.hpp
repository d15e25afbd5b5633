// A launch whose caller makes the choices that `launch` would. The GEMM library ranks and tunes them.
#pragma once

#include "workspace.hpp"

namespace mathdx::detail {

struct pipeline_choices {
  mn<int> cluster{1, 1};
  int splits = 1;
  bool splits_every_tile = false;  // or else those of the last, partial wave
  int raster_rows = 0;             // zero leaves it to the schedule
  ab<bool> repacks{};              // even an input that could stream

  bool operator==(const pipeline_choices&) const = default;
};

// For a kernel with one pipeline, whose inputs may have any arrangement. Launches nothing if `memory` only counts.
status launch_as_chosen(const kernel_facts& kernel, void** addresses, const argument& pipeline,
                        const pipeline_choices& choices, workspace& memory);

}  // namespace mathdx::detail
