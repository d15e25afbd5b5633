// Handles an attribute of any family as the parser meets it: decides which of its forms this is.
#include "families/table.hpp"
#include "frontend/arguments.hpp"
#include "frontend/inject.hpp"
#include "frontend/resolve.hpp"
#include "frontend/tokens.hpp"
#include "model/session.hpp"

namespace mathdx::plugin {
namespace {

const family& family_of_attribute(const ParsedAttr& attribute) {
  return *find_family(attribute.getAttrName()->getName());
}

finding misplaced(const ParsedAttr& attribute) {
  return {"placement", attribute.getLoc(),
          family_of_attribute(attribute).written() + " belongs before a __global__ or __device__ function"};
}

void refuse(session& unit, written_product& written, const finding& found) {
  if (!written.broken) unit.report.error(found);
  written.broken = true;
}

SourceLocation first_argument(const ParsedAttr& attribute) {
  return attribute.isArgIdent(0) ? attribute.getArgAsIdent(0)->getLoc() : attribute.getArgAsExpr(0)->getBeginLoc();
}

// Why the plugin cannot spell a second declaration of this function, if it cannot.
const char* obstacle_to_definition(const FunctionDecl* function) {
  if (isa<CXXMethodDecl>(function) || !function->getLexicalDeclContext()->getRedeclContext()->isFileContext() ||
      function->getQualifier() || function->getIdentifier() == nullptr) {
    return "a plain function at namespace scope";
  }
  if (!function->getReturnType()->isVoidType()) return "a function that returns void";
  const auto is_pack = [](const ParmVarDecl* parameter) { return parameter->isParameterPack(); };
  if (function->isVariadic() || llvm::any_of(function->parameters(), is_pack)) return "a function that is not variadic";
  if (function->getNumTemplateParameterLists() > 0) return "a template, not for its specialisation";
  const FunctionTemplateDecl* pattern = function->getDescribedFunctionTemplate();
  if (pattern != nullptr &&
      (pattern->hasAssociatedConstraints() ||
       llvm::any_of(*pattern->getTemplateParameters(), llvm::IsaPred<TemplateTemplateParmDecl>))) {
    return "a template with no constraints and no template template parameters";
  }
  return nullptr;
}

void handle_bodyless(session& unit, const FunctionDecl* function, written_product written) {
  if (const char* needed = obstacle_to_definition(function)) {
    refuse(unit, written, {"signature", function->getLocation(), formatv("mathdx writes a body only for {0}", needed)});
    unit.refused.insert(function->getCanonicalDecl());
    return;
  }
  std::vector<written_product>& products = unit.annotations[function].products;
  if (!products.empty()) {
    refuse(unit, written, {"syntax", written.at, "a function with no body takes only one " + written.kind->written()});
    return;
  }
  written.name = {written.at, unit.sema.PP.getIdentifierInfo(generated_name)};
  products.push_back(written);
  unit.annotations[function].semicolon = current_token(unit.sema).getLocation();
  inject_definition(unit, function, written);
}

void handle_generated_definition(session& unit, FunctionDecl* definition) {
  const FunctionDecl* declaration = std::exchange(unit.awaits_body, nullptr);
  ASTContext& context = unit.sema.Context;
  for (const Attr* target : declaration->attrs()) {
    if (isa<CUDAGlobalAttr, CUDADeviceAttr, CUDAHostAttr>(target)) definition->addAttr(target->clone(context));
  }
  // Being inline makes it safe in a header; a kernel must still exist for files that only declare it.
  if (definition->hasAttr<CUDAGlobalAttr>() && !definition->isTemplated()) {
    definition->addAttr(UsedAttr::CreateImplicit(context));
  }
  annotation& attributes = unit.annotations[definition] = unit.annotations[declaration];
  inject_names(unit, definition, attributes);
}

void handle_definition(session& unit, FunctionDecl* function, const ParsedAttr& attribute, written_product written) {
  annotation& attributes = unit.annotations[function];
  const IdentifierInfo* name = written.name.getIdentifierInfo();
  const StringRef noun = written.kind->words.noun;
  if (name == nullptr && !written.broken) {
    finding found{"name", first_argument(attribute), formatv("a function with a body needs a name for its {0}", noun)};
    found.fixes.push_back(FixItHint::CreateInsertion(found.at, "mm, "));
    refuse(unit, written, found);
  }
  for (const written_product& earlier : attributes.products) {
    if (name == nullptr || earlier.name.getIdentifierInfo() != name) continue;
    finding found{
        "name", written.name.getLoc(),
        formatv("two {0}s are named '{1}'", earlier.kind == written.kind ? noun : "operation", name->getName())};
    found.notes.push_back({earlier.name.getLoc(), "the first is here"});
    refuse(unit, written, found);
    written.name = {};
  }
  for (ParmVarDecl* parameter : function->parameters()) {
    if (name == nullptr || parameter->getIdentifier() != name) continue;
    finding found{"name", written.name.getLoc(),
                  formatv("the {0} and a parameter are both named '{1}'", noun, name->getName())};
    found.notes.push_back({parameter->getLocation(), "the parameter is here"});
    refuse(unit, written, found);
    // The body may mean either, so Clang must be silent about both.
    parameter->setInvalidDecl();
    written.name = {};
  }
  attributes.products.push_back(written);
  inject_names(unit, function, attributes);
}

void handle(session& unit, FunctionDecl* function, const ParsedAttr& attribute) {
  if (unit.awaits_body != nullptr && attribute.getNumArgs() == 0) {
    handle_generated_definition(unit, function);
    return;
  }
  const family& kind = family_of_attribute(attribute);
  written_product written{.kind = &kind, .at = attribute.getLoc(), .broken = true};
  if (require_library(unit, kind, attribute.getLoc())) {
    written = read_arguments(unit, kind, attribute);
  } else if (attribute.getNumArgs() > 0 && attribute.isArgIdent(0)) {
    written.name = *attribute.getArgAsIdent(0);
  }
  if (!attribute.hasScope()) {
    finding found{"syntax", written.at, formatv("the attribute is spelt 'mathdx::{0}'", kind.words.attribute)};
    found.fixes.push_back(FixItHint::CreateInsertion(found.at, "mathdx::"));
    refuse(unit, written, found);
  }
  if (written.entries.empty()) {
    refuse(
        unit, written,
        {"syntax", written.at, formatv("the attribute needs a descriptor, such as '{{{0}, ...}'", kind.words.example)});
  }

  const Token& next = current_token(unit.sema);
  if (next.isOneOf(tok::l_brace, tok::colon)) {
    handle_definition(unit, function, attribute, written);
  } else if (next.isNot(tok::semi)) {
    refuse(unit, written, {"placement", written.at, kind.written() + " needs a function with a plain body or none"});
    unit.refused.insert(function->getCanonicalDecl());
  } else if (written.name.getIdentifierInfo() != nullptr) {
    unit.forward_declarations.emplace_back(function, written);
  } else {
    handle_bodyless(unit, function, written);
  }
}

class family_attribute : public ParsedAttrInfo {
 public:
  family_attribute() {
    for (const family* kind : all_families()) {
      // Without the bare spelling too, the parser drops the arguments.
      for (const StringRef scope : {"mathdx::", ""}) {
        spellings_.push_back(
            {ParsedAttr::AS_CXX11, names_.emplace_back((scope + kind->words.attribute).str()).c_str()});
      }
    }
    Spellings = spellings_;
    OptArgs = 15;  // Clang's way to say any number.
  }

  AttrHandling handleDeclAttribute(Sema& sema, Decl* declaration, const ParsedAttr& attribute) const override {
    session* unit = session::of(sema);
    if (unit == nullptr) {
      const bool names_product =
          attribute.getNumArgs() > 0 && attribute.isArgIdent(0) && isa<FunctionDecl>(declaration);
      if (!sema.PP.isCodeCompletionEnabled() || !names_product ||
          !current_token(sema).isOneOf(tok::l_brace, tok::colon))
        return NotHandled;
      inject_stand_in(sema, family_of_attribute(attribute), *attribute.getArgAsIdent(0));
      return AttributeApplied;
    }
    if (auto* function = dyn_cast<FunctionDecl>(declaration)) {
      handle(*unit, function, attribute);
      return AttributeApplied;
    }
    unit->report.error(misplaced(attribute));
    return AttributeNotApplied;
  }

  AttrHandling handleStmtAttribute(Sema& sema, Stmt* /*statement*/, const ParsedAttr& attribute,
                                   Attr*& /*result*/) const override {
    session* unit = session::of(sema);
    if (unit == nullptr) return NotHandled;
    unit->report.error(misplaced(attribute));
    return AttributeNotApplied;
  }

 private:
  std::deque<std::string> names_;
  std::vector<Spelling> spellings_;
};

const ParsedAttrInfoRegistry::Add<family_attribute> attribute_registration("mathdx", "the attributes of mathdx");

}  // namespace
}  // namespace mathdx::plugin
