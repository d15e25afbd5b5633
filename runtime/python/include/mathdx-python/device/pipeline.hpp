// A pipeline whose state lies in global memory, since Numba cannot make a parameter __grid_constant__.
#pragma once

#include <mathdx-python/device/product.hpp>

namespace mathdx::linked {

// `place` is memory of the thread's own, which holds a tile from get_tile to end_tile.
template <descriptor D>
class pipeline {
  using mm = detail::matmul<0, D>;
  using prepared = device_pipeline<typename mm::a_value_type, typename mm::b_value_type, void>;
  using tile = decltype(mm::get_tile(std::declval<const prepared&>(), std::declval<void*>(), 0, 0));

  struct open_tile {
    tile running;
    const void* state;  // null once the tile has ended
  };

 public:
  template <int Room>
  static MATHDX_DEVICE void get_tile(void* place, const void* state, void* memory, long long bytes, tile_index a,
                                     tile_index b) {
    static_assert(sizeof(open_tile) <= Room);
    constexpr detail::operation_plan plan = mm::planned.detail.operation;
    constexpr long long needed = plan.memory.needs.fixed_bytes + plan.memory.stages * plan.memory.needs.stage_bytes;
    constexpr unsigned producer = plan.block.consumer_warps();
    product<D>::require_block();
    require_room(bytes >= needed);
    __builtin_assume(__isGlobal(state));
    const prepared& given = *static_cast<const prepared*>(state);
    if constexpr (detail::target_has<detail::capability::tma>) {
      if (threadIdx.x / detail::warp_threads == producer) {
        acquire(given.state.inputs[0].map);
        acquire(given.state.inputs[1].map);
      }
    }
    new (place) open_tile{mm::get_tile(given, memory, a, b, 0), state};
  }

  static MATHDX_DEVICE void reset_tile(void* place, const void* state, tile_index a, tile_index b) {
    MATHDX_REQUIRE(at(place).state == state, the_tile_is_of_another_pipeline);
    at(place).running.reset_tile(a, b, 0);
  }

  static MATHDX_DEVICE void execute(void* place, void* sums) {
    at(place).running.execute(fragment_at<typename mm::accumulator_type::value_type>(sums, typename mm::c_registers{}));
  }

  static MATHDX_DEVICE void end_tile(void* place) {
    open_tile& open = at(place);
    open.running.~tile();
    open.state = nullptr;
  }

 private:
  static MATHDX_DEVICE open_tile& at(void* place) {
    open_tile& open = *static_cast<open_tile*>(place);
    MATHDX_REQUIRE(open.state != nullptr, a_tile_pipeline_is_used_after_its_del);
    return open;
  }

  // TMA may have cached a map that lay at this address before.
  static MATHDX_DEVICE void acquire(const detail::tensor_map& map) {
    asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(&map) : "memory");
  }
};

}  // namespace mathdx::linked
