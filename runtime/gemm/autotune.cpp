#include "autotune.hpp"

#include "../host/validate.hpp"
#include "configuration.hpp"
#include "execute.hpp"
#include "timing.hpp"
#include "tuning.hpp"

namespace mathdx::detail::gemm {
namespace {

// The user's arguments with a D of our own, and copies of them with other A and B. All keep their alignment.
class rehearsal {
 public:
  rehearsal(const problem& task, const gpu& device, mathdx_gemm_arguments given) {
    given.d = stand_in_for(given.d, span_bytes(task.d));
    sets_.push_back(given);
    if (task.a.view.cols == 0 || read_factor(given.alpha, task.scale, {1}) == factor{}) return;
    const int count = sets_beyond_cache(span_bytes(task.a) + span_bytes(task.b), device.cache_bytes);
    while (std::ssize(sets_) < count) {
      mathdx_gemm_arguments& added = sets_.emplace_back(given);
      added.a = copy_of(given.a, span_bytes(task.a), given.stream);
      added.b = copy_of(given.b, span_bytes(task.b), given.stream);
    }
  }

  const std::vector<mathdx_gemm_arguments>& sets() const { return sets_; }

 private:
  void* stand_in_for(const void* original, std::size_t bytes) {
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(original) % workspace::alignment;
    return static_cast<char*>(memory_.emplace_back(allocate(offset + bytes)).get()) + offset;
  }

  void* copy_of(const void* original, std::size_t bytes, cudaStream_t stream) {
    void* const copy = stand_in_for(original, bytes);
    require(cudaMemcpyAsync(copy, original, bytes, cudaMemcpyDefault, stream), "copy an input");
    return copy;
  }

  std::vector<device_memory> memory_;
  std::vector<mathdx_gemm_arguments> sets_;
};

void require_no_capture(cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  require(cudaStreamIsCapturing(stream, &capture), "query the stream");
  if (capture != cudaStreamCaptureStatusNone) refuse("the stream is being captured, but autotuning has to synchronise");
}

}  // namespace

ranking autotuned(ranking ranked, const mathdx_gemm_arguments& arguments, mathdx_gemm_progress progress,
                  void* context) {
  const setting& where = ranked.where();
  require_no_capture(arguments.stream);
  check_arguments(where, arguments);
  if (is_empty(where.task.d.view)) return ranked;

  // With these pointers an algorithm may need more than it was planned with, or than the user's workspace has.
  const std::size_t limit = arguments.workspace != nullptr ? arguments.workspace_bytes : where.task.max_workspace_bytes;
  std::vector<algorithm*> entrants;
  std::size_t workspace_bytes = 0;
  for (algorithm& each : ranked.algorithms) {
    each.measured_seconds = 0;
    const std::size_t needed = count_workspace(each, arguments);
    if (needed > limit) continue;
    workspace_bytes = greater(workspace_bytes, needed);
    entrants.push_back(&each);
  }
  if (entrants.empty()) {
    fail(MATHDX_GEMM_WORKSPACE_TOO_SMALL, "with these pointers no algorithm fits a workspace of ", limit, " bytes");
  }

  const rehearsal stage(where.task, *where.device, arguments);
  const device_memory scratch = allocate(workspace_bytes);
  require(cudaStreamSynchronize(arguments.stream), "wait for the inputs");
  std::vector<stopwatch::contestant> runs;
  runs.reserve(entrants.size());
  for (const algorithm* each : entrants) {
    runs.emplace_back([&, each](int set, cudaStream_t stream) {
      mathdx_gemm_arguments own = stage.sets()[set];
      own.workspace = scratch.get();
      own.workspace_bytes = workspace_bytes;
      own.stream = stream;
      execute(*each, own);
    });
  }
  const auto report = [&](std::int64_t done, std::int64_t total) {
    if (progress != nullptr && progress(done, total, context) != 0)
      fail(MATHDX_GEMM_CANCELLED, "autotuning was cancelled");
  };
  const std::vector<double> seconds = stopwatch(static_cast<int>(stage.sets().size())).time(runs, report);
  for (std::size_t i = 0; i < entrants.size(); ++i) entrants[i]->measured_seconds = seconds[i];

  std::ranges::sort(ranked.algorithms, {},
                    [](const algorithm& each) { return each.measured_seconds > 0 ? each.measured_seconds : HUGE_VAL; });
  ranked.tuned = true;
  ranked.note.clear();
  remember_tuning(where, configuration_text(ranked.algorithms[0]));
  return ranked;
}

}  // namespace mathdx::detail::gemm
