// Times the ways in which a launch could run, and keeps the fastest for later launches and processes.
#pragma once

#include <mathdx/launch/delay.hpp>
#include <mathdx/launch/launch.hpp>
#include <mathdx/launch/parameter.hpp>
#include <mathdx/launch/tuning_runtime.hpp>

namespace mathdx {
namespace detail {

// Returns use(kernel_call).
template <auto Kernel, class Use, class... Params, std::size_t... Index>
auto call_with(Use use, std::index_sequence<Index...> /*indices*/, Params... params) {
  if constexpr (is_bodyless<Kernel> && requires { drop_unread_inputs(params...); }) drop_unread_inputs(params...);
  // One more each, so that the arrays exist for a kernel without parameters.
  void* addresses[] = {static_cast<void*>(&params)..., nullptr};
  argument arguments[] = {describe_argument<Kernel, pipelines_before<Params...>(Index)>(params)..., {}};
  const parameter parameters[] = {describe_parameter<Params>()..., {}};
  return use(kernel_call{describe_kernel<Kernel>(), addresses, arguments, parameters, sizeof...(Params)});
}

template <auto Kernel, class Use, class... Params, class... Args>
auto call_as(void (* /*kernel*/)(Params...), Use use, Args&&... args) {
  if constexpr (check_call<Args&&...>(static_cast<void (*)(Params...)>(nullptr))) {
    return call_with<Kernel, Use, Params...>(use, std::index_sequence_for<Params...>{}, std::forward<Args>(args)...);
  } else {
    return decltype(use(kernel_call{})){};
  }
}

template <auto Kernel, class... Args>
status tune_as(progress_listener listener, const launch_config& config, Args&&... args) {
  const auto use = [&](const kernel_call& call) { return tune_kernel(call, config, delay_kernel<Kernel>(), listener); };
  return call_as<Kernel>(Kernel, use, std::forward<Args>(args)...);
}

template <class Listener>
bool tell_listener(void* listener, const tuning_progress& progress) {
  Listener& typed = *static_cast<Listener*>(listener);
  if constexpr (std::is_void_v<decltype(typed(progress))>) {
    typed(progress);
    return true;
  } else {
    return static_cast<bool>(typed(progress));
  }
}

}  // namespace detail

// Takes what `launch` takes, and runs the kernel on copies of all that it may write. It waits for the stream, and
// shows its progress on standard error.
template <auto Kernel, class... Args, bool PerThread = detail::null_is_per_thread>
status tune(launch_config config, Args&&... args) {
  config.stream = detail::explicit_stream(config.stream, PerThread);
  return detail::tune_as<Kernel>({}, config, std::forward<Args>(args)...);
}

// The same, but it prints nothing. It calls listener(tuning_progress), which may return false to cancel.
template <auto Kernel, class Listener, class... Args, bool PerThread = detail::null_is_per_thread>
  requires std::is_invocable_v<Listener&, const tuning_progress&>
status tune(Listener listener, launch_config config, Args&&... args) {
  config.stream = detail::explicit_stream(config.stream, PerThread);
  return detail::tune_as<Kernel>({detail::tell_listener<Listener>, static_cast<void*>(&listener)}, config,
                                 std::forward<Args>(args)...);
}

// What such a launch would choose for the kernel's first pipeline. It launches nothing.
template <auto Kernel, class... Args>
launch_description describe_launch(const launch_config& config, Args&&... args) {
  const auto use = [&](const detail::kernel_call& call) { return detail::describe_call(call, config); };
  return detail::call_as<Kernel>(Kernel, use, std::forward<Args>(args)...);
}

}  // namespace mathdx
