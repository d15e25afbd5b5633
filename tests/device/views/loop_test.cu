// Views in loops that the user has a part in: a step function, an own order of tiles, and queues.
#include "kernels.hpp"

namespace views {
namespace {

using namespace pipelines;
using support::number;

template <descriptor D, class Pipeline>
[[mathdx::matmul(mm, D)]] __global__ void normed(Pipeline p, int rows, int k) {
  mm.for_each_tile(
      p, [](auto& acc, auto tile) { acc.store(tile.c()); },
      [&](auto& a, auto step, const auto& gain, const auto& shift) {
        a.transform(
            [&](float x, float g, float s, int row, int at) {
              return row < rows && at < k ? x * g + s + static_cast<float>((row + at + step.batch) % 3)
                                          : __builtin_nanf("");
            },
            gain, shift);
      });
}

template <descriptor D, class A>
void check_steps(ways& ran, const A& a, index_t n) {
  const index_t k = a.values.cols();
  const auto b = stored<brain>({k, n, col_major});
  const auto gain = stored<brain>({1, k, row_major, a.values.batches()});
  const auto shift = stored<float>({k, 1});
  const host_matrix expected = support::multiply(a.values.map([&](number x, support::position at) {
    return x * gain.values[{0, at.col, at.batch}] + shift.values[{at.col, 0}] +
           static_cast<double>((at.row + at.col + at.batch) % 3);
  }),
                                                 b.values);
  const device_matrix c = result_for<D>(expected);
  const auto p = make_pipeline(a.view, b.view, view_of<float>(c));
  using stepped = decltype(p.with_steps(gain.view, shift.view));
  const auto rows = static_cast<int>(expected.rows());
  launch_each_way<normed<D, stepped>>(ran, {.multiprocessors = 4}, check_of({{c, expected}}),
                                      p.with_steps(gain.view, shift.view), rows, static_cast<int>(k));
  expect_refused(
      launch<normed<D, stepped>>({}, p.with_steps(gain.view, matrix(shift.view.data, k - 1, 1, row_major)), rows, 0),
      "side input 2");
}

DEVICE_TEST(steps, keep_clusters_and_splits) {
  ways ran;
  constexpr descriptor forms = merge(usual, {.forms = {tile_form(128, 48, 64), tile_form(16, 64, 64)}});
  check_steps<forms>(ran, stored<brain>({139, 75, row_major, 2}), 56);
  check_steps<forms>(ran, stored<brain>({21, 530}), 72);
  ran.expect_ran(split);
  ran.expect_ran(joined);
  ran.expect_ran(shares_b);
}

DEVICE_TEST(steps, of_a_view_with_a_tile) {
  ways ran;
  check_steps<merge(small_tile, {.whole_rows = true})>(ran, rows_at(stored<brain>({30, 264}), 70), 40);
}

constexpr descriptor own_fp8 = merge(usual, {.size = {64, 32, 128}, .precision = {e4m3, e4m3, f32}, .cluster = {2, 1}});

template <class Pipeline>
[[mathdx::matmul(mm, own_fp8)]] __global__ void own_order(Pipeline p) {
  auto t = mm.get_tile(p, blockIdx.x, blockIdx.y);
  auto acc = mm.get_accumulator();
  t.execute(acc, 1);
  t.execute(acc);
  acc.store(t.c());
}

DEVICE_TEST(own_order, gathered_and_scaled) {
  const auto a = rows_at(scaled<1, 128, float>(stored<__nv_fp8_e4m3>({30, 400})), 70);
  const auto b = stored<__nv_fp8_e4m3>({400, 40, col_major});
  const host_matrix expected = support::multiply(a.values, b.values);
  const device_matrix c = result_for<own_fp8>(expected);
  auto p = make_pipeline(a.view, b.view, view_of<float>(c));
  support::expect_ok(launch<own_order<decltype(p)>>({.grid = {2, 2}}, p));
  c.expect_matches(expected);
}

constexpr descriptor queued{.size = {64, 32, 32},
                            .precision = {bf16, bf16, f32},
                            .arrangement = {row_major, col_major, row_major},
                            .pipeline_depth = 2};

template <class A, class B>
[[mathdx::matmul(mm, queued)]] __global__ void own_loop(a_source<queued, A> a, b_source<queued, B> b,
                                                        matrix_view<float> c) {
  auto from_a = mm.queue_a(a);
  auto from_b = mm.queue_b(b);
  const auto fetch = [&](int step) {
    from_a.push(blockIdx.x, step, blockIdx.z);
    from_b.push(step, blockIdx.y, blockIdx.z);
  };
  auto acc = mm.get_accumulator();
  fetch(-1);
  for (int step = -1; step * mm.k < a.cols(); ++step) {
    fetch(step + 1);
    mm.execute(from_a.front(), from_b.front(), acc);
    from_a.pop();
    from_b.pop();
  }
  acc.store(get_tile(c.batch(blockIdx.z), mm.c_dim, blockIdx.x, blockIdx.y));
}

template <class A, class B>
std::string check_queues(const A& a, const B& b) {
  const host_matrix expected = support::multiply(a.values, b.values);
  const device_matrix c = result_for<queued>(expected);
  const launch_config config{.grid = {(expected.rows() + 63) / 64, (expected.cols() + 31) / 32, expected.batches()}};
  const status launched =
      launch<own_loop<decltype(a.view), decltype(b.view)>>(config, a.view, b.view, view_of<float>(c));
  support::expect_ok(launched);
  c.expect_matches(expected);
  return launched.message();
}

DEVICE_TEST(queues, read_views) {
  const std::string converted =
      check_queues(paged(stored<brain>({64, 72}), 16, 3, 5),
                   cols_at(scaled<32, 1, float, uint4x2>(stored<uint4x2>({72, 30, col_major})), 40));
  if (support::compute_capability() == 90) {
    support::expect_contains(converted, "a queue's source is converted by the threads that load it: WGMMA keeps");
  } else {
    expect_fast(converted);
  }
  support::expect_contains(
      check_queues(rows_at(patches_of(pixels_of<brain>({2, 5, 6, 8}), {.filter = {3, 3}, .padding = {1, 1}}), 70),
                   scaled<1, 1, float>(stored<__nv_fp8_e4m3>({72, 40, row_major}))),
      "a queue's source is loaded element by element: the queue's tiles are col_major");
}

DEVICE_TEST(queues, read_pages) {
  const auto check = [](index_t k, index_t page, arrangement of_b) {
    return check_queues(paged(stored<brain>({80, k}), page, 2, 140 / page),
                        paged<false>(stored<brain>({k, 50, of_b}), page, 2, 40 / page));
  };
  expect_fast(check(64, 1, col_major));
  expect_fast(check(45, 7, col_major));
  support::expect_contains(check(40, 20, row_major), "element by element");
}

}  // namespace
}  // namespace views
