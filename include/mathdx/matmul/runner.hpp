// mm.for_each_tile and mm.get_tile: checks their arguments, and starts the pipeline.
#pragma once

#include <mathdx/kernel/attribute.hpp>
#include <mathdx/matmul/plan.hpp>
#include <mathdx/matmul/views/checks.hpp>
#include <mathdx/stream/chosen_tile.hpp>
#include <mathdx/stream/loops.hpp>
#include <mathdx/stream/pipeline.hpp>

namespace mathdx::detail {

template <class Epilogue, class... Args>
concept epilogue_of = requires(Epilogue& f, Args... args) { f(args...); };

template <class Functor, class Value>
concept functor_of = std::is_same_v<Functor, unchanged_t> || requires(const Functor& f, const Value& x) { f(x); };

template <class MM>
struct pipeline_runner {
  template <class Pipeline>
  using product_of = typename decltype(product_for<MM, Pipeline>())::type;

  template <class Pipeline, class Epilogue, class... Functors>
  static MATHDX_DEVICE void for_each_tile(const Pipeline& pipeline, bool multiplies, Epilogue& epilogue,
                                          const Functors&... functors) {
    if constexpr (!check_pipeline<Pipeline>()) {
    } else if constexpr (!check_functors<Pipeline, Functors...>()) {
    } else if constexpr (check_epilogue<product_of<Pipeline>, Epilogue, typename Pipeline::c_type>() && device_pass) {
      using product = product_of<Pipeline>;
      using inputs = inputs_of<Pipeline, Functors...>;
      using loop = loop_over_tiles<product, typename Pipeline::c_type, inputs>;
      stages<product>::require_prepared(pipeline.state);
      if constexpr (MM::mantissa_bits > 0) multiplies = multiplies && !is_sliced(pipeline);
      if constexpr (product::plan.use == stage_use::steps) {
        const epilogue_with_steps<Epilogue, Functors...> both{epilogue, functors...};
        loop(inputs{pipeline.state}, multiplies).run(both);
      } else if constexpr (Pipeline::reads_views) {
        loop(inputs{pipeline.state}, multiplies).run(epilogue);
      } else {
        loop(inputs{pipeline.state, functors...}, multiplies).run(epilogue);
      }
    }
  }

  // `where` is ([shared memory,] i, j[, batch]).
  template <class Pipeline, class First, class... Rest>
  static MATHDX_DEVICE auto get_tile(const Pipeline& pipeline, First first, Rest... rest) {
    constexpr bool has_memory = std::is_pointer_v<First>;
    constexpr int indices = sizeof...(Rest) + (has_memory ? 0 : 1);
    if constexpr (!check_pipeline<Pipeline>()) {
      return answer<silent_members>{};
    } else if constexpr (MM::form_count > 0) {
      misuse<"forms", "get_tile counts in tiles, so its pipeline needs a 'size'; or use for_each_tile", First>{};
      return answer<silent_members>{};
    } else if constexpr (indices < 2 || indices > 3 || !(has_memory || tile_coordinate<First>) ||
                         !(tile_coordinate<Rest> && ...)) {
      misuse<"pipeline", "get_tile takes (pipeline, i, j), with a shared pointer before i or a batch after j", First>{};
      return answer<silent_members>{};
    } else if constexpr (Pipeline::views_type::plan.has_steps()) {
      misuse<"steps", "only for_each_tile takes a step function; remove with_steps", First>{};
      return answer<silent_members>{};
    } else if constexpr (Pipeline::order_type::range != k_range::whole) {
      misuse<"pipeline",
             "get_tile runs all of one k, so it takes no grouped_cols, sum_batches or plus; use for_each_tile, or "
             "execute several tiles into one accumulator",
             First>{};
      return answer<silent_members>{};
    } else {
      using product = product_of<Pipeline>;
      using memory = stages<product>;
      check_own_order<First>();
      memory::require_prepared(pipeline.state);
      if constexpr (has_memory) {
        return chosen_tile<product, Pipeline>(pipeline.state, memory(pipeline.state, brought_memory(first)), rest...);
      } else {
        return chosen_tile<product, Pipeline>(pipeline.state, memory(pipeline.state), first, rest...);
      }
    }
  }

 private:
  template <class Pipeline>
  static constexpr bool check_pipeline() {
    if constexpr (!MM::with_pipeline) {
      misuse<"pipeline", "the product has no pipeline; add '.with_pipeline = true' to its descriptor", Pipeline>{};
      return false;
    } else if constexpr (!any_pipeline<Pipeline>) {
      misuse<"pipeline", "the first argument must be the kernel's device_pipeline, not %0", Pipeline>{};
      return false;
    } else if constexpr (!check_stored<"A", stored_in<typename Pipeline::a_type>,
                                       stored_in<typename Pipeline::b_type>>()) {
      return false;
    } else {
      return check_views<MM, Pipeline>();
    }
  }

  template <text Role, class Stored, class... Next>
  static constexpr bool check_stored() {
    constexpr bool complex = is_complex(MM::description, sizeof...(Next) > 0 ? operand::a : operand::b);
    if constexpr (!check_storable<std::conditional_t<coded<Stored>, char, Stored>>()) {
      return false;
    } else if constexpr (memory_format<Stored>().complex != complex) {
      misuse<"value-type", "the pipeline's %0 holds %1, but must hold %2 values", words<Role>, Stored,
             std::conditional_t<complex, words<"complex">, words<"real">>>{};
      return false;
    } else {
      return (check_stored<"B", Next>() && ...);
    }
  }

  template <class Pipeline, class... Functors>
  static constexpr bool check_functors() {
    constexpr bool must_stream = MM::description.enable_input_streaming.given() && MM::enable_input_streaming;
    using a_value = typename storage_of<stored_in<typename Pipeline::a_type>>::value;
    if constexpr (Pipeline::reads_views) {
      return check_step_function<product_of<Pipeline>, Pipeline, Functors...>();
    } else if constexpr (sizeof...(Functors) > 2) {
      misuse<"functor", "for_each_tile takes two functors at most, for loading A and B", Functors...>{};
      return false;
    } else if constexpr (sizeof...(Functors) == 1 && !functor_of<nth_type<0, Functors..., unchanged_t>, a_value>) {
      misuse<"functor",
             "the pipeline is not with_steps, so only a load functor of one %0 may follow the epilogue; for a step "
             "function, pass the kernel pipeline.with_steps(sides...)",
             a_value, Functors...>{};
      return false;
    } else if constexpr (MM::mantissa_bits > 0 && !(std::is_same_v<Functors, unchanged_t> && ...)) {
      misuse<"mantissa-bits",
             "the inputs are cut into slices before the kernel starts, so no load functor could see them; remove it, "
             "or 'mantissa_bits'",
             Functors...>{};
      return false;
    } else if constexpr (must_stream && !(std::is_same_v<Functors, unchanged_t> && ...)) {
      misuse<"streaming",
             "a load functor sends the inputs through registers, which '.enable_input_streaming = true' forbids",
             Functors...>{};
      return false;
    } else {
      return true;
    }
  }

  // Up to the first form that does not take it, so that a mistake is one error.
  template <class Op, class Epilogue, class C, int Index = 0>
  static constexpr bool check_epilogue() {
    if constexpr (Op::form_count == 0) {
      return check_epilogue_of<Op, Epilogue, C>();
    } else if constexpr (Index == Op::form_count) {
      return true;
    } else if constexpr (Op::plan_of_form(Index).epilogue_form != Index) {
      return check_epilogue<Op, Epilogue, C, Index + 1>();
    } else if constexpr (check_epilogue_of<typename Op::template form<Index>, Epilogue, C>()) {
      return check_epilogue<Op, Epilogue, C, Index + 1>();
    } else {
      return false;
    }
  }

  template <class Op, class Epilogue, class C>
  static constexpr bool check_epilogue_of() {
    using acc = typename Op::accumulator_type&;
    using tile = pipeline_tile<Op, C>&;
    if constexpr (stages<Op>::b_count == 2) {
      constexpr bool fits = epilogue_of<Epilogue, acc, acc, tile>;
      if constexpr (!fits) misuse<"epilogue", "the epilogue must take (auto& acc0, auto& acc1, auto tile)", Epilogue>{};
      return fits;
    } else {
      constexpr bool fits = epilogue_of<Epilogue, acc, tile>;
      if constexpr (!fits) misuse<"epilogue", "the epilogue must take (auto& acc, auto tile)", Epilogue>{};
      return fits;
    }
  }

  template <class Use>
  static constexpr void check_own_order() {
    if constexpr (MM::schedule == ping_pong) {
      misuse<"pipeline", "get_tile has one tile for the whole block, so it takes no '.schedule = ping_pong'", Use>{};
    } else if constexpr (MM::split_k > 1) {
      misuse<"pipeline", "with get_tile a block runs all of its tile's k, so it takes no 'split_k'", Use>{};
    } else if constexpr (MM::mantissa_bits > 0) {
      misuse<"mantissa-bits", "get_tile runs k itself, so it takes no 'mantissa_bits'; use for_each_tile", Use>{};
    }
  }
};

}  // namespace mathdx::detail
