// The steps of `tune`: check the call, pick candidates, time them on copies, and remember the fastest.
#include "../capture.hpp"
#include "../launch.hpp"
#include "../operands.hpp"
#include "call_copies.hpp"
#include "entrants.hpp"
#include "progress_line.hpp"
#include "thrown_status.hpp"
#include "tuned_choices.hpp"

namespace mathdx::detail {
namespace {

void require_tunable(const kernel_facts& kernel, std::span<const argument> arguments) {
  const auto pipelines =
      std::ranges::count_if(arguments, [](const argument& each) { return each.pipeline != nullptr; });
  if (pipelines != 1) refuse_to_tune("the kernel takes ", pipelines, " pipelines, but tuning needs exactly one");
  if (!kernel.has(hides_writes)) return;
  refuse_to_tune("the kernel may write memory that no argument points into, so trial runs could harm it: a __device__ ",
                 "variable or a surface, what a pointer that is stored in memory or made of an integer leads to, or ",
                 "what a function of another file writes; pass it as an argument, or make what is only read const");
}

// Long runs need fewer rounds, since their times vary little.
timing_effort effort_for(const std::vector<candidate>& entrants, int most_runs) {
  constexpr double budget_microseconds = 1e6;
  double round_microseconds = 1;
  for (const candidate& each : entrants) round_microseconds += each.microseconds;
  timing_effort effort{.most_runs = most_runs};
  const double affordable = budget_microseconds / round_microseconds - stopwatch::trial_rounds;
  effort.rounds = static_cast<int>(clamped<double>(affordable, 1, effort.rounds));
  return effort;
}

class tuner {
 public:
  tuner(const kernel_facts& kernel, const kernel_call& call, const launch_config& config)
      : kernel_(kernel), call_(call), config_(config), arguments_(call.arguments, call.count) {}

  // Returns the message of a success.
  std::string run(const void* delay_kernel, progress_listener listener) {
    require_tunable(kernel_, arguments_);
    throw_if_failed(foresee_launch(kernel_, config_, arguments_, foreseen_));
    const status waited = wait_for_inputs(config_.stream);
    if (waited.code() == status_code::invalid_argument) refuse_to_tune(waited.message());
    throw_if_failed(waited);

    // The choice would also stand for launches that have the memory to repack.
    const auto lacks_copy = [&](const argument& each) { return each.pipeline != nullptr && gathers(*each.pipeline); };
    if (foreseen_.request.size.groups == 0 && std::ranges::any_of(arguments_, lacks_copy))
      return "the inputs are gathered element by element for lack of a workspace, so nothing was timed";

    if (foreseen_.slices > 0) return "the product comes from i8 slices, which leave no choice, so nothing was timed";

    std::vector<candidate> all;
    throw_if_failed(list_launches(kernel_, config_, arguments_, all));
    const std::vector<candidate> entrants = pick_entrants(all, [&](const candidate& each) { return can_run(each); });
    if (entrants.size() < 2) return "the launch has only one way to run, so nothing was timed";

    std::vector<double> seconds = time(entrants, delay_kernel, listener);
    // Within the noise the estimate's choice stays, so that two tunings seldom give different bits.
    constexpr double noise = 0.005;
    seconds[0] *= 1 - noise;
    remember_choice(foreseen_.request, entrants[std::ranges::min_element(seconds) - seconds.begin()].choices);
    return {};
  }

 private:
  static chosen_launch as_chosen(const candidate& each) { return {.choices = each.choices, .may_give_way = true}; }

  // A split may need more than the user's workspace has.
  bool can_run(const candidate& each) const {
    const chosen_launch chosen = as_chosen(each);
    foreseen_launch foreseen;
    return foresee_launch(kernel_, config_, arguments_, foreseen, &chosen).ok() &&
           foreseen.chosen.choices == each.choices;
  }

  std::vector<double> time(const std::vector<candidate>& entrants, const void* delay_kernel,
                           progress_listener listener) const {
    stopwatch watch(pacing::behind_delay, require_of_cuda, delay_kernel);
    call_copies copies(kernel_.device, call_, watch.stream());
    watch.lead_batches_with([&] { copies.refresh(); });
    std::vector<stopwatch::contestant> runs;
    runs.reserve(entrants.size());
    for (const candidate& each : entrants) {
      runs.emplace_back([&, chosen = as_chosen(each)](int set, cudaStream_t stream) {
        copies.aim_call(set);
        launch_config config = config_;
        config.stream = stream;
        workspace memory(kernel_.device, stream);
        throw_if_failed(launch_as_chosen(kernel_, config, call_.addresses, arguments_, chosen, memory));
      });
    }
    progress_line line(subject());
    const auto report = [&](std::int64_t done, std::int64_t total) {
      const tuning_progress progress{static_cast<int>(done), static_cast<int>(total)};
      if (listener.goes_on == nullptr) return line.show(progress);
      if (!listener.goes_on(listener.context, progress))
        throw thrown_status({status_code::cancelled, "tuning was cancelled"});
    };
    return watch.time(runs, copies.input_sets(), effort_for(entrants, copies.most_runs()), report);
  }

  std::string subject() const {
    const std::string problem = tuning_key_of(foreseen_.request).problem;
    return problem.substr(problem.find('=') + 1);
  }

  const kernel_facts& kernel_;
  const kernel_call& call_;
  const launch_config& config_;
  std::span<const argument> arguments_;
  foreseen_launch foreseen_;
};

}  // namespace

status MATHDX_VERSION_NAME::tune_kernel(const kernel_call& call, const launch_config& config, const void* delay_kernel,
                                        progress_listener listener) {
  const kernel_facts* kernel = nullptr;
  MATHDX_TRY(find_kernel(call.kernel, kernel));
  const relaxed_capture_mode beside_captures;
  return status_of([&] { return tuner(*kernel, call, config).run(delay_kernel, listener); });
}

}  // namespace mathdx::detail
