// The sums of a product, in the registers of the threads that share it.
#pragma once

#include <mathdx/tile/reduce.hpp>
#include <mathdx/tile/transfer.hpp>
#include <mathdx/tile/transform.hpp>
#include <mathdx/tile/vector.hpp>

namespace mathdx {
namespace detail {

// A thread's own elements of a tensor, by their index in a fragment.
template <class Tensor, class Layout>
struct partition {
  Tensor whole;

  static constexpr int size() { return Layout::size; }
  MATHDX_DEVICE decltype(auto) operator[](int index) const {
    return whole(Layout::at(index).row, Layout::at(index).col);
  }
  MATHDX_DEVICE decltype(auto) operator()(int index) const { return (*this)[index]; }
};

// Keeps the compiler from reading sums before the wait that precedes this call.
template <class T, int Count>
MATHDX_DEVICE void pin_sums(T (&sums)[Count]) {
  MATHDX_UNROLL
  for (int i = 0; i < Count; ++i) ptx::pin(sums[i]);
}

// The same after a wait, and moves the sums to new PTX registers. ptxas 13.0 can overlook that a WGMMA writes its
// registers, and then takes one expression on them for the same value before and after it.
template <class T, int Count>
MATHDX_DEVICE void renew_sums(T (&sums)[Count]) {
  MATHDX_UNROLL
  for (int i = 0; i < Count; ++i) {
    T& sum = sums[i];
    T old = sum;
    ptx::pin(old);
    sum = old;
    ptx::pin(sum);
    ptx::pin(old);  // still in use, so `sum` has to be a copy
  }
}

}  // namespace detail

// `Place` says where the tile lies in its matrix.
template <class Sum, detail::format Stored, class Layout, class Place>
class MATHDX_KIND("accumulator") accumulator {
 public:
  using value_type = Sum;
  using register_layout = Layout;

  MATHDX_DEVICE accumulator() { clear(); }

  static constexpr int size() { return Layout::size; }
  MATHDX_OPERATION("accumulator.clear")
  MATHDX_DEVICE void clear() { sums_.clear(); }
  MATHDX_OPERATION("accumulator.get_results")
  MATHDX_DEVICE fragment<Sum, Layout>& get_results() { return sums_; }
  MATHDX_OPERATION("accumulator.get_results")
  MATHDX_DEVICE const fragment<Sum, Layout>& get_results() const { return sums_; }
  MATHDX_OPERATION("accumulator.element")
  MATHDX_DEVICE Sum& operator[](int index) { return sums_[index]; }
  MATHDX_OPERATION("accumulator.element")
  MATHDX_DEVICE const Sum& operator[](int index) const { return sums_[index]; }

  template <class Tensor>
  MATHDX_OPERATION("accumulator.store")
  MATHDX_DEVICE void store(const Tensor& t) const { detail::store_fragment(sums_, t); }
  template <class Tensor>
  MATHDX_OPERATION("accumulator.load")
  MATHDX_DEVICE void load(const Tensor& t) { detail::load_fragment(t, sums_); }
  // t = alpha sums + beta t
  template <class Alpha, class Beta, class Tensor>
  MATHDX_OPERATION("accumulator.axpby")
  MATHDX_DEVICE void axpby(const Alpha& alpha, const Beta& beta, const Tensor& t) const {
    detail::blend_into(sums_, alpha, beta, t);
  }
  template <class T>
  MATHDX_OPERATION("accumulator.as")
  MATHDX_DEVICE auto as() const {
    return detail::converted<std::conditional_t<detail::check_storable<T>(), T, Sum>>(sums_);
  }

  // x = f(x, others...) or f(x, others..., row, col), for each sum inside the matrix.
  template <class F, class... Others>
  MATHDX_OPERATION("accumulator.transform")
  MATHDX_DEVICE void transform(F&& f, const Others&... others) {
    detail::transform_values(sums_, place_, f, others...);
  }
  // Rows or columns that span warps need a reduction_buffer, and then the call is a barrier like mm.sync().
  template <class Op, class... Buffer>
  MATHDX_OPERATION("accumulator.reduce_rows")
  MATHDX_DEVICE auto reduce_rows(Op op, Buffer&... buffer) const {
    return detail::reduce<true>(sums_, place_, op, buffer...);
  }
  template <class Op, class... Buffer>
  MATHDX_OPERATION("accumulator.reduce_cols")
  MATHDX_DEVICE auto reduce_cols(Op op, Buffer&... buffer) const {
    return detail::reduce<false>(sums_, place_, op, buffer...);
  }

  // Ends execute_async on this accumulator. The `Later` products that were begun after it may still be running.
  template <int Later = 0>
  MATHDX_OPERATION("accumulator.wait")
  MATHDX_DEVICE void wait() {
    if constexpr (Later < 0 || Later > 7) {
      detail::misuse<"wait", "wait<%0>: from 0 to 7 later products may keep running", detail::value<Later>>{};
    } else if constexpr (detail::device_pass && detail::target_has<detail::capability::wgmma> && Layout::tiles.rows.step == 8 &&
                         Layout::tiles.rows.warps % 4 == 0 && std::is_arithmetic_v<Sum> && sizeof(Sum) == 4) {
      // Idle threads wait too: under a branch, ptxas would serialise the products.
      detail::ptx::wgmma_wait<Later>();
      detail::renew_sums(sums_.values);
    }
  }

  MATHDX_DEVICE auto make_empty_fragment() const { return make_fragment_like<detail::value_type<Stored>>(sums_); }
  template <class Tensor>
  MATHDX_OPERATION("accumulator.partition_like_C")
  MATHDX_DEVICE auto partition_like_C(const Tensor& t) const {  // NOLINT(readability-identifier-naming): cuBLASDx's
    if constexpr (detail::check_counterpart<"the argument of partition_like_C", Tensor, accumulator, false>()) {
      return detail::partition<Tensor, Layout>{t};
    } else {
      return sums_;
    }
  }
  template <class From, class To>
  MATHDX_OPERATION("accumulator.partition_and_copy")
  MATHDX_DEVICE void partition_and_copy(const From& from, To&& to) const { copy_fragment(from, to); }
  template <class Tensor>
  MATHDX_OPERATION("accumulator.make_partition_and_copy")
  MATHDX_DEVICE auto make_partition_and_copy(const Tensor& t) const {
    if constexpr (detail::check_tensor<"the source", Tensor>()) {
      auto made = make_fragment_like<typename Tensor::value_type>(sums_);
      detail::load_fragment(t, made);
      return made;
    } else {
      return sums_;
    }
  }

  // Within the tile.
  MATHDX_OPERATION("accumulator.map_fragment_index")
  static MATHDX_DEVICE detail::position map_fragment_index(int index) { return Layout::at(index); }
  static MATHDX_DEVICE bool is_thread_active() { return Layout::is_thread_active(); }
  static constexpr bool is_predicated() { return Layout::is_predicated() || Place::bounded; }
  MATHDX_DEVICE bool is_index_in_bounds(int index) const {
    const detail::position at = Layout::at(index);
    return is_thread_active() && at.row < place_.valid().rows && at.col < place_.valid().cols;
  }

  friend MATHDX_DEVICE Place& place_of(accumulator& acc) { return acc.place_; }

 private:
  fragment<Sum, Layout> sums_;
  [[no_unique_address]] Place place_;
};

}  // namespace mathdx
