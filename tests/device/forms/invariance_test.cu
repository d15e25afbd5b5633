// With batch_invariant, a row's bits depend on neither m, its place, nor what the launch chooses.
#include <optional>

#include "kernels.hpp"

namespace pipelines {
namespace {

using support::number;
using support::position;

// Every row of A is the same, so every row of every C must be.
template <descriptor D>
ways check_equal_rows(index_t n, index_t k, std::initializer_list<index_t> heights) {
  using kernel = kernel_for<merge(D, {.batch_invariant = true})>;
  ways ran;
  std::optional<host_matrix> row_of_a, row_of_c;
  for (const index_t m : heights) {
    gemm_matrices on(pipelined<D>, {f16, f16, f32}, {.m = m, .n = n, .k = k, .reals = true});
    if (!row_of_a) row_of_a = on.a.values();
    on.a.fill(host_matrix(m, k).map([&](number, position at) { return (*row_of_a)[{0, at.col}]; }));
    const auto check = [&] {
      if (!row_of_c) {
        on.c.expect_matches(on.expected());
        row_of_c = on.c.read();
      }
      on.c.expect_matches(host_matrix(m, n).map([&](number, position at) { return (*row_of_c)[{0, at.col}]; }));
      on.c.restore();
    };
    launch_each_way<kernel::function>(ran, {}, check, pipeline_of<__half, __half, float>(on), 1.0F, 0.0F);
  }
  return ran;
}

DEVICE_TEST(batch_invariance, of_forms) {
  check_equal_rows<small_forms>(24, 264, {1, 139}).expect_ran(swapped | shares_b);
}

DEVICE_TEST(batch_invariance, of_forms_that_split_a_long_k) {
  check_equal_rows<small_forms>(8, 4168, {1, 35}).expect_ran(swapped | joined);
}

DEVICE_TEST(batch_invariance, of_forms_with_a_given_split) {
  check_equal_rows<merge(descriptor{.forms = {tile_form(64, 32, 32), tile_form(16, 64, 128)}}, {.split_k = 3})>(24, 840,
                                                                                                                {1, 70})
      .expect_ran(swapped | split);
}

// The first form, which alone can gather, is too large to join its parts.
DEVICE_TEST(batch_invariance, is_kept_or_refused_with_no_workspace) {
  constexpr descriptor wide_first{.forms = {tile_form(128, 256, 64), tile_form(16, 64, 128)}};
  constexpr auto kernel = kernel_for<merge(wide_first, {.batch_invariant = true})>::function;
  gemm_matrices on(pipelined<wide_first>, {f16, f16, f32}, {.m = 2, .n = 8, .k = 16385, .a = odd, .reals = true});
  const auto p = pipeline_of<__half, __half, float>(on);
  support::expect_ok(launch<kernel>({}, p, 1.0F, 0.0F));
  on.c.expect_matches(on.expected());
  const host_matrix repacked = on.c.read();
  on.c.restore();
  const device_matrix memory({u8, 1, 256});
  const status gathered = launch<kernel>({.workspace = {memory.untyped_data(), 0}}, p, 1.0F, 0.0F);
  if (support::compute_capability() == 90) {
    support::expect_contains(gathered.message(), "batch_invariant splits this k");
    on.c.expect_untouched();
  } else {
    on.c.expect_matches(repacked);
  }
}

// Without the key, the one tile beyond a wave is split.
DEVICE_TEST(batch_invariance, of_one_tile) {
  int multiprocessors = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  check_equal_rows<descriptor{.size = {64, 8, 64}}>(8, 1024, {1, 64 * (multiprocessors + 1)});
}

}  // namespace
}  // namespace pipelines
