// The usual shapes of cuBLASDx programs, after the steps of docs/porting.md and nothing more. What those steps leave as
// errors is in diagnostics/api/porting.cu.
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "device/harness/tile_problem.hpp"

extern __shared__ __align__(16) char smem[];

namespace {

using namespace harness;

// Size, Precision<float> and BlockDim<128>, with the default arrangement.
constexpr descriptor ported{.size = {16, 24, 8},
                            .precision = f32,
                            .arrangement = {row_major, col_major, col_major},
                            .block_size = 128,
                            .shared = shared_none};

template <auto Kernel, class A, class B = A, class C = A, class... Rest>
void run(const tile_problem& on, launch_config config, Rest... rest) {
  expect_ok(launch<Kernel>(config, on.a.data<A>(), on.b.data<B>(), on.c.data<C>(), rest...));
}

// All three matrices pass through slices of shared memory, and only the first row of a larger block works.
template <descriptor D, class A, class B, class C, class Factor>
[[mathdx::matmul(mm, D)]] __global__ void sliced(const A* a, const B* b, C* c, Factor alpha, Factor beta) {
  auto [pa, pb, pc] = slice_shared_memory<decltype(mm)>(smem);
  auto sa = make_tensor(pa, mm.get_layout_smem_a());
  auto sb = make_tensor(pb, mm.get_layout_smem_b());
  auto sc = make_tensor(pc, mm.get_layout_smem_c());
  if (threadIdx.y == 0) {
    mm.copy(make_tensor(a, mm.get_layout_gmem_a()), sa, mm.alignment.a);
    mm.copy(make_tensor(b, mm.get_layout_gmem_b()), sb, mm.alignment.b);
    mm.copy(make_tensor(c, mm.get_layout_gmem_c()), sc, mm.alignment.c);
  }
  copy_wait();
  if (threadIdx.y == 0) mm.execute(alpha, pa, pb, beta, pc);
  __syncthreads();
  if (threadIdx.y == 0) mm.copy(sc, make_tensor(c, mm.get_layout_gmem_c()), mm.alignment.c);
}

template <descriptor D, class A, class B = A, class C = A, class Factor = C>
void run_sliced(const tile_problem& on, Factor alpha, Factor beta, dim3 block = {128}) {
  constexpr auto kernel = sliced<D, A, B, C, Factor>;
  run<kernel, A, B, C>(on, {.block = block, .extra_shared_bytes = matmul_of<kernel>::get_shared_storage_size()}, alpha,
                       beta);
}

DEVICE_TEST(porting, leading_dimensions_in_blocks_of_any_size) {
  constexpr descriptor padded = merge(ported, {.alignment = max_alignment, .shared_leading_dimension = {12, 9, 17}});
  for (const dim3 block : {dim3(128), dim3(255), dim3(196, 2)}) {
    const tile_problem on(ported);
    run_sliced<padded, float>(on, 2.F, -1.F, block);
    on.expect_gemm(2, -1);
  }
}

DEVICE_TEST(porting, complex_with_a_conjugate_transpose) {
  constexpr descriptor of_pairs =
      merge(ported, {.precision = f16, .data_type = data_type::complex, .conjugate = {true, false}});
  const tile_problem on(of_pairs);
  run_sliced<of_pairs, complex<__half>>(on, complex<__half>(1, 2), complex<__half>(0, -1));
  on.c.expect_matches(axpby({1, 2}, multiply(on.a.values().conjugated(), on.b.values()), {0, -1}, on.c.values()));
}

DEVICE_TEST(porting, mixed_precision) {
  constexpr descriptor mixed = merge(ported, {.size = {16, 8, 32}, .precision = {e4m3, e5m2, f32}});
  const tile_problem on(mixed);
  run_sliced<mixed, __nv_fp8_e4m3, __nv_fp8_e5m2, float>(on, 1.F, 2.F);
  on.expect_gemm(1, 2);
}

// Leading dimensions at run time, filled by hand, with a functor for each load and for the store.
[[mathdx::matmul(mm, ported)]] __global__ void by_hand(const float* a, const float* b, float* c, unsigned ld) {
  auto [pa, pb, pc] = slice_shared_memory<decltype(mm)>(smem, ld, ld, ld);
  for (int i = threadIdx.x; i < mm.m * mm.k; i += blockDim.x) pa[i / mm.k * ld + i % mm.k] = a[i];
  for (int i = threadIdx.x; i < mm.k * mm.n; i += blockDim.x) pb[i / mm.k * ld + i % mm.k] = b[i];
  for (int i = threadIdx.x; i < mm.m * mm.n; i += blockDim.x) pc[i / mm.m * ld + i % mm.m] = c[i];
  __syncthreads();
  const auto negated = [](auto x) { return -x; };
  const auto doubled = [](auto x) { return x + x; };
  mm.execute(1.F, pa, ld, pb, ld, 3.F, pc, ld, negated, unchanged, doubled, negated);
  __syncthreads();
  for (int i = threadIdx.x; i < mm.m * mm.n; i += blockDim.x) c[i] = pc[i / mm.m * ld + i % mm.m];
}

DEVICE_TEST(porting, run_time_leading_dimensions_and_functors) {
  const tile_problem on(ported);
  run<by_hand, float>(on, {.extra_shared_bytes = matmul_of<by_hand>::get_shared_storage_size(19, 19, 19)}, 19U);
  on.expect_gemm(1, -6);
}

// Custom layouts: A is interleaved with gaps, and B is stored as its transpose. The tile leaves three warps idle.
constexpr descriptor narrow = merge(ported, {.size = {16, 8, 16}, .precision = f16});

[[mathdx::matmul(mm, narrow)]] __global__ void partitioned(const __half* a, const __half* b, __half* c) {
  __shared__ __half for_a[2 * 16 * 16], for_b[16 * 8];
  auto sa = make_tensor(for_a, make_layout<16, 16>(strides{2, 32}));
  auto sb = transpose_view(make_tensor(for_b, make_layout<8, 16, col_major>()));
  auto gc = make_tensor(c, mm.get_layout_gmem_c());
  mm.copy(make_tensor(a, mm.get_layout_gmem_a()), sa, 2);
  mm.copy(make_tensor(b, mm.get_layout_gmem_b()), sb, 2);
  copy_wait();
  auto acc = mm.execute(sa, sb);
  auto& fragment = acc.get_results();
  auto old = make_fragment_like<__half>(fragment);
  copy_fragment(gc, old, 2);
  axpby(2.F, fragment, 1.F, old);
  copy_fragment(old, gc, 2);
  __syncthreads();

  static_assert(acc.is_predicated());
  auto own = acc.partition_like_C(gc);
#pragma unroll
  for (int i = 0; i < fragment.size(); ++i) {
    if (acc.is_index_in_bounds(i)) own(i) = __half(fragment(i)) - own(i);
  }
}

DEVICE_TEST(porting, custom_layouts_and_a_partitioner) {
  const tile_problem on(narrow);
  run<partitioned, __half>(on, {});
  on.expect_gemm(-1, -1);
}

// threadIdx.y chose the product, and the slices.
constexpr descriptor rows =
    merge(ported, {.precision = f64, .block_dim = {64, 3}, .static_block_dim = true, .products_per_block = 3});

[[mathdx::matmul(mm, rows)]] __global__ void by_rows(const double* a, const double* b, double* c) {
  const unsigned i = threadIdx.y;
  auto [pa, pb, pc] = slice_shared_memory<decltype(mm)>(smem + i * mm.get_shared_storage_size());
  auto sa = make_tensor(pa, mm.get_layout_smem_a());
  auto sb = make_tensor(pb, mm.get_layout_smem_b());
  auto sc = make_tensor(pc, mm.get_layout_smem_c());
  auto gc = make_tensor(c + i * mm.c_size, mm.get_layout_gmem_c());
  mm.copy(make_tensor(a + i * mm.a_size, mm.get_layout_gmem_a()), sa, 8);
  mm.copy(make_tensor(b + i * mm.b_size, mm.get_layout_gmem_b()), sb, 8);
  mm.copy(gc, sc, 8);
  copy_wait();
  mm.execute(1.0, sa, sb, 2.0, sc);
  __syncthreads();
  mm.copy(sc, gc, 8);
}

DEVICE_TEST(porting, a_product_for_each_row_of_threads) {
  const tile_problem on(rows, 3);
  run<by_rows, double>(on, {.extra_shared_bytes = 3 * matmul_of<by_rows>::get_shared_storage_size()});
  on.expect_gemm(1, 2);
}

// (A B) D, where the first C is the second A, and D takes the place of A and B.
[[mathdx::matmul(first,
                 ported)]] [[mathdx::matmul(second, ported,
                                            {.size = {16, 8, 24}, .arrangement = {col_major, col_major, col_major}})]]
__global__ void fused(const float* a, const float* b, const float* d, float* out) {
  auto* const all = reinterpret_cast<float*>(smem);
  auto middle = make_tensor(all, first.get_layout_smem_c());
  auto sa = make_tensor(all + first.c_size, first.get_layout_smem_a());
  auto sb = make_tensor(all + first.c_size + first.a_size, first.get_layout_smem_b());
  first.copy(make_tensor(a, first.get_layout_gmem_a()), sa, 4);
  first.copy(make_tensor(b, first.get_layout_gmem_b()), sb, 4);
  copy_wait();
  first.execute(1.F, sa, sb, 0.F, middle);
  __syncthreads();
  auto sd = make_tensor(all + second.a_size, second.get_layout_smem_b());
  second.copy(make_tensor(d, second.get_layout_gmem_b()), sd, 4);
  copy_wait();
  auto acc = second.execute(middle, sd);
  copy_fragment(acc, make_tensor(out, second.get_layout_gmem_c()), 4);
}

DEVICE_TEST(porting, two_fused_products) {
  const tile_problem on(ported);
  device_matrix d({f32, 24, 8, col_major});
  d.fill_integers(4);
  const device_matrix out({f32, 16, 8, col_major});
  expect_ok(launch<fused>({.extra_shared_bytes = matmul_of<fused>::get_shared_storage_size()}, on.a.data<float>(),
                          on.b.data<float>(), d.data<float>(), out.data<float>()));
  out.expect_matches(multiply(on.product(), d.values()));
}

// A whole GEMM: two stages in the suggested layouts, from inputs that are stored wider than they are multiplied.
constexpr descriptor tile = merge(ported, {.size = {64, 16, 32}, .precision = {f16, f16, f32}, .shared = shared_ab});

[[mathdx::matmul(mm, tile)]] [[mathdx::matmul(second_stage, tile)]]
__global__ void tiled(const float* a, const float* b, float* c, int m, int n, int k) {
  auto [sa, sb] = mm.shared();
  auto [next_a, next_b] = second_stage.shared();
  const auto fetch = [&](int step, auto& to_a, auto& to_b) {
    mm.copy(get_tile(matrix(a, m, k, row_major), mm.a_dim, blockIdx.x, step), to_a, 16);
    mm.copy(get_tile(matrix(b, k, n, col_major), mm.b_dim, step, blockIdx.y), to_b, 16);
  };
  const auto exchange = [](auto& x, auto& y) {
    const auto old = x;
    x = y;
    y = old;
  };
  fetch(0, sa, sb);
  auto acc = mm.suggest_accumulator();
  clear(acc);
  for (int step = 1; step < k / mm.k; ++step) {
    copy_wait();
    fetch(step, next_a, next_b);
    mm.execute(sa, sb, acc);
    exchange(sa, next_a);
    exchange(sb, next_b);
  }
  copy_wait();
  mm.execute(sa, sb, acc);
  acc.axpby(2.F, 3.F, get_tile(matrix(c, m, n, col_major), mm.c_dim, blockIdx.x, blockIdx.y));
}

DEVICE_TEST(porting, a_tiled_gemm_in_suggested_layouts) {
  const tile_problem on(merge(ported, {.size = {128, 32, 128}}));
  run<tiled, float>(on, {.grid = {2, 2}}, 128, 32, 128);
  on.expect_gemm(2, 3);
}

}  // namespace
