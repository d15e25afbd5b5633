#include "kernels.hpp"

#include <mathdx/mathdx.hpp>

namespace slices_test {

using namespace mathdx;

constexpr descriptor full{.size = {64, 64, 16},
                          .precision = f64,
                          .arrangement = {row_major, col_major, row_major},
                          .with_pipeline = true,
                          .mantissa_bits = 53};
constexpr descriptor few_bits{.precision = f64,
                              .arrangement = {col_major, row_major, col_major},
                              .with_pipeline = true,
                              .forms = {tile_form(64, 32, 16), tile_form(32, 32, 16, ping_pong)},
                              .mantissa_bits = 20};

template <descriptor D, class A>
[[mathdx::matmul(mm, D)]] __global__ void product(device_pipeline<A, double, double> p, int* was_sliced) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.store(tile.c());
    if (tile.thread_rank() == 0) *was_sliced = is_sliced(p) ? 1 : 0;
  });
}

[[mathdx::matmul(merge(full, {.size = {32, 32, 16}, .split_k = 2, .mantissa_bits = 30}))]]
__global__ void blended(device_pipeline<double> p, double alpha, double beta);

template <class A>
auto pipeline_of(const operands& on) {
  return make_pipeline(on.a.as<A>(), on.b.as<double>(), on.c.as<double>());
}

template <descriptor D, class A>
struct calls {
  static status launch(const launch_config& config, const operands& on) {
    return mathdx::launch<product<D, A>>(config, pipeline_of<A>(on), on.was_sliced);
  }
  static std::size_t workspace_bytes(const launch_config& config, const operands& on) {
    return mathdx::workspace_bytes<product<D, A>>(config, pipeline_of<A>(on), on.was_sliced);
  }
  static launch_description describe(const launch_config& config, const operands& on) {
    return describe_launch<product<D, A>>(config, pipeline_of<A>(on), on.was_sliced);
  }
  static status prepare_and_run(const launch_config& config, const operands& on) {
    auto p = pipeline_of<A>(on);
    status prepared = prepare<product<D, A>>(p, config);
    if (prepared.ok()) product<D, A><<<p.grid_dim(), p.block_dim(), p.shared_bytes()>>>(p, on.was_sliced);
    return prepared;
  }
  static status tune(const launch_config& config, const operands& on) {
    return mathdx::tune<product<D, A>>(config, pipeline_of<A>(on), on.was_sliced);
  }

  static kernel all() {
    constexpr descriptor d = D;
    return {static_cast<int>(d.mantissa_bits.value),
            detail::format_in<A>.part,
            d.arrangement,
            launch,
            workspace_bytes,
            describe,
            prepare_and_run,
            tune};
  }
};

kernel full_kernel() { return calls<full, double>::all(); }
kernel short_kernel() { return calls<few_bits, float>::all(); }

status blend(const launch_config& config, const operands& on, double alpha, double beta) {
  return launch<blended>(config, pipeline_of<double>(on), alpha, beta);
}

}  // namespace slices_test
