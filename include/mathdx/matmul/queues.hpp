// A product's queues, and the kernel parameters that they read.
#pragma once

#include <mathdx/kernel/attribute.hpp>
#include <mathdx/matmul/plan.hpp>
#include <mathdx/matmul/streamed_product.hpp>
#include <mathdx/stream/queues/open.hpp>

namespace mathdx {

namespace detail {

// A product's slot holds its queue of A and its queue of B.
template <class MM, int Input>
struct operand_queue {
  using product = streamed_product<MM>;
  using threads = typename MM::threads;
  static constexpr queue_plan plan{.stage = product::plan.inputs[Input],
                                   .memory = product::plan.memory,
                                   .block = product::plan.block,
                                   .alignment = product::alignment,
                                   .nth = Input,
                                   .siblings = 2};
};

template <class MM, operand Which>
struct queue_maker {
  template <class... Source>
  static MATHDX_DEVICE auto make(const Source&... source) {
    if constexpr (check<Source...>()) {
      return open_queue<operand_queue<MM, Which == operand::a ? 0 : 1>>(source...);
    } else {
      return answer<silent_members>{};
    }
  }

 private:
  template <class Source>
  static constexpr bool serves() {
    if constexpr (any_queue_source<Source>) {
      return Source::stage == suggested_swizzle(MM::description, Which) &&
             Source::stage_kind == format_of(MM::description, Which) && Source::sharers == 1;
    }
    return false;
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
    } else {
      return (check_scales_of<Source>() && ...);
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
    source_parameter<Which == operand::a ? source_role::a : source_role::b, source_stage<D, Which>::shape,
                     source_stage<D, Which>::kind, std::remove_const_t<T>>;

}  // namespace detail

// The matrix behind the queue_a() or queue_b() of a product with this descriptor. `launch` takes a matrix_view for it,
// or a view if that is `T`.
template <auto D, class T = typename detail::source_stage<D, detail::operand::a>::value>
using a_source = detail::source_for<D, detail::operand::a, T>;
template <auto D, class T = typename detail::source_stage<D, detail::operand::b>::value>
using b_source = detail::source_for<D, detail::operand::b, T>;

}  // namespace mathdx
