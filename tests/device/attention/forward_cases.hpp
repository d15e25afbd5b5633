// Runs a forward kernel on one problem.
#pragma once

#include "../../../samples/attention/forward.hpp"
#include "cases.hpp"

namespace attention {

template <class Tiles, class T, class Out = T, class Score = sample::plain_score>
void check_forward(const case_spec& spec, Score score = {}) {
  const support::trace about("the problem whose first sequence has " + std::to_string(spec.queries[0]) + " queries");
  const attention_case c(spec, mathdx::precision_of<T>, mathdx::precision_of<Out>);
  // So that blocks take many tiles of the packed problems.
  mathdx::launch_config config;
  if (spec.is_packed) config.multiprocessors = 2;
  if (support::expect_ok(sample::launch_forward<Tiles>(config, problem_of(c), tensors_of<T, Out>(c), score)))
    c.check_forward();
}

}  // namespace attention
