// How the library shares memory, graphs and multiprocessors with the rest of a program.
#include <unistd.h>

#include <deque>

#include "product_case.hpp"
#include "support/graphs.hpp"
#include "support/watched_cuda.hpp"

namespace gemm_tests {
namespace {

using support::watched_cuda;

// Its kernel cannot join parts in a cluster, so they need memory.
const product_spec splits{.m = 8, .n = 8, .k = 2048, .a = MATHDX_GEMM_F64};
const product_spec repacks{.m = 150, .n = 140, .k = 40, .padding = 1};
const product_spec transposes{.orders = {col_major, row_major, row_major}, .padding = 1};
const product_spec converts_twice{.m = 9,
                                  .n = 1100,
                                  .k = 16,
                                  .a = MATHDX_GEMM_F32,
                                  .d = MATHDX_GEMM_F16,
                                  .batches = 2,
                                  .compute_type = "f32_fast_bf16"};
const product_spec conjugates{.m = 20, .n = 20, .k = 300, .a = MATHDX_GEMM_COMPLEX_F32, .op_a = MATHDX_GEMM_CONJUGATE};

void queue(const gemm_plan& plan, const product_case& product, cudaStream_t stream) {
  gemm_arguments arguments = product.arguments;
  arguments.stream = stream;
  EXPECT_EQ(mathdx_gemm_execute(plan.handle(), &arguments), MATHDX_GEMM_OK) << mathdx_gemm_message();
  EXPECT_STREQ(mathdx_gemm_message(), "");
}

TEST(guest, graphs_take_every_form_and_leave_no_memory) {
  std::deque<product_case> products;
  std::vector<gemm_plan> plans;
  for (const product_spec& spec : {splits, repacks, converts_twice, conjugates}) {
    plans.push_back(products.emplace_back(spec).plan());
    EXPECT_GT(plans.back().integer("workspace_bytes"), 0);
  }
  const watched_cuda cuda;
  support::run_in_every_form(
      [&](cudaStream_t stream) {
        for (std::size_t i = 0; i < plans.size(); ++i) queue(plans[i], products[i], stream);
      },
      [&] {
        for (product_case& each : products) each.d.expect_matches(each.reference());
        for (product_case& each : products) each.d.poison();
      });
  EXPECT_FALSE(cuda.allocations.empty());
  EXPECT_TRUE(support::are_freed_soon(cuda.allocations));
}

TEST(guest, takes_memory_that_the_capture_allocates) {
  product_case product(splits);
  const gemm_plan plan = product.plan();
  product.arguments.workspace_bytes = plan.integer("workspace_bytes");
  cudaGraph_t graph = support::capture([&](cudaStream_t stream) {
    cudaMallocAsync(&product.arguments.workspace, product.arguments.workspace_bytes, stream);
    queue(plan, product, stream);
    cudaFreeAsync(product.arguments.workspace, stream);
  });
  support::run_graph(graph);
  cudaGraphDestroy(graph);
  product.d.expect_matches(product.reference());
}

TEST(guest, leaves_other_captures_whole) {
  for (const product_spec& spec : {splits, converts_twice}) {
    const product_case product(spec);
    support::run_beside_captures([&](cudaStream_t stream) { queue(product.plan(), product, stream); });
    product.d.expect_matches(product.reference());
  }
}

TEST(guest, a_plan_runs_on_a_full_device_and_says_how) {
  for (const auto& [spec, way] :
       {std::pair{splits, "k is split less"}, {repacks, "gathered"}, {transposes, "gathered"}}) {
    product_case product(spec);
    const gemm_plan plan = product.plan();
    watched_cuda cuda;
    cuda.is_full = true;
    EXPECT_EQ(mathdx_gemm_execute(plan.handle(), &product.arguments), MATHDX_GEMM_OK);
    support::expect_contains(mathdx_gemm_message(), way);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    product.d.expect_matches(product.reference());
  }
}

TEST(guest, an_algorithm_of_any_form_gathers_on_a_full_device) {
  product_case product({.m = 8, .n = 8, .k = 1024, .padding = 1});
  gemm_algorithm chosen = product.plan().algorithm(0);
  chosen.set("tile", {64, 16, support::compute_capability() == 90 ? 256 : 128});
  chosen.set("split_k", 1);
  watched_cuda cuda;
  cuda.is_full = true;
  EXPECT_EQ(mathdx_gemm_execute(chosen.handle(), &product.arguments), MATHDX_GEMM_OK);
  support::expect_contains(mathdx_gemm_message(), "gathered");
  product.d.expect_matches(product.reference());
}

TEST(guest, what_needs_memory_is_refused_on_a_full_device_but_runs_without_pools) {
  for (const product_spec& spec : {converts_twice, conjugates}) {
    product_case product(spec);
    const gemm_plan plan = product.plan();
    watched_cuda cuda;
    cuda.is_full = true;
    EXPECT_TRUE(throws([&] { plan.execute(product.arguments); }, MATHDX_GEMM_OUT_OF_MEMORY, "workspace"));
    product.d.expect_untouched();
    cuda.is_full = cuda.has_pools = false;
    product.expect_right(plan);
    EXPECT_TRUE(support::are_freed_soon(cuda.allocations));
  }
}

TEST(guest, a_plans_split_gives_way_to_a_small_workspace_but_an_algorithms_does_not) {
  product_case product(splits);
  const gemm_plan plan = product.plan();
  const device_matrix memory({u8, 1, plan.integer("workspace_bytes") - 256});
  product.arguments.workspace = memory.untyped_data();
  product.arguments.workspace_bytes = memory.spec().cols;
  EXPECT_TRUE(throws([&] { plan.algorithm(0).execute(product.arguments); }, MATHDX_GEMM_WORKSPACE_TOO_SMALL, "needs"));
  product.expect_right(plan);
  memory.expect_matches(memory.read());
}

TEST(guest, multiprocessors_bound_every_pass) {
  for (const unsigned most : {1, 3}) {
    gemm_preference few;
    few.set("multiprocessors", most);
    for (const product_spec& spec : {splits, repacks, converts_twice, conjugates}) {
      product_case product(spec);
      const gemm_plan plan = product.plan(few);
      const watched_cuda cuda;
      product.expect_right(plan);
      EXPECT_FALSE(cuda.launches.empty());
      for (const support::seen_launch& each : cuda.launches) EXPECT_LE(each.blocks, most);
    }
  }
}

TEST(guest, multiprocessors_that_cannot_be_kept_to_are_refused) {
  gemm_preference few;
  EXPECT_TRUE(throws([&] { few.set("multiprocessors", 0); }, MATHDX_GEMM_INVALID_ARGUMENT, "multiprocessors"));
  if (support::compute_capability() != 90) return;
  few.set("multiprocessors", 3);
  gemm_algorithm chosen = product_case(repacks).plan(few).algorithm(0);
  EXPECT_TRUE(
      throws([&] { chosen.set("cluster_shape", {2, 2}); }, MATHDX_GEMM_INVALID_ARGUMENT, "multiprocessors is 3"));
}

TEST(guest, a_tuned_choice_belongs_to_its_multiprocessors) {
  const product_case product({.m = 8, .n = 8, .k = 8});
  gemm_preference few;
  few.set("max_algorithms", 1);
  few.set("multiprocessors", 2);
  product.plan(few).autotune(product.arguments);
  const std::string path = testing::TempDir() + "guest-" + std::to_string(getpid()) + ".tuning";
  gemm_check(mathdx_gemm_save_tuning(path.c_str()));
  gemm_check(mathdx_gemm_clear_tuning());
  gemm_check(mathdx_gemm_load_tuning(path.c_str()));
  EXPECT_EQ(product.plan(few).integer("tuned"), 1);
  EXPECT_EQ(product.plan().integer("tuned"), 0);
  gemm_check(mathdx_gemm_clear_tuning());
  std::remove(path.c_str());
}

}  // namespace
}  // namespace gemm_tests
