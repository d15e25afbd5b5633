// The schedules that `launch` would weigh for a kernel, with the time of the passes before and after it.
#pragma once

#include <compare>

#include "../schedule/choose.hpp"
#include "method.hpp"

namespace mathdx::detail::gemm {

// What a kernel needs besides its product. Of two kernels, the one with less is taken to be faster in its best form.
struct detour {
  bool widens = false;  // its inputs, so that it multiplies more slowly
  double microseconds = 0;
  int transposed_inputs = 0;
  bool is_general = false;  // it loads more scales than most problems have, in few forms

  auto operator<=>(const detour&) const = default;
};

detour detour_of(const problem& task, const method& how);

// In all forms of the kernel whose first form is `first`. Their workspaces are not counted.
std::vector<algorithm> list_algorithms(const std::shared_ptr<const setting>& where, const method& first);

// It has no worker if the device cannot run the cluster.
schedule schedule_of(const algorithm& chosen);
// Infinite in that case.
double estimate_seconds(const algorithm& chosen);

int count_stages(const method& how);
// Whether the stages hold what a block receives when the parts of a split k meet in a cluster.
bool has_room_to_join(const algorithm& chosen);

}  // namespace mathdx::detail::gemm
