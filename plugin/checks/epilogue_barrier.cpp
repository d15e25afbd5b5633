// [mathdx-epilogue-barrier]: only the computing threads run an epilogue, so a barrier of the whole block never opens.
#include <llvm/Support/Regex.h>

#include "checks/checks.hpp"
#include "model/kernel.hpp"

namespace mathdx::plugin {
namespace {

// The barrier in inline PTX that has neither a count of threads nor a predicate. Empty if there is none.
std::string block_barrier_in_ptx(const Stmt* statement) {
  static const llvm::Regex instruction(
      R"((^|[;{])[[:space:]]*(bar(rier)?(\.cta)?\.sync(\.aligned)?)[[:space:]]+%?[0-9]+[[:space:]]*;)");
  const auto* assembly = dyn_cast_or_null<GCCAsmStmt>(statement);
  if (assembly == nullptr) return "";
  const std::string ptx = assembly->getAsmString();
  SmallVector<StringRef, 6> parts;
  // A branch may pass over it.
  return !StringRef(ptx).contains("bra") && instruction.match(ptx, &parts) ? parts[2].str() : "";
}

}  // namespace

void check_epilogue_barrier(reporter& report, const kernel& checked) {
  const SourceManager& sources = checked.function->getASTContext().getSourceManager();
  for (const event& call : checked.events) {
    const event* loop = call.owner->epilogue;
    if (loop == nullptr) continue;
    const bool is_clear = call.is("clear") && call.does.needs == callers::block;
    const std::string instruction = block_barrier_in_ptx(call.at);
    const bool is_ptx = !instruction.empty();
    if (!is_clear && !is_ptx && !call.is({"block_barrier", "copy", "copy_wait"})) continue;
    const std::string product = checked.group_in(*loop);
    const std::string instead = product + "." + (is_ptx || call.is("block_barrier") ? "sync" : call.name());
    finding found =
        checked.finding_at(call, "epilogue-barrier", "", {{loop->location(), "the epilogue is passed here"}});
    const bool is_hidden = found.at != call.location();
    found.message =
        formatv("'{0}' needs the whole block, but only the computing threads run an epilogue; {1}",
                is_ptx ? instruction : call.name(),
                is_clear    ? "share the elements out by " + product + ".thread_rank()"
                : is_hidden ? "use a warp's collective or the accumulator's reductions, and '" + product + ".sync'"
                            : "use '" + instead + "'");
    const SourceRange callee = is_ptx ? SourceRange() : cast<CallExpr>(call.at)->getCallee()->getSourceRange();
    const bool sees_product = sources.isPointWithin(found.at, loop->at->getBeginLoc(), loop->at->getEndLoc()) &&
                              !(loop->product->has_forms && loop->tile_name().empty());
    if (sees_product && !is_hidden && !is_clear && !is_ptx && callee.getBegin().isFileID() &&
        (!call.is("block_barrier") || call.name() == "__syncthreads")) {
      found.fixes.push_back(FixItHint::CreateReplacement(callee, instead));
    }
    report.error_unless_silenced(found);
  }
}

}  // namespace mathdx::plugin
