// Queues in a loop of the user's own: from a source by TMA, and from any tile by copies.
#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

constexpr descriptor queued{.size = {128, 32, 32},
                            .precision = {f16, f16, f32},
                            .arrangement = {row_major, row_major, row_major},
                            .pipeline_depth = 3};
// On ordinary arithmetic, in a block that is not whole warps.
constexpr descriptor small_queued = merge(queued, descriptor{.size = {12, 8, 8}, .precision = f32, .block_size = 48});

// Pushes more tiles than it pops, the last ones beyond the matrices.
template <descriptor D, class T>
[[mathdx::matmul(mm, D)]]
__global__ void by_queues(a_source<D, T> a, matrix_view<const T> b, matrix_view<float> c) {
  auto from_a = mm.queue_a(a);
  auto from_b = mm.queue_b();
  const auto push = [&](int step) {
    from_a.push(blockIdx.x, step, blockIdx.z);
    from_b.push(get_tile(b.batch(blockIdx.z), mm.b_dim, step, blockIdx.y));
  };
  push(0);
  push(1);
  auto acc = mm.get_accumulator();
  for (int step = 0; step <= a.cols() / mm.k; ++step) {
    push(step + 2);
    mm.execute(from_a.front(), from_b.front(), acc);
    from_a.pop();
    from_b.pop();
  }
  acc.store(get_tile(c.batch(blockIdx.z), mm.c_dim, blockIdx.x, blockIdx.y));
}

template <descriptor D, class T>
status run_queues(const gemm_matrices& on, const gemm_case& c) {
  using detail::ceil_div;
  return launch<by_queues<D, T>>({.grid = {ceil_div(c.m, D.size.m), ceil_div(c.n, D.size.n), c.batches}},
                                 view_of<T>(on.a), view_of<T>(on.b), view_of<float>(on.c));
}

template <descriptor D, class T>
void check_queues() {
  const gemm_kernel kernel{D, {precision_of<T>, precision_of<T>, f32}, run_queues<D, T>};
  check(kernel, {.m = 140, .n = 40, .k = 200, .batches = 2, .reals = true});
  check(kernel, {.m = 9, .n = 33, .k = 31, .batches = 2, .a = odd, .b = odd, .c = odd});
  check(kernel, {.m = 9, .n = 8, .k = 64, .batches = 3, .a = {.broadcast = true}});
  check(kernel, {.m = 9, .n = 8, .k = 0});
}

DEVICE_TEST(queue, on_tensor_cores) { check_queues<queued, __half>(); }
DEVICE_TEST(queue, from_a_wider_stored_type) { check_queues<queued, float>(); }
DEVICE_TEST(queue, in_a_partial_warp) { check_queues<small_queued, float>(); }

constexpr descriptor square{.size = {128, 128, 128},
                            .precision = {f16, f16, f32},
                            .arrangement = {row_major, col_major, row_major},
                            .block_size = 256,
                            .static_block_dim = true,
                            .shared = shared_b,
                            .whole_rows = true};

// C = rounds (A B) B, with A in registers that the loop does not change, and which ptxas must not reuse.
[[mathdx::matmul(mm, square)]]
__global__ void with_a_fixed_a(const __half* a, const __half* b, float* c, int rounds) {
  const auto sb = mm.shared();
  copy(make_tensor(b, mm.get_layout_gmem_b()), sb);
  copy_wait();
  auto sums = mm.get_accumulator();
  const auto fixed = sums.make_partition_and_copy(make_tensor(a, mm.get_layout_gmem_a()));
  auto turns = mm.turns();
  for (int i = 0; i < rounds; ++i) {
    turns.take();
    const auto first = mm.execute(fixed, sb);
    turns.pass();
    mm.execute(first, sb, sums);
  }
  sums.store(make_tensor(c, mm.get_layout_gmem_c()));
}

DEVICE_TEST(queue, an_a_in_registers_outlives_a_loop_of_turns) {
  const gemm_matrices on(square, {f16, f16, f32}, {.m = 128, .n = 128, .k = 128});
  expect_ok(launch<with_a_fixed_a>({}, on.a.data<__half>(), on.b.data<__half>(), on.c.data<float>(), 3));
  on.c.expect_matches(multiply(on.expected(3), on.b.values()));
}

}  // namespace
}  // namespace pipelines
