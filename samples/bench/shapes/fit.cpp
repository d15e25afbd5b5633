// mathdx-fit-estimate HEADER SWEEP...: fits the estimate's constants to what `mathdx-shapes-bench --sweep` measured,
// and rewrites their header. It needs no GPU.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <regex>
#include <sstream>

#include "../../../runtime/schedule/estimate.hpp"
#include "sweep_file.hpp"

namespace bench {
namespace {

using mathdx::detail::estimate_constants;
using constant_list = std::array<double, sizeof(estimate_constants) / sizeof(double)>;

std::vector<double> estimates(const swept_problem& problem, const constant_list& constants) {
  const auto named = std::bit_cast<estimate_constants>(constants);
  std::vector<double> all(problem.runs.size());
  std::ranges::transform(problem.runs, all.begin(), [&](const swept_run& run) {
    return estimate_microseconds(*run.form, problem.size, run.work, problem.gpu, named);
  });
  return all;
}

double fastest(const swept_problem& problem) {
  return std::ranges::min(problem.runs, {}, &swept_run::microseconds).microseconds;
}

// What a choice loses, blurred so that near ties count, and the error of the times, which keeps the constants true to
// their names.
double loss(const swept_problem& problem, const constant_list& constants) {
  constexpr double blur = 0.02;
  constexpr double error_weight = 0.5;
  const std::vector<double> guessed = estimates(problem, constants);
  const double least = std::ranges::min(guessed);
  const double best = fastest(problem);
  double weights = 0;
  double lost = 0;
  double error = 0;
  for (std::size_t i = 0; i < guessed.size(); ++i) {
    const double weight = std::exp((1 - guessed[i] / least) / blur);
    const double slower = problem.runs[i].microseconds / best - 1;
    weights += weight;
    lost += weight * slower * (1 + 5 * slower);
    error += std::abs(std::log(guessed[i] / problem.runs[i].microseconds));
  }
  return lost / weights + error_weight * error / static_cast<double>(guessed.size());
}

// A search along one constant at a time, whose steps grow while they help.
constant_list fit(const std::vector<swept_problem>& all, constant_list best) {
  constexpr int rounds = 150;
  // The sweep holds only candidates that the earlier constants found likely, so it says little of values far from them.
  constexpr double loyalty = 0.1;
  const constant_list earlier = best;
  const auto total = [&](const constant_list& constants) {
    double sum = 0;
    for (std::size_t i = 0; i < constants.size(); ++i)
      sum += loyalty * std::pow(std::log(constants[i] / earlier[i]), 2);
    for (const swept_problem& problem : all) sum += problem.is_fitted ? loss(problem, constants) : 0;
    return sum;
  };
  double least = total(best);
  constant_list steps;
  steps.fill(0.2);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < best.size(); ++i) {
      constant_list tried = best;
      tried[i] *= std::exp(steps[i]);
      const double found = total(tried);
      // A gain within the noise must not drive a constant that hardly matters away.
      const bool helps = found < least * (1 - 1e-3 * std::abs(steps[i]));
      if (helps) best = tried, least = found;
      steps[i] =
          std::copysign(std::clamp(std::abs(steps[i]) * (helps ? 1.6 : 0.7), 0.01, 0.7), helps ? steps[i] : -steps[i]);
    }
  }
  return best;
}

void report(const std::vector<swept_problem>& all, const constant_list& constants, bool fitted) {
  double logarithms = 0;
  double lowest = 1;
  int count = 0;
  for (const swept_problem& problem : all) {
    if (problem.is_fitted != fitted) continue;
    const std::vector<double> guessed = estimates(problem, constants);
    const double share =
        fastest(problem) / problem.runs[std::ranges::min_element(guessed) - guessed.begin()].microseconds;
    logarithms += std::log(share);
    lowest = std::min(lowest, share);
    ++count;
  }
  std::printf("%d %s problems: the choice has %.3f of the best one's speed, and at least %.3f\n", count,
              fitted ? "fitted" : "held-out", std::exp(logarithms / count), lowest);
}

void rewrite(const char* path, const constant_list& constants) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  std::string rest = text.str();
  std::ostringstream rewritten;
  rewritten.precision(3);
  const std::regex definition(R"((double \w+ = )[^;]+)");
  for (const double value : constants) {
    std::smatch found;
    if (!std::regex_search(rest, found, definition))
      throw std::runtime_error(std::string(path) + " lacks some constants");
    rewritten << found.prefix() << found[1] << value;
    rest = found.suffix();
  }
  if (!(std::ofstream(path) << rewritten.str() << rest << std::flush))
    throw std::runtime_error(std::string("cannot write ") + path);
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) {
  try {
    if (count < 3)
      throw std::invalid_argument("give runtime/schedule/estimate_constants.hpp, and then the sweeps' files");
    std::vector<bench::swept_problem> all;
    for (int i = 2; i < count; ++i) bench::read_sweep(arguments[i], all);
    const auto constants = bench::fit(all, std::bit_cast<bench::constant_list>(mathdx::detail::fitted_constants));
    bench::report(all, constants, true);
    bench::report(all, constants, false);
    bench::rewrite(arguments[1], constants);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "mathdx-fit-estimate: %s\n", error.what());
    return 1;
  }
}
