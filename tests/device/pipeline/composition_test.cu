// Pipelines beside other products, other pipelines, and the user's own shared memory.
#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

using support::expect_contains;
using support::number;
using support::position;
using pipeline = device_pipeline<__half, __half, float>;

constexpr descriptor small = pipelined<descriptor{.size = {64, 32, 32}, .block_size = 128, .whole_rows = true}>;
constexpr descriptor guest = merge(small, {.size = {64, 16, 32}, .with_pipeline = false});

gemm_matrices matrices_for(const gemm_case& c) { return {small, {f16, f16, f32}, c}; }
pipeline pipeline_on(const gemm_matrices& on) { return pipeline_of<__half, __half, float>(on); }

// Y = (A B) W, through the second product's shared memory. Before that, Z += X W once in the first block.
template <tile_schedule Schedule>
[[mathdx::matmul(first, small, {.schedule = Schedule})]] [[mathdx::matmul(second, guest, {.static_block_dim = true})]]
__global__ void chained(pipeline p, const __half* w, matrix_view<const __half> x, matrix_view<float> y, float* z) {
  const auto [hidden, sw] = second.shared();
  copy(make_tensor(w, second.get_layout_gmem_b()), sw);
  copy(get_tile(x, second.a_dim, 0, 0), hidden);
  copy_wait();
  if (blockIdx.x == 0) second.execute(1.F, hidden, sw, 1.F, make_tensor(z, second.get_layout_gmem_c()));
  __syncthreads();
  first.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.store(hidden);
    second.sync();
    second.execute(hidden, sw).store(get_tile(y, second.c_dim, tile.row / first.m, 0));
    second.sync();
  });
}

template <tile_schedule Schedule>
void check_chain() {
  const gemm_matrices on = matrices_for({.m = 600, .n = 32, .k = 32});
  const gemm_matrices before = matrices_for({.m = 64, .n = 16, .k = 32, .beta = 1, .seed = 3});
  const device_matrix y({f32, 600, 16});
  expect_ok(launch<chained<Schedule>>({.grid = 2}, pipeline_on(on), before.b.data<__half>(),
                                      view_of<const __half>(before.a), view_of<float>(y), before.c.data<float>()));
  y.expect_matches(multiply(on.expected(), before.b.values()));
  before.c.expect_matches(before.expected(1, 1));
}

DEVICE_TEST(composition, a_second_product_in_a_cooperative_epilogue) { check_chain<cooperative>(); }
DEVICE_TEST(composition, a_second_product_in_a_ping_pong_epilogue) { check_chain<ping_pong>(); }

// The pipeline pads its rows to four warps, and the second product has two.
[[mathdx::matmul(first, small, {.size = {32, 32, 32}})]] [[mathdx::matmul(second, guest,
                                                                          {.size = {32, 16, 32}, .shared = shared_b})]]
__global__ void short_chain(pipeline p, const __half* w, matrix_view<float> y) {
  const auto sw = second.shared();
  copy(make_tensor(w, second.get_layout_gmem_b()), sw);
  copy_wait();
  first.for_each_tile(p, [&](auto& acc, auto tile) {
    second.execute(acc, sw).store(get_tile(y, second.c_dim, tile.row / first.m, 0));
  });
}

DEVICE_TEST(composition, a_short_tile_is_the_next_products_a) {
  const gemm_matrices on = matrices_for({.m = 90, .n = 32, .k = 32});
  const gemm_matrices next = matrices_for({.m = 1, .n = 16, .k = 32, .seed = 3});
  const device_matrix y({f32, 90, 16});
  expect_ok(launch<short_chain>({}, pipeline_on(on), next.b.data<__half>(), view_of<float>(y)));
  y.expect_matches(multiply(on.expected(), next.b.values()));
}

// Half a warp holds this tile's values, and the other pipeline's stores make it wait for TMA.
constexpr descriptor half_warp = pipelined<descriptor{.size = {16, 16, 4}, .precision = f32, .whole_rows = true}>;

[[mathdx::matmul(one, small)]] [[mathdx::matmul(two, half_warp)]]
__global__ void few_threads(pipeline p, device_pipeline<float> q) {
  one.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
  two.for_each_tile(q, [](auto& acc, auto tile) {
    acc.transform([](float x, float c) { return x + c; }, tile.c());
    acc.axpby(1.F, 1.F, tile.c());
    acc.load(tile.c());
    acc.store(tile.c());
  });
}

DEVICE_TEST(composition, a_tile_in_half_a_warp_beside_stores_by_tma) {
  const gemm_matrices first = matrices_for({.m = 70, .n = 32, .k = 32});
  const gemm_matrices second(half_warp, {f32, f32, f32}, {.m = 40, .n = 20, .k = 12, .beta = 2, .seed = 5});
  expect_ok(launch<few_threads>({}, pipeline_on(first), pipeline_of<float, float, float>(second)));
  first.c.expect_matches(first.expected());
  second.c.expect_matches(second.expected(1, 2));
}

[[mathdx::matmul(one, small, {.cluster = {2, 1}})]] [[mathdx::matmul(two, small,
                                                                     {.cluster = {1, 2}, .schedule = ping_pong})]]
__global__ void two_schedules(pipeline p, pipeline q, matrix_view<float> again, int* cluster) {
  one.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
  two.for_each_tile(q, [](auto& acc, auto tile) { acc.store(tile.c()); });
  one.for_each_tile(p, [&](auto& acc, auto tile) { acc.store(tile.of(again)); });
  if (blockIdx.x + threadIdx.x != 0) return;
#if __CUDA_ARCH__ >= 900
  *cluster = static_cast<int>(__clusterSizeInBlocks());
#else
  *cluster = 2;
#endif
}

DEVICE_TEST(composition, two_schedules_with_their_clusters_and_a_second_pass) {
  const gemm_matrices first = matrices_for({.m = 60, .n = 32, .k = 2048});
  const gemm_matrices second = matrices_for({.m = 300, .n = 70, .k = 50, .seed = 5});
  const device_matrix again({f32, 60, 32});
  const device_matrix cluster({i32, 1, 1});
  expect_ok(
      launch<two_schedules>({}, pipeline_on(first), pipeline_on(second), view_of<float>(again), cluster.data<int>()));
  first.c.expect_matches(first.expected());
  second.c.expect_matches(second.expected());
  again.expect_matches(first.expected());
  cluster.expect_matches(host_matrix(1, 1).map([](number, position) { return 2; }));
}

// The largest tile leaves under 2 KiB free.
[[mathdx::matmul(mm, pipelined<descriptor{.size = {128, 256, 64}}>)]]
__global__ void beside_own_memory(pipeline p, int count) {
  __shared__ float by_row[512];
  extern __shared__ float by_col[];
  for (int i = threadIdx.x; i < 512; i += blockDim.x) by_row[i] = static_cast<float>(i);
  for (int i = threadIdx.x; i < count; i += blockDim.x) mm.extra_shared<float>()[i] = static_cast<float>(-2 * i);
  __syncthreads();
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    auto terms = mm.get_accumulator();
    terms.transform([&](float, int row, int col) { return by_row[row] + by_col[col]; });
    acc.transform([](float x, float more) { return x + more; }, terms);
    acc.store(tile.c());
  });
}

DEVICE_TEST(composition, stages_give_way_to_the_users_shared_memory) {
  int deepest = matmul_of<beside_own_memory>::pipeline_depth;
  for (const int count : {301, 10001}) {
    const gemm_matrices on = matrices_for({.m = 200, .n = 300, .k = 400});
    auto p = pipeline_on(on);
    const launch_config config{.extra_shared_bytes = count * sizeof(float)};
    expect_ok(launch<beside_own_memory>(config, p, count));
    on.c.expect_matches(on.expected().map([](number x, position at) { return x + number(at.row - 2 * at.col); }));
    expect_ok(prepare<beside_own_memory>(p, config));
    expect(p.pipeline_depth() <= deepest - (count > 301 ? 1 : 0), "the depth did not give way");
    deepest = p.pipeline_depth();
  }
}

[[mathdx::matmul(mm, small, {.split_k = 3})]]
__global__ void rows_of_groups(pipeline p, float* sums, matrix_view<const float> by_group, float* firsts) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.store(tile.c());
    acc.reduce_rows([](float x, float y) { return x + y; }).store(sums + tile.row, p.m() - tile.row);
    const matrix_view<const float> own = by_group.batch(tile.batch);
    if (mm.thread_rank() == 0 && tile.rows < mm.m) firsts[tile.batch] = own(own.rows - tile.rows, tile.cols - 1);
  });
}

DEVICE_TEST(composition, groups_split_k_and_keep_to_their_rows) {
  constexpr index_t offsets[] = {0, 70, 71, 130};
  device_matrix on_device({i32, 1, 4});
  on_device.fill(host_matrix(1, 4).map([&](number, position at) { return offsets[at.col]; }));
  const gemm_matrices rows = matrices_for({.m = 130, .n = 30, .k = 200});
  const gemm_matrices weights = matrices_for({.m = 1, .n = 30, .k = 200, .batches = 3, .seed = 3});
  device_matrix terms({f32, 130, 30});
  terms.fill_integers(4, 1000);
  const device_matrix sums({f32, 130, 1});
  const device_matrix firsts({f32, 1, 3});
  const auto grouped = [&](auto view) { return view.grouped(3, on_device.data<int>()); };
  const auto p =
      make_pipeline(grouped(view_of<__half>(rows.a)), view_of<__half>(weights.b), grouped(view_of<float>(rows.c)));
  const auto run = [&](matrix_view<const float> by_group) {
    return launch<rows_of_groups>({}, p, sums.data<float>(), by_group, firsts.data<float>());
  };
  expect_contains(run(grouped(view_of<float>(terms)).batch(1)).message(), "take it in the kernel");
  expect_ok(run(grouped(view_of<float>(terms))));
  const host_matrix by_each = multiply(rows.a.values(), weights.b.values());
  const host_matrix expected = host_matrix(130, 30).map([&](number, position at) {
    while (offsets[at.batch + 1] <= at.row) ++at.batch;
    return by_each[at];
  });
  rows.c.expect_matches(expected);
  sums.expect_matches(multiply(expected, host_matrix(30, 1).map([](number, position) { return 1; })));
  const host_matrix all = terms.values();
  firsts.expect_matches(
      host_matrix(1, 3).map([&](number, position at) { return all[{at.col == 0 ? 64 : offsets[at.col], 29}]; }));
}

[[mathdx::matmul(mm, small)]] __global__ void normalised(pipeline p, matrix_view<const float> residual) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    const auto most = acc.reduce_rows([](float x, float y) { return fmaxf(x, y); });
    auto gains = mm.make_col_vector(0.F);
    gains.load(residual.data + tile.col, tile.cols);
    acc.transform([](float x, float top, float gain, float r) { return ((x - top) * gain) + r; }, most, gains,
                  tile.of(residual));
    acc.store(tile.c());
  });
}

[[mathdx::matmul(one, small)]] [[mathdx::matmul(two, small)]]
__global__ void two_layers(device_pipeline<__half> p, pipeline q) {
  one.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
  __threadfence();
  __syncthreads();
  two.for_each_tile(q, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

void expect_refused(const status& result, const char* cause, const device_matrix& output) {
  expect(result.code() == status_code::invalid_argument, "not refused");
  expect_contains(result.message(), cause);
  output.expect_untouched();
}

DEVICE_TEST(composition, launch_refuses_what_the_body_would_get_wrong) {
  const gemm_matrices wide = matrices_for({.m = 64, .n = 40, .k = 32});
  const gemm_matrices narrow = matrices_for({.m = 64, .n = 32, .k = 32});
  expect_refused(launch<normalised>({}, pipeline_on(wide), view_of<float>(device_matrix({f32, 64, 40}))),
                 "reduces whole rows", wide.c);
  expect_refused(launch<normalised>({}, pipeline_on(narrow), view_of<float>(device_matrix({f32, 32, 64}))),
                 "as large as the product", narrow.c);
}

DEVICE_TEST(composition, one_pipeline_feeds_the_next_unless_it_would_be_repacked) {
  for (const index_t width : {24, 20}) {
    const gemm_matrices first = matrices_for({.m = 64, .n = width, .k = 32});
    const gemm_matrices second = matrices_for({.m = 64, .n = 32, .k = width, .seed = 2});
    const device_matrix hidden({f16, 64, width});
    const status result = launch<two_layers>(
        {.grid = 1}, make_pipeline(view_of<__half>(first.a), view_of<__half>(first.b), view_of<__half>(hidden)),
        make_pipeline(view_of<__half>(hidden), view_of<__half>(second.b), view_of<float>(second.c)));
    if (width % 8 != 0) {
      expect_refused(result, "is repacked before the kernel starts", second.c);
    } else if (expect_ok(result)) {
      second.c.expect_matches(multiply(first.expected(), second.b.values()));
    }
  }
}

}  // namespace
}  // namespace pipelines
