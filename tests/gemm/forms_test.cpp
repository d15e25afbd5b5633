// Which kernels a plan takes, and each of their forms with each way to split k.
#include <set>

#include "product_case.hpp"
#include "support/watched_cuda.hpp"

namespace gemm_tests {
namespace {

gemm_preference without_workspace() {
  gemm_preference none;
  none.set("max_workspace_bytes", 0);
  return none;
}

bool is_direct(const gemm_algorithm& chosen) { return chosen.integers("repacks") == std::vector<int64_t>{0, 0}; }

// Whether the scheme is possible.
bool try_split(gemm_algorithm& chosen, int splits, const char* scheme) {
  return mathdx_gemm_set_integer(chosen.handle(), "split_k", splits) == MATHDX_GEMM_OK &&
         mathdx_gemm_set_text(chosen.handle(), "reduction_scheme", scheme) == MATHDX_GEMM_OK;
}

template <class Visit>
void for_each_16_bit_product(Visit visit) {
  for (const mathdx_gemm_type type : {MATHDX_GEMM_BF16, MATHDX_GEMM_F16}) {
    for (const mathdx_gemm_type output : {type, mathdx_gemm_type{MATHDX_GEMM_F32}}) {
      for (int bits = 0; bits < 8; ++bits) {
        SCOPED_TRACE(testing::Message() << type << " to " << output << " in orders " << bits);
        const auto order = [&](int bit) { return (bits >> bit & 1) != 0 ? col_major : row_major; };
        visit(type, output, abc<arrangement>{order(0), order(1), order(2)});
      }
    }
  }
}

TEST(forms, of_every_16_bit_order_run_with_no_workspace) {
  for_each_16_bit_product([](mathdx_gemm_type type, mathdx_gemm_type output, abc<arrangement> orders) {
    // A column-major D takes the same kernels, so one plan shows it.
    const bool takes_all = orders.c == row_major;
    product_case product({.m = takes_all ? 136 : 24,
                          .n = takes_all ? 264 : 40,
                          .k = 24,
                          .a = type,
                          .d = output,
                          .orders = orders,
                          .alpha = 0.125,
                          .beta = -2,
                          .bias = orders.a == orders.b ? "per_column" : "per_row",
                          .activation = type == MATHDX_GEMM_BF16 ? "gelu" : "relu"});
    product.expect_right(product.plan(without_workspace()));
    if (takes_all) product.expect_every_kernel_right();
  });
}

TEST(forms, of_large_16_bit_products_need_little_workspace) {
  for_each_16_bit_product([](mathdx_gemm_type type, mathdx_gemm_type output, abc<arrangement> orders) {
    const auto stored = [](mathdx_gemm_type kind, int64_t rows, int64_t cols, arrangement order) {
      return gemm_layout(kind, rows, cols, order == row_major ? MATHDX_GEMM_ROW_MAJOR : MATHDX_GEMM_COL_MAJOR);
    };
    for (const auto [m, n, k] : {mnk<int64_t>{11008, 5120, 16384}, {8, 4096, 65536}, {1288, 1288, 1 << 20}}) {
      const gemm_plan plan({}, stored(type, m, k, orders.a), stored(type, k, n, orders.b),
                           stored(output, m, n, orders.c));
      EXPECT_TRUE(is_direct(plan.algorithm(0)));
      EXPECT_EQ(plan.algorithm(0).integer("second_pass"), 0);
      EXPECT_LE(plan.integer("workspace_bytes"), 32 << 20);
    }
  });
}

TEST(forms, of_every_fp8_pair_multiply_in_fp8) {
  if (!has_wgmma()) GTEST_SKIP() << "the kernels for this GPU widen fp8";
  for (const mathdx_gemm_type a : {MATHDX_GEMM_E4M3, MATHDX_GEMM_E5M2}) {
    for (const mathdx_gemm_type b : {MATHDX_GEMM_E4M3, MATHDX_GEMM_E5M2}) {
      for (mathdx_gemm_type d = MATHDX_GEMM_E4M3; d <= MATHDX_GEMM_F32; ++d) {
        SCOPED_TRACE(testing::Message() << a << " by " << b << " to " << d);
        product_case product({.m = 20,
                              .n = 48,
                              .k = 144,
                              .a = a,
                              .b = b,
                              .d = d,
                              .orders = {row_major, col_major, d % 2 == 0 ? col_major : row_major},
                              .beta = 1,
                              .scales = {0.5, 0.25, 1, 1}});
        EXPECT_TRUE(is_direct(product.plan().algorithm(0)));
        product.expect_every_kernel_right();
        if (d == MATHDX_GEMM_BF16 || d == MATHDX_GEMM_F32) product.expect_right(product.plan(without_workspace()));
      }
    }
  }
}

TEST(forms, with_a_longer_detour_serve_where_memory_is_short) {
  if (!has_wgmma()) GTEST_SKIP() << "the kernels for this GPU always widen fp8";
  // Widening so short a k takes less memory than a second pass.
  product_case product({.m = 128, .n = 128, .k = 16, .a = MATHDX_GEMM_E5M2, .d = MATHDX_GEMM_F16});
  EXPECT_EQ(product.plan().algorithm(0).integer("second_pass"), 1);
  gemm_preference little;
  little.set("max_workspace_bytes", 16 << 10);
  product.expect_right(product.plan(little));
}

TEST(forms, join_their_parts_in_a_cluster) {
  if (!has_wgmma()) GTEST_SKIP() << "the kernels for this GPU have no clusters";
  for (const product_spec& spec :
       {product_spec{.m = 70, .n = 72, .k = 520, .alpha = 0.0625, .beta = 2, .bias = "per_row", .activation = "gelu"},
        product_spec{
            .m = 24, .n = 40, .k = 528, .a = MATHDX_GEMM_E4M3, .d = MATHDX_GEMM_BF16, .beta = 1, .bias = "per_column"},
        product_spec{.m = 24, .n = 40, .k = 528, .a = MATHDX_GEMM_I8, .d = MATHDX_GEMM_I32, .alpha = 3, .beta = -1}}) {
    product_case product(spec);
    const support::host_matrix expected = product.reference();
    int splits = 2;
    int joined = 0;
    for (gemm_algorithm& each : product.one_of_each_form()) {
      SCOPED_TRACE(each.text("id"));
      each.set("cluster_shape", {1, 1});
      splits = 5 - splits;
      if (!try_split(each, splits, "cluster")) {
        const std::string reason = mathdx_gemm_message();
        EXPECT_NE(reason.find(each.text("id")), std::string::npos) << reason;
        continue;
      }
      ++joined;
      EXPECT_EQ(each.integer("workspace_bytes"), 0);
      product.expect_right(each, expected);
    }
    // A few forms cannot, or lack the room.
    EXPECT_GE(joined, 8);
  }
}

TEST(forms, give_a_short_part_of_k_to_idle_blocks) {
  // How long k must be depends on the form and on the estimate. Each form runs with the first that allows it.
  std::set<std::string> waiting;
  for (index_t k = 1024; k == 1024 || (!waiting.empty() && k <= 65536); k *= 2) {
    product_case product(
        {.m = 7, .n = 24, .k = k, .alpha = 0.0625, .beta = 2, .bias = "per_column", .activation = "relu"});
    const support::host_matrix expected = product.reference();
    for (gemm_algorithm& each : product.one_of_each_form()) {
      const std::string id = each.text("id");
      SCOPED_TRACE(id);
      if (k == 1024) waiting.insert(id);
      each.set("cluster_shape", {1, 1});
      if (!waiting.contains(id) || !try_split(each, 2, "stream_k")) continue;
      waiting.erase(id);
      product.expect_right(each, expected);
    }
  }
  EXPECT_EQ(waiting, std::set<std::string>{});
}

TEST(forms, refuse_an_impossible_scheme_but_give_one_up_for_another_setting) {
  const auto refuses = [](gemm_algorithm& chosen, int splits, const char* scheme, const char* reason) {
    chosen.set("split_k", splits);
    return throws([&] { chosen.set("reduction_scheme", scheme); }, MATHDX_GEMM_INVALID_ARGUMENT, reason);
  };
  gemm_algorithm by_fma = product_case({.m = 8, .n = 8, .k = 1024, .a = MATHDX_GEMM_F32}).plan().algorithm(0);
  EXPECT_TRUE(refuses(by_fma, 2, "cluster", has_wgmma() ? "wgmma" : "have no clusters"));
  gemm_algorithm brief = product_case({.m = 8, .n = 8, .k = 128}).plan().algorithm(0);
  brief.set("tile", {128, 128, 64});
  EXPECT_TRUE(refuses(brief, 2, "stream_k", "k is too short"));
  if (!has_wgmma()) return;

  product_case product({.m = 200, .n = 8, .k = 1024});
  gemm_preference few;
  few.set("multiprocessors", 3);
  gemm_algorithm confined = product.plan(few).algorithm(0);
  confined.set("tile", {128, 96, 64});
  confined.set("cluster_shape", {1, 1});
  EXPECT_TRUE(refuses(confined, 2, "cluster", "4 parts take a block each, and multiprocessors is 3"));
  EXPECT_TRUE(refuses(confined, 3, "stream_k", "leave none of its 3 places idle"));

  gemm_algorithm chosen = product.plan().algorithm(0);
  chosen.set("tile", {128, 96, 64});
  chosen.set("cluster_shape", {2, 1});
  EXPECT_TRUE(refuses(chosen, 5, "cluster", "is 10, and may be at most 8"));
  ASSERT_TRUE(try_split(chosen, 2, "cluster"));
  product.expect_right(chosen);
  chosen.set("split_k", 9);
  EXPECT_EQ(chosen.text("reduction_scheme"), "last_wave");
}

TEST(forms, that_swap_their_operands_turn_their_cluster_too) {
  if (!has_wgmma()) GTEST_SKIP() << "the kernels for this GPU have no clusters";
  product_case product({.m = 8, .n = 128, .k = 16});
  gemm_algorithm chosen = product.plan().algorithm(0);
  chosen.set("id", "sm_90a-bf16-bf16-bf16-rcr-128x256x64");
  chosen.set("cluster_shape", {2, 1});
  chosen.set("tile", {64, 16, 256});
  EXPECT_EQ(chosen.integer("swaps_operands"), 1);
  EXPECT_EQ(chosen.integers("inner_shape"), (std::vector<int64_t>{64, 16, 16}));
  EXPECT_EQ(chosen.integers("cluster_shape"), (std::vector<int64_t>{2, 1}));
  // One cluster covers D's 128 columns.
  const support::watched_cuda cuda;
  product.expect_right(chosen);
  EXPECT_EQ(cuda.launches.at(0).blocks, 2U);
}

}  // namespace
}  // namespace gemm_tests
