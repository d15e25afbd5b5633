// A product as pipelines and queues see it.
#pragma once

#include <mathdx/matmul/multiply.hpp>

namespace mathdx::detail {

template <class MM>
struct streamed_product {
  static constexpr operation_plan plan = MM::planned.detail.operation;
  static constexpr int alignment = MM::planned.detail.shared.alignment;
  using threads = typename MM::threads;
  using place_type = typename MM::place_type;
  using accumulator_type = typename MM::accumulator_type;

  // Whether `multiply` returns while WGMMA still reads the stage.
  static constexpr bool is_asynchronous = plan.unit == instruction_family::wgmma && !plan.promotes;

  // `warp` is the caller's in its consumer.
  template <class A, class B, class Values>
  static MATHDX_DEVICE void multiply(const A& a, const B& b, unsigned warp, Values& values) {
    constexpr math_plan math = MM::planned.detail.math;
    constexpr unsigned working_threads = math.tiles.threads();
    const unsigned thread = math.wgmma != no_instruction ? warp * warp_threads : threads::rank();
    if (working_threads == round_up(threads::threads, warp_threads) || thread < working_threads) {
      start_product<math>(values, operand_a<math>(a), operand_b<math>(b), thread);
    }
  }

  template <int Pending>
  static MATHDX_DEVICE void wait() {
    ptx::wgmma_wait<Pending>();
  }
  template <class... Values>
  static MATHDX_DEVICE void finish(Values&... values) {
    wait<0>();
    (renew_values(values.values), ...);
  }
};

}  // namespace mathdx::detail
