#include "ways.hpp"

#include <algorithm>
#include <cstdlib>

#include "launch/launch.hpp"

namespace pipelines {
namespace {

using namespace mathdx::detail;

unsigned traits_of(const operation_plan& op, mathdx::mn<int> cluster, bool splits, bool joins, bool has_helpers) {
  const auto bit = [](bool is_so, trait which) { return is_so ? which : 0U; };
  return bit(op.tiles.is_transposed, swapped) | bit(op.epilogue_form != op.form, narrow) |
         bit(op.alternates(), alternating) | bit(op.is_stacked, stacked) | bit(cluster.n > 1, shares_a) |
         bit(cluster.m > 1, shares_b) | bit(splits && !joins && !has_helpers, split) | bit(joins, joined) |
         bit(has_helpers, stream_k);
}

std::string describe(const operation_plan& op, const pipeline_state& pipeline, const candidate& way, unsigned traits) {
  using std::to_string;
  return to_string(pipeline.inputs[0].given.view.rows) + " x " + to_string(pipeline.inputs[1].given.view.cols) +
         " in tiles of " + to_string(op.tile.m) + " x " + to_string(op.tile.n) + " and " + to_string(way.work.splits) +
         " parts, with traits " + to_string(traits);
}

}  // namespace

std::function<void()> check_of(std::vector<expected_output> outputs) {
  return [outputs = std::move(outputs)] {
    for (const auto& [matrix, values] : outputs) {
      matrix.expect_matches(values);
      matrix.restore();
    }
  };
}

void ways::run(const described_launch& launch, const std::function<void()>& check) {
  const kernel_facts* kernel = nullptr;
  std::vector<candidate> all;
  if (!support::expect_ok(find_kernel(launch.kernel, kernel)) ||
      !support::expect_ok(list_launches(*kernel, launch.config, launch.arguments, all)) ||
      !support::expect(!all.empty(), "there is no way to launch")) {
    return;
  }
  has_clusters_ = has(kernel->sm, capability::clusters);
  std::ranges::sort(all, std::greater{}, [](const candidate& way) { return way.work.splits; });
  const pipeline_state& pipeline = *launch.arguments[0].pipeline;
  std::set<int> forms_run;
  for (const candidate& way : all) {
    const operation_plan& op = kernel->forms_of(0)[way.choices.form];
    const schedule& planned = way.work;
    const unsigned traits =
        traits_of(op, planned.cluster, planned.split_tiles > 0, planned.joins_in_cluster, planned.helpers > 0);
    const bool is_new = seen_.emplace(way.choices.form, traits).second;
    const bool is_first_of_form = forms_run.insert(way.choices.form).second;
    if (!is_new && !is_first_of_form && std::getenv("MATHDX_EVERY_WAY") == nullptr) continue;

    const support::trace about(describe(op, pipeline, way, traits));
    workspace memory(kernel->device, launch.config.stream);
    if (!support::expect_ok(
            launch_as_chosen(*kernel, launch.config, launch.addresses, launch.arguments, {way.choices}, memory)))
      return;
    const work_order& work = pipeline.work;
    support::expect(work.tile.m == op.tile.m && work.tile.n == op.tile.n, "another form ran");
    support::expect_equal(traits_of(op, work.cluster, work.split_tiles > 0, work.joined_warps > 0, work.helpers > 0),
                          traits, "the traits of what ran");
    check();
  }
}

int ways::forms() const {
  std::set<int> all;
  for (const auto& [form, traits] : seen_) all.insert(form);
  return static_cast<int>(all.size());
}

void ways::expect_ran(unsigned traits, location where) const {
  if (!has_clusters_) traits &= split | stream_k;
  support::expect(std::ranges::any_of(seen_, [&](const auto& each) { return (each.second & traits) == traits; }),
                  "no launch had the traits " + std::to_string(traits), where);
}

void ways::expect_all_kinds_ran(location where) const {
  for (const unsigned form : {0U + narrow, 0U + swapped, 0U + alternating, 0U + stacked}) {
    for (const unsigned way : {0U + split, 0U + joined, joined | shares_a}) expect_ran(form | way, where);
  }
  expect_ran(shares_b, where);
}

}  // namespace pipelines
