// The kernels that fuse the epilogues of training: whole and partial pieces in every form, and GELU at its extremes.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "training_case.hpp"

namespace gemm_tests {
namespace {

bool is_fused(const gemm_algorithm& algorithm) {
  return algorithm.text("id").ends_with("-training") && algorithm.integer("second_pass") == 0;
}

product_spec drawn_product(std::mt19937& random) {
  const auto one_of = [&]<class T>(std::initializer_list<T> all) { return all.begin()[random() % all.size()]; };
  const index_t most = support::on_simulator() ? 160 : 400;
  const auto extent = [&] {
    return one_of({1, 64, 64}) * (1 + static_cast<index_t>(random() % most)) % (2 * most) + 64;
  };
  product_spec spec{.m = extent(),
                    .n = extent(),
                    .k = 16,
                    .a = one_of({MATHDX_GEMM_BF16, MATHDX_GEMM_F16, MATHDX_GEMM_E4M3}),
                    .padding = one_of({0, 0, 16, 3}),
                    .alpha = 0.125,
                    .beta = one_of({0.0, 0.0, 0.5}),
                    .bias = one_of({"none", "per_column", "per_row"})};
  if (spec.a == MATHDX_GEMM_E4M3) {
    spec.d = one_of({MATHDX_GEMM_BF16, MATHDX_GEMM_E4M3});
    spec.fast_accumulation = one_of({false, true});
    spec.c = spec.d == MATHDX_GEMM_BF16 ? spec.d : one_of({MATHDX_GEMM_BF16, MATHDX_GEMM_F16, MATHDX_GEMM_E4M3});
    spec.bias_type = spec.c == MATHDX_GEMM_F16 ? MATHDX_GEMM_F16 : MATHDX_GEMM_BF16;
  } else {
    spec.orders.b = one_of({row_major, col_major});
    spec.orders.a = spec.orders.b == row_major ? one_of({row_major, col_major}) : row_major;
  }
  return spec;
}

TEST(training_kernels, are_right_on_drawn_problems) {
  if (!has_wgmma()) GTEST_SKIP() << "they are for sm_90";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (int draw = 0; draw < (support::on_simulator() ? 16 : 48); ++draw) {
    const product_spec spec = drawn_product(random);
    const char* const activation = std::array{"gelu", "relu", "gelu_gradient", "relu_gradient"}[draw % 4];
    const mathdx_gemm_type values = draw % 4 < 2 ? spec.c : spec.d == MATHDX_GEMM_E4M3 ? MATHDX_GEMM_BF16 : spec.d;
    product_case product(spec);
    training_case all(product, {.activation = activation,
                                .aux_type = draw % 2 == 1 && draw / 4 % 2 == 0 ? MATHDX_GEMM_BIT : values,
                                .gradient = "of_d",
                                .axis = random() % 4 == 0 ? "per_row" : "per_column",
                                .amax = true,
                                .padding = spec.padding});
    const std::vector<gemm_algorithm> forms = product.one_of_each_form();
    const gemm_algorithm& taken = forms[random() % forms.size()];
    SCOPED_TRACE(testing::Message() << "draw " << draw << ", " << spec.m << " x " << spec.n << ", "
                                    << taken.text("id"));
    EXPECT_TRUE(is_fused(taken));
    all.expect_right(taken);
  }
}

TEST(training_kernels, are_not_needed_for_the_amax_of_an_fp8_result) {
  if (!has_wgmma()) GTEST_SKIP() << "they are for sm_90";
  for (const bool is_fast : {false, true}) {
    product_case product({.m = 130,
                          .n = 272,
                          .k = 272,
                          .a = MATHDX_GEMM_E4M3,
                          .alpha = 0.125,
                          .beta = is_fast ? 0.5 : 0.0,
                          .bias = is_fast ? "per_row" : "per_column",
                          .bias_type = is_fast ? MATHDX_GEMM_BF16 : MATHDX_GEMM_F16,
                          .fast_accumulation = is_fast,
                          .scales = {0.5, 1, 1, 4}});
    training_case all(product, {.activation = is_fast ? "relu" : "none", .amax = true});
    int forms = 0;
    for (gemm_algorithm& each : product.one_of_each_form()) {
      if (each.text("id").ends_with("-training")) continue;
      SCOPED_TRACE(each.text("id"));
      EXPECT_EQ(each.integer("second_pass"), 0);
      each.set("split_k", 1 + forms++ % 2);
      all.expect_right(each);
    }
    EXPECT_EQ(forms, is_fast ? 5 : 4);
  }
}

// Each result is 1 - 8, but past the edge the bias alone would be larger.
TEST(training_kernels, leave_the_padding_of_a_tile_out_of_amax) {
  using support::number;
  product_case product({.m = 3, .n = 16, .k = 16, .a = MATHDX_GEMM_E4M3, .alpha = 0.0625, .bias = "per_column"});
  const auto fill = [](device_matrix& matrix, double value) {
    matrix.fill(matrix.values().map([&](number, support::position) { return number(value); }));
  };
  device_matrix bias({bf16, 1, 16});
  const device_matrix amax({f32, 1, 1});
  bias.fill(support::host_matrix(1, 16).map([](number, support::position) { return number(-8); }));
  fill(product.a, 1);
  fill(product.b, 1);
  product.arguments.bias = bias.untyped_data();
  product.operation.set("d_amax", 1);
  for (const gemm_algorithm& each : product.one_of_each_form()) {
    each.execute_named(product.arguments, {operand_of("d_amax", amax)});
    EXPECT_EQ(amax.read()[{}].re, 7) << each.text("id");
  }
}

TEST(training_kernels, sum_an_input_in_every_form_and_split) {
  if (!has_wgmma()) GTEST_SKIP() << "they are for sm_90";
  constexpr abc<arrangement> as_stored{col_major, row_major, row_major}, swapped{col_major, row_major, col_major};
  for (const product_spec& spec :
       {product_spec{.m = 136, .n = 264, .k = 136, .orders = as_stored, .alpha = 0.125},
        {.m = 200, .n = 24, .k = 200, .a = MATHDX_GEMM_F16, .d = MATHDX_GEMM_F32, .orders = swapped, .batches = 2}}) {
    for (const char* input : {"of_a", "of_b"}) {
      product_case product(spec);
      training_case all(product, {.gradient = input, .padding = 3});
      int forms = 0;
      for (gemm_algorithm& each : product.one_of_each_form()) {
        if (!each.text("id").ends_with("-summing")) continue;
        SCOPED_TRACE(testing::Message() << input << " by " << each.text("id"));
        each.set("split_k", 1 + forms++ % 2);
        all.expect_right(each);
      }
      EXPECT_GE(forms, 3);
    }
  }
}

// With A B all ones, D is the gradient itself.
TEST(training_kernels, keep_the_gradient_of_gelu_within_rounding) {
  using support::number;
  using support::real;
  constexpr real infinity = std::numeric_limits<real>::infinity();
  const auto point = [](support::position at) {
    constexpr real special[] = {-infinity, infinity, -60000, 60000};
    return at.col < std::ssize(special) ? special[at.col] : static_cast<real>(at.col - 64) / 4;
  };
  for (const mathdx_gemm_type type : {MATHDX_GEMM_BF16, MATHDX_GEMM_F16}) {
    product_case product({.m = 2, .n = 128, .k = 8, .a = type, .alpha = 0.125});
    for (device_matrix* input : {&product.a, &product.b})
      input->fill(input->values().map([](number, support::position) { return number(1); }));
    device_matrix aux(spec_of(type, 2, 128));
    aux.fill(support::host_matrix(2, 128).map(
        [&](number, support::position at) { return at.row == 0 ? number(point(at)) : number(NAN); }));
    product.operation.set("activation", "gelu_gradient");
    product.plan().execute_named(product.arguments, {operand_of("aux", aux)});
    const support::host_matrix d = product.d.read();
    d.for_each_position([&](support::position at) {
      EXPECT_EQ(std::isnan(d[at].re), at.row == 1);
      if (at.row == 1) return;
      const real x = std::clamp<real>(point(at), -30, 30), root = std::sqrt(8 / std::numbers::pi_v<real>);
      const real sigmoid = 1 / (1 + std::exp(-root * (x + 0.044715L * x * x * x)));
      const real wanted = sigmoid + x * sigmoid * (1 - sigmoid) * root * (1 + 3 * 0.044715L * x * x);
      const real bound =
          type == MATHDX_GEMM_BF16 ? 0x1p-8 * std::abs(wanted) + 0x1p-118 : 0x1p-11 * std::abs(wanted) + 0x1p-25;
      EXPECT_LE(std::abs(d[at].re - wanted), 1.05 * bound) << "at " << point(at);
    });
  }
}

}  // namespace
}  // namespace gemm_tests
