// Aux, the activations' gradients, bias gradients and amax, for each type, order, batch and group.
#include <cmath>
#include <set>

#include "support/graphs.hpp"
#include "support/watched_cuda.hpp"
#include "training_case.hpp"

namespace gemm_tests {
namespace {

constexpr mathdx_gemm_type bit = MATHDX_GEMM_BIT;

template <class Case, class Spec>
void expect_trains(const Spec& spec, const training_spec& asked, const gemm_preference& preference = {}) {
  SCOPED_TRACE(testing::Message() << asked.activation << ", aux_type " << asked.aux_type << ", " << asked.gradient
                                  << " " << asked.axis);
  Case product(spec);
  training_case(product, asked).expect_right(product.plan(preference));
}

// Between them they take every step.
std::vector<training_spec> usual_steps(mathdx_gemm_type aux) {
  return {{.activation = "gelu", .aux_type = aux, .gradient = "of_a", .amax = true},
          {.activation = "relu", .aux_type = bit, .gradient = "of_b", .amax = true, .padding = 3},
          {.activation = "gelu_gradient",
           .aux_type = aux,
           .gradient = "of_d",
           .axis = "per_column",
           .amax = true,
           .padding = 3},
          {.activation = "relu_gradient", .aux_type = bit, .gradient = "of_d", .axis = "per_row"}};
}

TEST(training, serves_every_real_type) {
  struct types {
    mathdx_gemm_type a, d, c, aux;
  };
  for (const types each : {types{MATHDX_GEMM_BF16, MATHDX_GEMM_BF16, MATHDX_GEMM_BF16, MATHDX_GEMM_BF16},
                           {MATHDX_GEMM_F16, MATHDX_GEMM_F16, MATHDX_GEMM_F16, MATHDX_GEMM_F16},
                           {MATHDX_GEMM_F16, MATHDX_GEMM_F32, MATHDX_GEMM_F16, MATHDX_GEMM_BF16},
                           {MATHDX_GEMM_F32, MATHDX_GEMM_F32, MATHDX_GEMM_F32, MATHDX_GEMM_F32},
                           {MATHDX_GEMM_F64, MATHDX_GEMM_F64, MATHDX_GEMM_F64, MATHDX_GEMM_F64},
                           {MATHDX_GEMM_E4M3, MATHDX_GEMM_BF16, MATHDX_GEMM_BF16, MATHDX_GEMM_BF16},
                           {MATHDX_GEMM_I8, MATHDX_GEMM_I32, MATHDX_GEMM_I32, MATHDX_GEMM_F32}}) {
    SCOPED_TRACE(testing::Message() << "types " << each.a << " and " << each.d);
    const product_spec spec{.m = 19,
                            .n = 21,
                            .k = 16,
                            .a = each.a,
                            .d = each.d,
                            .c = each.c,
                            .alpha = 0.125,
                            .beta = 0.5,
                            .scale_type = each.a == MATHDX_GEMM_I8 ? "f32" : "default"};
    for (const training_spec& asked : usual_steps(each.aux)) expect_trains<product_case>(spec, asked);
  }
}

TEST(training, serves_every_order_with_batches_and_a_bias) {
  for (const abc<arrangement> orders : {abc<arrangement>{row_major, row_major, row_major},
                                        {col_major, row_major, row_major},
                                        {row_major, col_major, col_major},
                                        {col_major, col_major, col_major}}) {
    const bool by_rows = orders.c == row_major;
    const product_spec spec{.m = by_rows ? 18 : 267,
                            .n = by_rows ? 267 : 18,
                            .k = 8,
                            .orders = orders,
                            .padding = orders.a == col_major ? 5 : 0,
                            .batches = 2,
                            .shares_b = orders.a == row_major,
                            .alpha = 0.25,
                            .bias = orders.a == row_major ? "per_column" : "per_row"};
    for (const training_spec& asked : usual_steps(MATHDX_GEMM_BF16)) expect_trains<product_case>(spec, asked);
  }
}

TEST(training, takes_each_step_alone) {
  for (const training_spec& asked : {training_spec{.aux_type = MATHDX_GEMM_BF16},
                                     {.activation = "relu", .aux_type = MATHDX_GEMM_F32},
                                     {.activation = "relu_gradient", .aux_type = MATHDX_GEMM_BF16},
                                     {.gradient = "of_d"},
                                     {.amax = true}}) {
    for (const arrangement order : {row_major, col_major})
      expect_trains<product_case>(product_spec{.m = 24, .n = 16, .k = 16, .orders = {row_major, col_major, order}},
                                  asked);
  }
}

TEST(training, in_fp8_takes_amax_and_sums_before_the_scales) {
  const product_spec spec{.m = 20,
                          .n = 32,
                          .k = 32,
                          .a = MATHDX_GEMM_E4M3,
                          .d = MATHDX_GEMM_E4M3,
                          .c = MATHDX_GEMM_BF16,
                          .beta = 1,
                          .scales = {0.5, 0.25, 1, 4}};
  expect_trains<product_case>(
      spec, {.activation = "gelu", .aux_type = MATHDX_GEMM_E4M3, .aux_scale = 8, .gradient = "of_a", .amax = true});
  expect_trains<product_case>(spec, {.activation = "gelu_gradient",
                                     .aux_type = MATHDX_GEMM_E5M2,
                                     .aux_scale = 0.5,
                                     .gradient = "of_d",
                                     .amax = true});
  expect_trains<product_case>(spec, {.activation = "relu_gradient", .aux_type = MATHDX_GEMM_BF16, .gradient = "of_b"});
}

TEST(training, serves_groups_of_rows) {
  for (const arrangement order : {row_major, col_major}) {
    const extras_spec spec{.m = 61,
                           .n = 24,
                           .k = 16,
                           .orders = {row_major, col_major, order},
                           .offsets = {2, 5, 5, 9, 32, 58},
                           .alpha = 0.125,
                           .beta = 1,
                           .bias = "per_column",
                           .batched_bias = true};
    for (training_spec asked : usual_steps(MATHDX_GEMM_BF16)) {
      if (order == col_major && asked.activation == std::string_view("relu")) asked.aux_type = MATHDX_GEMM_BF16;
      expect_trains<extras_case>(spec, asked);
    }
  }
}

TEST(training, serves_scales_and_4_bit_weights) {
  const training_spec asked{.activation = "relu", .aux_type = MATHDX_GEMM_F32, .gradient = "of_d", .amax = true};
  for (const extras_spec& spec :
       {extras_spec{.m = 8, .n = 16, .k = 128, .b = MATHDX_GEMM_I4, .weight_group_size = 128},
        {.m = 8, .n = 16, .k = 128, .a = MATHDX_GEMM_E4M3, .a_mode = "vector_128", .b_mode = "block_128x128"},
        {.m = 8, .n = 16, .k = 32, .a = MATHDX_GEMM_E4M3, .a_mode = "outer_vector", .b_mode = "outer_vector"}})
    expect_trains<extras_case>(spec, asked);
}

TEST(training, sums_long_inputs_in_either_order) {
  for (const arrangement order : {row_major, col_major}) {
    for (const index_t offset : {0, 1}) {
      const product_spec spec{.m = 8,
                              .n = 40,
                              .k = 2312,
                              .orders = {order, order, row_major},
                              .offset = offset,
                              .alpha = 0,
                              .bias_type = MATHDX_GEMM_F32};
      for (const char* input : {"of_a", "of_b"}) expect_trains<product_case>(spec, {.gradient = input});
    }
  }
}

TEST(training, writes_sums_and_amax_of_empty_products) {
  for (const product_spec& spec :
       {product_spec{.m = 0, .n = 8, .k = 8}, {.m = 8, .n = 0, .k = 8}, {.m = 8, .n = 8, .k = 0}}) {
    for (const training_spec& asked : usual_steps(MATHDX_GEMM_BF16)) expect_trains<product_case>(spec, asked);
  }
}

TEST(training, is_right_in_every_form_and_split) {
  product_case product({.m = 72, .n = 72, .k = 256, .alpha = 0.125});
  training_case all(product,
                    {.activation = "relu_gradient", .aux_type = MATHDX_GEMM_BF16, .gradient = "of_d", .amax = true});
  for (const gemm_algorithm& each : product.one_of_each_form()) {
    SCOPED_TRACE(each.text("id"));
    all.expect_right(each);
  }
  gemm_algorithm split = product.plan().algorithm(0);
  split.set("split_k", std::min<std::int64_t>(2, split.integer("max_split_k")));
  for (const std::int64_t scheme : split.integers("reduction_schemes")) {
    if (scheme == 0) continue;
    split.set("reduction_scheme", scheme);
    all.expect_right(split);
  }
}

TEST(training, follows_a_product_from_slices) {
  product_case product({.m = 16, .n = 16, .k = 32, .a = MATHDX_GEMM_F64, .alpha = 0.125});
  training_case all(product, usual_steps(MATHDX_GEMM_F64)[2]);
  product.operation.set("mantissa_bits", 16);
  gemm_preference always;
  always.set("always_slice", 1);
  const gemm_plan plan = product.plan(always);
  EXPECT_GT(plan.algorithm(0).integer("slices"), 0);
  all.expect_right(plan);
}

TEST(training, is_right_over_many_waves) {
  if (support::on_simulator()) GTEST_SKIP() << "it takes too long in the simulator";
  for (const mathdx_gemm_type type : {MATHDX_GEMM_BF16, MATHDX_GEMM_F32}) {
    for (const training_spec& asked : usual_steps(type))
      expect_trains<product_case>(product_spec{.m = 1601, .n = 1400, .k = 8, .a = type, .alpha = 0.25}, asked);
  }
}

TEST(training, sums_real_values_closely_and_alike_on_every_run) {
  for (const mathdx_gemm_type type : {MATHDX_GEMM_BF16, MATHDX_GEMM_F32}) {
    product_case product(
        {.m = support::on_simulator() ? 150 : 9000, .n = 24, .k = 16, .a = type, .bias_type = MATHDX_GEMM_F32});
    product.a.fill_reals(1);
    product.b.fill_reals(2);
    training_case all(product, {.gradient = "of_d"});
    const gemm_plan plan = product.plan();
    std::set<std::array<std::uint32_t, 24>> results;
    for (int run = 0; run < 3; ++run) {
      all.expect_right(plan);
      std::array<std::uint32_t, 24> bits{};
      ASSERT_EQ(cudaMemcpy(bits.data(), all.operand("bias_gradient").values, sizeof(bits), cudaMemcpyDefault),
                cudaSuccess);
      results.insert(bits);
    }
    EXPECT_EQ(results.size(), 1U);
  }
}

TEST(training, passes_nan_to_amax_but_not_through_a_closed_relu) {
  product_case product({.m = 2, .n = 8, .k = 8});
  product.a.fill(product.a.values().map(
      [](support::number x, support::position at) { return at.row == 1 ? support::number(NAN) : x; }));
  device_matrix aux({bf16, 2, 8});
  const device_matrix amax({f32, 1, 1});
  product.operation.set("activation", "relu_gradient");
  product.operation.set("d_amax", 1);
  for (const int gate : {0, 1}) {
    aux.fill(support::host_matrix(2, 8).map([&](support::number, support::position) { return support::number(gate); }));
    product.plan().execute_named(product.arguments, {operand_of("aux", aux), operand_of("d_amax", amax)});
    const support::real most = amax.read()[{}].re;
    EXPECT_TRUE(gate == 0 ? most == 0 : std::isnan(most));
  }
}

TEST(training, keeps_within_multiprocessors_and_a_given_workspace) {
  gemm_preference two;
  two.set("multiprocessors", 2);
  for (const mathdx_gemm_type type : {MATHDX_GEMM_BF16, MATHDX_GEMM_F32}) {
    product_case product({.m = 300, .n = 24, .k = 8, .a = type});
    training_case all(product, {.activation = "relu_gradient", .aux_type = bit, .gradient = "of_d", .amax = true});
    const gemm_plan plan = product.plan(two);
    const index_t bytes = plan.integer("workspace_bytes");
    const device_matrix workspace({u8, 1, bytes});
    product.arguments.workspace = workspace.untyped_data();
    product.arguments.workspace_bytes = bytes - 1;
    EXPECT_TRUE(fails(all.execute(plan), MATHDX_GEMM_WORKSPACE_TOO_SMALL, std::to_string(bytes)));
    all.expect_nothing_written();
    product.arguments.workspace_bytes = bytes;
    const support::watched_cuda cuda;
    all.expect_right(plan);
    EXPECT_GE(cuda.launches.size(), 3U);
    for (const support::seen_launch& each : cuda.launches) EXPECT_LE(each.blocks, 2U);
  }
}

TEST(training, leaves_amax_alone_when_the_product_gets_no_memory) {
  for (const mathdx_gemm_type type : {MATHDX_GEMM_BF16, MATHDX_GEMM_E4M3, MATHDX_GEMM_F32}) {
    product_case product({.m = 8, .n = 16, .k = 1024, .a = type});
    const training_case all(product, {.amax = true});
    gemm_algorithm split = product.plan().algorithm(0);
    split.set("split_k", 2);
    split.set("reduction_scheme", "last_wave");
    support::watched_cuda cuda;
    cuda.is_full = true;
    EXPECT_TRUE(fails(all.execute(split), MATHDX_GEMM_OUT_OF_MEMORY, "workspace"));
    all.expect_nothing_written();
  }
}

TEST(training, runs_in_every_form_of_a_graph) {
  for (const mathdx_gemm_type type : {MATHDX_GEMM_BF16, MATHDX_GEMM_F32}) {
    product_case product({.m = 20, .n = 16, .k = 8, .a = type});
    training_case all(product, {.activation = "relu", .aux_type = bit, .gradient = "of_d", .amax = true});
    const gemm_plan plan = product.plan();
    support::run_in_every_form(
        [&](cudaStream_t stream) {
          product.arguments.stream = stream;
          gemm_check(all.execute(plan));
        },
        [&] {
          all.expect_outputs_right();
          all.poison_outputs();
        });
  }
}

}  // namespace
}  // namespace gemm_tests
