// What launch refuses about a pipeline, and pipelines in graphs, streams and threads.
#include <thread>

#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

constexpr descriptor split = pipelined<descriptor{.size = {64, 32, 32}, .split_k = 2}>;
constexpr auto kernel = gemm<split, __half, __half, float, float>;
// Needs both kinds of workspace.
constexpr gemm_case awkward{.m = 70, .n = 40, .k = 99, .a = odd};

gemm_matrices matrices_for(const gemm_case& c) { return {split, {f16, f16, f32}, c}; }

struct views {
  matrix_view<__half> a, b;
  matrix_view<float> c;
  launch_config config;
};

void expect_refused(void (*spoil)(views&), std::initializer_list<const char*> words,
                    location where = location::current()) {
  const gemm_matrices on = matrices_for({.m = 70, .n = 40, .k = 96, .batches = 2});
  views v{view_of<__half>(on.a), view_of<__half>(on.b), view_of<float>(on.c), {}};
  spoil(v);
  const status result = launch<kernel>(v.config, make_pipeline(v.a, v.b, v.c), 1.F, 0.F);
  expect(!result.ok(), "the launch was accepted", where);
  for (const char* word : words) support::expect_contains(result.message(), word, where);
  on.c.expect_untouched(where);
}

DEVICE_TEST(pipeline_host, refuses_mismatched_shapes) {
  expect_refused([](views& v) { v.b.rows = 95; }, {"B is 95 x 40", "96"});
  expect_refused([](views& v) { v.c.cols = 39; }, {"C is 70 x 39", "70 x 40"});
  expect_refused([](views& v) { v.a.rows = -1; }, {"A is -1", "negative"});
  expect_refused([](views& v) { v.a.rows = v.c.rows = 1LL << 31; }, {"A is", "2147483648"});
}

DEVICE_TEST(pipeline_host, refuses_bad_views) {
  expect_refused([](views& v) { v.a.arrangement = col_major; }, {"A is col_major", "row_major"});
  expect_refused([](views& v) { v.b.ld = -1; }, {"leading dimension of B is -1", "at least 0"});
  expect_refused([](views& v) { v.c.ld = 39; }, {"leading dimension of C is 39", "may be written needs at least 40"});
  expect_refused([](views& v) { v.c.data = nullptr; }, {"C is a null pointer"});
  expect_refused([](views& v) { v.c.data = reinterpret_cast<float*>(reinterpret_cast<char*>(v.c.data) + 2); },
                 {"C is at", "4 bytes"});
}

DEVICE_TEST(pipeline_host, refuses_bad_batches_and_groups) {
  expect_refused([](views& v) { v.a.batch_count = 3; }, {"A has 3 batches", "2"});
  expect_refused([](views& v) { v.c.batch_stride = 0; }, {"batch stride of C is 0", "overlap"});
  expect_refused([](views& v) { v.c.batch_stride = 39; }, {"batch stride of C is 39", "overlap"});
  expect_refused([](views& v) { v.a = v.a.batch(0).grouped(2, nullptr); }, {"A has 2 groups", "null"});
}

DEVICE_TEST(pipeline_host, refuses_a_block_or_grid_that_cannot_serve) {
  expect_refused([](views& v) { v.config.block = 512; }, {"block is 512", "pipeline"});
  expect_refused([](views& v) { v.config.grid = 0; }, {"grid has 0 blocks"});
}

DEVICE_TEST(pipeline_host, alpha_0_reads_neither_input) {
  const gemm_matrices on = matrices_for({.m = 70, .n = 40, .k = 96, .beta = 1});
  const auto* const unmapped = reinterpret_cast<const __half*>(std::uintptr_t{4096});
  // With a k of 99, inputs would be repacked.
  for (const int k : {96, 99}) {
    auto p =
        make_pipeline(matrix(unmapped, 70, k, row_major), matrix(unmapped, k, 40, col_major), view_of<float>(on.c));
    expect_ok(launch<kernel>({}, p, 0.F, 3.F));
    if (expect_ok(prepare<kernel>(p))) kernel<<<p.grid_dim(), p.block_dim(), p.shared_bytes()>>>(p, 0.F, -1.F);
  }
  on.c.expect_matches(on.expected(0, 9));
}

DEVICE_TEST(pipeline_host, batches_that_interleave) {
  const gemm_matrices on = matrices_for({.m = 70, .n = 48, .k = 40});
  // Three products of 16 columns each, side by side.
  const auto b = matrix(on.b.data<__half>(), 40, 16, col_major, on.b.spec().ld).batched(3, 16 * on.b.spec().ld);
  const auto c = matrix(on.c.data<float>(), 70, 16, row_major, 48).batched(3, 16);
  expect_ok(launch<kernel>({}, make_pipeline(view_of<__half>(on.a), b, c), 1.F, 0.F));
  on.c.expect_matches(on.expected());
}

DEVICE_TEST(pipeline_host, shapes_change_on_one_address) {
  const gemm_matrices on = matrices_for({.m = 96, .n = 64, .k = 96});
  host_matrix expected(96, 64);
  for (const index_t size : {96, 64, 40, 8}) {
    const index_t cols = size * 2 / 3;
    const auto p = make_pipeline(matrix(on.a.data<__half>(), size, size, row_major, 96),
                                 matrix(on.b.data<__half>(), size, cols, col_major, 96),
                                 matrix(on.c.data<float>(), size, cols, row_major, 64));
    expect(launch<kernel>({}, p, 1.F, 0.F).ok(), "a launch failed");
    const host_matrix corner = multiply(on.a.values().window({}, size, size), on.b.values().window({}, size, cols));
    corner.for_each_position([&](support::position at) { expected[at] = corner[at]; });
  }
  on.c.expect_matches(expected);
}

DEVICE_TEST(pipeline_host, a_graph_with_workspaces_runs_again) {
  gemm_matrices on = matrices_for(awkward);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  expect(cudaStreamCreate(&stream) == cudaSuccess &&
             cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess,
         "cannot begin the capture");
  const status captured = launch<kernel>({.stream = stream}, pipeline_of<__half, __half, float>(on), 1.F, 0.F);
  expect(cudaStreamEndCapture(stream, &graph) == cudaSuccess && captured.ok(),
         "the capture failed: " + captured.message());
  on.c.expect_untouched();
  expect(cudaGraphInstantiate(&executable, graph, 0) == cudaSuccess, "cannot instantiate the graph");
  for (const unsigned seed : {11, 12}) {
    on.a.fill_integers(seed);
    on.c.poison();
    expect(cudaGraphLaunch(executable, stream) == cudaSuccess, "cannot launch the graph");
    on.c.expect_matches(on.expected());
  }
  expect(cudaGraphExecDestroy(executable) == cudaSuccess && cudaGraphDestroy(graph) == cudaSuccess &&
             cudaStreamDestroy(stream) == cudaSuccess,
         "cannot clean up");
}

DEVICE_TEST(pipeline_host, threads_on_their_own_streams) {
  constexpr int rounds = 5;
  const auto add_up = [](const gemm_matrices& on, status& result) {
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);
    for (int i = 0; i < rounds && result.ok(); ++i) {
      result = launch<kernel>({.stream = stream}, pipeline_of<__half, __half, float>(on), 1.F, i == 0 ? 0.F : 1.F);
    }
    cudaStreamDestroy(stream);
  };
  const gemm_matrices problems[] = {matrices_for(awkward), matrices_for({.m = 130, .n = 9, .k = 70, .b = odd}),
                                    matrices_for({.m = 64, .n = 64, .k = 64})};
  status results[3];
  {
    std::jthread threads[3];
    for (int i = 0; i < 3; ++i) threads[i] = std::jthread([&, i] { add_up(problems[i], results[i]); });
  }
  for (int i = 0; i < 3; ++i) {
    if (expect_ok(results[i])) problems[i].c.expect_matches(problems[i].expected(rounds));
  }
}

// Each launch reads what the one before it wrote, while starting before that one has ended.
DEVICE_TEST(pipeline_host, a_chain_of_dependent_launches) {
  const index_t rows = support::on_simulator() ? 70 : 9000;
  const int rounds = support::on_simulator() ? 4 : 200;
  constexpr descriptor plain = pipelined<descriptor{.size = {64, 32, 32}, .precision = f16}>;
  gemm_matrices on(plain, {f16, f16, f16}, {.m = rows, .n = 96, .k = 96});
  // B moves each column one to the right.
  on.b.fill(host_matrix(96, 96).map(
      [](support::number, support::position at) { return (at.row + 1) % 96 == at.col ? 1 : 0; }));
  const matrix_view<__half> buffers[] = {view_of<__half>(on.a), view_of<__half>(on.c)};
  for (int i = 0; i <= rounds; ++i) {
    const auto p = make_pipeline(buffers[i % 2], view_of<__half>(on.b), buffers[1 - i % 2]);
    expect(launch<gemm<plain, __half, __half, __half, float>>({}, p, 1.F, 0.F).ok(), "a launch failed");
  }
  const host_matrix first = on.a.values();
  on.c.expect_matches(first.map(
      [&](support::number, support::position at) { return first[{at.row, (at.col + 95 * (rounds + 1)) % 96}]; }));
}

constexpr descriptor bytes = pipelined<descriptor{.size = {128, 128, 32}, .precision = i8}>;

// Counts the elements that differ from a plain sum. The host would take minutes over so many.
__global__ void count_wrong(const std::int8_t* a, const std::int8_t* b, const std::int8_t* c, long long n, int k,
                            unsigned* wrong) {
  const long long row = blockIdx.x;
  for (long long col = threadIdx.x; col < n; col += blockDim.x) {
    int sum = 0;
    for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[col * k + i];
    if (c[row * n + col] != sum) atomicAdd(wrong, 1);
  }
}

DEVICE_TEST(pipeline_host, offsets_past_two_billion) {
  if (support::on_simulator()) return support::skip("needs a GPU's speed");
  constexpr long long m = 32769;
  constexpr long long n = 65536;
  device_matrix a({i8, m, 16});
  device_matrix b({i8, 16, n, col_major});
  device_matrix wrong({u32, 1, 1});
  a.fill_integers(1, 2);
  b.fill_integers(2, 2);
  wrong.fill(host_matrix(1, 1));
  std::int8_t* c = nullptr;
  if (!expect(cudaMalloc(&c, m * n + 1) == cudaSuccess, "cannot allocate C")) return;
  for (std::int8_t* const start : {c, c + 1}) {
    cudaMemset(c, 0x7f, m * n + 1);
    const auto p = make_pipeline(view_of<std::int8_t>(a), view_of<std::int8_t>(b), matrix(start, m, n, row_major));
    expect_ok(launch<gemm<bytes, std::int8_t, std::int8_t, std::int8_t, int>>({}, p, 1, 0));
    count_wrong<<<m, 256>>>(a.data<std::int8_t>(), b.data<std::int8_t>(), start, n, 16, wrong.data<unsigned>());
  }
  wrong.expect_matches(host_matrix(1, 1));
  cudaFree(c);
}

}  // namespace
}  // namespace pipelines
