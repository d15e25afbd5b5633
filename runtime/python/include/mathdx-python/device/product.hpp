// A product whose threads are numbered as in nvmath-python.
#pragma once

#include <mathdx-python/device/arrays.hpp>

namespace mathdx::linked {

// With a `block_dim` of one dimension only threadIdx.x counts, so each row of a larger block has a product of its own.
template <descriptor D>
struct product : detail::matmul<0, D> {
  using base = detail::matmul<0, D>;
  static constexpr int x = base::block_dim.x, y = base::block_dim.y, z = base::block_dim.z;

  static constexpr detail::group_plan grouping() {
    detail::group_plan group = base::planned.detail.group;
    group.is_flat |= y * z == 1;
    return group;
  }
  using threads = detail::group<grouping()>;
  using c_registers = detail::register_layout<base::planned.detail.operation.tiles, grouping()>;
  using accumulator_type = accumulator<typename base::accumulator_type::value_type, base::planned.detail.math.formats.c,
                                       c_registers, typename base::place_type>;

  static MATHDX_DEVICE void require_block() {
    MATHDX_REQUIRE(suits_block(), the_block_does_not_suit_the_block_dim_of_the_matmul);
  }

  template <class... Args>
  static MATHDX_DEVICE void execute(Args&&... args) {
    require_block();
    detail::executor<product>::template run<false>(args...);
  }

  // In a loop the loads are on the critical path, so what cannot make them write amiss is tested after them. The GPU
  // itself refuses an access that breaks the promise of `alignment`.
  template <class From, class To>
  static MATHDX_DEVICE void copy(const From& from, const To& to, int alignment, bool from_fits = true) {
    if constexpr (To::layout_type::global) {
      require_room(from_fits);
      require_block();
    }
    detail::copy_by<threads>(from, to, alignment);
    require_room(from_fits);
    require_block();
  }

  template <class From, class To>
  static MATHDX_DEVICE void copy_fragment(const From& from, To&& to, int alignment) {
    require_block();
    mathdx::copy_fragment(from, to, alignment);
  }

  template <class T, class Layout>
  static MATHDX_DEVICE void clear(fragment<T, Layout>& values) {
    values.clear();
  }
  template <class T, class Layout>
  static MATHDX_DEVICE void clear(const tensor<T, Layout>& t) {
    require_block();
    if (!threads::member()) return;
    detail::share_runs<detail::extents{Layout::rows, Layout::cols}, Layout::order, 1>(
        detail::copiers<threads::threads>{threads::rank()},
        [&](int row, int col) MATHDX_LAMBDA { detail::write_element(t, row, col, 0); });
  }

  static MATHDX_DEVICE bool is_index_in_bounds(long long index) {
    const detail::position at = c_registers::at(static_cast<int>(index));
    return index >= 0 && index < c_registers::size && c_registers::is_thread_active() && at.row < base::m &&
           at.col < base::n;
  }

 private:
  static MATHDX_DEVICE bool suits_block() {
    constexpr detail::math_plan math = base::planned.detail.math;
    constexpr int launched = base::planned.launch_threads;
    // The threads that must lie together in each row.
    constexpr int unit = math.wgmma != detail::no_instruction ? detail::warpgroup_threads
                         : math.mma != detail::no_instruction ? detail::warp_threads
                                                              : 1;
    const bool has_one_row = blockDim.y * blockDim.z == 1;
    if constexpr (base::with_pipeline) {
      return blockDim.x == launched && has_one_row;
    } else if constexpr (y * z == 1) {
      return (base::static_block_dim ? blockDim.x == x : blockDim.x >= x) && (has_one_row || blockDim.x % unit == 0);
    } else if constexpr (base::static_block_dim) {
      return blockDim.x == x && blockDim.y == y && blockDim.z == z;
    } else {
      return blockDim.x == x && (z == 1 ? blockDim.y >= y && blockDim.z == 1 : blockDim.y == y && blockDim.z >= z);
    }
  }
};

}  // namespace mathdx::linked
