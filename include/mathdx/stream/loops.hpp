// The loops that feed a pipeline's products. The host pass runs none, and is spared the reading.
#pragma once

#include <mathdx/stream/stages.hpp>
#ifdef __CUDA_ARCH__
#include <mathdx/stream/for_each_tile.hpp>
#include <mathdx/stream/multistage.hpp>
#include <mathdx/stream/specialised_loop.hpp>
#endif

namespace mathdx::detail {

#ifdef __CUDA_ARCH__
template <class Pipeline, class... Functors>
using inputs_of =
    std::conditional_t<Pipeline::reads_views, view_inputs<Pipeline>, pipeline_inputs<Pipeline, Functors...>>;
template <class Op, class Inputs>
using loop_of_one_tile =
    std::conditional_t<stages<Op>::by_tma, specialised_loop<Op, Inputs>, multistage_loop<Op, Inputs>>;
#else
template <class...>
struct device_only {
  template <class... Args>
  MATHDX_DEVICE explicit device_only(const Args&... /*args*/) {}
};
template <class... Args>
using inputs_of = device_only<Args...>;
template <class... Args>
using loop_of_one_tile = device_only<Args...>;
template <class... Args>
using loop_over_tiles = device_only<Args...>;
#endif

}  // namespace mathdx::detail
