// The matrices of a pipelined product, as a kernel takes them.
#pragma once

#include <mathdx/abi/pipeline_state.hpp>

namespace mathdx {

// A, B and C name the types stored in global memory. C is void where the epilogue writes elsewhere.
template <class A, class B = A, class C = A>
struct MATHDX_KIND("pipeline") device_pipeline {
  using mathdx_grid_constant = void;
  using a_type = std::remove_const_t<A>;
  using b_type = std::remove_const_t<B>;
  using c_type = C;

  // Of the whole product.
  constexpr long long m() const { return state.inputs[0].given.view.rows; }
  constexpr long long n() const { return state.inputs[1].given.view.cols; }
  constexpr long long k() const { return state.inputs[0].given.view.cols; }

  // The rest is known once `prepare` has passed.
  constexpr int pipeline_depth() const { return shape.depth; }
  // The shared memory that get_tile takes, with room to align it.
  constexpr std::size_t buffer_size() const { return shape.buffer_bytes; }
  constexpr std::size_t buffer_alignment() const { return shape.buffer_alignment; }
  // This object's own, as a kernel's parameter.
  static constexpr std::size_t storage_bytes() { return sizeof(device_pipeline); }
  static constexpr std::size_t storage_alignment() { return alignof(device_pipeline); }
  // For kernel<<<p.grid_dim(), p.block_dim(), p.shared_bytes()>>>(p).
  constexpr dim3 grid_dim() const { return shape.grid; }
  constexpr dim3 block_dim() const { return shape.block; }
  constexpr std::size_t shared_bytes() const { return shape.shared_bytes; }
  // False where such a launch would gather A and B element by element; `launch` repacks them instead.
  constexpr bool streams_inputs() const { return state.direct_inputs; }

  detail::pipeline_state state;
  detail::launch_shape shape;
};

namespace detail {

template <class T>
concept any_pipeline = requires(T pipeline) { pipeline.state.work; };

template <class A, class B, class C>
constexpr auto pipeline_for() {
  if constexpr (std::is_const_v<C>) {
    misuse<"const", "C is written, so it cannot be a matrix of %0", C>{};
  }
  return std::type_identity<device_pipeline<std::remove_const_t<A>, std::remove_const_t<B>, std::remove_const_t<C>>>{};
}

}  // namespace detail

template <class A, class B>
auto make_pipeline(const matrix_view<A>& a, const matrix_view<B>& b) {
  typename decltype(detail::pipeline_for<A, B, void>())::type made{};
  made.state.inputs[0].given = detail::to_raw(a);
  made.state.inputs[1].given = detail::to_raw(b);
  return made;
}

template <class A, class B, class C>
auto make_pipeline(const matrix_view<A>& a, const matrix_view<B>& b, const matrix_view<C>& c) {
  typename decltype(detail::pipeline_for<A, B, C>())::type made{make_pipeline(a, b).state, {}};
  made.state.c = detail::to_raw(c);
  made.state.has_c = true;
  return made;
}

// One A against two B, for a descriptor with `.b_operands = 2`.
template <class A, class B0, class B1, class C>
auto make_pipeline(const matrix_view<A>& a, const matrix_view<B0>& b0, const matrix_view<B1>& b1,
                   const matrix_view<C>& c) {
  if constexpr (!std::is_same_v<const B0, const B1>) {
    detail::misuse<"value-type", "both B operands must hold one type, not %0 and %1", B0, B1>{};
  }
  auto made = make_pipeline(a, b0, c);
  made.state.inputs[2].given = detail::to_raw(b1);
  made.state.input_count = 3;
  return made;
}

}  // namespace mathdx
