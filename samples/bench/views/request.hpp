// What the script asks of an entry point. library.py has the same types.
#pragma once

#include <cuda_bf16.h>

#include <mathdx/mathdx.hpp>

#include "../../../runtime/launch/launch.hpp"
#include "../../../runtime/launch/tuning/tuned_choices.hpp"

namespace bench {

using namespace mathdx;
using brain = __nv_bfloat16;

enum class action : int { launch, describe, list_candidates, launch_candidate, tune };

struct request {
  action what;
  int candidate;  // its place in the list
  cudaStream_t stream;
  const char* answer;  // or the failure's message. It lasts until the next request
};

constexpr descriptor bf16_layer{
    .precision = {bf16, bf16, f32}, .arrangement = {row_major, col_major, row_major}, .with_pipeline = true};

template <descriptor Layer, class Pipeline>
[[mathdx::matmul(mm, Layer)]] __global__ void product(Pipeline p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

// `tune` tells no times, so the script times the candidates itself. The list has a line for each: its estimate in
// microseconds, and its name.
inline status serve_candidates(const request& asked, const detail::kernel_call& call, std::string& answer) {
  const launch_config config{.stream = asked.stream};
  const std::span<const detail::argument> arguments(call.arguments, call.count);
  const detail::kernel_facts* kernel = nullptr;
  std::vector<detail::candidate> all;
  status result = find_kernel(call.kernel, kernel);
  if (result.ok()) result = list_launches(*kernel, config, arguments, all);
  if (!result.ok()) return result;
  if (asked.what == action::launch_candidate) {
    detail::workspace memory(kernel->device, asked.stream);
    return launch_as_chosen(*kernel, config, call.addresses, arguments, {all.at(asked.candidate).choices}, memory);
  }
  detail::foreseen_launch foreseen;
  result = foresee_launch(*kernel, config, arguments, foreseen);
  if (!result.ok()) return result;
  for (const detail::candidate& each : all)
    answer += std::to_string(each.microseconds) + ' ' + spelling_of(name_choice(foreseen.request, each.choices)) + '\n';
  return result;
}

// Returns whether it succeeded.
template <auto Kernel, class... Args>
bool serve(request& asked, const Args&... args) {
  static std::string answer;
  answer.clear();
  const launch_config config{.stream = asked.stream};
  status result;
  if (asked.what == action::launch) {
    result = launch<Kernel>(config, args...);
  } else if (asked.what == action::describe || asked.what == action::tune) {
    if (asked.what == action::tune) result = tune<Kernel>([](const tuning_progress&) {}, config, args...);
    const launch_description chosen = describe_launch<Kernel>(config, args...);
    answer = chosen.text;
    if (result.ok()) result = chosen.status;
    // Later rows are untuned again.
    if (result.ok()) result = clear_tuning();
  } else {
    const auto use = [&](const detail::kernel_call& call) { return serve_candidates(asked, call, answer); };
    result = detail::call_as<Kernel>(Kernel, use, args...);
  }
  if (!result.ok()) answer = result.message();
  asked.answer = answer.c_str();
  return result.ok();
}

template <descriptor Layer = bf16_layer, class Pipeline>
bool serve_product(request& asked, const Pipeline& p) {
  return serve<product<Layer, Pipeline>>(asked, p);
}

}  // namespace bench
