// What a cuBLASDx program does that means something else here. Each is an error, and not a wrong result.
// RUN: %device %s -DCALLS -Xclang -verify-ignore-unexpected=note -Xclang -verify=call
// RUN: %device %s -Xclang -verify-ignore-unexpected=note -Xclang -verify=kernel
#include "kernel.hpp"

#ifdef CALLS
// call-error@+1 {{the descriptor has no 'arrangement'}}
[[mathdx::matmul(mm, {.size = {8, 8, 8}, .precision = f32})]] __global__ void default_arrangement() {}

[[mathdx::matmul(first, small, {.block_size = 128})]]
[[mathdx::matmul(second, small, {.block_size = 64})]]  // call-error {{[mathdx-block-conflict]}}
__global__ void fused_with_two_block_dims() { first.sync(); second.sync(); }

// call-error@+1 {{are not 2 equal groups of whole warps}}
[[mathdx::matmul(mm, small, {.block_dim = {48, 2}, .products_per_block = 2})]] __global__ void rows_of_half_warps() {}

TILE __global__ void calls(float* p) {
  TENSORS
  using BLAS = decltype(mm);
  copy<BLAS, 16>(ga, sa);                                // call-error {{write mm.copy(from, to, 16)}}
  copy<128, 16>(threadIdx.x, ga, sa);                    // call-error {{no matching function}}
  copy_fragment<16>(acc, gc, acc);                       // call-error {{no matching function}}
  auto [fragment, partitioner] = mm.execute(sa, sb);     // call-error {{private member}}
  axpby(1.F, acc, 1.F, acc.partition_like_C(gc));        // call-error {{y must be a fragment}}
  slice_shared_memory<BLAS, __half, __half, float>(p);   // call-error {{no matching function}}
  sa(3) = 0;                                             // call-error {{no matching function}}
  p[BLAS::lda] = 0;                                      // call-error {{no member named 'lda'}}
}
#else
// A launch of 128 x 2 threads, with no 'products_per_block'.
TILE __global__ void a_product_for_each_row(float* p) {
  extern __shared__ float memory[];
  float* const own = memory + threadIdx.y * 4096;
  auto sa = make_tensor(own, mm.get_layout_smem_a());
  auto sb = make_tensor(own + mm.a_size, mm.get_layout_smem_b());
  mm.execute(sa, sb);  // kernel-error {{for several products in a block, give '.products_per_block'}}
}

TILE __global__ void the_same_with_slices(float* p) {
  extern __shared__ char bytes[];
  auto [a, b, c] = slice_shared_memory<decltype(mm)>(bytes + threadIdx.y * mm.get_shared_storage_size());
  p += threadIdx.y * mm.a_size;
  // kernel-error@+1 {{differs between threads 0 and 128 of a launch with a larger block}}
  mm.copy(make_tensor(p, mm.get_layout_gmem_a()), make_tensor(a, mm.get_layout_smem_a()), 4);
}

TILE __global__ void only_in_the_second_row(float* p) {
  TENSORS
  if (threadIdx.y == 1) mm.execute(sa, sb);  // kernel-error {{the product runs on the block's first 128 threads, but none of them reaches 'execute'}}
}

// There a thread clears all of a tensor by itself.
TILE __global__ void cleared_by_one_thread(float* p) {
  TENSORS
  if (threadIdx.x == 0) clear(sc);  // kernel-error {{all threads of the block must call 'clear' together}}
}

TILE __global__ void cleared_with_no_barrier(float* p) {
  TENSORS
  clear(sa);
  mm.execute(sa, sb);  // kernel-error {{[mathdx-missing-barrier]}}
}
#endif
