// The type of the object that [[mathdx::fft]] declares.
#pragma once

#include <mathdx/fft/signal.hpp>
#include <mathdx/kernel/attribute.hpp>
#include <mathdx/tile/accumulator.hpp>
// The host pass generates no device code, and is spared the reading.
#ifdef __CUDA_ARCH__
#include <mathdx/fft/directions.hpp>
#include <mathdx/fft/intake.hpp>
#endif

namespace mathdx {
namespace detail {

template <int Index, auto... Ds>
struct MATHDX_KIND("product") fourier_transform
    : group_object<fourier_transform<Index, Ds...>, fft_plans<Index, Ds...>> {
 private:
  using plans = fft_plans<Index, Ds...>;
  static constexpr fft_plan plan = plans::plan;
  using signal_layout = register_layout<fft_result_tiling(plan, plan.n, plan.run()), plans::grouping>;
  using spectrum_layout = register_layout<fft_result_tiling(plan, plan.bins(), 1), plans::grouping>;
  static constexpr format bin_kind{plan.kind.part, true};

 public:
  using typename fourier_transform::group_object::threads;
  using value_type = detail::value_type<plan.kind>;
  using bin_type = detail::value_type<bin_kind>;
  using accumulator_type =
      accumulator<value_type, plans::kind, signal_layout, tile_place<signal_layout::rows, signal_layout::cols>>;
  using spectrum_type =
      accumulator<bin_type, bin_kind, spectrum_layout, tile_place<spectrum_layout::rows, spectrum_layout::cols>>;

  static constexpr int size = plan.n, bins = plan.bins();
  static constexpr mathdx::arrangement arrangement = plan.order;
  static constexpr fft_scaling scaling = plans::description.scaling.value;
  static constexpr int signals_per_tile = plan.signals, tiles_per_block = threads::count;
  static constexpr int signals_per_block = signals_per_tile * tiles_per_block;
  static constexpr int threads_per_signal = plan.lanes, elements_per_thread = plans::signal_layout::size;
  static constexpr tile_dim<signal_layout::rows, signal_layout::cols, arrangement> dim{};
  static constexpr tile_dim<spectrum_layout::rows, spectrum_layout::cols, arrangement> spectrum_dim{};

  MATHDX_OPERATION("product.product_index")
  static MATHDX_DEVICE int tile_index() { return static_cast<int>(threads::index()); }

  // Zeros.
  MATHDX_OPERATION("product.get_accumulator")
  static MATHDX_DEVICE accumulator_type get_accumulator() { return {}; }
  MATHDX_OPERATION("product.get_accumulator")
  static MATHDX_DEVICE spectrum_type get_spectrum() { return {}; }

  // Each takes a tensor or an accumulator.
  template <class Source>
  [[nodiscard]] MATHDX_OPERATION("product.transform")
  static MATHDX_DEVICE spectrum_type forward(const Source& signals) {
    return transform<false, "the signal", accumulator_type, spectrum_type>(signals);
  }
  template <class Source>
  [[nodiscard]] MATHDX_OPERATION("product.transform")
  static MATHDX_DEVICE accumulator_type inverse(const Source& spectra) {
    return transform<true, "the spectrum", spectrum_type, accumulator_type>(spectra);
  }

  static MATHDX_DEVICE void begin_kernel() { threads::enter(); }

  // For reduction_buffer, with room for signals and spectra alike.
  template <class T>
  static constexpr auto buffer_type() {
    constexpr bool are_signals_more = share_buffer<T, signal_layout>::size > share_buffer<T, spectrum_layout>::size;
    return std::type_identity<share_buffer<std::conditional_t<std::is_same_v<T, value_type>, bin_type, T>,
                                           std::conditional_t<are_signals_more, signal_layout, spectrum_layout>>>{};
  }

 private:
  template <bool Inverse, text Role, class In, class Out, class Source>
  static MATHDX_DEVICE Out transform(const Source& source) {
    using from = typename In::register_layout;
    Out result;
    if constexpr (!check_source<Role, Source, extents{from::rows, from::cols}, In::stored_format, plans::grouping>()) {
    } else if constexpr (check_whole<Source, from>() && device_pass) {
      using passes_take = std::conditional_t<Inverse, typename plans::spectrum_layout, typename plans::signal_layout>;
      using passes_give = std::conditional_t<Inverse, typename plans::signal_layout, typename plans::spectrum_layout>;
      fragment<typename In::value_type, passes_take> given{};
      fragment<typename Out::value_type, passes_give> made{};
      if constexpr (plan.is_spread() && !any_fragment<Source>) {
        fragment<typename In::value_type, from> spread{};
        take_in(plans{}, source, spread);
        take_in(plans{}, spread, given);
      } else {
        take_in(plans{}, source, given);
      }
      transform_signals<Inverse>(plans{}, given, made);
      take_in(plans{}, made, result.get_results());
      // Whole signals may lie outside, but each of the others has all its points.
      const tile_edge edge = tile_edge::around(inside_of(source), {from::rows, from::cols});
      place_of(result).cover(arrangement == row_major ? tile_edge{edge.rows, 0} : tile_edge{0, edge.cols});
    }
    return result;
  }

  template <class Source, class Layout>
  static constexpr bool check_whole() {
    if constexpr (any_fragment<Source>) return check_triangle_serves<typename Source::register_layout, Layout>();
    return true;
  }
};

}  // namespace detail

// The type of the FFT that a function's attribute declares, and of one without an attribute.
template <auto Kernel, int Index = 0>
using fft_of = detail::operation_of<Kernel, fft_descriptor, Index>;
template <fft_descriptor D>
using fft_type = detail::operation_type<D>;

}  // namespace mathdx
