// The times of many candidates on each problem, as the benchmark writes them and the fit reads them.
#pragma once

#include <ostream>

#include "../../../runtime/schedule/choose.hpp"
#include "shape_set.hpp"

namespace bench {

struct swept_run {
  const mathdx::detail::operation_plan* form;
  mathdx::detail::schedule work;
  double microseconds;
};

struct swept_problem {
  mathdx::detail::gpu_share gpu;
  mathdx::detail::problem_size size;
  bool is_fitted;
  std::vector<swept_run> runs;
};

// A file is the GPU, and then each problem before its runs.
void write_gpu(std::ostream& file, const mathdx::detail::gpu_share& gpu);
void write_problem(std::ostream& file, const set_member& member, double peer_microseconds);
void write_run(std::ostream& file, const mathdx::detail::operation_plan& form,
               const mathdx::detail::pipeline_choices& choices, double microseconds);

// Appends the file's problems.
void read_sweep(const char* path, std::vector<swept_problem>& all);

}  // namespace bench
