// How a pipeline with `mantissa_bits` takes the product that `launch` made for it from i8 slices.
#pragma once

#include <mathdx/abi/pipeline_state.hpp>
#include <mathdx/tile/load.hpp>

namespace mathdx {
namespace detail {

// Earlier kernels of the same launch write it.
MATHDX_DEVICE bool is_good(const sliced_product* product) {
  if constexpr (target_has<capability::early_start>) ptx::wait_for_earlier_grids();
  return product->is_good;
}

template <class Tile, class Values>
MATHDX_DEVICE void load_sliced(const sliced_product& product, const Tile& tile, Values& to) {
  using own_layout = typename Values::register_layout;
  if (!own_layout::is_thread_active()) return;
  read_values<own_layout>(tile.of(product.values), [&](int i, auto x) MATHDX_LAMBDA { to[i] = convert<double>(x); });
}

}  // namespace detail

// In a kernel: whether the pipeline's product came from i8 slices, and not from its own K loop. All threads agree.
template <class Pipeline>
MATHDX_DEVICE bool is_sliced(const Pipeline& pipeline) {
  return pipeline.state.sliced != nullptr && detail::is_good(pipeline.state.sliced);
}

}  // namespace mathdx
