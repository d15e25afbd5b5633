// The kernel parameter through which blocks join their parts of results.
#pragma once

#include <mathdx/abi/join_state.hpp>
#include <mathdx/core/key.hpp>

namespace mathdx {

// What `launch` takes for a parameter of type partial_results.
struct join_counts {
  detail::number results = 0, most_parts = 1;
};

// The caller has part `part` of the `parts` that make up result `result`.
struct join_part {
  int result, part, parts;

  constexpr join_part(detail::whole_number auto of, detail::whole_number auto nth, detail::whole_number auto count)
      : result(narrowed(of)), part(narrowed(nth)), parts(narrowed(count)) {}

 private:
  // What no int holds stays out of range.
  static constexpr int narrowed(auto given) {
    const auto wide = detail::to_element<detail::number>(given);
    return wide == static_cast<int>(wide) ? static_cast<int>(wide) : -1;
  }
};

namespace detail {

// Of a part in memory, before its values.
inline constexpr int part_header_bytes = max_vector_bytes;

template <int ValueBytes>
struct join_parameter {
  using mathdx_grid_constant = void;
  static constexpr int value_bytes = ValueBytes;

  // `launch` does the rest.
  join_parameter(join_counts counts)
      : state{
            .results = counts.results, .most_parts = counts.most_parts, .part_bytes = part_header_bytes + ValueBytes} {}

  constexpr int most_parts() const { return static_cast<int>(state.most_parts); }

  join_state state;
};

template <class T>
inline constexpr bool any_join_parameter = false;
template <int ValueBytes>
inline constexpr bool any_join_parameter<join_parameter<ValueBytes>> = true;

}  // namespace detail
}  // namespace mathdx
