// The type of the object that [[mathdx::matmul]] declares.
#pragma once

#include <mathdx/kernel/enter.hpp>
#include <mathdx/kernel/turns.hpp>
#include <mathdx/matmul/execute.hpp>
#include <mathdx/matmul/join.hpp>
#include <mathdx/matmul/queues.hpp>
#include <mathdx/matmul/runner.hpp>
#include <mathdx/matmul/shared_tensors.hpp>
#include <mathdx/matmul/traits.hpp>
#include <mathdx/tile/copy.hpp>

namespace mathdx {
namespace detail {

template <int Index, auto... Ds>
struct MATHDX_KIND("product") matmul : traits<nth_of<Index>(Ds...), Index, Ds...> {
  using matmul::traits::planned;
  using product_type = matmul;
  using threads = group<planned.detail.group>;
  using c_registers =
      register_layout<planned.detail.operation.tiles, planned.detail.group, triangle_in(planned.detail.operation)>;
  using place_type =
      tile_place<planned.detail.operation.tile.m, planned.detail.operation.tile.n,
                 std::conditional_t<
                     matmul::with_pipeline,
                     current_tile<planned.detail.group.block_warps, planned.detail.operation.memory.pipeline>, void>>;
  using accumulator_type =
      accumulator<value_type<planned.detail.math.accumulator>, planned.detail.math.formats.c, c_registers, place_type>;

#ifdef __NVCC__
  [[no_unique_address]] shared_key<matmul> shared;  // nvcc's device code cannot call a static data member
#else
  static constexpr shared_key<matmul> shared{};
#endif

  template <class T = void>
  MATHDX_OPERATION("product.extra_shared")
  static MATHDX_DEVICE T* extra_shared() { return reinterpret_cast<T*>(dynamic_shared_memory()); }

  MATHDX_OPERATION("product.thread_rank")
  static MATHDX_DEVICE int thread_rank() {
    ask_tile<"thread_rank()">();
    return static_cast<int>(threads::rank_or_beyond());
  }
  MATHDX_OPERATION("product.product_index")
  static MATHDX_DEVICE int product_index() {
    ask_tile<"product_index()">();
    return static_cast<int>(threads::index());
  }
  MATHDX_OPERATION("product.sync")
  static MATHDX_DEVICE void sync() {
    ask_tile<"sync()">();
    threads::sync();
  }
  MATHDX_OPERATION("product.copy_wait")
  static MATHDX_DEVICE void copy_wait() {
    ask_tile<"copy_wait()">();
    wait_for_copies<threads>();
  }
  template <class From, class To>
  MATHDX_OPERATION("product.copy")
  static MATHDX_DEVICE void copy(const From& from, const To& to, int alignment = 1) {
    ask_tile<"copy(from, to)">();
    copy_by<threads>(from, to, alignment);
  }

  // Not deduced, or nvcc would refuse a `decltype` of the call outside device code.
  using new_accumulator = std::conditional_t<(matmul::form_count > 0), answer<silent_members>, accumulator_type>;
  MATHDX_OPERATION("product.get_accumulator")
  static MATHDX_DEVICE new_accumulator get_accumulator() {
    ask_tile<"get_accumulator()">();
    return {};
  }
  MATHDX_OPERATION("product.suggest_accumulator")
  static MATHDX_DEVICE new_accumulator suggest_accumulator() { return get_accumulator(); }
  template <storable T>
  MATHDX_OPERATION("product.make_row_vector")
  static MATHDX_DEVICE auto make_row_vector(const T& value) { return vector_of<true, "make_row_vector(value)">(value); }
  template <storable T>
  MATHDX_OPERATION("product.make_col_vector")
  static MATHDX_DEVICE auto make_col_vector(const T& value) {
    return vector_of<false, "make_col_vector(value)">(value);
  }

  template <class T>
  MATHDX_OPERATION("product.make_row_parts")
  static MATHDX_DEVICE auto make_row_parts(const T& identity) { return parts_of<true>(identity); }
  template <class T>
  MATHDX_OPERATION("product.make_col_parts")
  static MATHDX_DEVICE auto make_col_parts(const T& identity) { return parts_of<false>(identity); }

  template <class... Args>
  MATHDX_OPERATION("product.execute")
  static MATHDX_DEVICE auto execute(Args&&... args) { return executor<matmul>::template run<false>(args...); }
  template <class... Args>
  MATHDX_OPERATION("product.execute_async")
  static MATHDX_DEVICE auto execute_async(Args&&... args) { return executor<matmul>::template run<true>(args...); }

  MATHDX_OPERATION("product.turns")
  static MATHDX_DEVICE auto turns() {
    constexpr bool rotates = device_pass && planned.detail.math.wgmma != no_instruction && !matmul::with_pipeline;
    constexpr int warpgroups = rotates ? threads::threads / warpgroup_threads : 1;
    constexpr int first = planned.detail.operation.block.first_turn;
    if constexpr (warpgroups > 1 && first + threads::count * warpgroups >= named_barriers) {
      misuse<"products-per-block",
             "turns need %0 named barriers, but the groups of the kernel's products leave %1; give more of them the "
             "same 'products_per_block'",
             value<threads::count * warpgroups>, value<named_barriers - 1 - first>>{};
    }
    return rotation<threads, warpgroups, first>();
  }
  template <class... Source>
  MATHDX_OPERATION("product.queue_a")
  static MATHDX_DEVICE auto queue_a(const Source&... source) {
    return queue_maker<matmul, operand::a>::make(source...);
  }
  template <class... Source>
  MATHDX_OPERATION("product.queue_b")
  static MATHDX_DEVICE auto queue_b(const Source&... source) {
    return queue_maker<matmul, operand::b>::make(source...);
  }

  // True in the one part that then holds the total of all. merge(others...) folds another part's values into `values`.
  template <class Partials, class Merge, class... Values>
  [[nodiscard]] MATHDX_OPERATION("product.join")
  static MATHDX_DEVICE bool join(const Partials& partials, join_part own, Merge&& merge, Values&&... values) {
    if constexpr (check_join<matmul, Partials, Merge, Values...>() && device_pass) {
      return part_tree<threads, planned.detail.group.scope>(partials.state, own).join(merge, values...);
    }
    return false;
  }

  template <class Pipeline, class Epilogue, class... Functors>
  MATHDX_OPERATION("product.for_each_tile")
  static MATHDX_DEVICE void for_each_tile(const Pipeline& pipeline, Epilogue&& epilogue, const Functors&... functors) {
    pipeline_runner<matmul>::for_each_tile(pipeline, true, epilogue, functors...);
  }
  template <class Pipeline, class... Where>
  MATHDX_OPERATION("product.get_tile")
  static MATHDX_DEVICE auto get_tile(const Pipeline& pipeline, Where... where) {
    return pipeline_runner<matmul>::get_tile(pipeline, where...);
  }
  // A braced index deduces no type.
  template <class Pipeline, class... Batch>
  MATHDX_OPERATION("product.get_tile")
  static MATHDX_DEVICE auto get_tile(const Pipeline& pipeline, tile_index a, tile_index b, Batch... of_c) {
    return pipeline_runner<matmul>::get_tile(pipeline, a, b, of_c...);
  }
  template <class Pipeline, class... Batch>
  MATHDX_OPERATION("product.get_tile")
  static MATHDX_DEVICE auto get_tile(const Pipeline& pipeline, void* memory, tile_index a, tile_index b,
                                     Batch... of_c) {
    return pipeline_runner<matmul>::get_tile(pipeline, memory, a, b, of_c...);
  }

  // Where the plugin finds it safe, `launch` lets a pipeline's blocks start while the kernel before it in the stream is
  // still ending; this waits until that one's writes are visible.
  static MATHDX_DEVICE void begin_kernel() {
    if constexpr (device_pass) {
      if constexpr (matmul::with_pipeline && target_has<capability::early_start>) {
        ptx::let_later_grids_start();
        ptx::wait_for_earlier_grids();
      }
      threads::enter();
      place_type::make_current();
    }
  }

  template <class T>
  static constexpr auto buffer_type() {
    ask_tile<"reduction_buffer()">();
    return std::type_identity<std::conditional_t<matmul::form_count == 0, share_buffer<T, c_registers>, tile_buffer>>{};
  }

 private:
  template <text Call>
  static constexpr void ask_tile() {
    if constexpr (matmul::form_count > 0) {
      misuse<"forms", "this differs between the forms of a pipeline with no 'size'; in the epilogue call tile.%0",
             words<Call>>{};
    }
  }
  template <bool OfRows, text Call, class T>
  static MATHDX_DEVICE auto vector_of(const T& value) {
    ask_tile<Call>();
    if constexpr (matmul::form_count > 0) {
      return answer<silent_members>{};
    } else {
      return make_vector<OfRows, c_registers>(value);
    }
  }
  template <bool OfRows, class T>
  static MATHDX_DEVICE auto parts_of(const T& identity) {
    if constexpr (matmul::with_pipeline) {
      misuse<"vector",
             "a pipeline's tiles lie in different rows and columns, so use reduce_rows or reduce_cols on each", T>{};
      return answer<silent_members>{};
    } else {
      return vector_parts<T, OfRows, c_registers>(identity);
    }
  }
};

template <class MM, class Pipeline, class Alpha, class Beta>
MATHDX_DEVICE void blend_each_tile(const Pipeline& pipeline, const Alpha& alpha, const Beta& beta) {
  // With no product the accumulator is zero already, and a factor that cannot be zero spares a select for each value.
  const Alpha factor = is_zero(alpha) ? convert<Alpha>(1) : alpha;
  const auto blend = [&](auto& acc, auto tile) MATHDX_LAMBDA { acc.axpby(factor, beta, tile.c()); };
  pipeline_runner<MM>::for_each_tile(pipeline, !is_zero(alpha), blend);
}

// The body of a bodyless __device__ function, or of a bodyless kernel.
template <class MM, class First, class... Rest>
MATHDX_OPERATION("generated_body")
MATHDX_DEVICE void generated_body(MM mm, const First& first, const Rest&... rest) {
  if constexpr (MM::with_pipeline) {
    if constexpr (check_factors<Rest...>()) blend_each_tile<MM>(first, rest...);
  } else {
    mm.execute(first, rest...);
  }
}

}  // namespace detail

template <auto MM>
using a_value_t = typename decltype(MM)::a_value_type;
template <auto MM>
using b_value_t = typename decltype(MM)::b_value_type;
template <auto MM>
using c_value_t = typename decltype(MM)::c_value_type;

// The shared memory in which the warps of a product join their parts of reduce_rows or reduce_cols.
template <auto MM, class T = typename decltype(MM)::accumulator_type::value_type>
using reduction_buffer = typename decltype(decltype(MM)::template buffer_type<T>())::type;

}  // namespace mathdx
