// A bodyless pipelined kernel for any descriptor and stored types.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <mathdx/mathdx.hpp>

#include "gemm_case.hpp"

namespace pipelines {

using namespace mathdx;
using support::expect;
using support::expect_ok;
using support::host_matrix;

template <descriptor D>
inline constexpr descriptor pipelined = merge(
    descriptor{.precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}, .with_pipeline = true},
    D);

template <descriptor D, class A, class B, class C, class Factor>
[[mathdx::matmul(D)]]
__global__ void gemm(device_pipeline<A, B, C> p, Factor alpha, Factor beta);

template <class A, class B, class C>
auto pipeline_of(const gemm_matrices& on) {
  return make_pipeline(view_of<const A>(on.a), view_of<B>(on.b), view_of<C>(on.c));
}

template <descriptor D, class MM = matmul_type<pipelined<D>>, class A = typename MM::a_value_type,
          class B = typename MM::b_value_type, class C = typename MM::c_value_type>
struct kernel_for {
  using factor = typename MM::accumulator_type::value_type;
  static constexpr auto function = gemm<pipelined<D>, A, B, C, factor>;

  static status run(const gemm_matrices& on, const gemm_case& c) {
    auto p = pipeline_of<A, B, C>(on);
    const launch_config config = c.grid == 0 ? launch_config{} : launch_config{.grid = c.grid};
    const auto alpha = static_cast<factor>(c.alpha);
    const auto beta = static_cast<factor>(c.beta);
    if (!c.chevrons) return launch<function>(config, p, alpha, beta);
    status prepared = prepare<function>(p, config);
    if (prepared.ok()) function<<<p.grid_dim(), p.block_dim(), p.shared_bytes()>>>(p, alpha, beta);
    return prepared;
  }

  operator gemm_kernel() const { return {pipelined<D>, {precision_of<A>, precision_of<B>, precision_of<C>}, run}; }
};

template <descriptor D, class A, class B, class C>
using kernel_storing = kernel_for<D, matmul_type<pipelined<D>>, A, B, C>;

}  // namespace pipelines
