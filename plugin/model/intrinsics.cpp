// What a step does by a builtin, by inline PTX, or by a call that cannot be followed. CUDA's functions end in those.
#include "model/intrinsics.hpp"

#include <llvm/Support/Regex.h>

#include "model/calls.hpp"

namespace mathdx::plugin {
namespace {

StringRef callee_name_at(const step& one) {
  const IdentifierInfo* name = one.callee != nullptr ? one.callee->function->getIdentifier() : nullptr;
  return name != nullptr ? name->getName() : "";
}

StringRef builtin_at(const step& one) {
  return one.callee != nullptr && one.callee->function->getBuiltinID() != 0 ? callee_name_at(one) : "";
}

std::string ptx_at(const step& one) {
  const auto* assembly = dyn_cast_or_null<GCCAsmStmt>(one.statement);
  return assembly != nullptr ? assembly->getAsmString() : "";
}

bool starts_with_any(StringRef name, std::initializer_list<StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

// libdevice's mathematics, and the calls into the driver.
bool is_supplied_by_cuda(StringRef name) {
  return (name.starts_with("__nv_") && !name.starts_with("__nv_atomic")) ||
         llvm::is_contained({"printf", "vprintf", "__assertfail", "malloc", "free"}, name);
}

// The builtins, and CUDA's functions that hand their first argument on to one.
bool takes_barrier_number(StringRef name) {
  return starts_with_any(name, {"__nvvm_bar_sync", "__nvvm_barrier_sync", "__barrier_sync"});
}

// The operand that names the barrier, of each instruction that has one.
SmallVector<StringRef, 1> barriers_in_text(StringRef ptx) {
  // A reduction has its result before the barrier's number. In source text an escape such as \t may come first.
  static const llvm::Regex instruction(
      R"((^|[^[:alnum:]_.]|\\[nt])bar(rier)?(\.cta)?\.(sync|arrive|red[^,]*,)[[:alpha:].]*([^,;]*))");
  SmallVector<StringRef, 1> found;
  for (SmallVector<StringRef, 6> parts; instruction.match(ptx, &parts);) {
    found.push_back(parts.back().trim());
    ptx = ptx.drop_front(parts.front().end() - ptx.begin());
  }
  return found;
}

bool names_barrier_at(const step& one) {
  if (!takes_barrier_number(callee_name_at(one))) return names_barrier_in_text(ptx_at(one));
  const ArrayRef<const Expr*> arguments = arguments_at(one);
  Expr::EvalResult number;
  return arguments.empty() || !arguments.front()->EvaluateAsInt(number, one.callee->function->getASTContext()) ||
         !number.Val.getInt().isZero();
}

}  // namespace

bool is_opaque_call(const step& one) {
  if (one.callee == nullptr) {
    const auto* call = dyn_cast_or_null<CallExpr>(one.statement);
    return call != nullptr && !isa<CXXPseudoDestructorExpr>(call->getCallee()->IgnoreParens());
  }
  const FunctionDecl* callee = one.callee->function;
  if (const auto* method = dyn_cast<CXXMethodDecl>(callee); method != nullptr && method->isVirtual()) return true;
  return !one.callee->is_library && !callee->hasBody() && !callee->isDefaulted() && callee->getBuiltinID() == 0 &&
         !is_supplied_by_cuda(callee_name_at(one));
}

bool orders_memory(const step& one) {
  static const llvm::Regex in_ptx(R"(\[|(^|[^[:alnum:]_])(fence|membar|bar|barrier|call)[.[:space:]])");
  if (isa_and_nonnull<GCCAsmStmt>(one.statement)) return in_ptx.match(ptx_at(one));
  const StringRef builtin = builtin_at(one);
  return isa_and_nonnull<AtomicExpr>(one.statement) || builtin.contains("fence") ||
         starts_with_any(builtin, {"__sync", "__nvvm_bar", "__nvvm_membar", "__nvvm_mbarrier"});
}

bool is_atomic(const step& one) {
  static const llvm::Regex in_ptx(R"((^|[^[:alnum:]_.])(atom|red|cp\.reduce|multimem)\.)");
  if (isa_and_nonnull<GCCAsmStmt>(one.statement)) return in_ptx.match(ptx_at(one));
  return isa_and_nonnull<AtomicExpr>(one.statement) || starts_with_any(builtin_at(one), {"__nvvm_atom", "__sync_"});
}

bool names_barrier_in_text(StringRef ptx) {
  return llvm::any_of(barriers_in_text(ptx), [](StringRef operand) { return operand != "0"; });
}

long long constant_barrier_in(const Stmt* statement, const ASTContext& context) {
  if (const auto* call = dyn_cast_or_null<CallExpr>(statement)) {
    const IdentifierInfo* name =
        call->getDirectCallee() != nullptr ? call->getDirectCallee()->getIdentifier() : nullptr;
    if (name == nullptr || !takes_barrier_number(name->getName()) || call->getNumArgs() == 0) return 0;
    return constant_value(call->getArg(0), context).value_or(0);
  }
  const auto* assembly = dyn_cast_or_null<GCCAsmStmt>(statement);
  if (assembly == nullptr) return 0;
  const std::string ptx = assembly->getAsmString();
  long long highest = 0;
  for (StringRef operand : barriers_in_text(ptx)) {
    const bool is_argument = operand.consume_front("%");
    unsigned number = 0;
    if (operand.getAsInteger(0, number)) continue;
    const unsigned input = number - assembly->getNumOutputs();
    if (!is_argument) {
      highest = std::max<long long>(highest, number);
    } else if (input < assembly->getNumInputs()) {
      highest = std::max(highest, constant_value(assembly->getInputExpr(input), context).value_or(0));
    }
  }
  return highest;
}

bool may_name_barrier(const routine_list& reached) {
  return llvm::any_of(reached, [](const routine* code) {
    const IdentifierInfo* name = code->function->getIdentifier();
    if (code->is_library || (name != nullptr && takes_barrier_number(name->getName()))) return false;
    return llvm::any_of(code->steps, [](const step& one) { return is_opaque_call(one) || names_barrier_at(one); });
  });
}

grid_reads grid_reads_at(const step& one) {
  const StringRef builtin = builtin_at(one);
  const std::string ptx = ptx_at(one);
  grid_reads reads;
  if (builtin.empty() && ptx.empty()) return reads;
  for (const auto [index, axis] : llvm::enumerate(StringRef("xyz"))) {
    const auto reads_register = [&](const std::string& name) {
      return builtin == "__nvvm_read_ptx_sreg_" + name + "_" + axis || StringRef(ptx).contains("%" + name + "." + axis);
    };
    if (reads_register("ctaid") || reads_register("clusterid")) reads.index |= 1U << index;
    if (reads_register("nctaid") || reads_register("nclusterid")) reads.extent |= 1U << index;
  }
  return reads;
}

}  // namespace mathdx::plugin
