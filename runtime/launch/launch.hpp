// A launch whose caller makes the choices that `launch` would. Tuning and the GEMM library rank and time them.
#pragma once

#include <functional>

#include "work_order.hpp"
#include "workspace.hpp"

namespace mathdx::detail {

struct chosen_launch {
  pipeline_choices choices;
  bool may_give_way = false;               // its split and its cluster are only for speed
  bool may_gather = true;                  // the kernel's types are those of the given inputs
  bool is_checked = false;                 // the caller has checked the matrices, whose inputs may have any arrangement
  std::optional<int> mantissa_bits{};      // in place of the key's; zero forbids slices
  std::function<status()> before_start{};  // for what must not be written until the launch has all its memory
};

// For a kernel with one pipeline. Launches nothing if `memory` only counts.
status launch_as_chosen(const kernel_facts& kernel, const launch_config& config, void** addresses,
                        std::span<const argument> arguments, const chosen_launch& chosen, workspace& memory);

// All that `launch` would choose among for the kernel's first pipeline, its own choice first.
status list_launches(const kernel_facts& kernel, const launch_config& config, std::span<const argument> arguments,
                     std::vector<candidate>& all);

struct foreseen_launch {
  schedule_request request;
  candidate chosen;
  int slices = 0;
};

// Takes a launch's steps but the last, and tells what became of the kernel's first pipeline.
status foresee_launch(const kernel_facts& kernel, const launch_config& config, std::span<const argument> arguments,
                      foreseen_launch& foreseen, const chosen_launch* chosen = nullptr);

}  // namespace mathdx::detail
