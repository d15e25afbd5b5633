// A kernel as the checks see it: the operations in each block of Clang's CFG, for itself and for its helpers.
#include "model/kernel.hpp"

#include "model/calls.hpp"

namespace mathdx::plugin {
namespace {

SourceLocation caret_of(const Stmt* statement) {
  const auto* expression = dyn_cast<Expr>(statement);
  return expression != nullptr ? expression->getExprLoc() : statement->getBeginLoc();
}

}  // namespace

bool argument::is_memory() const {
  const QualType type = written->getType();
  return kind == "tensor" || type->isArrayType() || type->isObjectPointerType();
}

SmallVector<const argument*, 3> event::inputs_in_memory() const {
  SmallVector<const argument*, 3> found;
  for (const argument& one : arguments) {
    if (one.is_memory()) found.push_back(&one);
  }
  // The forms that start with alpha end with C.
  if (!found.empty() && !arguments[0].is_memory() && !arguments[0].is_registers()) found.pop_back();
  return found;
}

bool event::waits_for_cluster() const {
  if (is_pipeline()) return product->cluster > 1;
  if (const auto* assembly = dyn_cast_or_null<GCCAsmStmt>(at))
    return StringRef(assembly->getAsmString()).contains("barrier.cluster.wait");
  if (is("block_barrier")) {
    const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
    return method != nullptr && method->getParent()->getName() == "cluster_group";
  }
  return is("unknown") && StringRef(name()).starts_with("__nvvm_barrier_cluster_wait");
}

std::string event::name() const { return callee != nullptr ? callee->getNameAsString() : ""; }

SourceLocation event::location() const { return caret_of(at); }

bool kernel::is_in_global_memory(const term* address) const {
  const term* root = root_of(address);
  if (root->is(term_kind::global)) return !root->declaration->hasAttr<CUDASharedAttr>();
  return root->is(term_kind::matrix_tile) || (is_global() && llvm::is_contained(arguments, root));
}

bool kernel::is_in_system_header(const Stmt* statement) const {
  return function->getASTContext().getSourceManager().isInSystemHeader(caret_of(statement));
}

finding kernel::finding_at(const invocation* owner, const Stmt* at, std::string tag, std::string message,
                           std::vector<note> notes) const {
  const Stmt* shown = at;
  for (; is_in_system_header(shown) && owner->caller != nullptr; owner = owner->caller->owner) {
    shown = owner->caller->at;
  }
  if (is_in_system_header(shown)) shown = at;
  if (shown != at) notes.insert(notes.begin(), {caret_of(at), "the call leads here"});
  llvm::append_range(notes, instantiation_notes(function));
  return {std::move(tag), caret_of(shown), std::move(message), shown->getSourceRange(), {}, std::move(notes)};
}

std::string kernel::spelling(const Expr* expression, StringRef otherwise) const {
  if (expression == nullptr) return otherwise.str();
  if (const ValueDecl* variable = named_variable(expression)) return variable->getNameAsString();
  constexpr std::size_t longest = 40;
  const ASTContext& context = function->getASTContext();
  const StringRef text = Lexer::getSourceText(CharSourceRange::getTokenRange(expression->getSourceRange()),
                                              context.getSourceManager(), context.getLangOpts());
  return (text.empty() || text.size() > longest || text.contains('\n') ? otherwise : text).str();
}

std::string kernel::quoted(const Expr* expression, StringRef otherwise) const {
  const std::string text = spelling(expression, "");
  return text.empty() ? otherwise.str() : "'" + text + "'";
}

StringRef event::tile_name() const {
  const auto epilogue = llvm::find_if(runs, [&](const invocation* run) { return run->epilogue == this; });
  if (epilogue == runs.end() || (*epilogue)->function->param_empty()) return {};
  return (*epilogue)->function->parameters().back()->getName();
}

std::string kernel::group_in(const event& loop) const {
  if (!loop.product->has_forms) return spelling(loop.object.written, "mm");
  return loop.tile_name().empty() ? "tile" : loop.tile_name().str();
}

}  // namespace mathdx::plugin
