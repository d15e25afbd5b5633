#include "ranking.hpp"

#include <algorithm>
#include <map>

#include "../schedule/choose.hpp"
#include "configuration.hpp"
#include "estimate.hpp"
#include "execute.hpp"
#include "tuning.hpp"

namespace mathdx::detail::gemm {
namespace {

void add_variants(const algorithm& base, std::vector<algorithm>& all) {
  const schedule whole = schedule_of(base);
  if (whole.workers == 0) return;
  const long long tail = whole.partial_wave_tiles();
  for (const int splits : {1, 2, 3, 4, 6, 8, 12, 16, 24, 32}) {
    // Parts of one step, or more parts than fill two waves, only add traffic.
    const bool helps = tail > 0 && tail * splits <= 2 * whole.workers && 2 * splits <= whole.steps;
    if (splits > 1 && !helps) break;
    algorithm& added = all.emplace_back(base);
    added.choices.splits = splits;
    added.estimated_seconds = estimate_seconds(added);
  }
}

std::vector<algorithm> all_algorithms(const std::shared_ptr<const setting>& where) {
  std::vector<algorithm> all;
  for (const method& how : where->methods) {
    const algorithm alone{where, &how};
    add_variants(alone, all);
    if (!gains_from_pairs(how.planned())) continue;
    const mn<long long> tiles = schedule_of(alone).tiles;
    if (tiles.m > 1) add_variants({where, &how, {.cluster = {2, 1}}}, all);
    if (tiles.n > 1) add_variants({where, &how, {.cluster = {1, 2}}}, all);
  }
  std::ranges::sort(all, {}, &algorithm::estimated_seconds);
  return all;
}

// The model errs most between kernels, so no kernel may fill the list with its variants.
std::vector<algorithm> best_within_limit(std::vector<algorithm> all, std::size_t most) {
  const std::size_t limit = all.at(0).where->task.max_workspace_bytes;
  const std::size_t most_of_one = greater<std::size_t>(3, most / 4);
  std::map<const method*, std::size_t> taken;
  std::size_t smallest = SIZE_MAX;
  std::vector<algorithm> best;
  for (algorithm& each : all) {
    if (best.size() == most) break;
    if (taken[each.how] == most_of_one) continue;
    each.workspace_bytes = count_workspace(each);
    smallest = lesser(smallest, each.workspace_bytes);
    if (each.workspace_bytes > limit) continue;
    ++taken[each.how];
    best.push_back(std::move(each));
  }
  if (!best.empty()) return best;
  fail(MATHDX_GEMM_WORKSPACE_TOO_SMALL, "max_workspace_bytes is ", limit, ", but this problem needs at least ",
       smallest, " bytes, to repack an input or for a second pass");
}

void put_remembered_first(ranking& ranked, std::size_t most) {
  const std::string remembered = find_tuning(ranked.where());
  if (remembered.empty()) return;
  std::vector<algorithm>& all = ranked.algorithms;
  try {
    const algorithm first = from_configuration_text(all[0].where, remembered);
    std::erase_if(all, [&](const algorithm& each) { return each.how == first.how && each.choices == first.choices; });
    all.insert(all.begin(), first);
    all.resize(lesser(all.size(), most));
    ranked.tuned = true;
  } catch (const gemm_error& error) {
    ranked.note = concat("the tuned choice '", remembered, "' is not used: ", error.what());
  }
}

}  // namespace

ranking rank_algorithms(const problem& task, std::size_t most) {
  ranking ranked{best_within_limit(all_algorithms(make_setting(task)), most), false, {}};
  put_remembered_first(ranked, most);
  return ranked;
}

ranking_attributes attributes_for(const ranking& ranked) {
  const problem& task = ranked.where().task;
  const auto fact = [](const char* name, auto value) {
    return read_only(integer_attribute(name, static_cast<std::int64_t>(value)));
  };
  return {fact("algorithm_count", ranked.algorithms.size()),
          fact("workspace_bytes", ranked.algorithms[0].workspace_bytes),
          read_only(choice_attribute("compute_type", compute_names, static_cast<int>(task.computes))),
          read_only(choice_attribute("scale_type", type_names, type_of_format(task.scale))),
          read_only(choice_attribute("bias_type", type_names, type_of_format(task.bias_type))),
          fact("device", ranked.where().device->ordinal),
          fact("tuned", ranked.tuned),
          read_only(text_attribute("note", ranked.note))};
}

}  // namespace mathdx::detail::gemm
