// Puts the reference, the baselines and the stopwatch together.
#include "measure.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "baselines.hpp"
#include "timing.hpp"

namespace bench {
namespace {

// What neighbouring rows of one problem share.
struct session {
  explicit session(const problem& task) : task(task), exact(task, data::small_integers), rounded(task, data::uniform) {}

  problem task;
  reference exact, rounded;
  std::optional<stopwatch> watch;
  std::vector<baseline> finalists;
};

session& session_for(const problem& task) {
  static std::optional<session> latest;
  if (!latest || latest->task != task) latest.emplace(task);
  return *latest;
}

std::vector<runner> runners_of(const std::vector<baseline>& baselines) {
  std::vector<runner> runners(baselines.size());
  std::ranges::transform(baselines, runners.begin(), &baseline::run);
  return runners;
}

// A short heat picks two baselines, because one heat is too noisy to pick the winner.
std::vector<baseline> pick_finalists(session& current) {
  const std::vector<baseline> baselines = find_baselines(current.task);
  const std::vector<double> seconds = current.watch->time(runners_of(baselines), 3, 2e-3);
  std::vector<std::size_t> ranking(baselines.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::sort(ranking, {}, [&](std::size_t who) { return seconds[who]; });
  ranking.resize(std::min<std::size_t>(ranking.size(), 2));

  std::vector<baseline> finalists;
  for (const std::size_t who : ranking) {
    baseline& chosen = finalists.emplace_back(baselines[who]);
    if (current.task.epilogue == epilogue::bias_relu) {
      chosen.name += " with no epilogue";
    } else if (current.rounded.judge(chosen.run()).wrong != 0) {
      chosen.name += " (outside the error bound)";
    }
  }
  return finalists;
}

std::vector<double> time_at(effort level, stopwatch& watch, const std::vector<runner>& contestants) {
  return level == effort::quick ? watch.time(contestants, 6, 4e-3) : watch.time(contestants, 18, 5e-3);
}

}  // namespace

verdict check(const problem& task, const runner& ours) {
  const session& current = session_for(task);
  current.exact.check(ours);
  return current.rounded.check(ours);
}

outcome measure_beside_baselines(const problem& task, const runner& ours, effort level) {
  check(task, ours);
  if (level == effort::smoke) return {};
  session& current = session_for(task);
  if (!current.watch) current.watch.emplace(task);
  if (current.finalists.empty()) current.finalists = pick_finalists(current);

  std::vector<runner> contestants = runners_of(current.finalists);
  contestants.push_back(ours);
  const std::vector<double> seconds = time_at(level, *current.watch, contestants);
  const auto best = std::min_element(seconds.begin(), seconds.end() - 1);
  return {task.operations(), seconds.back(), *best, current.finalists[best - seconds.begin()].name};
}

outcome measure_alone(const problem& task, const runner& ours, effort level) {
  if (level == effort::smoke) return {};
  stopwatch watch(task);
  return {.operations = task.operations(), .seconds = time_at(level, watch, {ours})[0]};
}

}  // namespace bench
