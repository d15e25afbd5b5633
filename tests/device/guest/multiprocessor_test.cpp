// The limit on multiprocessors, and devices that refuse clusters and early starts.
#include "kernels.hpp"

namespace guests {
namespace {

constexpr gemm_case many_tiles{.m = 250, .n = 250, .k = 65, .a = odd};

bool has_clusters() { return support::compute_capability() == 90; }

DEVICE_TEST(multiprocessors, bound_every_kernel_of_a_launch) {
  for (const gemm_case& shape : {many_tiles, deep_and_misaligned}) {
    gemm_matrices on = matrices_for(shape);
    for (const unsigned most : {1, 3, 4}) {
      on.c.poison();
      const watched_cuda cuda;
      expect_ok(free_choice.launch({.multiprocessors = most}, on));
      expect_equal(std::ssize(cuda.launches), 2, "kernels");
      for (const support::seen_launch& each : cuda.launches) {
        expect(each.blocks <= most && 2 * each.blocks > most,
               "a kernel has " + std::to_string(each.blocks) + " blocks");
        expect(!each.starts_early, "it would wait beside the launch before");
      }
      on.c.expect_matches(on.expected());
    }
  }
}

DEVICE_TEST(multiprocessors, beyond_the_devices_change_nothing) {
  const gemm_matrices on = matrices_for(deep);
  const watched_cuda cuda;
  expect_ok(free_choice.launch({}, on));
  expect_ok(free_choice.launch({.multiprocessors = SIZE_MAX}, on));
  expect_equal(cuda.launches.at(1).blocks, cuda.launches.at(0).blocks, "blocks");
  expect(cuda.launches.at(1).starts_early == has_clusters(), "it starts early where it can");
  on.c.expect_matches(on.expected());
}

DEVICE_TEST(multiprocessors, bound_a_resident_grid_in_whole_clusters) {
  gemm_matrices on = matrices_for(many_tiles);
  for (const launch_config& config : {launch_config{.grid = resident, .multiprocessors = 5}, {.multiprocessors = 5}}) {
    on.c.poison();
    const watched_cuda cuda;
    expect_ok(in_clusters.launch(config, on));
    expect_equal(cuda.launches.back().blocks, has_clusters() ? 4 : 5, "blocks");
    on.c.expect_matches(on.expected());
  }
  on.c.poison();
  const watched_cuda cuda;
  expect_ok(in_clusters.launch({.grid = resident}, on));
  expect_equal(cuda.launches.back().blocks % cuda.launches.back().cluster_blocks, 0, "blocks outside a cluster");
  on.c.expect_matches(on.expected());
}

DEVICE_TEST(multiprocessors, bound_a_given_grid_and_a_prepared_pipeline) {
  gemm_matrices on = matrices_for(many_tiles);
  const watched_cuda cuda;
  expect_ok(free_choice.launch({.grid = 2, .multiprocessors = 3}, on));
  expect_equal(cuda.launches.back().blocks, 2, "blocks");
  on.c.expect_matches(on.expected());
  on.c.poison();
  expect_ok(prepare_and_launch({.multiprocessors = 3}, on));
  expect_equal(cuda.launches.back().blocks, 3, "blocks");
  on.c.expect_matches(on.expected());
}

DEVICE_TEST(multiprocessors, that_cannot_be_kept_to_are_refused) {
  const gemm_matrices on = matrices_for(many_tiles);
  const auto expect_refused = [](const status& result, const char* cause, location where = location::current()) {
    expect(result.code() == status_code::invalid_launch, "the launch was accepted", where);
    expect_contains(result.message(), cause, where);
  };
  expect_refused(free_choice.launch({.multiprocessors = 0}, on), "multiprocessors is 0, but must be at least 1");
  expect_refused(queued.launch({.multiprocessors = -3}, on), "multiprocessors is -3");
  expect_refused(free_choice.launch({.grid = {2, 2}, .multiprocessors = 3}, on), "the grid's 4 blocks");
  if (has_clusters()) expect_refused(in_clusters.launch({.multiprocessors = 3}, on), "cluster occupies 4");
  on.c.expect_untouched();
}

DEVICE_TEST(plain_device, runs_without_a_chosen_cluster_or_an_early_start) {
  if (!has_clusters()) return support::skip("this architecture asks for neither");
  gemm_matrices on = matrices_for({.m = 256, .n = 256, .k = 1032});
  watched_cuda cuda;
  expect_ok(many_stages.launch({}, on));
  expect(cuda.launches.back().cluster_blocks == 2 && cuda.launches.back().starts_early, "neither is asked for");
  on.c.poison();
  cuda.takes_attributes = false;
  expect(!in_clusters.launch({}, on).ok(), "a given cluster was dropped");
  on.c.expect_untouched();
  expect_ok(many_stages.launch({}, on));
  on.c.expect_matches(on.expected());
}

}  // namespace
}  // namespace guests
