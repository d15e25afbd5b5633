// Runs the checks of kernels. The host pass has none, because it does not see the code under `#if __CUDA_ARCH__`. The
// driver stops at the first pass that fails, so each error appears once.
#include <llvm/Support/TimeProfiler.h>

#include "base/target.hpp"
#include "checks/checks.hpp"
#include "model/kernel_reader.hpp"

namespace mathdx::plugin {

long long check_kernels(session& unit) {
  const std::optional<architecture> sm = device_target(unit.sema);
  if (!sm) return 0;
  const llvm::TimeTraceScope timed("mathdx checks");
  program file(unit, *sm);
  long long steps = 0;
  const auto check = [&](const FunctionDecl* function) {
    const std::unique_ptr<kernel> read = function->hasBody() ? file.read(function) : nullptr;
    if (read == nullptr) return;
    for (const auto one :
         {check_unplaced,           check_pipeline_argument, check_memory_claim,     check_reduction_buffer,
          check_repeated_split,     check_local_operand,     check_queue_depth,      check_element_barrier,
          check_epilogue_barrier,   check_epilogue_thread,   check_epilogue_product, check_partial_total,
          check_divergent_call,     check_divergent_cluster, check_missing_wait,     check_missing_barrier,
          check_unfinished_product, check_lost_edge,         check_slow_call,        check_slow_edge,
          check_producer_thread,    check_producer_value,    check_replaced_factors}) {
      one(unit.report, *read);
    }
    check_ordered_flag(unit, *read);
    steps += read->work;
  };
  for (const FunctionDecl* function : unit.bodies) {
    if (function->hasAttr<CUDAGlobalAttr>()) check(function);
  }
  // Another file's kernel may call the rest. Callers mostly follow their callees, and reading one covers those.
  for (const FunctionDecl* function : llvm::reverse(unit.bodies)) {
    if (function->hasAttr<CUDADeviceAttr>() && !file.has_read(function)) check(function);
  }
  return steps + file.functions.work() + file.variables.work();
}

}  // namespace mathdx::plugin
