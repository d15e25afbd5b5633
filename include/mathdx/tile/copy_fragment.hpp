// Copies between registers and a tensor.
#pragma once

#include <mathdx/tile/load.hpp>
#include <mathdx/tile/store.hpp>

namespace mathdx {

// Between a fragment and a tensor, either way. `alignment` is a promise about the tensor's pointer.
template <class From, class To>
MATHDX_OPERATION("copy_fragment")
MATHDX_DEVICE void copy_fragment(const From& from, To&& to, int alignment = 1) {
  using namespace detail;
  using destination = std::remove_cvref_t<To>;
  if constexpr (any_fragment<destination> && std::is_const_v<std::remove_reference_t<To>>) {
    misuse<"const", "the destination is written, so it cannot be const", To>{};
  } else if constexpr (any_fragment<From> && any_fragment<destination>) {
    if constexpr (check_fragment_of<"the destination", destination, typename From::register_layout>()) {
      for_each_index(fragment_of(to), [&](int i) MATHDX_LAMBDA {
        fragment_of(to)[i] = convert<typename destination::value_type>(fragment_of(from)[i]);
      });
    }
  } else if constexpr (any_fragment<From>) {
    store_fragment(fragment_of(from), placed_like(from, to), alignment);
    if constexpr (any_tensor<destination>) set_edge(to, edge_of_values(from));
  } else if constexpr (!any_fragment<destination>) {
    misuse<"copy", "copy_fragment needs registers on one side; use copy between global and shared memory", From, To>{};
  } else {
    load_fragment(placed_like(to, from), fragment_of(to), alignment);
  }
}

}  // namespace mathdx
