// Answers the questions of <mathdx/kernel/attribute.hpp>: an attribute's product, matmul_of, matmul_type and
// products_of.
#include "frontend/answers.hpp"

#include "base/library.hpp"
#include "frontend/recovery.hpp"
#include "frontend/resolve.hpp"

namespace mathdx::plugin {
namespace {

void add_type(Sema& sema, CXXRecordDecl* answer, QualType type, StringRef name = "type") {
  const SourceLocation at = answer->getLocation();
  TypeSourceInfo* written = sema.Context.getTrivialTypeSourceInfo(type.getCanonicalType(), at);
  auto* member = TypedefDecl::Create(sema.Context, answer, at, at, sema.PP.getIdentifierInfo(name), written);
  member->setAccess(AS_public);
  answer->addDecl(member);
}

QualType or_refused(ASTContext& context, QualType products) {
  return products.isNull() ? context.getCanonicalTagType(cast<TagDecl>(find_in_library(context, "refused"))) : products;
}

QualType no_products(Sema& sema, SourceLocation at) {
  TemplateArgumentListInfo none(at, at);
  auto* pattern = cast<ClassTemplateDecl>(find_in_library(sema.Context, "operations"));
  return sema.CheckTemplateIdType(ElaboratedTypeKeyword::None, TemplateName(pattern), at, none, nullptr, false);
}

// The products of the function that `argument` points to. `index` is the one wanted, if any is.
QualType kernel_products(session& unit, const TemplateArgument& argument, std::optional<long long> index,
                         const origin& asked) {
  const auto refuse = [&](const std::string& message, std::vector<note> notes) {
    llvm::append_range(notes, asked.instantiations);
    unit.report.error({"matmul-of", asked.at, message, {}, {}, notes});
    return QualType();
  };
  const StringRef asker = index ? "matmul_of" : "launch";
  auto* function =
      argument.getKind() == TemplateArgument::Declaration ? argument.getAsDecl()->getAsFunction() : nullptr;
  if (function == nullptr) return refuse(formatv("{0} takes a function as its template argument", asker), {});
  if (unit.refused.contains(function->getCanonicalDecl())) return {};

  const auto record = [&](ArrayRef<product> products) {
    const auto& stack = unit.sema.CodeSynthesisContexts;
    unit.questions.push_back({function, stack.empty() ? asked.at : stack.front().PointOfInstantiation, products});
  };
  const std::string name = function->getNameAsString();
  const std::vector<note> declared{{function->getLocation(), "declared here"}};
  const FunctionDecl* definition = written_definition(function);
  if (definition == nullptr) {
    unit.refused.insert(function->getCanonicalDecl());
    if (lost_attribute(unit, function)) return {};
    return refuse(formatv("{0} needs the definition of '{1}', which is not in sight; define it first, or in a header",
                          asker, name),
                  declared);
  }
  if (!is_annotated(definition)) {
    if (lost_attribute(unit, definition)) {
      unit.refused.insert(function->getCanonicalDecl());
      return {};
    }
    if (index) return refuse(formatv("'{0}' has no [[mathdx::matmul]] attribute", name), declared);
    const resolution& given = resolve_template_arguments(unit, function);
    record(given.products);
    return given.type;
  }

  if (!function->isTemplateInstantiation()) function = function->getDefinition();
  const resolution& resolved = resolve_function(unit, function);
  record(resolved.products);
  const auto count = static_cast<long long>(resolved.products.size());
  if (resolved.type.isNull() || !index || (*index >= 0 && *index < count)) return resolved.type;
  return refuse(formatv("the index is {0}, but '{1}' has {2} product{3}, numbered from 0", *index, name, count,
                        count == 1 ? "" : "s"),
                declared);
}

}  // namespace

void answer_question(session& unit, ClassTemplateSpecializationDecl* answer) {
  Sema& sema = unit.sema;
  const QualType question = answer->getTemplateArgs()[0].getAsType();
  origin asked = unit.report.current_origin();
  if (asked.at.isInvalid()) asked.at = answer->getPointOfInstantiation();

  if (is_ours(question->getAsCXXRecordDecl(), "silent_members")) {
    unit.stand_in = answer;
    add_silent_members(unit);
  } else if (const auto* all = as_specialization(question, "products_of_kernel")) {
    const QualType products = kernel_products(unit, all->getTemplateArgs()[0], std::nullopt, asked);
    add_type(sema, answer, products.isNull() ? no_products(sema, asked.at) : products);
    if (!products.isNull() && unit.questions.back().is_bodyless()) add_type(sema, answer, products, "bodyless");
  } else if (const auto* one = as_specialization(question, "product_of_kernel")) {
    const long long index = one->getTemplateArgs()[1].getAsIntegral().getExtValue();
    add_type(sema, answer, or_refused(sema.Context, kernel_products(unit, one->getTemplateArgs()[0], index, asked)));
  } else if (const auto* described = as_specialization(question, "product_of_descriptor")) {
    const resolution resolved = resolve_descriptor(unit, described->getTemplateArgs()[0], asked.at);
    add_type(sema, answer, or_refused(sema.Context, resolved.type));
    if (!resolved.type.isNull()) unit.unattached.push_back(resolved);
  } else {
    const auto* function = dyn_cast<FunctionDecl>(sema.CurContext);
    const QualType products = function != nullptr ? resolve_site(unit, function, question).type : QualType();
    if (!products.isNull()) {
      add_type(sema, answer, products);
      return;
    }
    if (!sema.Diags.hasErrorOccurred()) {
      unit.report.error({"placement", asked.at, "[[mathdx::matmul]] cannot be used on this kind of function"});
    }
    // Clang takes an invalid, incomplete class as diagnosed, and so marks the product's name invalid in silence.
    answer->setInvalidDecl();
    answer->setCompleteDefinition(false);
  }
}

}  // namespace mathdx::plugin
