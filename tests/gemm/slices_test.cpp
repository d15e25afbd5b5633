// f64 products from i8 slices.
#include <cmath>

#include "product_case.hpp"

namespace gemm_tests {
namespace {

gemm_preference always_slicing() {
  gemm_preference preference;
  preference.set("always_slice", 1);
  return preference;
}

// Its sums have over 53 bits, so only slices give them rounded once.
struct wide_integers : product_case {
  explicit wide_integers(const product_spec& spec) : product_case(spec) {
    a.fill_integers(1, 1 << 28);
    b.fill_integers(2, 1 << 28);
    operation.set("mantissa_bits", 53);
  }

  support::host_matrix exact() const {
    support::host_matrix result = reference();
    result.for_each_position([&](support::position at) { result.tolerance(at) = 0; });
    return result;
  }
};

TEST(slices, round_once_in_any_layout) {
  for (const product_spec& spec :
       std::initializer_list<product_spec>{{.m = 20, .n = 9, .k = 100, .a = MATHDX_GEMM_F64, .alpha = 2},
                                           {.m = 20,
                                            .n = 9,
                                            .k = 100,
                                            .a = MATHDX_GEMM_F64,
                                            .orders = {col_major, row_major, col_major},
                                            .padding = 1,
                                            .offset = 1},
                                           {.m = 20,
                                            .n = 9,
                                            .k = 100,
                                            .a = MATHDX_GEMM_F64,
                                            .op_a = MATHDX_GEMM_TRANSPOSE,
                                            .batches = 2,
                                            .shares_b = true}}) {
    wide_integers product(spec);
    const gemm_plan plan = product.plan(always_slicing());
    EXPECT_EQ(plan.algorithm(0).integer("slices"), 16);
    product.expect_right(plan, product.exact());
  }
}

TEST(slices, give_the_same_bits_in_any_layout) {
  product_case first({.m = 20, .n = 9, .k = 300, .a = MATHDX_GEMM_F64});
  product_case second({.m = 20, .n = 9, .k = 300, .a = MATHDX_GEMM_F64, .orders = {col_major, row_major, col_major}});
  first.a.fill_reals(1);
  first.b.fill_reals(2);
  second.a.fill(first.a.values());
  second.b.fill(first.b.values());
  for (product_case* each : {&first, &second}) each->operation.set("mantissa_bits", 16);
  ASSERT_EQ(mathdx_gemm_execute(first.plan(always_slicing()).handle(), &first.arguments), MATHDX_GEMM_OK);
  second.expect_right(second.plan(always_slicing()), first.d.read());
}

TEST(slices, take_any_epilogue) {
  for (const support::number alpha : {3, 0}) {
    product_case product({.a = MATHDX_GEMM_F64, .alpha = alpha, .beta = 2, .bias = "per_row", .activation = "relu"});
    product.operation.set("mantissa_bits", 12);
    const gemm_plan plan = product.plan(always_slicing());
    EXPECT_EQ(plan.algorithm(0).integer("slices"), 7);
    product.expect_right(plan);
  }
}

TEST(slices, pass_infinities_on) {
  product_case product({.a = MATHDX_GEMM_F64});
  product.operation.set("mantissa_bits", 53);
  product.a.fill(product.a.values().map([](support::number x, support::position at) {
    return at.row == 3 && at.col == 5 ? support::number(INFINITY) : x;
  }));
  ASSERT_EQ(mathdx_gemm_execute(product.plan().handle(), &product.arguments), MATHDX_GEMM_OK);
  const support::host_matrix native = product.d.read();
  product.expect_right(product.plan(always_slicing()), native);
}

TEST(slices, are_chosen_where_they_are_faster) {
  gemm_operation operation;
  operation.set("mantissa_bits", 53);
  const auto first = [&](index_t extent) {
    const gemm_layout square(MATHDX_GEMM_F64, extent, extent);
    return gemm_plan(operation, square, square, square).algorithm(0);
  };
  EXPECT_EQ(first(8192).integer("slices"), 16);
  EXPECT_TRUE(first(8192).text("id").ends_with("-sliced"));
  EXPECT_EQ(first(32).integer("slices"), 0);
  operation.set("mantissa_bits", 0);
  EXPECT_EQ(first(8192).integer("slices"), 0);
}

TEST(slices, give_way_without_memory) {
  product_case product({.m = 20, .n = 10, .k = 16, .a = MATHDX_GEMM_F64});
  product.operation.set("mantissa_bits", 53);
  gemm_preference limited = always_slicing();
  const gemm_plan unlimited = product.plan(limited);
  const index_t bytes = unlimited.integer("workspace_bytes");
  limited.set("max_workspace_bytes", bytes - 1);
  EXPECT_EQ(product.plan(limited).algorithm(0).integer("slices"), 0);

  const auto message_of = [&](const gemm_plan& plan) {
    product.expect_right(plan);
    return std::string(mathdx_gemm_message());
  };
  EXPECT_TRUE(message_of(product.plan(limited)).starts_with("f64 multiplies instead of i8 slices"));
  const device_matrix memory({u8, 1, bytes});
  product.arguments.workspace = memory.untyped_data();
  product.arguments.workspace_bytes = bytes;
  EXPECT_EQ(message_of(unlimited), "");
  product.arguments.workspace_bytes = bytes - 1;
  EXPECT_TRUE(message_of(unlimited).starts_with("f64 multiplies instead of i8 slices"));
}

TEST(slices, need_real_f64) {
  const auto plan_with = [](const product_spec& spec, int bits) {
    return [=] {
      product_case product(spec);
      product.operation.set("mantissa_bits", bits);
      product.plan();
    };
  };
  EXPECT_TRUE(throws(plan_with({.a = MATHDX_GEMM_F64}, 7), MATHDX_GEMM_INVALID_ARGUMENT, "from 8 to 53"));
  EXPECT_TRUE(throws(plan_with({.a = MATHDX_GEMM_F64}, 54), MATHDX_GEMM_INVALID_ARGUMENT, "53"));
  EXPECT_TRUE(throws(plan_with({.a = MATHDX_GEMM_F32}, 24), MATHDX_GEMM_NOT_SUPPORTED, "must be 0"));
  EXPECT_TRUE(throws(plan_with({.a = MATHDX_GEMM_COMPLEX_F64}, 53), MATHDX_GEMM_NOT_SUPPORTED, "must be 0"));
  EXPECT_TRUE(throws(plan_with({.a = MATHDX_GEMM_F64, .compute_type = "f64_pedantic"}, 53), MATHDX_GEMM_NOT_SUPPORTED,
                     "must be 0"));
}

}  // namespace
}  // namespace gemm_tests
