// The names by which a tuning file knows GPUs and kernels.
#pragma once

#include "../device.hpp"

namespace mathdx::detail {

status name_gpu(int ordinal, std::string& name);

// Those of this machine, the current one first.
status name_local_gpus(std::vector<std::string>& names);

struct kernel_names {
  std::string gpu;
  // One word: the function's name, and a digest of its template arguments, parameters and plans. It stays the same
  // from build to build.
  std::string kernel;
};

status name_kernel(const kernel_facts& kernel, kernel_names& names);

}  // namespace mathdx::detail
