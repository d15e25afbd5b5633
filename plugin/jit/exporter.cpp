#include "jit/exporter.hpp"

#include <clang/AST/RecordLayout.h>
#include <clang/Sema/EnterExpressionEvaluationContext.h>

namespace mathdx::plugin {
namespace {

namespace json = llvm::json;

template <class Found>
Found* member_named(const DeclContext* scope, StringRef name) {
  if (scope == nullptr) return nullptr;
  return scope->lookup(&scope->getParentASTContext().Idents.get(name)).find_first<Found>();
}

// An unnamed one is known by its place.
std::string name_of(const ParmVarDecl* parameter, std::size_t index) {
  return parameter->getName().empty() ? std::to_string(index + 1) : parameter->getNameAsString();
}

// Those of the language have rules of their own.
bool is_users_aggregate(const CXXRecordDecl* record) {
  const auto is_public = [](const FieldDecl* field) { return field->getAccess() == AS_public; };
  return record != nullptr && record->hasDefinition() && !record->isUnion() && !record->isPolymorphic() &&
         record->getNumVBases() == 0 && llvm::all_of(record->fields(), is_public) &&
         !StringRef(record->getQualifiedNameAsString()).starts_with("mathdx::detail") &&
         !record->hasAttr<AnnotateAttr>();
}

// As in matrix_view<const T>, which C++ does not deduce from a matrix that can be written.
bool asks_for_const(QualType type) {
  const auto* const instance = type.getCanonicalType()->getAs<TemplateSpecializationType>();
  if (instance == nullptr || instance->template_arguments().empty()) return false;
  const TemplateArgument& first = instance->template_arguments().front();
  return first.getKind() == TemplateArgument::Type && first.getAsType().isConstQualified();
}

// The View of such as a_source<descriptor, View>, which C++ cannot deduce.
const TemplateTypeParmType* view_of_source(QualType type) {
  const auto* const instance = type->getAs<TemplateSpecializationType>();
  const TemplateDecl* const alias = instance != nullptr ? instance->getTemplateName().getAsTemplateDecl() : nullptr;
  if (alias == nullptr || instance->template_arguments().size() != 2) return nullptr;
  const std::string name = alias->getQualifiedNameAsString();
  const TemplateArgument& view = instance->template_arguments().back();
  const bool is_source = name == "mathdx::a_source" || name == "mathdx::b_source" || name == "mathdx::queue_source";
  return is_source ? view.getAsType()->getAs<TemplateTypeParmType>() : nullptr;
}

}  // namespace

// Gives the offset of its `value`, or null after an error.
json::Value exporter::instantiate(StringRef name, const TemplateArgumentLoc& argument, SourceLocation at) {
  const auto* const ours = member_named<NamespaceDecl>(
      member_named<NamespaceDecl>(sema_.Context.getTranslationUnitDecl(), "mathdx"), "python");
  auto* const pattern = member_named<ClassTemplateDecl>(ours, name);
  if (pattern == nullptr) return nullptr;
  TemplateArgumentListInfo arguments(at, at);
  arguments.addArgument(argument);
  const QualType instance =
      sema_.CheckTemplateIdType(ElaboratedTypeKeyword::None, TemplateName(pattern), at, arguments, nullptr, false);
  if (instance.isNull() || !sema_.isCompleteType(at, instance)) return nullptr;
  const auto* const value = member_named<VarDecl>(instance->getAsCXXRecordDecl(), "value");
  if (value == nullptr || value->isInvalidDecl() || sema_.Diags.hasErrorOccurred()) return nullptr;
  return image_.add(value);
}

json::Object exporter::describe_kernel(FunctionDecl* kernel) {
  const SourceLocation at = kernel->getLocation();
  Expr* address = nullptr;
  {
    const EnterExpressionEvaluationContext constant(sema_, Sema::ExpressionEvaluationContext::ConstantEvaluated);
    address =
        sema_.CreateBuiltinUnaryOp(at, UO_AddrOf, sema_.BuildDeclRefExpr(kernel, kernel->getType(), VK_LValue, at))
            .get();
  }
  json::Array parameters;
  for (const auto [i, each] : llvm::enumerate(kernel->parameters())) {
    json::Object described{{"name", name_of(each, i)}};
    add_parts(each->getType(), each->getLocation(), described);
    parameters.push_back(std::move(described));
  }
  return json::Object{
      {"name", kernel->getNameAsString()},
      {"exported", instantiate("kernel_export", {TemplateArgument(address, /*IsCanonical=*/false), address}, at)},
      {"parameters", std::move(parameters)}};
}

json::Object exporter::describe_template(const FunctionTemplateDecl* kernel) {
  json::Array parameters;
  for (const auto [i, each] : llvm::enumerate(kernel->getTemplatedDecl()->parameters())) {
    const QualType type = each->getType().getNonPackExpansionType();
    const TemplateParameterList* const all = kernel->getTemplateParameters();
    llvm::SmallBitVector deduced(all->size());
    sema_.MarkUsedTemplateParameters(*TemplateArgumentList::CreateCopy(sema_.Context, TemplateArgument(type)),
                                     /*OnlyDeduced=*/true, all->getDepth(), deduced);
    const char* form = type->isPointerType() ? "pointer" : asks_for_const(type) ? "const" : "any";
    if (const TemplateTypeParmType* const view = view_of_source(type)) {
      deduced.set(view->getIndex());
      form = "source";
    }
    parameters.push_back(json::Object{{"name", name_of(each, i)},
                                      {"form", form},
                                      {"deduces", json::Array(deduced.set_bits())},
                                      {"is_pack", each->isParameterPack()}});
  }
  return json::Object{{"name", kernel->getNameAsString()}, {"parameters", std::move(parameters)}};
}

json::Object exporter::describe_member(std::string name, QualType type, std::uint64_t offset, SourceLocation at) {
  const TemplateArgumentLoc argument(TemplateArgument(type), sema_.Context.getTrivialTypeSourceInfo(type, at));
  json::Object described{
      {"name", std::move(name)}, {"offset", offset}, {"type", instantiate("type_export", argument, at)}};
  add_parts(type, at, described);
  return described;
}

// An array has one member, and a count.
void exporter::add_parts(QualType type, SourceLocation at, json::Object& described) {
  described["spelling"] = json::fixUTF8(type.getUnqualifiedType().getAsString(sema_.getPrintingPolicy()));
  if (const EnumDecl* const listed = type->getAsEnumDecl()) {
    json::Object values;
    for (const EnumConstantDecl* each : listed->enumerators()) {
      const llvm::APSInt& value = each->getInitVal();
      values[each->getNameAsString()] =
          value.isSigned() ? json::Value(value.getSExtValue()) : json::Value(value.getZExtValue());
    }
    described["enumerators"] = std::move(values);
  } else if (const ConstantArrayType* const array = sema_.Context.getAsConstantArrayType(type)) {
    described["count"] = array->getZExtSize();
    described["members"] = json::Array{describe_member("", array->getElementType(), 0, at)};
  } else if (json::Array members;
             sema_.isCompleteType(at, type) && add_fields(type->getAsCXXRecordDecl(), 0, members)) {
    described["members"] = std::move(members);
  }
}

bool exporter::add_fields(const CXXRecordDecl* record, std::uint64_t offset, json::Array& members) {
  if (!is_users_aggregate(record) || record->isInvalidDecl()) return false;
  const ASTRecordLayout& layout = sema_.Context.getASTRecordLayout(record);
  for (const CXXBaseSpecifier& base : record->bases()) {
    const CXXRecordDecl* const inherited = base.getType()->getAsCXXRecordDecl();
    if (!add_fields(inherited, offset + layout.getBaseClassOffset(inherited).getQuantity(), members)) return false;
  }
  for (FieldDecl* field : record->fields()) {
    if (field->isBitField() || field->getName().empty() || field->getType()->isReferenceType()) return false;
    const SourceLocation at = field->getLocation();
    json::Object member = describe_member(field->getNameAsString(), field->getType(),
                                          offset + layout.getFieldOffset(field->getFieldIndex()) / 8, at);
    member["has_initializer"] = field->hasInClassInitializer();
    const Expr* const initial =
        field->hasInClassInitializer() ? sema_.BuildCXXDefaultInitExpr(at, field).get() : nullptr;
    if (Expr::EvalResult result; initial != nullptr && initial->EvaluateAsRValue(result, sema_.Context, true))
      member["default"] = image_.add(result.Val, field->getType());
    members.push_back(std::move(member));
  }
  return true;
}

}  // namespace mathdx::plugin
