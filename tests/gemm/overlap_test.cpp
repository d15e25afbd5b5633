// What D and the workspace may share with the other operands.
#include "product_case.hpp"

namespace gemm_tests {
namespace {

TEST(overlaps, by_one_byte_are_refused) {
  product_case product({.m = 16, .n = 16, .k = 16, .a = MATHDX_GEMM_E4M3, .beta = 1, .bias = "per_row"});
  const gemm_plan plan = product.plan();
  const device_matrix memory({u8, 1, 4096});
  char* const start = memory.data<char>() + 1024;
  using given = mathdx_gemm_arguments;
  // The output has 256 bytes, and the input meets its first or its last `unit` of them.
  const auto expect_refused = [&]<class T>(const T* given::* input, int bytes, int unit, const std::string& name) {
    for (const int offset : {unit - bytes, 256 - unit}) {
      given changed = product.arguments;
      changed.*input = reinterpret_cast<const T*>(start + offset);
      changed.workspace = start;
      changed.workspace_bytes = 256;
      EXPECT_TRUE(throws([&] { plan.execute(changed); }, MATHDX_GEMM_INVALID_ARGUMENT, "workspace overlaps " + name));
      changed.workspace = nullptr;
      changed.d = start;
      EXPECT_TRUE(throws([&] { plan.execute(changed); }, MATHDX_GEMM_INVALID_ARGUMENT, "D overlaps " + name));
    }
  };
  expect_refused(&given::a, 256, 1, "A");
  expect_refused(&given::b, 256, 1, "B");
  expect_refused(&given::c, 256, 1, "C");
  expect_refused(&given::bias, 32, 2, "the bias");
  expect_refused(&given::a_scale, 4, 4, "a_scale");
  expect_refused(&given::b_scale, 4, 4, "b_scale");
  expect_refused(&given::c_scale, 4, 4, "c_scale");
  expect_refused(&given::d_scale, 4, 4, "d_scale");
  product.arguments.d = start + 255;
  product.arguments.workspace = start;
  product.arguments.workspace_bytes = 256;
  EXPECT_TRUE(throws([&] { plan.execute(product.arguments); }, MATHDX_GEMM_INVALID_ARGUMENT, "workspace overlaps D"));
  memory.expect_untouched();
  product.d.expect_untouched();
}

TEST(overlaps, of_c_and_d_need_one_type_and_layout) {
  for (const product_spec& spec : {product_spec{.c_order = col_major, .beta = 1}, {.c = MATHDX_GEMM_F16, .beta = 1}}) {
    product_case product(spec);
    product.arguments.c = product.arguments.d;
    EXPECT_TRUE(
        throws([&] { product.plan().execute(product.arguments); }, MATHDX_GEMM_INVALID_ARGUMENT, "D overlaps C"));
  }
}

TEST(overlaps, with_what_is_not_read_are_taken) {
  product_case no_inputs({.m = 8, .n = 8, .k = 8, .alpha = 0, .beta = 2});
  no_inputs.arguments.a = no_inputs.arguments.b = no_inputs.arguments.d;
  no_inputs.expect_right(no_inputs.plan());
  product_case no_c({.m = 8, .n = 8, .k = 8});
  no_c.arguments.c = static_cast<char*>(no_c.arguments.d) + 2;
  no_c.expect_right(no_c.plan());
}

// A, B and D are blocks of one buffer, in which their columns and their two batches interleave.
TEST(overlaps, of_ranges_that_share_no_byte_are_taken) {
  constexpr index_t n = 8;
  device_matrix whole({f32, n, 6 * n});
  whole.fill_integers(1);
  gemm_layout block(MATHDX_GEMM_F32, n, n, MATHDX_GEMM_ROW_MAJOR, 6 * n);
  block.set("batch_shape", {2});
  block.set("batch_strides", {3 * n});
  auto* const first = whole.data<float>();
  const gemm_plan plan({}, block, block, block);
  EXPECT_TRUE(throws([&] { plan.execute(gemm_arguments(first, first + 2 * n, first + n + 1)); },
                     MATHDX_GEMM_INVALID_ARGUMENT, "D overlaps B"));
  plan.execute(gemm_arguments(first, first + 2 * n, first + n));
  support::host_matrix expected = whole.values();
  for (const index_t start : {0 * n, 3 * n}) {
    const auto sums = multiply(expected.window({0, start}, n, n), expected.window({0, start + 2 * n}, n, n));
    sums.for_each_position([&](support::position at) { expected[{at.row, start + n + at.col}] = sums[at]; });
  }
  whole.expect_matches(expected);
}

}  // namespace
}  // namespace gemm_tests
