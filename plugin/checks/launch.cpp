// [mathdx-launch]: the constant block or shared memory of a <<<...>>> must be able to serve the kernel's products.
#include "base/target.hpp"
#include "checks/checks.hpp"
#include "families/fault_text.hpp"
#include "model/calls.hpp"
#include "model/placement.hpp"

namespace mathdx::plugin {
namespace {

using block_shape = xyz<detail::number>;

std::optional<block_shape> constant_block(const Expr* block, const ASTContext& context) {
  Expr::EvalResult result;
  if (block->isValueDependent() || !block->EvaluateAsRValue(result, context) || !result.Val.isStruct() ||
      result.Val.getStructNumFields() != 3) {
    return std::nullopt;
  }
  std::array<detail::number, 3> extents{};
  for (const auto [index, extent] : llvm::enumerate(extents)) {
    const APValue& value = result.Val.getStructField(index);
    if (!value.isInt()) return std::nullopt;
    // Far beyond any block, and small enough for their product.
    extent = static_cast<detail::number>(value.getInt().getLimitedValue(1 << 20));
  }
  return block_shape{extents[0], extents[1], extents[2]};
}

// A kernel may ignore what its attribute reserves, and bring memory of its own.
bool uses_dynamic_memory(session& unit, const FunctionDecl* kernel) {
  const auto takes_reserved = [](const step& one) {
    const auto is_pointer = [](const Expr* argument) { return argument->getType()->isPointerType(); };
    const StringRef operation = operation_at(one);
    if (operation == "product.shared") return llvm::none_of(arguments_at(one), is_pointer);
    return llvm::is_contained({"product.for_each_tile", "product.extra_shared", "product.queue_a", "product.queue_b",
                               "product.open", "product.factor", "product.transform", "generated_body"},
                              operation);
  };
  return llvm::any_of(unit.calls.own_code_of(kernel),
                      [&](const routine* code) { return llvm::any_of(code->steps, takes_reserved); });
}

std::string block_problem(const resolution& resolved, block_shape block, architecture sm) {
  const long long threads = block.x * block.y * block.z;
  if (threads > detail::max_block_threads)
    return formatv("the launch has {0} threads in a block, and the most is 1024", threads);
  const detail::block_plan planned = place_products(resolved.products, sm).block;
  const int needed = planned.launch_threads;
  const block_shape promised = planned.is_pipelined || planned.has_producer ? block_shape{needed} : planned.dim;
  if (planned.is_exact && threads == needed && block != promised) {
    return formatv("the launch's block is {0}, but '{1}' promises {2}", describe_block(block),
                   planned.is_pipelined         ? "with_pipeline"
                   : planned.has_producer       ? "producer"
                   : planned.cluster_blocks > 1 ? "cluster"
                                                : "static_block_dim",
                   describe_block(promised));
  }
  if (threads == needed || (threads > needed && !planned.is_exact)) return {};
  return formatv("the launch has {0} threads in a block, but on {1} the kernel needs {2} {3}", threads,
                 detail::name_of(sm), planned.is_exact ? "exactly" : "at least", needed);
}

std::string memory_problem(const resolution& resolved, long long bytes, bool is_used, architecture sm) {
  const long long needed = is_used ? detail::fitted(place_products(resolved.products, sm), 0).shared_bytes() : 0;
  if (bytes < needed) {
    return formatv("the launch has {0} bytes of dynamic shared memory, but on {1} the kernel needs {2}", bytes,
                   detail::name_of(sm), needed);
  }
  if (bytes <= detail::shared_memory_limit(sm)) return {};
  return formatv("the launch has {0} bytes of dynamic shared memory, and {1} has {2}", bytes, detail::name_of(sm),
                 detail::shared_memory_limit(sm));
}

// The problem on the first GPU of the build that has one.
std::string on_any_target(const Sema& sema, llvm::function_ref<std::string(architecture)> problem) {
  for (const std::vector<architecture>& group : target_groups(sema)) {
    if (llvm::none_of(group, [&](architecture sm) { return problem(sm).empty(); })) return problem(group.back());
  }
  return {};
}

}  // namespace

void check_launch(session& unit, const FunctionDecl* function) {
  const ASTContext& context = unit.sema.Context;
  for_each_statement(function->getBody(), [&](const Stmt* statement) {
    const auto* launch = dyn_cast<CUDAKernelCallExpr>(statement);
    const FunctionDecl* kernel = launch != nullptr ? launch->getDirectCallee() : nullptr;
    const resolution* resolved = kernel != nullptr ? unit.products_of(kernel) : nullptr;
    if (resolved == nullptr || launch->getConfig()->getNumArgs() < 3) return;
    const auto report = [&](const Expr* argument, const std::string& problem) {
      if (problem.empty()) return;
      const SourceLocation at =
          argument->isDefaultArgument() ? launch->getConfig()->getRParenLoc() : argument->getBeginLoc();
      unit.report.warning({"launch",
                           at,
                           formatv("{0}; launch<{1}>(...) sets it", problem, kernel->getNameAsString()),
                           argument->getSourceRange(),
                           {},
                           instantiation_notes(function)});
    };

    const Expr* block = launch->getConfig()->getArg(1);
    if (const std::optional<block_shape> shape = constant_block(block, context)) {
      report(block, on_any_target(unit.sema, [&](architecture sm) { return block_problem(*resolved, *shape, sm); }));
    }
    const Expr* memory = launch->getConfig()->getArg(2);
    if (const std::optional<long long> bytes = constant_value(memory, context)) {
      const bool is_used = uses_dynamic_memory(unit, kernel);
      report(memory,
             on_any_target(unit.sema, [&](architecture sm) { return memory_problem(*resolved, *bytes, is_used, sm); }));
    }
  });
}

}  // namespace mathdx::plugin
