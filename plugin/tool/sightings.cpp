// The values that Clang checked for each annotated function, over its instantiations. nvcc may use no others.
#include "tool/sightings.hpp"

#include "frontend/annotations.hpp"
#include "frontend/resolve.hpp"
#include "tool/descriptor_text.hpp"

namespace mathdx::plugin {
namespace {

void add_own_bounds(const FunctionDecl* function, sighting& seen) {
  for (const auto [index, bound] : llvm::enumerate(own_bounds_of(function))) {
    if (bound == nullptr || bound->isValueDependent()) continue;
    seen.own_bounds[index].insert(llvm::toString(bound->EvaluateKnownConstInt(function->getASTContext()), 10));
  }
}

}  // namespace

std::string sighting_name(const SourceManager& sources, const annotation& attributes) {
  const auto [file, offset] = sources.getDecomposedExpansionLoc(attributes.products.front().at);
  const llvm::sys::fs::UniqueID id = sources.getFileEntryRefForID(file)->getUniqueID();
  return formatv("{0}:{1}:{2}", id.getDevice(), id.getFile(), offset);
}

void add_sightings(session& unit, sightings& seen) {
  ASTContext& context = unit.sema.Context;
  for (const auto& [function, attributes] : unit.annotations) {
    if (is_injected(function, attributes)) continue;
    sighting& own = seen[sighting_name(unit.sema.SourceMgr, attributes)];
    add_own_bounds(function, own);
    if (!is_dependent(attributes)) {
      auto* definition = const_cast<FunctionDecl*>(function->getDefinition());
      own.products.insert(spell_products(context, resolve_function(unit, definition).products));
    }
    for (const FunctionDecl* instance : instances_of(unit, function)) {
      own.products.insert(spell_products(context, unit.functions.lookup(instance)->products));
      add_own_bounds(instance, own);
      own.limits_registers |= has_registers_limited_by_plugin(instance);
    }
    for (const question& asked : unit.questions) {
      if (written_definition(asked.function) != function->getDefinition()) continue;
      own.products.insert(spell_products(context, asked.products));
    }
  }
}

std::vector<const FunctionDecl*> instances_of(const session& unit, const FunctionDecl* function) {
  std::vector<const FunctionDecl*> instances;
  for (const auto& [instance, resolved] : unit.functions) {
    if (written_definition(instance) == function->getDefinition()) instances.push_back(instance);
  }
  return instances;
}

// The plugin's own bounds are located at the function's name.
std::array<const Expr*, 2> own_bounds_of(const FunctionDecl* function) {
  const auto* bounds = function->getAttr<CUDALaunchBoundsAttr>();
  if (bounds == nullptr) return {};
  const auto if_own = [&](const Expr* bound) {
    return bound != nullptr && bound->getBeginLoc() != function->getLocation() ? bound : nullptr;
  };
  return {if_own(bounds->getMaxThreads()), if_own(bounds->getMinBlocks())};
}

bool is_dependent(const annotation& attributes) {
  for (const written_product& written : attributes.products) {
    for (const entry& one : written.entries) {
      if (llvm::any_of(one.values, [](const Expr* value) { return value->isInstantiationDependent(); })) return true;
    }
  }
  return false;
}

std::string spell_products(ASTContext& context, ArrayRef<product> products) {
  const auto spell = [&](const product& one) { return spell_descriptor(context, one.described); };
  return "::mathdx::detail::operations<" + llvm::join(llvm::map_range(products, spell), ", ") + ">";
}

}  // namespace mathdx::plugin
