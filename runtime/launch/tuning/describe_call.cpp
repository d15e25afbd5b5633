// `describe_launch`.
#include <mathdx/launch/tuning_runtime.hpp>

#include "../launch.hpp"
#include "tuned_choices.hpp"

namespace mathdx::detail {

launch_description MATHDX_VERSION_NAME::describe_call(const kernel_call& call, const launch_config& config) {
  const kernel_facts* kernel = nullptr;
  foreseen_launch foreseen;
  status result = find_kernel(call.kernel, kernel);
  if (result.ok()) result = foresee_launch(*kernel, config, {call.arguments, call.arguments + call.count}, foreseen);
  if (!result.ok()) return {std::move(result)};
  const named_choice choice = name_choice(foreseen.request, foreseen.chosen.choices);
  return {.status = std::move(result),
          .tile = choice.tile,
          .schedule = choice.schedule,
          .cluster = choice.cluster,
          .split_k = foreseen.chosen.work.splits,
          .slices = foreseen.slices,
          .is_tuned = find_tuned_choice(foreseen.request) == choice,
          .text = spelling_of(choice)};
}

}  // namespace mathdx::detail
