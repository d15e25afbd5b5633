// What the tests of forms share: small forms of every kind, and a launch in every way.
#pragma once

#include "device/pipeline/gemm_kernel.hpp"
#include "ways.hpp"

namespace pipelines {

// On sm_90a the first three share an epilogue, and so do the two swapped ones.
inline constexpr descriptor small_forms =
    pipelined<descriptor{.forms = {tile_form(128, 64, 64), tile_form(128, 40, 64), tile_form(64, 48, 64),
                                   tile_form(32, 64, 64), tile_form(16, 64, 128)}}>;
inline constexpr descriptor two_forms = pipelined<descriptor{.forms = {tile_form(128, 48, 64), tile_form(16, 64, 64)}}>;

template <auto Kernel, class... Params, std::size_t... Index>
void run_described(ways& ran, const launch_config& config, const std::function<void()>& check,
                   std::index_sequence<Index...> /*indices*/, Params... params) {
  void* addresses[] = {static_cast<void*>(&params)...};
  const detail::argument arguments[] = {
      detail::describe_argument<Kernel, detail::pipelines_before<Params...>(Index)>(params)...};
  ran.run({detail::describe_kernel<Kernel>(), config, addresses, arguments}, check);
}

// Calls `check` after each launch.
template <auto Kernel, class... Args>
void launch_each_way(ways& ran, const launch_config& config, const std::function<void()>& check, Args... args) {
  [&]<class... Params>(void (*)(Params...)) {
    run_described<Kernel, Params...>(ran, config, check, std::index_sequence_for<Params...>{}, args...);
  }(Kernel);
}

// Of a `kernel_for`.
template <class Kernel>
struct bodyless_ways;

template <descriptor D, class MM, class A, class B, class C>
struct bodyless_ways<kernel_for<D, MM, A, B, C>> : ways {
  using kernel = kernel_for<D, MM, A, B, C>;

  void check(const shaped_case& c) {
    const gemm_kernel described = kernel{};
    const gemm_matrices on(described.product, described.stored, c.problem);
    launch_each_way<kernel::function>(
        *this, {.multiprocessors = c.multiprocessors}, check_of({{on.c, on.expected(c.problem.alpha, c.problem.beta)}}),
        pipeline_of<A, B, C>(on), typename kernel::factor(c.problem.alpha), typename kernel::factor(c.problem.beta));
  }
};

inline host_matrix ones(index_t rows, index_t cols) {
  return host_matrix(rows, cols).map([](support::number, support::position) { return 1; });
}

}  // namespace pipelines
