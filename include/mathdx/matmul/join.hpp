// The room that a product's partial results take, and the rules of `join`.
#pragma once

#include <mathdx/matmul/operands.hpp>
#include <mathdx/stream/joins/part_tree.hpp>

namespace mathdx {
namespace detail {

template <class Values>
using plain_values = std::remove_cvref_t<Values>;

template <class MM, class Partials, class Merge, class... Values>
constexpr bool check_join() {
  if constexpr (MM::planned.detail.operation.block.is_pipelined) {
    misuse<"join", "a kernel with a pipeline cannot join; a pipeline joins its own parts, as with 'split_k'", MM>{};
  } else if constexpr (!any_join_parameter<Partials>) {
    misuse<"join", "join first takes a kernel parameter of type partial_results<D>, not %0", Partials>{};
  } else if constexpr (sizeof...(Values) == 0 || !(can_be_joined<plain_values<Values>>() && ...)) {
    misuse<"join",
           "after its function, join takes accumulators, fragments and vectors; of a slice give the whole accumulator, "
           "and of row or column parts what their reduce gives",
           Values...>{};
  } else if constexpr (!(std::is_same_v<Values, plain_values<Values>&> && ...)) {
    misuse<"join", "join leaves the total in the values that it is given, so they must be variables, and not const",
           Values...>{};
  } else if constexpr (!(check_same_groups<"a value of the join", typename part_values<plain_values<Values>>::layout,
                                           typename MM::c_registers>() &&
                         ...)) {
  } else if constexpr (!std::is_invocable_v<Merge&, const plain_values<Values>&...>) {
    misuse<"join", "the function must take another part's %0 values, each as const auto&", value<sizeof...(Values)>,
           Merge>{};
  } else if constexpr (!std::is_void_v<std::invoke_result_t<Merge&, const plain_values<Values>&...>>) {
    misuse<"join", "the function returns nothing; it changes the caller's own values, which it captures by reference",
           Merge>{};
  } else if constexpr (constexpr int bytes = (part_values<plain_values<Values>>::bytes + ...);
                       bytes > Partials::value_bytes) {
    misuse<"join",
           "these values take %0 bytes, but a part has room for %1; count them all in partial_results<D, Vectors, "
           "Accumulators>",
           value<bytes>, value<Partials::value_bytes>>{};
  } else {
    return true;
  }
  return false;
}

// GCC 12, nvcc's host compiler, crashes on aliases that make these calls, or that take D as other than `auto`.
template <descriptor D, int Vectors, int Accumulators>
struct partial_room {
  static constexpr int bytes_of(number values) {
    return static_cast<int>(round_up(values * accumulator_format(D).bytes(), max_vector_bytes));
  }
  static_assert(D.size.given(), "partial_results takes the descriptor of a product with a 'size'");
  static_assert(Vectors >= 0 && Accumulators >= 0, "partial_results counts vectors and accumulators from 0");
  static constexpr int bytes =
      Accumulators * bytes_of(D.size.m * D.size.n) + Vectors * bytes_of(greater(D.size.m, D.size.n));
};

}  // namespace detail

// Room in each part for so many vectors and accumulators of a product with this descriptor. `launch` takes join_counts
// for it.
template <auto D, int Vectors = 0, int Accumulators = 1>
using partial_results = detail::join_parameter<detail::partial_room<D, Vectors, Accumulators>::bytes>;

}  // namespace mathdx
