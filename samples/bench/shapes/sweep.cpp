#include "sweep.hpp"

#include <climits>

#include "arena.hpp"
#include "kernel.hpp"
#include "sweep_file.hpp"

namespace bench {
namespace {

using mathdx::detail::gpu_share;
using mathdx::detail::kernel_facts;
using mathdx::detail::number;

gpu_share whole_gpu(const kernel_facts& kernel) {
  gpu_share gpu;
  const auto room = static_cast<number>(kernel.device.shared_limit - kernel.attributes.sharedSizeBytes);
  if (!find_gpu_share(kernel, room, INT_MAX, ~0U, gpu).ok())
    throw std::runtime_error("the GPU has no room for a block");
  return gpu;
}

// The first few, and the best of each form and of each kind of split, so that the fit sees where the estimate errs.
std::vector<candidate> likely_ones(const std::vector<candidate>& sorted) {
  const double best = sorted.front().microseconds;
  const std::size_t first_few = best > 3000 ? 5 : best > 300 ? 10 : 24;
  const double most = best > 3000 ? 0 : best * (best > 300 ? 1.15 : 1.5);
  std::map<std::pair<int, int>, int> seen;
  std::vector<candidate> kept;
  for (const candidate& each : sorted) {
    const int kind = each.choices.splits == 1 ? -1 : static_cast<int>(each.choices.splitting);
    const int before = seen[{each.choices.form, kind}]++;
    if ((kept.size() < first_few && before < 3) ||
        (before == 0 && each.microseconds < most && kept.size() < 2 * first_few))
      kept.push_back(each);
  }
  return kept;
}

}  // namespace

void sweep(const std::vector<set_member>& all, std::ostream& file) {
  arena memory(all);
  write_gpu(file, whole_gpu(kernel_for(all.front().task).facts()));
  for (const set_member& member : all) {
    const problem& task = member.task;
    const formed_kernel kernel = kernel_for(task);
    memory.take(task);
    const std::vector<candidate> kept = likely_ones(kernel.list(task, memory.exact_operands()));
    std::vector<contestant> runs{memory.fastest_peer()};
    for (const candidate& each : kept) {
      runs.emplace_back(
          [&](const pointers& on, cudaStream_t stream) { kernel.queue(task, on, stream, &each.choices); });
      memory.check(runs.back(), task.input == format::bf16, "candidate " + std::to_string(runs.size() - 1));
    }
    const std::vector<double> times = memory.time(runs, {3, 3e-4});
    write_problem(file, member, times[0]);
    for (std::size_t i = 0; i < kept.size(); ++i)
      write_run(file, kernel.facts().forms[kept[i].choices.form], kept[i].choices, times[1 + i]);
    file.flush();
  }
}

}  // namespace bench
