// A product's queues, and the kernel parameters that they read.
#pragma once

#include <mathdx/kernel/attribute.hpp>
#include <mathdx/matmul/plan.hpp>
#include <mathdx/matmul/streamed_product.hpp>
#include <mathdx/stream/queue_source.hpp>
#include <mathdx/stream/views/view_queue.hpp>

namespace mathdx {

namespace detail {

template <class MM, operand Which>
struct queue_maker {
  using product = streamed_product<MM>;
  static constexpr int input = Which == operand::a ? 0 : 1;

  template <class... Source>
  static MATHDX_DEVICE auto make(const Source&... source) {
    if constexpr (!check<Source...>()) {
      return answer<silent_members>{};
    } else if constexpr (sizeof...(Source) == 0) {
      return copying_queue<product, input>();
    } else {
      if ((!source.state.prepared || ...)) ptx::trap_pipeline_not_prepared();
      constexpr bool by_tma =
          device_pass && queue_loader(product::plan.inputs[input], product::plan.block) == loader_kind::by_tma;
      if constexpr ((names_view<typename Source::name> && ...)) {
        return view_queue<product, input, typename named_view<typename Source::name>::type...>(source.state...);
      } else {
        return std::conditional_t<by_tma, tma_queue<product, input>, sourced_queue<product, input>>(source.state...);
      }
    }
  }

 private:
  template <class Source>
  static constexpr bool serves() {
    if constexpr (any_queue_source<Source>) {
      return Source::stage == suggested_swizzle(MM::description, Which) &&
             Source::stage_kind == format_of(MM::description, Which);
    }
    return false;
  }

  // A queue's stages are placed from the descriptor alone, so unlike a pipeline's they have no room for scales.
  template <class Source>
  static constexpr bool is_scaled_narrowly() {
    return named_view<typename Source::name>::type::scaling_type::exists &&
           (is_fp8(Source::stage_kind.part) || !is_floating(Source::stage_kind.part));
  }

  template <class... Source>
  static constexpr bool check() {
    using name = std::conditional_t<Which == operand::a, words<"a">, words<"b">>;
    if constexpr (!has_queues(MM::description)) {
      misuse<"queue", "queue_%0 needs a 'pipeline_depth', in a product without a pipeline", name>{};
    } else if constexpr (!is_shared(MM::description.shared.value, Which)) {
      misuse<"queue", "queue_%0 has no memory; give the product '.shared = shared_%0' or 'shared_ab'", name>{};
    } else if constexpr (sizeof...(Source) > 1 || !(serves<Source>() && ...)) {
      misuse<"queue",
             "queue_%0 takes nothing, or a kernel parameter of type %0_source<D> with this product's descriptor",
             name>{};
    } else if constexpr ((is_scaled_narrowly<Source>() || ...)) {
      misuse<"view",
             "a queue applies scales to the elements, which %0 cannot hold; give A and B a 16-bit precision such as "
             "bf16, to which the queue converts the view",
             value_type<format_of(MM::description, Which)>, Source...>{};
    } else {
      return true;
    }
    return false;
  }
};

// GCC 12, nvcc's host compiler, crashes on aliases that make these calls, or that take D as other than `auto`.
template <descriptor D, operand Which>
struct source_stage {
  static constexpr swizzle shape = suggested_swizzle(D, Which);
  static constexpr format kind = format_of(D, Which);
  using value = value_type<kind>;
};

template <auto D, operand Which, class T>
using source_for =
    queue_source<Which, source_stage<D, Which>::shape, source_stage<D, Which>::kind, std::remove_const_t<T>>;

}  // namespace detail

// The matrix behind the queue_a() or queue_b() of a product with this descriptor. `launch` takes a matrix_view for it,
// or a view if that is `T`.
template <auto D, class T = typename detail::source_stage<D, detail::operand::a>::value>
using a_source = detail::source_for<D, detail::operand::a, T>;
template <auto D, class T = typename detail::source_stage<D, detail::operand::b>::value>
using b_source = detail::source_for<D, detail::operand::b, T>;

}  // namespace mathdx
