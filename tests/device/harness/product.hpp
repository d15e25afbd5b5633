// One kernel that computes a batch of C = alpha A B + beta C for any descriptor, in any of the execute forms.
#pragma once

#include <mathdx/mathdx.hpp>

#include "device/harness/product_case.hpp"
#include "device/harness/value_types.hpp"

namespace harness {

using namespace mathdx;

// NaN in every floating type, so that padding which reaches a sum shows in the result.
__device__ __noinline__ inline void poison_dynamic_shared(int bytes) {
  extern __shared__ unsigned dynamic_words[];
  const unsigned thread = threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)));
#pragma nounroll
  for (unsigned i = thread; i < bytes / sizeof(unsigned); i += blockDim.x * blockDim.y * blockDim.z) {
    dynamic_words[i] = ~0U;
  }
  __syncthreads();
}

template <precision C, bool Complex>
__device__ __forceinline__ auto to_factor(scalar x) {
  using real = std::conditional_t<(C >= i8 && C <= u64), int, std::conditional_t<C == f64, double, float>>;
  if constexpr (Complex) {
    return complex<real>(static_cast<real>(x.re), static_cast<real>(x.im));
  } else {
    return static_cast<real>(x.re);
  }
}

// An operand in global memory, and where the product reads it.
template <class Global, class Staged, bool IsCopy>
struct operand {
  static constexpr bool is_copy = IsCopy;
  Global global;
  Staged staged;
  int ld;
};

template <class Global, class Shared>
__device__ __forceinline__ auto staged_in(Global global, Shared shared, int ld = 0) {
  return operand<Global, Shared, true>{global, shared, ld};
}

// For an operand that mm.shared() does not provide.
template <class T, class MM, class Global, class Layout>
__device__ __forceinline__ auto placed_by_user(MM mm, Global global, Layout shared_layout,
                                               const operand_arguments& at) {
  if constexpr (MM::execution == per_block) {
    char* memory = reinterpret_cast<char*>(mm.extra_shared()) + at.shared_offset;
    return staged_in(global, make_tensor(reinterpret_cast<T*>(memory), shared_layout), at.shared_ld);
  } else {
    return operand<Global, Global, false>{global, global, at.global_ld};
  }
}

template <class MM, class Source, class Destination>
__device__ __forceinline__ void group_copy(MM mm, Source source, Destination destination) {
  if constexpr (MM::execution == per_block) {
    copy(source, destination);
  } else {
    mm.copy(source, destination);
  }
}

template <form Call, class MM, class Factor, class A, class B, class C>
__device__ __forceinline__ void multiply(MM mm, Factor alpha, A a, B b, Factor beta, C c) {
  constexpr bool stages_c = C::is_copy && Call >= form::tensors;
  if constexpr (A::is_copy) group_copy(mm, a.global, a.staged);
  if constexpr (B::is_copy) group_copy(mm, b.global, b.staged);
  if constexpr (stages_c) group_copy(mm, c.global, c.staged);
  if constexpr (MM::execution == per_block) {
    copy_wait();
  } else {
    mm.copy_wait();
  }

  if constexpr (Call == form::accumulator) {
    mm.execute(a.staged, b.staged).axpby(alpha, beta, c.global);
  } else if constexpr (Call == form::fragment) {
    const auto partition = mm.get_accumulator();
    auto sums = partition.get_results();
    mm.execute(a.staged, b.staged, sums);
    auto result = partition.make_partition_and_copy(c.global);
    axpby(alpha, sums, beta, result);
    partition.partition_and_copy(result, c.global);
  } else if constexpr (Call == form::tensors) {
    mm.execute(alpha, a.staged, b.staged, beta, c.staged);
  } else if constexpr (Call == form::pointers) {
    mm.execute(alpha, a.staged.data(), b.staged.data(), beta, c.staged.data());
  } else {
    mm.execute(alpha, a.staged.data(), a.ld, b.staged.data(), b.ld, beta, c.staged.data(), c.ld);
  }

  if constexpr (stages_c) {
    if constexpr (MM::execution == per_block) {
      __syncthreads();
    } else {
      mm.sync();
    }
    group_copy(mm, c.staged, c.global);
  }
}

template <bool First, class T, class U>
__device__ __forceinline__ auto either(T first, U second) {
  if constexpr (First) {
    return first;
  } else {
    return second;
  }
}

template <descriptor D, recipe R>
[[mathdx::matmul(mm, D)]]
__global__ void product(product_arguments args) {
  constexpr data_type kind = D.data_type.value;
  constexpr bool is_complex = kind != data_type::real;
  using a_type =
      value_type<R.converts ? R.stored.a : D.precision.a, is_complex && kind != data_type::real_times_complex>;
  using b_type =
      value_type<R.converts ? R.stored.b : D.precision.b, is_complex && kind != data_type::complex_times_real>;
  using c_type = value_type<R.converts ? R.stored.c : D.precision.c, is_complex>;
  poison_dynamic_shared(args.dynamic_shared_bytes);

  const long long i = (blockIdx.x * mm.products_per_block) + mm.product_index();
  constexpr bool padded = R.global_padding > 0;
  const auto ga = make_tensor(static_cast<const a_type*>(args.a.global) + (i * args.a.batch_stride),
                              either<padded>(mm.get_layout_gmem_a(args.a.global_ld), mm.get_layout_gmem_a()));
  const auto gb = make_tensor(static_cast<const b_type*>(args.b.global) + (i * args.b.batch_stride),
                              either<padded>(mm.get_layout_gmem_b(args.b.global_ld), mm.get_layout_gmem_b()));
  const auto gc = make_tensor(static_cast<c_type*>(args.c.global) + (i * args.c.batch_stride),
                              either<padded>(mm.get_layout_gmem_c(args.c.global_ld), mm.get_layout_gmem_c()));

  constexpr bool dynamic = R.call == form::run_time_ld;
  const auto a = placed_by_user<a_type>(
      mm, ga, either<dynamic>(mm.get_layout_smem_a(args.a.shared_ld), mm.get_layout_smem_a()), args.a);
  const auto b = placed_by_user<b_type>(
      mm, gb, either<dynamic>(mm.get_layout_smem_b(args.b.shared_ld), mm.get_layout_smem_b()), args.b);
  const auto c = placed_by_user<c_type>(
      mm, gc, either<dynamic>(mm.get_layout_smem_c(args.c.shared_ld), mm.get_layout_smem_c()), args.c);

  const auto alpha = to_factor<D.precision.c, is_complex>(args.alpha);
  const auto beta = to_factor<D.precision.c, is_complex>(args.beta);
  if constexpr (D.shared.value == shared_abc) {
    const auto [sa, sb, sc] = mm.shared();
    multiply<R.call>(mm, alpha, staged_in(ga, sa), staged_in(gb, sb), beta, staged_in(gc, sc));
  } else if constexpr (D.shared.value == shared_ab) {
    const auto [sa, sb] = mm.shared();
    multiply<R.call>(mm, alpha, staged_in(ga, sa), staged_in(gb, sb), beta, c);
  } else if constexpr (D.shared.value == shared_a) {
    multiply<R.call>(mm, alpha, staged_in(ga, mm.shared()), b, beta, c);
  } else if constexpr (D.shared.value == shared_b) {
    multiply<R.call>(mm, alpha, a, staged_in(gb, mm.shared()), beta, c);
  } else {
    multiply<R.call>(mm, alpha, a, b, beta, c);
  }
}

template <descriptor D, recipe R>
std::string launch_product(launch_shape shape, const product_arguments& arguments) {
  const status result = launch<product<D, R>>({.grid = shape.blocks,
                                               .block = dim3(shape.block.x, shape.block.y, shape.block.z),
                                               .extra_shared_bytes = shape.extra_shared_bytes},
                                              arguments);
  return result.ok() ? std::string() : result.message();
}

template <descriptor D, recipe R = recipe{}>
void check_product(support::location where = support::location::current()) {
  using mm = matmul_of<product<D, R>>;
  constexpr dim3 block = mm::block_dim;
  constexpr auto suggested_ld = mm::suggested_leading_dimension;
  check({D,
         R,
         {block.x, block.y, block.z},
         {suggested_ld.a, suggested_ld.b, suggested_ld.c},
         mm::shared_bytes,
         launch_product<D, R>},
        where);
}

}  // namespace harness
