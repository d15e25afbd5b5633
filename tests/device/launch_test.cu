// What launch sets up for a kernel without a pipeline, and what it refuses.
#include <cuda_fp16.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;

constexpr descriptor half_tile{.size = {32, 16, 64},
                               .precision = {f16, f16, f32},
                               .arrangement = {row_major, col_major, row_major},
                               .block_size = 64};
constexpr descriptor exact_tile = merge(half_tile, descriptor{.static_block_dim = true});
// Past the 48 KiB that a kernel gets without asking.
constexpr descriptor deep_tile = merge(half_tile, descriptor{.size = {32, 16, 576}});

template <descriptor D>
[[mathdx::matmul(mm, D)]]
__global__ void batched(const __half* a, const __half* b, float* c) {
  const std::size_t i = blockIdx.x;
  const auto [sa, sb] = mm.shared();
  load_operands(mm, a + (i * mm.a_size), b + (i * mm.b_size), sa, sb);
  mm.execute(sa, sb).store(make_tensor(c + (i * mm.c_size), mm.get_layout_gmem_c()));
}

template <descriptor D>
status run(const launch_config& config, const tile_problem& p) {
  return launch<batched<D>>(config, p.a.data<__half>(), p.b.data<__half>(), p.c.data<float>());
}

template <descriptor D>
void expect_refused(const launch_config& config, std::initializer_list<const char*> words,
                    support::location where = support::location::current()) {
  const tile_problem p(D);
  const status result = run<D>(config, p);
  expect(!result.ok() && result.code() != status{}.code(), "the launch was accepted", where);
  for (const char* word : words) support::expect_contains(result.message(), word, where);
  p.c.expect_untouched(where);
}

DEVICE_TEST(launch, a_batch_on_a_stream) {
  const tile_problem p(half_tile, 5);
  cudaStream_t stream = nullptr;
  expect(cudaStreamCreate(&stream) == cudaSuccess, "cannot create a stream");
  expect_ok(run<half_tile>({.grid = std::size_t{5}, .stream = stream}, p));
  p.expect_gemm(1, 0);
  expect(cudaStreamDestroy(stream) == cudaSuccess, "cannot destroy the stream");
}

DEVICE_TEST(launch, chevrons_with_the_traits) {
  using MM = matmul_of<batched<half_tile>>;
  const tile_problem p(half_tile, 2);
  batched<half_tile><<<2, MM::block_dim, MM::shared_bytes>>>(p.a.data<__half>(), p.b.data<__half>(), p.c.data<float>());
  p.expect_gemm(1, 0);
}

DEVICE_TEST(launch, opts_in_to_large_shared_memory) {
  static_assert(matmul_type<deep_tile>::shared_bytes > 48 * 1024);
  const tile_problem p(deep_tile);
  expect_ok(run<deep_tile>({}, p));
  p.expect_gemm(1, 0);
}

DEVICE_TEST(launch, in_a_graph) {
  const tile_problem p(exact_tile);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  expect(cudaStreamCreate(&stream) == cudaSuccess, "cannot create a stream");
  expect(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess, "cannot begin the capture");
  const status captured = run<exact_tile>({.stream = stream}, p);
  expect(cudaStreamEndCapture(stream, &graph) == cudaSuccess && captured.ok(), "the capture failed");
  p.c.expect_untouched();
  expect(cudaGraphInstantiate(&executable, graph, 0) == cudaSuccess, "cannot instantiate the graph");
  expect(cudaGraphLaunch(executable, stream) == cudaSuccess, "cannot launch the graph");
  p.expect_gemm(1, 0);
  expect(cudaGraphExecDestroy(executable) == cudaSuccess && cudaGraphDestroy(graph) == cudaSuccess &&
             cudaStreamDestroy(stream) == cudaSuccess,
         "cannot clean up");
}

DEVICE_TEST(launch, refuses_too_few_threads) { expect_refused<half_tile>({.block = 16}, {"block", "16", "64"}); }
DEVICE_TEST(launch, refuses_too_many_threads) { expect_refused<half_tile>({.block = 2048}, {"block", "2048"}); }

DEVICE_TEST(launch, refuses_extra_threads_against_a_promise) {
  expect_refused<exact_tile>({.block = 96}, {"static_block_dim", "96", "64"});
}

DEVICE_TEST(launch, refuses_a_grid_out_of_range) {
  expect_refused<half_tile>({.grid = -1}, {"grid", "-1"});
  expect_refused<half_tile>({.grid = (1LL << 32) + 1}, {"grid", "4294967297"});
  expect_refused<half_tile>({.grid = dim3(1, 65536)}, {"grid", "65536"});
}

DEVICE_TEST(launch, refuses_extra_shared_memory_out_of_range) {
  expect_refused<half_tile>({.extra_shared_bytes = 300000}, {"shared", "300000"});
  expect_refused<half_tile>({.extra_shared_bytes = -8}, {"shared", "-8"});
}

constexpr int static_bytes = 4096;

[[mathdx::matmul(mm, half_tile)]]
__global__ void with_static_memory(int* out) {
  __shared__ int words[static_bytes / sizeof(int)];
  words[*out + threadIdx.x] = mm.m;
  __syncthreads();
  if (threadIdx.x == 0) out[1] = words[1];
}

DEVICE_TEST(launch, counts_static_shared_memory_against_the_limit) {
  int limit = 0;
  expect(cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0) == cudaSuccess, "no limit");
  const int room = limit - static_bytes - static_cast<int>(matmul_of<with_static_memory>::shared_bytes);
  device_matrix out({i32, 1, 2});
  out.fill(host_matrix(1, 2));

  const status over = launch<with_static_memory>({.extra_shared_bytes = room + 1}, out.data<int>());
  for (const int part : {static_bytes, limit + 1 - static_bytes, limit + 1, limit}) {
    support::expect_contains(over.message(), std::to_string(part));
  }
  out.expect_untouched();

  expect_ok(launch<with_static_memory>({.extra_shared_bytes = room}, out.data<int>()));
  out.expect_matches(host_matrix(1, 2).map([](number, position at) { return at.col * half_tile.size.m; }));
}

}  // namespace
