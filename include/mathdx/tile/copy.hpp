// Copies of whole tiles between global and shared memory, by a block or by a group.
#pragma once

#include <mathdx/layout/check_tensor.hpp>
#include <mathdx/layout/triangle.hpp>
#include <mathdx/tile/copy_runs.hpp>
#include <mathdx/tile/fragment.hpp>

namespace mathdx {

namespace detail {

template <class From, class To>
constexpr bool check_copy() {
  if constexpr (any_fragment<From> || any_fragment<To>) {
    misuse<"copy", "copy goes between global and shared memory; use copy_fragment for registers", From, To>{};
    return false;
  } else if constexpr (!check_tensor<"the source of a copy", From>() || !check_no_triangle<"copy", To>()) {
    return false;
  } else {
    return check_tile<"the destination of the copy", To, extents{From::rows, From::cols}, format_stored<From>, true>();
  }
}

MATHDX_DEVICE void finish_own_copies() {
  if constexpr (target_has<capability::cp_async>) ptx::cp_async_wait_all();
  publish_shared_writes();
}

// The same two for a group of threads instead of the block.
template <class Threads, class From, class To>
MATHDX_DEVICE void copy_by(const From& from, const To& to, int alignment = 1) {
  if constexpr (check_copy<From, To>() && device_pass) {
    Threads::require_threads();
    if (Threads::member()) Threads::template finish_stores<Threads::threads>();
    set_edge(to, edge_of(from));
    if (Threads::member()) copy_tile(from, to, copiers<Threads::threads>{Threads::rank()}, alignment);
  }
}

template <class Threads>
MATHDX_DEVICE void wait_for_copies() {
  finish_own_copies();
  Threads::sync();
}

}  // namespace detail

// Shared by the whole block, and done only after copy_wait(). `alignment` is a promise about both pointers.
template <class From, class To>
MATHDX_OPERATION("copy")
MATHDX_DEVICE void copy(const From& from, const To& to, int alignment = 1) {
  if constexpr (detail::check_copy<From, To>() && detail::device_pass) {
    set_edge(to, edge_of(from));
    detail::copy_tile(from, to, detail::copiers<0>{detail::thread_in_block(), detail::threads_in_block()}, alignment);
  }
}

// cuBLASDx's spelling.
template <class Product, int Alignment, class From, class To>
MATHDX_DEVICE void copy(const From& /*from*/, const To& /*to*/) {
  detail::misuse<"copy", "copy takes no template arguments; write mm.copy(from, to, %0)", detail::value<Alignment>,
                 From>{};
}

MATHDX_OPERATION("copy_wait")
MATHDX_DEVICE void copy_wait() {
  detail::finish_own_copies();
  __syncthreads();
}

// A tensor is cleared by the whole block, and a fragment or accumulator by its thread.
template <class T>
MATHDX_OPERATION("clear")
MATHDX_DEVICE void clear(T&& t) {
  using type = std::remove_cvref_t<T>;
  if constexpr (detail::any_fragment<type>) {
    t.clear();
  } else if constexpr (detail::check_tensor<"the argument of clear", type>() &&
                       detail::check_no_triangle<"clear", type>()) {
    constexpr detail::extents shape{type::rows, type::cols};
    if constexpr (detail::check_tile<"the argument of clear", type, shape, detail::format_stored<type>, true>()) {
      set_edge(t, {});
      detail::share_runs<shape, type::layout_type::order, 1>(
          detail::copiers<0>{detail::thread_in_block(), detail::threads_in_block()},
          [&](int row, int col) MATHDX_LAMBDA { detail::write_element(t, row, col, 0); });
    }
  }
}

}  // namespace mathdx
