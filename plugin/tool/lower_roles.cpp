#include "tool/lower_roles.hpp"

#include "model/placement.hpp"

namespace mathdx::plugin {
namespace {

// What keeps the kernel from being copied, in words.
std::string obstacle_in(session& unit, const FunctionDecl* kernel) {
  for (const routine* code : unit.calls.own_code_of(kernel)) {
    const std::string name = code->function->getNameAsString();
    // These want the whole block at one instruction.
    if (name.starts_with("__syncthreads_")) return "'" + name + "'";
    if (code->function != kernel && code->function->hasAttr<NoInlineAttr>() &&
        reaches(unit, code->function, "product.get_tile")) {
      return "the __noinline__ of '" + name + "'";
    }
  }
  return {};
}

}  // namespace

bool reaches(session& unit, const FunctionDecl* function, StringRef operation) {
  return llvm::any_of(unit.calls.own_code_of(function), [&](const routine* code) {
    return llvm::any_of(code->steps, [&](const step& one) { return operation_at(one) == operation; });
  });
}

void role_lowerer::read_device_pass(session& unit, architecture target) {
  const SourceManager& sources = unit.sema.SourceMgr;
  for (const auto& [kernel, resolved] : unit.functions) {
    const detail::block_plan block = place_products(resolved->products, target).block;
    moves_registers_ |= block.moves_registers;
    if (!block.has_role_copies() || !kernel->hasAttr<CUDAGlobalAttr>() || !kernel->hasBody()) continue;
    if (block.is_pipelined && !reaches(unit, kernel, "product.get_tile")) continue;
    const Stmt* body = kernel->getBody();
    const auto [file, first] = sources.getDecomposedLoc(body->getBeginLoc());
    const auto [last_file, last] = sources.getDecomposedLoc(body->getEndLoc());
    const OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
    const std::string obstacle =
        entry && file == last_file ? obstacle_in(unit, kernel) : "the macro that ends its body";
    if (obstacle.empty()) {
      braces_[entry->getUniqueID()].emplace(first, last);
      continue;
    }
    if (!block.moves_registers) continue;
    has_obstacle_ = true;
    unit.report.warning_for_this_target(
        {"slow-path", resolved->products.front().spelling.at,
         formatv("under nvcc, {0} keeps this file's kernels that {1} from taking their producers' registers, "
                 "so large tiles spill; do without it, {2}or build with Clang",
                 obstacle, block.is_pipelined ? "call get_tile" : "have queues",
                 block.is_pipelined ? "use for_each_tile, " : "")});
  }
}

std::string role_lowerer::definitions() const {
  std::string text = moves_registers_ ? "#define MATHDX_MOVES_REGISTERS\n" : "";
  if (!copies()) return text;
  // Each copy has its own instruction for a barrier, so it must not be one that promises a single instruction.
  return text +
         "#define MATHDX_COPIES_ROLES\n#ifdef __CUDA_ARCH__\n#define __syncthreads() __barrier_sync(0)\n#endif\n";
}

void role_lowerer::wrap_bodies(const SourceManager& sources, FileID file, source_editor& editor) const {
  const auto found = braces_.find(sources.getFileEntryRefForID(file)->getUniqueID());
  if (!copies() || found == braces_.end()) return;
  for (const auto& [opening, closing] : found->second) {
    editor.insert(sources.getComposedLoc(file, opening + 1),
                  " ::mathdx::detail::in_each_role<mathdx_products>([&]() MATHDX_LAMBDA {");
    editor.insert(sources.getComposedLoc(file, closing), "}); ");
  }
}

}  // namespace mathdx::plugin
