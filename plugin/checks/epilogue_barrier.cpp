// [mathdx-epilogue-barrier]: only the computing threads run an epilogue, so a barrier of the whole block never opens.
#include "checks/checks.hpp"
#include "model/kernel.hpp"

namespace mathdx::plugin {

void check_epilogue_barrier(reporter& report, const kernel& checked) {
  const SourceManager& sources = checked.function->getASTContext().getSourceManager();
  for (const event& call : checked.events) {
    const event* loop = call.owner->epilogue;
    if (loop == nullptr) continue;
    const bool is_clear = call.is("clear") && call.does.needs == callers::block;
    if (!is_clear && !call.is({"block_barrier", "copy", "copy_wait"})) continue;
    const std::string product = checked.spelling(loop->object.written, "mm");
    const std::string instead = product + "." + (call.is("block_barrier") ? "sync" : call.name());
    finding found =
        checked.finding_at(call, "epilogue-barrier", "", {{loop->location(), "the epilogue is passed here"}});
    const bool is_hidden = found.at != call.location();
    found.message =
        formatv("'{0}' needs the whole block, but only the computing threads run an epilogue; {1}", call.name(),
                is_clear    ? "share the elements out by " + product + ".thread_rank()"
                : is_hidden ? "use a warp's collective or the accumulator's reductions, and '" + product + ".sync'"
                            : "use '" + instead + "'");
    const SourceRange callee = cast<CallExpr>(call.at)->getCallee()->getSourceRange();
    const bool sees_product = sources.isPointWithin(found.at, loop->at->getBeginLoc(), loop->at->getEndLoc());
    if (sees_product && !is_hidden && !is_clear && callee.getBegin().isFileID() &&
        (!call.is("block_barrier") || call.name() == "__syncthreads")) {
      found.fixes.push_back(FixItHint::CreateReplacement(callee, instead));
    }
    report.error_unless_silenced(found);
  }
}

}  // namespace mathdx::plugin
