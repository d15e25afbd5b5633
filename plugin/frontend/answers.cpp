// Answers the questions of <mathdx/kernel/attribute.hpp>: an attribute's product, matmul_of, matmul_type and
// products_of.
#include "frontend/answers.hpp"

#include "base/library.hpp"
#include "frontend/recovery.hpp"
#include "frontend/resolve.hpp"
#include "model/values.hpp"

namespace mathdx::plugin {
namespace {

void add_type(Sema& sema, CXXRecordDecl* answer, QualType type, StringRef name = "type") {
  const SourceLocation at = answer->getLocation();
  TypeSourceInfo* written = sema.Context.getTrivialTypeSourceInfo(type.getCanonicalType(), at);
  auto* member = TypedefDecl::Create(sema.Context, answer, at, at, sema.PP.getIdentifierInfo(name), written);
  member->setAccess(AS_public);
  answer->addDecl(member);
}

QualType or_refused(session& unit, QualType products) {
  if (!products.isNull()) return products;
  // The headers may have completed the stand-in before they defined the classes that it mirrors.
  add_silent_members(unit);
  return unit.sema.Context.getCanonicalTagType(cast<TagDecl>(find_in_library(unit.sema.Context, "refused")));
}

QualType no_products(Sema& sema, SourceLocation at) {
  TemplateArgumentListInfo none(at, at);
  auto* pattern = cast<ClassTemplateDecl>(find_in_library(sema.Context, "operations"));
  return sema.CheckTemplateIdType(ElaboratedTypeKeyword::None, TemplateName(pattern), at, none, nullptr, false);
}

// What NAME_of asks for: one of a function's attributes of that family.
struct wanted_operation {
  const family& kind;
  long long index;
};

// The operations of the function that `argument` points to. `launch` wants none in particular.
QualType kernel_products(session& unit, const TemplateArgument& argument, std::optional<wanted_operation> wanted,
                         const origin& asked) {
  const auto refuse = [&](const std::string& message, std::vector<note> notes) {
    llvm::append_range(notes, asked.instantiations);
    unit.report.error({"matmul-of", asked.at, message, {}, {}, notes});
    return QualType();
  };
  const std::string asker = wanted ? (wanted->kind.words.attribute + "_of").str() : "launch";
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
  const auto lacks_attribute = [&] {
    return formatv("'{0}' has no {1} attribute", name, wanted->kind.written()).str();
  };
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
    if (wanted) return refuse(lacks_attribute(), declared);
    const resolution& given = resolve_template_arguments(unit, function);
    record(given.products);
    return given.type;
  }

  if (!function->isTemplateInstantiation()) function = function->getDefinition();
  const resolution& resolved = resolve_function(unit, function);
  record(resolved.products);
  if (resolved.type.isNull() || !wanted) return resolved.type;
  const auto count =
      llvm::count_if(resolved.products, [&](const product& one) { return &one.kind() == &wanted->kind; });
  if (count == 0) return refuse(lacks_attribute(), declared);
  if (wanted->index >= 0 && wanted->index < count) return resolved.type;
  return refuse(formatv("the index is {0}, but '{1}' has {2} {3}{4}, numbered from 0", wanted->index, name, count,
                        wanted->kind.words.noun, count == 1 ? "" : "s"),
                declared);
}

// That of its first attribute.
const family& family_of_site(const session& unit, QualType site) {
  const QualType first = as_specialization(site, "site")->getTemplateArgs()[1].pack_elements().front().getAsType();
  return *unit.families[as_specialization(first, "entry")->getTemplateArgs()[1].getAsIntegral().getZExtValue()];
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
    const TemplateArgumentList& parts = one->getTemplateArgs();
    const wanted_operation wanted{*family_of_descriptor(unit.families, parts[1].getAsType()),
                                  parts[2].getAsIntegral().getExtValue()};
    add_type(sema, answer, or_refused(unit, kernel_products(unit, parts[0], wanted, asked)));
  } else if (const auto* described = as_specialization(question, "product_of_descriptor")) {
    const resolution resolved = resolve_descriptor(unit, described->getTemplateArgs()[0], asked.at);
    add_type(sema, answer, or_refused(unit, resolved.type));
    if (!resolved.type.isNull()) unit.unattached.push_back(resolved);
  } else {
    const auto* function = dyn_cast<FunctionDecl>(sema.CurContext);
    const QualType products = function != nullptr ? resolve_site(unit, function, question).type : QualType();
    if (!products.isNull()) {
      add_type(sema, answer, products);
      return;
    }
    if (!sema.Diags.hasErrorOccurred()) {
      unit.report.error({"placement", asked.at,
                         family_of_site(unit, question).written() + " cannot be used on this kind of function"});
    }
    // Clang takes an invalid, incomplete class as diagnosed, and so marks the product's name invalid in silence.
    answer->setInvalidDecl();
    answer->setCompleteDefinition(false);
  }
}

}  // namespace mathdx::plugin
