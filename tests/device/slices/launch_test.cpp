// How slices go with the rest of a launch.
#include "sliced_case.hpp"
#include "support/graphs.hpp"
#include "support/watched_cuda.hpp"

namespace slices_test {
namespace {

using mathdx::launch_config;
using support::expect;
using support::expect_contains;
using support::expect_equal;
using support::expect_ok;

struct integer_case : sliced_case {
  integer_case(const kernel& chosen, const shape& size) : sliced_case(chosen, size) {
    a.fill_integers(7, 1000);
    b.fill_integers(8, 1000);
  }

  void expect_gives_way(const mathdx::status& launched, const char* cause, location where = location::current()) {
    expect_ok(launched, where);
    expect_contains(launched.message(), "f64 multiplies instead of i8 slices", where);
    expect_contains(launched.message(), cause, where);
    expect_result(exact(), false, where);
  }
};

DEVICE_TEST(launch, batches_may_share_inputs) {
  for (const kernel& each : {full_kernel(), short_kernel()}) {
    for (const mathdx::abc<index_t> batches : {mathdx::abc<index_t>{2, 2, 2}, {3, 1, 3}, {1, 3, 3}, {1, 1, 2}}) {
      integer_case one(each, {9, 13, 32, batches});
      one.expect_sliced(one.exact());
    }
  }
}

DEVICE_TEST(launch, empty_sizes_need_no_slices) {
  for (const shape size : {shape{0, 5, 8}, {5, 0, 8}, {5, 5, 0}}) {
    const sliced_case one(full_kernel(), size);
    expect_equal(one.tested.describe(slicing, one.on()).slices, 0, "slices");
    expect_ok(one.tested.launch(slicing, one.on()));
    one.c.expect_matches(one.exact());
  }
}

DEVICE_TEST(launch, only_large_products_are_sliced_unasked) {
  const auto slices = [](const kernel& chosen, index_t m, index_t n, index_t k) {
    // Nothing reads them.
    const auto place = [](index_t nth, index_t rows, index_t cols, mathdx::arrangement order, mathdx::precision type) {
      return mathdx::detail::raw_matrix{
          {reinterpret_cast<char*>(nth << 40), rows, cols, order, order == mathdx::row_major ? cols : rows}, {type}};
    };
    const auto [a, b, c] = chosen.arrangements;
    const mathdx::launch_description described = chosen.describe(
        {}, {place(1, m, k, a, chosen.stored_a), place(2, k, n, b, mathdx::f64), place(3, m, n, c, mathdx::f64)});
    expect(described.status.ok(), described.status.message());
    return described.slices;
  };
  expect_equal(slices(full_kernel(), 8192, 8192, 8192), 16, "53 bits");
  expect_equal(slices(short_kernel(), 8192, 8192, 8192), 10, "20 bits");
  expect_equal(slices(full_kernel(), 32, 32, 32), 0, "a small product");
  expect_equal(slices(full_kernel(), 1, 8192, 8192), 0, "one row");
  expect_equal(slices(full_kernel(), 8192, 8192, 1 << 21), 0, "too long a k");
}

DEVICE_TEST(launch, a_split_k_adds_the_product_once) {
  sliced_case one(full_kernel(), {40, 33, 64});
  one.a.fill_integers(3, 1 << 28);
  one.b.fill_integers(4, 1 << 28);
  expect_ok(blend(slicing, one.on(), 2, 0));
  one.c.expect_matches(one.exact().map([](support::number x, position) { return 2 * x; }));

  one.a.poison();
  one.c.fill_integers(5);
  expect_ok(blend(slicing, one.on(), 0, 3));
  one.c.expect_matches(one.c.values().map([](support::number x, position) { return 3 * x; }));
}

DEVICE_TEST(launch, an_output_may_replace_an_input) {
  const integer_case one(full_kernel(), {100, 32, 32});
  operands in_place = one.on();
  in_place.c = in_place.a;
  expect_ok(one.tested.launch(slicing, in_place));
  one.a.expect_matches(one.exact());
  expect(one.was_sliced.read()[{}].re == 1, "it is sliced");
}

DEVICE_TEST(launch, a_workspace_of_the_stated_size_serves) {
  integer_case one(short_kernel(), {20, 24, 32});
  const std::size_t bytes = one.tested.workspace_bytes(slicing, one.on());
  const device_matrix memory({mathdx::u8, 1, static_cast<index_t>(bytes)});
  const support::watched_cuda cuda;
  launch_config config{.workspace = {memory.untyped_data(), bytes}, .always_slice = true};
  expect_ok(one.tested.launch(config, one.on()));
  one.expect_result(one.exact(), true);
  memory.expect_matches(memory.read());  // nothing around it has changed
  config.workspace.bytes = bytes - 1;
  one.expect_gives_way(one.tested.launch(config, one.on()), "the workspace has");
  expect(cuda.allocations.empty(), "nothing is allocated");
}

DEVICE_TEST(launch, f64_serves_where_slices_cannot) {
  integer_case one(full_kernel(), {20, 24, 32});
  one.expect_gives_way(one.tested.prepare_and_run(slicing, one.on()), "only `launch`");

  device_matrix offsets({mathdx::i32, 1, 2});
  offsets.fill(host_matrix(1, 2).map([](support::number, position at) { return 20.0L * at.col; }));
  operands grouped = one.on();
  for (auto* each : {&grouped.a.view, &grouped.c.view}) *each = each->grouped(1, offsets.data<int>());
  one.expect_gives_way(one.tested.launch(slicing, grouped), "groups");

  operands writing = one.on();
  writing.was_sliced = static_cast<int*>(one.b.untyped_data());
  expect_contains(one.tested.describe(slicing, writing).status.message(), "it may write A or B");

  support::watched_cuda cuda;
  cuda.is_full = true;
  one.expect_gives_way(one.tested.launch(slicing, one.on()), "allocate");
}

DEVICE_TEST(launch, every_kernel_keeps_to_its_multiprocessors) {
  integer_case one(short_kernel(), {140, 130, 129});
  const support::watched_cuda cuda;
  expect_ok(one.tested.launch({.multiprocessors = 1, .always_slice = true}, one.on()));
  one.expect_result(one.exact(), true);
  expect(cuda.launches.size() > 8, "the launches are seen");
  for (const support::seen_launch& each : cuda.launches) expect_equal(each.blocks, 1, "blocks");
}

DEVICE_TEST(launch, a_graph_decides_anew_each_time) {
  integer_case one(full_kernel(), {8, 8, 32});
  cudaGraph_t graph = support::capture([&](cudaStream_t stream) {
    expect(one.tested.launch({.stream = stream, .always_slice = true}, one.on()).ok(), "the launch");
  });
  const host_matrix dense = one.a.values();
  for (const bool is_dense : {true, false, true}) {
    one.a.fill(dense.map([&](support::number x, position at) { return is_dense || at.col == 0 ? x : 0; }));
    change(one.b, [](real x, position at) { return at.row == 0 ? 0 : x; });
    support::run_graph(graph);
    one.expect_result(one.exact(), is_dense);
  }
  cudaGraphDestroy(graph);
}

DEVICE_TEST(launch, copies_of_a_graph_share_their_slices) {
  integer_case one(full_kernel(), support::on_simulator() ? shape{8, 8, 32} : shape{300, 520, 400});
  const host_matrix expected = one.exact();
  support::run_in_every_form(
      [&](cudaStream_t stream) {
        expect(one.tested.launch({.stream = stream, .always_slice = true}, one.on()).ok(), "the launch");
      },
      [&] { one.expect_result(expected, true); });
}

DEVICE_TEST(launch, tuning_leaves_a_sliced_product_alone) {
  const integer_case one(short_kernel(), {64, 64, 32});
  const mathdx::status tuned = one.tested.tune(slicing, one.on());
  expect_ok(tuned);
  expect_contains(tuned.message(), "i8 slices");
  one.c.expect_untouched();
}

}  // namespace
}  // namespace slices_test
