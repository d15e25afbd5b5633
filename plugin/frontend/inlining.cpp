// Inlines the functions that take or return the library's objects, and warns of those that cannot be.
#include "frontend/inlining.hpp"

#include <mathdx/core/architecture.hpp>

#include "base/target.hpp"
#include "model/register_types.hpp"

namespace mathdx::plugin {
namespace {

void force_inlining(const FunctionDecl* function) {
  if (!function->getASTContext().getLangOpts().CUDAIsDevice || function->hasAttr<AlwaysInlineAttr>() ||
      function->hasAttr<NoInlineAttr>() || function->hasAttr<OptimizeNoneAttr>()) {
    return;
  }
  const_cast<FunctionDecl*>(function)->addAttr(AlwaysInlineAttr::CreateImplicit(function->getASTContext()));
}

void warn_if_called(session& unit, const routine& code) {
  const auto warn = [&](SourceLocation at, StringRef obstacle, StringRef cure) {
    unit.report.device_warning({"slow-path",
                                unit.sema.SourceMgr.getExpansionLoc(at),
                                formatv("'{0}' {1}, so its accumulator, fragment or vector goes to local memory; {2}",
                                        code.function->getNameAsString(), obstacle, cure),
                                {},
                                {},
                                instantiation_notes(code.function)});
  };
  if (const auto* attribute = code.function->getAttr<NoInlineAttr>()) {
    warn(attribute->getLocation(), "is __noinline__", "remove that");
    return;
  }
  if (code.cycle == 0) return;
  const auto call = llvm::find_if(code.steps, [&](const step& one) {
    return one.statement != nullptr && one.callee != nullptr && one.callee->cycle == code.cycle;
  });
  if (call != code.steps.end()) warn(call->statement->getBeginLoc(), "recurses", "write a loop");
}

// ptxas 13.0 can also crash on it.
void warn_if_pipeline_is_called(session& unit, const routine& code) {
  const auto* attribute = code.function->getAttr<NoInlineAttr>();
  const std::optional<architecture> sm = device_target(unit.sema);
  const auto runs_pipeline = [](const step& one) { return operation_at(one) == "product.for_each_tile"; };
  if (attribute == nullptr || !sm || !detail::has(*sm, detail::capability::wgmma) ||
      llvm::none_of(code.steps, runs_pipeline)) {
    return;
  }
  unit.report.warning_for_this_target(
      {"slow-path",
       unit.sema.SourceMgr.getExpansionLoc(attribute->getLocation()),
       formatv("'{0}' is __noinline__, so ptxas serialises its pipeline's WGMMA instructions, or fails; remove that",
               code.function->getNameAsString()),
       {},
       {},
       instantiation_notes(code.function)});
}

}  // namespace

void inline_if_needed(const FunctionDecl* function) {
  if (holding_finder().of(function) != holding::nothing) force_inlining(function);
}

void inline_where_needed(session& unit, const routine_list& reached) {
  holding_finder holdings;
  for (const routine* code : reached) {
    const FunctionDecl* function = code->function;
    if (code->is_library || !function->hasBody() || function->hasAttr<CUDAGlobalAttr>()) continue;
    const holding held = holdings.of(function);
    if (held != holding::nothing) force_inlining(function);
    if (held == holding::registers) warn_if_called(unit, *code);
    warn_if_pipeline_is_called(unit, *code);
  }
}

bool is_inlined_by_plugin(const routine& code) {
  const auto* attribute = code.function->getAttr<AlwaysInlineAttr>();
  return attribute != nullptr && attribute->isImplicit() && !code.is_library && code.cycle == 0;
}

}  // namespace mathdx::plugin
