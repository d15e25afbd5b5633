// Adjusts an annotated function just before its own statements are read: parameters and launch bounds.
#include "frontend/function.hpp"

#include "base/library.hpp"
#include "checks/checks.hpp"
#include "frontend/resolve.hpp"

namespace mathdx::plugin {
namespace {

// TMA reads a tensor map through its address, which must not be that of a copy in local memory.
void pin_parameters(Sema& sema, FunctionDecl* kernel) {
  for (ParmVarDecl* parameter : kernel->parameters()) {
    if (!is_grid_constant_type(sema, parameter->getType())) continue;
    parameter->setType(parameter->getType().withConst());
    if (!parameter->hasAttr<CUDAGridConstantAttr>())
      parameter->addAttr(CUDAGridConstantAttr::CreateImplicit(sema.Context));
  }
}

void set_launch_bounds(Sema& sema, FunctionDecl* kernel, QualType products) {
  if (member_value(sema, products, "sets_launch_bounds").value_or(0) == 0) return;
  ASTContext& context = sema.Context;
  const auto literal = [&](StringRef name) -> Expr* {
    const long long value = member_value(sema, products, name).value_or(0);
    if (value == 0) return nullptr;
    return IntegerLiteral::Create(context, context.MakeIntValue(value, context.IntTy), context.IntTy,
                                  kernel->getLocation());
  };
  Expr* threads = literal("launch_threads");
  Expr* blocks = literal("min_blocks");
  Expr* cluster = nullptr;
  if (const auto* own = kernel->getAttr<CUDALaunchBoundsAttr>()) {
    // ptxas moves registers between warps only if it is told how many blocks share them.
    if (own->getMinBlocks() != nullptr || literal("needs_min_blocks") == nullptr) return;
    threads = own->getMaxThreads();
    cluster = own->getMaxBlocks();
    kernel->dropAttr<CUDALaunchBoundsAttr>();
  }
  if (threads != nullptr) kernel->addAttr(CUDALaunchBoundsAttr::CreateImplicit(context, threads, blocks, cluster));
}

void silence_names(FunctionDecl* function) {
  for (Decl* local : function->decls()) {
    if (isa<VarDecl>(local) && !isa<ParmVarDecl>(local)) local->setInvalidDecl();
  }
}

bool runs_on_device(session& unit, const FunctionDecl* function, const product& first) {
  if (function->hasAttr<CUDAGlobalAttr>() || function->hasAttr<CUDADeviceAttr>()) return true;
  unit.report.error({"placement", function->getLocation(),
                     formatv("'{0}' has a {1}, so it must be __global__ or __device__", function->getNameAsString(),
                             first.kind().written())});
  return false;
}

bool can_be_defined(session& unit, const FunctionDecl* function, const product& first) {
  const bool is_generated = llvm::any_of(function->decls(), [](const Decl* local) {
    const auto* variable = dyn_cast<VarDecl>(local);
    return variable != nullptr && variable->getName() == generated_name;
  });
  std::optional<finding> fault =
      is_generated ? first.kind().signature_fault(unit.sema, function, first.described) : std::nullopt;
  if (!fault) return true;
  fault->notes = unit.report.current_origin().instantiations;
  unit.report.error(*fault);
  return false;
}

}  // namespace

void prepare_function(session& unit, FunctionDecl* function) {
  if (function->isTemplated()) return;
  const resolution& resolved = resolve_function(unit, function);
  if (resolved.type.isNull()) return;
  const annotated_function annotated{function, &resolved};
  const product& first = resolved.products.front();
  if (!runs_on_device(unit, function, first) || !can_be_defined(unit, function, first)) {
    silence_names(function);
    unit.refused.insert(function->getCanonicalDecl());
    return;
  }
  if (function->hasAttr<CUDAGlobalAttr>()) {
    check_launch_bounds(unit, annotated);
    pin_parameters(unit.sema, function);
    set_launch_bounds(unit.sema, function, resolved.type);
  }
  unit.functions[function] = &resolved;
}

}  // namespace mathdx::plugin
