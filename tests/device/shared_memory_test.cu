// Who owns which shared memory, and when it may be reused.
#include <cuda_fp16.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;

constexpr descriptor half_tile{
    .size = {64, 16, 64}, .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}};

[[mathdx::matmul(mm, half_tile)]]
__global__ void beside_other_memory(const __half* a, const __half* b, float* c, int extra_words) {
  __shared__ float few[3];
  const auto [sa, sb] = mm.shared();
  auto* extra = reinterpret_cast<float*>(mm.extra_shared());
  if (threadIdx.x < 3) few[threadIdx.x] = static_cast<float>(threadIdx.x);
  for (int i = static_cast<int>(threadIdx.x); i < extra_words; i += mm.block_size) extra[i] = static_cast<float>(i);
  load_operands(mm, a, b, sa, sb);
  auto acc = mm.execute(sa, sb);
  acc.transform([&](float x, int row, int col) { return x + few[row % 3] + extra[(row * mm.n) + col]; });
  acc.store(make_tensor(c, mm.get_layout_gmem_c()));
}

DEVICE_TEST(shared_memory, swizzled_tiles_beside_static_and_extra_memory) {
  const tile_problem p(half_tile);
  constexpr int words = 64 * 16;
  expect_ok(launch<beside_other_memory>({.extra_shared_bytes = words * sizeof(float)}, p.a.data<__half>(),
                                        p.b.data<__half>(), p.c.data<float>(), words));
  p.c.expect_matches(p.product().map([](number x, position at) { return x + (at.row % 3) + (at.row * 16) + at.col; }));
}

[[mathdx::matmul(mm, half_tile)]]
__global__ void written_by_ordinary_stores(const __half* a, const __half* b, float* c, int rounds) {
  const auto [sa, sb] = mm.shared();
  for (int round = 0; round < rounds; ++round) {
    const int set = round % 2;
    for (int i = static_cast<int>(threadIdx.x); i < mm.a_size; i += mm.block_size) {
      sa(i / mm.k, i % mm.k) = a[(set * mm.a_size) + i];
      if (i < mm.b_size) sb(i % mm.k, i / mm.k) = b[(set * mm.b_size) + i];
    }
    __syncthreads();
    mm.execute(sa, sb).store(make_tensor(c + (round * mm.c_size), mm.get_layout_gmem_c()));
    __syncthreads();
  }
}

DEVICE_TEST(shared_memory, ordinary_stores_reach_the_tensor_cores) {
  const int rounds = support::on_simulator() ? 4 : 200;
  const tile_problem p(half_tile, 2);
  const device_matrix c({.type = f32, .rows = 64, .cols = 16, .batches = rounds});
  expect_ok(launch<written_by_ordinary_stores>({}, p.a.data<__half>(), p.b.data<__half>(), c.data<float>(), rounds));
  const host_matrix products = p.product();
  c.expect_matches(
      host_matrix(64, 16, rounds).map([&](number, position at) { return products[{at.row, at.col, at.batch % 2}]; }));
}

[[mathdx::matmul(mm, half_tile, {.size = {128, 128, 64}, .block_size = 256})]]
__global__ void two_steps(const __half* a, const __half* b, float* c) {
  const auto [sa, sb] = mm.shared();
  auto acc = mm.suggest_accumulator();
#pragma nounroll
  for (int step = 0; step < 2; ++step) {
    copy(make_tensor(a + (step * mm.k), mm.get_layout_gmem_a(2 * mm.k)), sa);
    copy(make_tensor(b + (step * mm.k), mm.get_layout_gmem_b(2 * mm.k)), sb);
    copy_wait();
    mm.execute(sa, sb, acc);
    __syncthreads();
  }
  acc.store(make_tensor(c, mm.get_layout_gmem_c()));
}

DEVICE_TEST(shared_memory, a_barrier_after_execute_frees_the_operands) {
  tile_problem p(merge(half_tile, descriptor{.size = {128, 128, 128}}));
  const host_matrix expected = p.product();
  // The simulator takes the same order every time.
  for (int run = 0; run < (support::on_simulator() ? 1 : 30); ++run) {
    p.c.poison();
    expect_ok(launch<two_steps>({}, p.a.data<__half>(), p.b.data<__half>(), p.c.data<float>()));
    p.c.expect_matches(expected);
  }
}

constexpr descriptor odd_tile{.size = {5, 7, 3},
                              .precision = {f16, f32, f64},
                              .arrangement = {row_major, col_major, col_major},
                              .alignment = {2, 16, 8},
                              .shared = shared_none};

[[mathdx::matmul(mm, odd_tile)]]
__global__ void sliced(const __half* a, const float* b, double* c, bool with_c) {
  using MM = decltype(mm);
  extern __shared__ __align__(16) char memory[];
  const auto gc = make_tensor(c, mm.get_layout_gmem_c());
  if (with_c) {
    const auto [pa, pb, pc] = slice_shared_memory<MM>(memory);
    const auto sc = make_tensor(pc, mm.get_layout_smem_c());
    load_operands(mm, a, b, make_tensor(pa, mm.get_layout_smem_a()), make_tensor(pb, mm.get_layout_smem_b()));
    mm.execute(1.0, pa, pb, 0.0, pc);
    __syncthreads();
    copy(sc, gc);
  } else {
    const auto [pa, pb] = slice_shared_memory_ab<MM>(memory);
    const auto sa = make_tensor(pa, mm.get_layout_smem_a());
    const auto sb = make_tensor(pb, mm.get_layout_smem_b());
    load_operands(mm, a, b, sa, sb);
    mm.execute(sa, sb).store(gc);
  }
}

DEVICE_TEST(shared_memory, slices_fit_in_the_storage_size) {
  using MM = matmul_of<sliced>;
  for (const bool with_c : {false, true}) {
    const tile_problem p(odd_tile);
    const auto bytes = with_c ? MM::get_shared_storage_size() : MM::get_shared_storage_size_ab();
    sliced<<<1, MM::block_dim, bytes>>>(p.a.data<__half>(), p.b.data<float>(), p.c.data<double>(), with_c);
    p.expect_gemm(1, 0);
  }
}

// D = (A B) E, with the first product's result written straight into the second one's A.
[[mathdx::matmul(first, half_tile,
                 {.size = {64, 32, 16}, .block_size = 128})]] [[mathdx::matmul(second, half_tile,
                                                                               {.size = {64, 8, 32}})]]
__global__ void chained(const __half* a, const __half* b, const __half* e, float* d) {
  const auto [sa, sb] = first.shared();
  const auto [middle, se] = second.shared();
  copy(make_tensor(e, second.get_layout_gmem_b()), se);
  load_operands(first, a, b, sa, sb);
  first.execute(sa, sb).store(middle);
  __syncthreads();
  second.execute(middle, se).store(make_tensor(d, second.get_layout_gmem_c()));
}

DEVICE_TEST(shared_memory, two_products_in_a_kernel_do_not_overlap) {
  static_assert(matmul_of<chained, 1>::n == 8 && matmul_of<chained, 1>::block_size == 128);
  const tile_problem one(matmul_of<chained>::description);
  const tile_problem two(matmul_of<chained, 1>::description);
  expect_ok(launch<chained>({}, one.a.data<__half>(), one.b.data<__half>(), two.b.data<__half>(), two.c.data<float>()));
  two.c.expect_matches(multiply(one.product(), two.b.values()));
}

[[mathdx::matmul(mm, half_tile)]]
__device__ void in_given_memory(void* memory, const __half* a, const __half* b, float* c) {
  const auto [sa, sb] = mm.shared(memory);
  load_operands(mm, a, b, sa, sb);
  mm.execute(sa, sb).store(make_tensor(c, mm.get_layout_gmem_c()));
}

__global__ void gives_memory(const __half* a, const __half* b, float* c, int offset) {
  extern __shared__ __align__(16) char memory[];
  in_given_memory(memory + offset, a, b, c);
}

DEVICE_TEST(shared_memory, shared_bytes_includes_the_alignment) {
  using MM = matmul_type<half_tile>;
  for (const int offset : {0, 16, 1008}) {
    const tile_problem p(half_tile);
    gives_memory<<<1, MM::block_dim, MM::shared_bytes + offset>>>(p.a.data<__half>(), p.b.data<__half>(),
                                                                  p.c.data<float>(), offset);
    p.expect_gemm(1, 0);
  }
}

}  // namespace
