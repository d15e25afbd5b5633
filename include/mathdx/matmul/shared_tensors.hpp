// Hands out a product's tensors in shared memory.
#pragma once

#include <cstddef>
#include <utility>

#include <mathdx/kernel/group.hpp>
#include <mathdx/layout/access.hpp>
#include <mathdx/matmul/plan.hpp>

namespace mathdx {
namespace detail {

template <class A, class B>
struct pair_of {
  A a;
  B b;
};

template <class A, class B, class C>
struct triple_of {
  A a;
  B b;
  C c;
};

// Serves both `auto t = mm.shared()` and `auto [t] = mm.shared()`.
template <class Tensor>
struct lone : Tensor {
  template <std::size_t>
  constexpr Tensor get() const {
    return *this;
  }
};

// `mm.shared` is both the key's value and the function.
template <class MM>
struct shared_key {
  constexpr operator shared_tensors() const { return MM::description.shared.value; }

  MATHDX_OPERATION("product.shared")
  MATHDX_DEVICE auto operator()() const {
    constexpr auto from_end = static_cast<unsigned>(MM::planned.detail.operation.memory.from_end);
    return tensors(placed_memory(from_end));
  }
  MATHDX_OPERATION("product.shared")
  MATHDX_DEVICE auto operator()(void* memory) const { return tensors(brought_memory(memory)); }

 private:
  static MATHDX_DEVICE auto tensors(void* memory) {
    constexpr shared_plan plan = MM::planned.detail.shared;
    constexpr shared_tensors which = MM::description.shared.value;
    const unsigned slice = MM::threads::slice();
    char* const base = aligned_up(memory, plan.alignment) + slice * static_cast<unsigned>(plan.slice_bytes);
    if constexpr (MM::with_pipeline) {
      misuse<"shared", "a pipeline's shared memory holds its stages; use mm.extra_shared() for your own", MM>{};
    } else if constexpr (which == shared_none) {
      misuse<"shared", "mm.shared() has no tensors with '.shared = shared_none'", MM>{};
    }
    if constexpr (which == shared_a || which == shared_b) {
      const auto only = at<which == shared_a ? operand::a : operand::b>(base);
      return lone<std::remove_const_t<decltype(only)>>{only};
    } else if constexpr (which == shared_abc) {
      return triple_of{at<operand::a>(base), at<operand::b>(base), at<operand::c>(base)};
    } else {
      return pair_of{at<operand::a>(base), at<operand::b>(base)};
    }
  }

  template <operand Which>
  static MATHDX_DEVICE auto at(char* base) {
    using value = value_type<format_of(MM::description, Which)>;
    constexpr number offset = MM::planned.detail.shared.offset[Which];
    constexpr auto layout = MM::template reserved_layout<Which>();
    return tensor<value, std::remove_const_t<decltype(layout)>>(reinterpret_cast<value*>(base + offset), layout);
  }
};

template <class A, class B>
pair_of(A, B) -> pair_of<A, B>;
template <class A, class B, class C>
triple_of(A, B, C) -> triple_of<A, B, C>;

template <class T>
MATHDX_HOST_DEVICE T* take_slice(char*& next, int alignment, long long count) {
  next += -reinterpret_cast<std::uintptr_t>(next) & (alignment - 1);
  T* const taken = reinterpret_cast<T*>(next);
  next += count * format_in<T>.bytes();
  return taken;
}

}  // namespace detail

// Aligned pointers to the plain layouts of A and B, with the descriptor's leading dimensions or the given ones.
template <class MM>
MATHDX_HOST_DEVICE auto slice_shared_memory_ab(void* memory, long long lda = MM::shared_leading_dimension.a,
                                               long long ldb = MM::shared_leading_dimension.b) {
  char* next = static_cast<char*>(memory);
  auto* a = detail::take_slice<typename MM::a_value_type>(next, MM::alignment.a, lda * MM::get_layout_smem_a().across);
  auto* b = detail::take_slice<typename MM::b_value_type>(next, MM::alignment.b, ldb * MM::get_layout_smem_b().across);
  return detail::pair_of{a, b};
}

template <class MM>
MATHDX_HOST_DEVICE auto slice_shared_memory(void* memory, long long lda = MM::shared_leading_dimension.a,
                                            long long ldb = MM::shared_leading_dimension.b,
                                            long long ldc = MM::shared_leading_dimension.c) {
  const auto [a, b] = slice_shared_memory_ab<MM>(memory, lda, ldb);
  char* next = reinterpret_cast<char*>(detail::advanced(b, ldb * MM::get_layout_smem_b().across));
  auto* c = detail::take_slice<typename MM::c_value_type>(next, MM::alignment.c, ldc * MM::get_layout_smem_c().across);
  return detail::triple_of{a, b, c};
}

}  // namespace mathdx

// NOLINTBEGIN(bugprone-std-namespace-modification): the protocol of structured bindings.
template <class Tensor>
struct std::tuple_size<mathdx::detail::lone<Tensor>> : std::integral_constant<std::size_t, 1> {};
template <class Tensor>
struct std::tuple_element<0, mathdx::detail::lone<Tensor>> {
  using type = Tensor;
};
// NOLINTEND(bugprone-std-namespace-modification)
