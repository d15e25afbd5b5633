// [mathdx-launch-bounds]: the user's own __launch_bounds__ must hold the threads and registers of the plan.
#include "base/target.hpp"
#include "checks/checks.hpp"
#include "model/placement.hpp"

namespace mathdx::plugin {
namespace {

long long value_of(const Expr* bound, const ASTContext& context) {
  const auto value =
      bound != nullptr && !bound->isValueDependent() ? bound->getIntegerConstantExpr(context) : std::nullopt;
  return value ? value->getExtValue() : 0;
}

std::optional<finding> judge_bounds(const placed_operation& placed, const CUDALaunchBoundsAttr& bounds,
                                    const ASTContext& context) {
  const detail::block_plan& planned = placed.kernel.block;
  const family& kind = *placed.described.kind;
  const long long threads = value_of(bounds.getMaxThreads(), context);
  const long long blocks = std::max(1LL, value_of(bounds.getMinBlocks(), context));
  const char* sm = detail::name_of(planned.sm);
  const auto at = [](const Expr* bound, const std::string& message) {
    return finding{"launch-bounds", bound->getBeginLoc(), message, bound->getSourceRange()};
  };
  if (threads <= 0) return std::nullopt;
  // Warps that ask for registers which the block was not given wait for ever.
  if (threads < planned.launch_threads || (planned.moves_registers && threads != planned.launch_threads)) {
    return at(
        bounds.getMaxThreads(),
        formatv("the launch bound is {0} threads, but on {1} the {3} launches {2}; write {2}, or remove the bounds",
                threads, sm, planned.launch_threads, kind.words.noun));
  }
  if (planned.moves_registers && blocks > 1) {
    return at(bounds.getMinBlocks(),
              formatv("the launch bounds ask for {0} blocks on a multiprocessor, but on {1} one block of the {2} "
                      "takes all its registers; write 1",
                      blocks, sm, planned.is_pipelined ? "pipeline" : "kernel"));
  }
  const long long resident = std::min(detail::round_up(threads, detail::warp_threads) * blocks, 2048LL);
  const int registers = detail::registers_per_thread(static_cast<int>(resident));
  const long long needed = kind.registers_needed(placed);
  if (planned.moves_registers || needed <= registers) return std::nullopt;
  return at(blocks > 1 ? bounds.getMinBlocks() : bounds.getMaxThreads(),
            formatv("the launch bounds leave each thread {0} registers, but on {1} the {4} needs {2}; "
                    "__launch_bounds__({3}) would pass",
                    registers, sm, needed, planned.launch_threads, kind.words.noun));
}

}  // namespace

void check_launch_bounds(session& unit, const annotated_function& kernel) {
  const auto* bounds = kernel.function->getAttr<CUDALaunchBoundsAttr>();
  const std::optional<architecture> target = device_target(unit.sema);
  if (bounds == nullptr || !target) return;
  const detail::kernel_placement placed = place_products(kernel.resolved->products, *target);
  for (const auto [index, one] : llvm::enumerate(kernel.resolved->products)) {
    std::optional<finding> found =
        judge_bounds({one.described, placed, static_cast<int>(index)}, *bounds, unit.sema.Context);
    if (!found) continue;
    // The bounds are written as a macro's arguments, and the macro's own text is of no interest.
    found->at = unit.sema.SourceMgr.getFileLoc(found->at);
    found->range = {};
    found->notes = unit.report.current_origin().instantiations;
    unit.report.error_unless_silenced(*found);
    return;
  }
}

}  // namespace mathdx::plugin
