// Turns each detail::misuse<Tag, Format, Arguments...> that the headers instantiate into an error at the user's line.
#include "base/library.hpp"
#include "checks/checks.hpp"
#include "families/fault_text.hpp"
#include "frontend/recovery.hpp"

namespace mathdx::plugin {
namespace {

std::string read_text(const TemplateArgument& argument) {
  const APValue& characters = cast<TemplateParamObjectDecl>(argument.getAsDecl())->getValue().getStructField(0);
  std::string text;
  for (unsigned i = 0; i < characters.getArrayInitializedElts(); ++i) {
    const auto character = static_cast<char>(characters.getArrayInitializedElt(i).getInt().getExtValue());
    if (character != '\0') text += character;
  }
  return text;
}

std::string print_argument(QualType argument, const ASTContext& context) {
  if (const auto* number = as_specialization(argument, "value")) {
    return llvm::toString(number->getTemplateArgs()[0].getAsIntegral(), 10);
  }
  if (const auto* words = as_specialization(argument, "words")) return read_text(words->getTemplateArgs()[0]);
  return print_type(argument, context);
}

// Clang drops what it cannot parse, such as a parameter or a return statement, and leaves the lambda valid.
bool holds_error(const session& unit, const CXXRecordDecl* lambda) {
  const SourceManager& sources = unit.sema.SourceMgr;
  const CharSourceRange range =
      sources.getExpansionRange(SourceRange(lambda->getLocation(), lambda->getLambdaCallOperator()->getEndLoc()));
  return range.isValid() && llvm::any_of(unit.blamed, [&](SourceLocation at) {
           return at.isValid() && sources.isPointWithin(sources.getExpansionLoc(at), range.getBegin(), range.getEnd());
         });
}

bool has_broken_call_operator(const session& unit, const CXXRecordDecl* lambda) {
  if (lambda == nullptr || !lambda->isLambda()) return false;
  const auto is_invalid = [](const FunctionDecl* call) { return call->isInvalidDecl(); };
  const FunctionTemplateDecl* generic = lambda->getDependentLambdaCallOperator();
  return is_invalid(lambda->getLambdaCallOperator()) || holds_error(unit, lambda) ||
         (generic != nullptr && llvm::any_of(generic->specializations(), is_invalid));
}

// The headers may object to what has already drawn an error: a kernel whose attribute was refused seems to have no
// products, a lambda with a mistake in its body seems to take other arguments, and a refused call gives a stand-in.
bool is_diagnosed(const session& unit, const TemplateArgument& argument) {
  switch (argument.getKind()) {
    case TemplateArgument::Declaration: return unit.refused.contains(argument.getAsDecl()->getCanonicalDecl());
    case TemplateArgument::Type: {
      const CXXRecordDecl* record = argument.getAsType().getNonReferenceType()->getAsCXXRecordDecl();
      return (record != nullptr && record == unit.stand_in) || has_broken_call_operator(unit, record);
    }
    case TemplateArgument::Pack:
      return llvm::any_of(argument.pack_elements(),
                          [&](const TemplateArgument& one) { return is_diagnosed(unit, one); });
    default: return false;
  }
}

}  // namespace

bool follows_from_error(const session& unit, const Decl* entered) {
  const auto* function = dyn_cast_or_null<FunctionDecl>(entered);
  const TemplateArgumentList* arguments = function != nullptr ? function->getTemplateSpecializationArgs() : nullptr;
  return arguments != nullptr && unit.sema.Diags.hasErrorOccurred() &&
         llvm::any_of(arguments->asArray(), [&](const TemplateArgument& one) { return is_diagnosed(unit, one); });
}

void report_misuse(session& unit, const ClassTemplateSpecializationDecl* misuse) {
  add_silent_members(unit);
  const origin asked = unit.report.current_origin();
  const SourceLocation at = asked.at.isValid() ? asked.at : misuse->getPointOfInstantiation();
  // One wrong call may trip several of the headers' tests.
  if (follows_from_error(unit, asked.entered) || !unit.misused_calls.insert(at).second) return;
  const TemplateArgumentList& parts = misuse->getTemplateArgs();
  std::vector<std::string> arguments;
  for (const TemplateArgument& argument : parts[2].pack_elements()) {
    arguments.push_back(print_argument(argument.getAsType(), unit.sema.Context));
  }
  unit.report.error({read_text(parts[0]), at, expand(read_text(parts[1]), arguments), {}, {}, asked.instantiations});
}

}  // namespace mathdx::plugin
