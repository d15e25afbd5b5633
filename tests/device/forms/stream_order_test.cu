// Each role of a pipeline with forms waits for the kernel before it by itself. Only a GPU lets the two overlap.
#include "kernels.hpp"

namespace pipelines {
namespace {

using support::number;
using support::position;

[[mathdx::matmul(mm, two_forms)]] __global__ void count_on(device_pipeline<__half> p, const int* from, int* to) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    const int count = *from;
    acc.transform([&](float x) { return x + static_cast<float>(count); });
    acc.store(tile.c());
    if (tile.row == 0 && tile.col == 0 && tile.thread_rank() == 0) *to = count + 1;
  });
}

DEVICE_TEST(forms_stream_order, an_epilogue_sees_earlier_writes_even_with_no_k) {
  const int rounds = support::on_simulator() ? 3 : 150;
  const index_t long_k = support::on_simulator() ? 128 : 16384;
  const auto zeros = [](index_t rows, index_t cols) { return host_matrix(rows, cols); };
  device_matrix inputs({f16, 48, long_k});
  inputs.fill(zeros(48, long_k));
  device_matrix counts({i32, 1, rounds + 1});
  counts.fill(zeros(1, rounds + 1));
  const device_matrix results({.type = f16, .rows = 16, .cols = 48, .batches = rounds});
  for (int round = 0; round < rounds; ++round) {
    const index_t k = round % 3 == 0 ? long_k : round % 3 == 1 ? 0 : 64;
    const auto p =
        make_pipeline(matrix(inputs.data<__half>(), 16, k, row_major), matrix(inputs.data<__half>(), k, 48, col_major),
                      view_of<__half>(results).batch(round));
    expect_ok(launch<count_on>({}, p, counts.data<int>() + round, counts.data<int>() + round + 1));
  }
  results.expect_matches(host_matrix(16, 48, rounds).map([](number, position at) { return at.batch; }));
}

DEVICE_TEST(forms_stream_order, each_launch_multiplies_the_result_of_the_last) {
  const int rounds = support::on_simulator() ? 2 : 200;
  const index_t rows = support::on_simulator() ? 140 : 3000;
  gemm_matrices on(two_forms, {f16, f16, f16}, {.m = rows, .n = 96, .k = 96});
  // B moves each column one to the right.
  on.b.fill(host_matrix(96, 96).map([](number, position at) { return (at.row + 1) % 96 == at.col ? 1 : 0; }));
  device_matrix counts({i32, 1, 2});
  counts.fill(host_matrix(1, 2));
  const matrix_view<__half> buffers[] = {view_of<__half>(on.a), view_of<__half>(on.c)};
  for (int i = 0; i <= rounds; ++i) {
    const auto p = make_pipeline(buffers[i % 2], view_of<__half>(on.b), buffers[1 - i % 2]);
    expect_ok(launch<count_on>({}, p, counts.data<int>(), counts.data<int>() + 1));
  }
  const host_matrix first = on.a.values();
  on.c.expect_matches(
      first.map([&](number, position at) { return first[{at.row, (at.col + 95 * (rounds + 1)) % 96}]; }));
}

}  // namespace
}  // namespace pipelines
