// map, for_each, reduce and slices, on each kind of tiling; and the edge that a tile takes from its operands.
#include <cuda_fp16.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;
using support::index_t;

constexpr descriptor whole_tile{
    .size = {128, 48, 16}, .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}};
constexpr descriptor ragged_tile = merge(whole_tile, descriptor{.size = {37, 45, 16}, .block_size = 208});
constexpr descriptor float_tile = merge(whole_tile, descriptor{.size = {32, 40, 4}, .precision = f32});
constexpr descriptor warp_tile =
    merge(whole_tile, descriptor{.size = {32, 24, 16}, .block_size = 32, .execution = per_warp});

constexpr auto larger = [](auto x, auto y) { return x < y ? y : x; };
constexpr auto plus = [](auto x, auto y) { return x + y; };

host_matrix folded(const host_matrix& all, bool along_rows, bool along_cols, bool adds) {
  host_matrix result(along_cols ? 1 : all.rows(), along_rows ? 1 : all.cols());
  all.for_each_position([&](position at) {
    number& so_far = result[{along_cols ? 0 : at.row, along_rows ? 0 : at.col}];
    const bool is_first = (!along_cols || at.row == 0) && (!along_rows || at.col == 0);
    so_far.re = is_first ? all[at].re : adds ? so_far.re + all[at].re : larger(so_far.re, all[at].re);
  });
  return result;
}

struct slice_outputs {
  float *part, *of_rows, *of_cols, *total;
};

template <descriptor D, int Row, int Rows, int Col, int Cols>
[[mathdx::matmul(mm, D, {.shared = shared_none})]] __global__ void sliced(float* c, slice_outputs out) {
  __shared__ reduction_buffer<mm> buffer;
  auto acc = mm.get_accumulator();
  acc.load(make_tensor(c, mm.get_layout_gmem_c()));
  auto part = slice_cols<Col, Cols>(slice_rows<Row, Rows>(acc));
  part.transform([](float x, int row, int col) { return x - static_cast<float>(3 * row + col + 9); });
  part.store(make_tensor(out.part, make_layout<Rows, Cols>()));
  part.reduce_rows(larger, buffer).store(out.of_rows);
  part.map([](float x) { return static_cast<int>(x); }).reduce_cols(plus, buffer).for_each([&](int sum, int col) {
    atomicAdd(out.of_cols + col, static_cast<float>(sum));
  });
  const float most = part.reduce(larger);
  if (mm.thread_rank() == mm.block_size - 1) *out.total = most;
  acc.store(make_tensor(c, mm.get_layout_gmem_c()));
}

template <descriptor D, int Row, int Rows, int Col, int Cols>
void check_slice(const launch_config& config = {}) {
  const tile_problem on(D);
  const device_matrix part({f32, Rows, Cols});
  const device_matrix of_rows({f32, Rows, 1});
  device_matrix of_cols({f32, 1, Cols});
  of_cols.fill(host_matrix(1, Cols));
  const device_matrix total({f32, 1, 1});
  expect_ok(launch<sliced<D, Row, Rows, Col, Cols>>(
      config, on.c.data<float>(),
      slice_outputs{part.data<float>(), of_rows.data<float>(), of_cols.data<float>(), total.data<float>()}));
  const host_matrix whole = on.c.values().map([](number x, position at) {
    const bool inside = at.row >= Row && at.row < Row + Rows && at.col >= Col && at.col < Col + Cols;
    return inside ? x + number(-(3 * at.row + at.col + 9)) : x;
  });
  const host_matrix inside = whole.window({Row, Col}, Rows, Cols);
  on.c.expect_matches(whole);
  part.expect_matches(inside);
  of_rows.expect_matches(folded(inside, true, false, false));
  of_cols.expect_matches(folded(inside, false, true, true));
  total.expect_matches(folded(inside, true, true, false));
}

DEVICE_TEST(slice, on_whole_instructions) { check_slice<whole_tile, 64, 64, 16, 24>(); }
DEVICE_TEST(slice, anywhere_in_a_ragged_tile) { check_slice<ragged_tile, 19, 15, 27, 13>(); }
DEVICE_TEST(slice, beside_threads_that_sit_out) { check_slice<ragged_tile, 19, 15, 27, 13>({.block = 288}); }
DEVICE_TEST(slice, of_a_product_on_fma) { check_slice<float_tile, 5, 22, 17, 7>(); }
DEVICE_TEST(slice, of_a_warp) { check_slice<warp_tile, 0, 9, 7, 17>(); }

// The gate is the left half of the columns.
[[mathdx::matmul(mm, whole_tile, {.precision = {i8, i8, i32}, .whole_rows = true})]]
__global__ void gated_halves(const int8_t* a, const int8_t* b, __half* y) {
  const auto [sa, sb] = mm.shared();
  load_operands(mm, a, b, sa, sb);
  const auto acc = mm.execute(sa, sb);
  slice_cols<24, 24>(acc)
      .map([](int up, int gate) { return __float2half(gate > 0 ? static_cast<float>(up) / 4 : 0); },
           slice_cols<0, 24>(acc))
      .store(make_tensor(y, make_layout<128, 24>()));
}

DEVICE_TEST(slice, two_line_up_and_map_keeps_fractions) {
  const tile_problem on(merge(whole_tile, {.precision = {i8, i8, i32}}));
  const device_matrix y({f16, 128, 24});
  expect_ok(launch<gated_halves>({}, on.a.data<int8_t>(), on.b.data<int8_t>(), y.data<__half>()));
  const host_matrix both = on.product();
  y.expect_matches(both.window({0, 24}, 128, 24).map([&](number up, position at) {
    return both[at].re > 0 ? up * number(0.25) : number(0);
  }));
}

struct edge_outputs {
  float *of_rows, *of_cols, *visits;
};

template <class Accumulator, class Buffer>
__device__ void summarise(Accumulator& acc, Buffer& buffer, edge_outputs out) {
  acc.transform([](float x) { return x - 1000; });
  acc.reduce_rows(larger, buffer).store(out.of_rows);
  acc.reduce_cols(plus, buffer).store(out.of_cols);
  acc.for_each([&](float, int, int) { atomicAdd(out.visits, 1.F); });
}

constexpr descriptor queued = merge(whole_tile, {.size = {64, 48, 16}, .pipeline_depth = 2});

[[mathdx::matmul(mm, whole_tile, {.size = {64, 48, 16}})]]
__global__ void copied_edge(matrix_view<const __half> a, matrix_view<const __half> b, edge_outputs out) {
  __shared__ reduction_buffer<mm> buffer;
  const auto [sa, sb] = mm.shared();
  auto acc = mm.get_accumulator();
  for (int step = 0; step * mm.k < a.cols; ++step) {
    copy(get_tile(a, mm.a_dim, 0, step), sa);
    copy(get_tile(b, mm.b_dim, step, 0), sb);
    copy_wait();
    mm.execute(sa, sb, acc);
    __syncthreads();
  }
  summarise(acc, buffer, out);
}

[[mathdx::matmul(mm, queued)]]
__global__ void queued_edge(a_source<queued> a, b_source<queued> b, edge_outputs out) {
  __shared__ reduction_buffer<mm> buffer;
  auto from_a = mm.queue_a(a);
  auto from_b = mm.queue_b(b);
  auto acc = mm.get_accumulator();
  from_a.push(0, 0);
  from_b.push(0, 0);
  for (int step = 0; step * mm.k < a.cols(); ++step) {
    from_a.push(0, step + 1);
    from_b.push(step + 1, 0);
    acc.transform(plus, mm.execute(from_a.front(), from_b.front()));
    from_a.pop();
    from_b.pop();
  }
  summarise(acc, buffer, out);
}

template <auto Kernel>
void check_edge() {
  const tile_problem on(merge(whole_tile, {.size = {41, 29, 40}}));
  const device_matrix of_rows({f32, 41, 1});
  const device_matrix of_cols({f32, 1, 29});
  device_matrix visits({f32, 1, 1});
  visits.fill(host_matrix(1, 1));
  expect_ok(launch<Kernel>({}, matrix(on.a.data<__half>(), 41, 40, row_major),
                           matrix(on.b.data<__half>(), 40, 29, col_major),
                           edge_outputs{of_rows.data<float>(), of_cols.data<float>(), visits.data<float>()}));
  const host_matrix lowered = on.product().map([](number x, position) { return x + number(-1000); });
  of_rows.expect_matches(folded(lowered, true, false, false));
  of_cols.expect_matches(folded(lowered, false, true, true));
  visits.expect_matches(host_matrix(1, 1).map([](number, position) { return 41 * 29; }));
}

DEVICE_TEST(edge, passes_from_a_copy_to_the_accumulator) { check_edge<copied_edge>(); }
DEVICE_TEST(edge, passes_through_a_queue) { check_edge<queued_edge>(); }

// The block is not whole warpgroups, so its last warp waits for products that it takes no part in.
[[mathdx::matmul(mm, whole_tile, {.size = {64, 48, 16}, .block_size = 160})]]
__global__ void narrow_tile_first(matrix_view<const __half> a, matrix_view<const __half> b, float* sum) {
  const auto [sa, sb] = mm.shared();
  auto total = mm.get_accumulator();
  copy(get_tile(a, mm.a_dim, 0, 0), sa);
  for (int j = 1; j >= 0; --j) {
    copy(get_tile(b, mm.b_dim, 0, j), sb);
    copy_wait();
    auto part = mm.execute_async(sa, sb);
    part.wait();
    total.transform(plus, part);
    __syncthreads();
  }
  const float all = total.reduce(plus);
  if (mm.thread_rank() == 0) *sum = all;
}

DEVICE_TEST(edge, of_a_running_total_grows_with_what_it_meets) {
  const tile_problem on(merge(whole_tile, {.size = {41, 60, 16}}));
  const device_matrix sum({f32, 1, 1});
  expect_ok(launch<narrow_tile_first>({}, matrix(on.a.data<__half>(), 41, 16, row_major),
                                      matrix(on.b.data<__half>(), 16, 60, col_major), sum.data<float>()));
  sum.expect_matches(folded(on.product(), true, true, true));
}

}  // namespace
