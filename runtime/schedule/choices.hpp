// What may differ between two launches of one kernel on one problem.
#pragma once

#include <mathdx/core/values.hpp>

namespace mathdx::detail {

struct pipeline_choices {
  mn<int> cluster{1, 1};
  int splits = 1;
  bool splits_every_tile = false;  // or else those of the last, partial wave
  int raster_rows = 0;             // zero leaves it to the schedule
  ab<bool> repacks{};              // even an input that could stream

  bool operator==(const pipeline_choices&) const = default;
};

}  // namespace mathdx::detail
