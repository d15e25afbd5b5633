// Arguments that cuBLASLt would read differently are refused, and all others are taken.
#include "product_case.hpp"

namespace gemm_tests {
namespace {

constexpr mathdx_gemm_status ambiguous = MATHDX_GEMM_INVALID_ARGUMENT;

TEST(ambiguity, of_alpha_and_beta_asks_for_scale_type) {
  for (const product_spec& spec :
       {product_spec{.m = 4, .n = 4, .k = 4, .a = MATHDX_GEMM_F16, .compute_type = "f16"},
        {.m = 4, .n = 4, .k = 4, .a = MATHDX_GEMM_COMPLEX_F16, .compute_type = "f16_pedantic"},
        {.m = 4, .n = 4, .k = 4, .a = MATHDX_GEMM_I8}}) {
    product_case product(spec);
    gemm_plan plan = product.plan();
    EXPECT_TRUE(throws([&] { plan.autotune(product.arguments); }, ambiguous, "scale_type"));
    product.arguments.alpha = nullptr;
    EXPECT_TRUE(throws([&] { plan.execute(product.arguments); }, ambiguous, "scale_type"));
    product.d.expect_untouched();
    product.arguments.beta = nullptr;
    product.expect_right(plan);
  }
  const product_case bytes({.m = 4, .n = 4, .k = 4, .a = MATHDX_GEMM_I8});
  const gemm_arguments& with = bytes.arguments;
  EXPECT_TRUE(fails(mathdx_gemm(MATHDX_GEMM_ROW_MAJOR, 0, 0, 4, 4, 4, with.alpha, with.a, MATHDX_GEMM_I8, 4, with.b,
                                MATHDX_GEMM_I8, 4, nullptr, with.d, MATHDX_GEMM_I8, 4, nullptr),
                    ambiguous, "scale_type"));
}

TEST(ambiguity, of_the_bias_asks_for_bias_type) {
  const auto default_bias = [](mathdx_gemm_type input, mathdx_gemm_type c, mathdx_gemm_type d) -> std::string {
    gemm_operation op;
    op.set("bias", "per_row");
    op.set("scale_type", "f32");
    std::string type;
    const auto make = [&] {
      type = gemm_plan(op, {input, 4, 4}, {input, 4, 4}, {c, 4, 4}, {d, 4, 4}).text("bias_type");
    };
    return throws(make, ambiguous, "set the operation's bias_type") ? "refused" : type;
  };
  EXPECT_EQ(default_bias(MATHDX_GEMM_E4M3, MATHDX_GEMM_F32, MATHDX_GEMM_F32), "refused");
  EXPECT_EQ(default_bias(MATHDX_GEMM_E5M2, MATHDX_GEMM_F16, MATHDX_GEMM_E5M2), "refused");
  EXPECT_EQ(default_bias(MATHDX_GEMM_I8, MATHDX_GEMM_I32, MATHDX_GEMM_I32), "refused");
  EXPECT_EQ(default_bias(MATHDX_GEMM_I8, MATHDX_GEMM_I8, MATHDX_GEMM_F16), "refused");
  EXPECT_EQ(default_bias(MATHDX_GEMM_E4M3, MATHDX_GEMM_BF16, MATHDX_GEMM_E4M3), "bf16");
  EXPECT_EQ(default_bias(MATHDX_GEMM_E4M3, MATHDX_GEMM_F16, MATHDX_GEMM_F16), "f16");
  EXPECT_EQ(default_bias(MATHDX_GEMM_BF16, MATHDX_GEMM_F32, MATHDX_GEMM_F32), "f32");
  EXPECT_EQ(default_bias(MATHDX_GEMM_I8, MATHDX_GEMM_I8, MATHDX_GEMM_I8), "f32");
}

TEST(ambiguity, of_an_ld_of_0_asks_for_the_ld) {
  product_case product(
      {.m = 4, .n = 4, .k = 4, .a = MATHDX_GEMM_F32, .orders = {row_major, row_major, row_major}, .beta = 1});
  const auto plan = [](std::array<int64_t, 4> lds, int64_t rows = 4) {
    const auto of = [&](int i) {
      return gemm_layout(MATHDX_GEMM_F32, i == 1 ? 4 : rows, 4, MATHDX_GEMM_ROW_MAJOR, lds[i]);
    };
    return gemm_plan({}, of(0), of(1), of(2), of(3));
  };
  constexpr int64_t packed = MATHDX_GEMM_PACKED;
  EXPECT_TRUE(throws([&] { plan({0, 4, 4, 4}); }, ambiguous, "the ld of A is 0"));
  EXPECT_TRUE(throws([&] { plan({4, 0, 4, 4}); }, ambiguous, "the ld of B is 0"));
  EXPECT_TRUE(throws([&] { plan({packed, packed, 0, packed}); }, ambiguous, "one row for all; set ld to 4"));
  product.expect_right(plan({packed, packed, packed, 4}));
  product.expect_right(plan({0, 0, 0, 0}));
  EXPECT_GT(plan({0, 4, 0, 4}, 1).algorithm_count(), 0);
  EXPECT_EQ(gemm_layout(MATHDX_GEMM_F32, 4, 4).integer("ld"), 0);
  const gemm_arguments& with = product.arguments;
  EXPECT_TRUE(fails(mathdx_gemm(MATHDX_GEMM_COL_MAJOR, 0, 0, 4, 4, 4, nullptr, with.a, MATHDX_GEMM_F32, 0, with.b,
                                MATHDX_GEMM_F32, 4, nullptr, with.d, MATHDX_GEMM_F32, 4, nullptr),
                    ambiguous, "one column for all"));
}

}  // namespace
}  // namespace gemm_tests
