// alpha x + beta t, from registers into the tensor t.
#pragma once

#include <mathdx/tile/functor.hpp>
#include <mathdx/tile/load.hpp>
#include <mathdx/tile/store.hpp>

namespace mathdx::detail {

// t = store(alpha acc + beta load(t)). All loads come first, so that they overlap.
template <class Values, class Alpha, class Beta, class Tensor, class Load = unchanged_t, class Store = unchanged_t>
MATHDX_DEVICE void blend_into(const Values& acc, const Alpha& alpha, const Beta& beta, const Tensor& t,
                              const Load& load = {}, const Store& store = {}) {
  using own_layout = typename Values::register_layout;
  using held = typename Values::value_type;
  if constexpr (!check_factors<Alpha, Beta>()) {
  } else if constexpr (check_counterpart<"C", Tensor, Values, true>() && device_pass) {
    using wide = value_type<scaling_format<held, typename Tensor::value_type, Alpha, Beta>()>;
    if (!own_layout::is_thread_active()) return;
    own_layout::finish_stores();
    const auto add_c = [&](wide sum, auto x) MATHDX_LAMBDA {
      return add_scaled(sum, beta, apply_functor<Load, typename Tensor::value_type>(load, x));
    };
    const auto finish = [&](wide sum) MATHDX_LAMBDA { return apply_functor<Store, wide>(store, as_element(sum)); };
    if constexpr (sizeof(wide) == sizeof(held)) {
      fragment<wide, own_layout> blended;
      MATHDX_UNROLL
      for (int i = 0; i < own_layout::size; ++i) blended[i] = scaled<wide>(alpha, acc[i]);
      if (!is_zero(beta)) {
        read_values<own_layout, false>(t, [&](int i, auto x) MATHDX_LAMBDA { blended[i] = add_c(blended[i], x); });
      }
      write_values<own_layout>(t, [&](int i) MATHDX_LAMBDA { return finish(blended[i]); });
    } else {
      // Each is narrowed at once: a tile of wider values would not fit the registers.
      constexpr format stored = format_stored<Tensor>;
      run<stored, own_layout::size> done{};
      if (is_zero(beta)) {
        MATHDX_UNROLL
        for (int i = 0; i < own_layout::size; ++i) done.values[i] = narrow<stored>(finish(scaled<wide>(alpha, acc[i])));
      } else {
        // Each result starts as its sum, so that one register holds both where a form's branches pass it by.
        if constexpr (own_layout::tiles.piece_ends != 0 && stored.bytes() == sizeof(held)) {
          MATHDX_UNROLL
          for (int i = 0; i < own_layout::size; ++i) done.values[i] = same_bits<element<stored>>(acc[i]);
        }
        read_values<own_layout, false>(t, [&](int i, auto x) MATHDX_LAMBDA {
          done.values[i] = narrow<stored>(finish(add_c(scaled<wide>(alpha, acc[i]), x)));
        });
      }
      write_values<own_layout>(t, [&](int i) MATHDX_LAMBDA { return done.values[i]; });
    }
  }
}

}  // namespace mathdx::detail
