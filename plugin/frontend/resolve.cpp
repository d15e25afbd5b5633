// From attributes or a descriptor, with all template arguments known, to checked products and their type.
#include "frontend/resolve.hpp"

#include <clang/AST/ASTLambda.h>

#include "base/library.hpp"
#include "families/validate.hpp"
#include "frontend/arguments.hpp"
#include "model/key_reading.hpp"
#include "model/labels.hpp"
#include "model/placement.hpp"
#include "model/values.hpp"

namespace mathdx::plugin {
namespace {

const resolution unresolved{};

template <class Kind>
const Kind* find_local(const FunctionDecl* function, StringRef name) {
  for (const Decl* local : function->decls()) {
    if (const auto* found = dyn_cast<Kind>(local); found && found->getIdentifier() && found->getName() == name)
      return found;
  }
  return nullptr;
}

// A named descriptor's keys are written in its own initialiser, and any other's in the expression itself.
key_spellings scan_part(const Sema& sema, const family& kind, const entry& part) {
  const auto* named = dyn_cast<DeclRefExpr>(part.values.front()->IgnoreParenImpCasts());
  if (named == nullptr) return scan_keys(sema, kind.keys(), part.spelling.key);
  if (!isa<VarDecl>(named->getDecl())) return {};
  key_spellings keys = scan_keys(sema, kind.keys(), named->getDecl()->getLocation());
  for (auto& [key, spelling] : keys) spelling.used_at = part.spelling.key;
  return keys;
}

// Builds products from a site's entries, which come in the order in which they were written.
class site_reader {
 public:
  site_reader(session& unit, const FunctionDecl* definition) : unit_(unit), at_(definition->getLocation()) {
    // A template from a precompiled header has its entries, but not their locations.
    if (const auto found = unit.annotations.find(definition); found != unit.annotations.end()) {
      written_ = found->second.products;
    }
  }

  std::optional<std::vector<product>> read(ArrayRef<TemplateArgument> entries) {
    for (const TemplateArgument& one : entries) {
      const ArrayRef<TemplateArgument> fields =
          as_specialization(one.getAsType(), "entry")->getTemplateArgs().asArray();
      const auto number = [&](int field) { return static_cast<int>(fields[field].getAsIntegral().getExtValue()); };
      if (std::cmp_equal(number(0), products_.size())) start_product(*unit_.families[number(1)]);
      if (number(2) != part_index_) finish_part();
      part_index_ = number(2);
      read_entry(number(3), fields[4].pack_elements());
    }
    finish_part();
    return failed_ ? std::nullopt : std::optional(std::move(products_));
  }

 private:
  const family& kind() const { return *part_.kind; }

  void start_product(const family& of) {
    finish_part();
    part_ = of.blank();
    product next{.name = "mm", .described = part_, .spelling = {.at = at_}};
    if (!written_.empty()) {
      const written_product& written = written_[products_.size()];
      const StringRef name = written.name.getIdentifierInfo()->getName();
      next.name = name == generated_name ? "" : name;
      next.spelling.at = written.at;
      entries_ = written.entries;
    }
    products_.push_back(next);
  }

  void finish_part() {
    if (products_.empty()) return;
    products_.back().described = kind().merge(products_.back().described, part_);
    part_ = kind().blank();
  }

  void read_entry(int key, ArrayRef<TemplateArgument> values) {
    const entry* written = entries_.empty() ? nullptr : &entries_.consume_front();
    key_spelling spelling = written != nullptr ? written->spelling : key_spelling{.key = at_, .value = at_};
    if (key == entry::whole_descriptor) {
      read_whole(values.front(), written, spelling);
      return;
    }
    // A pack's elements have no tokens of their own.
    if (spelling.elements.size() != values.size()) spelling.elements.clear();
    const key_reading reading = read_key(unit_.sema.Context, kind(), key, values);
    if (!reading.complaint.empty()) {
      refuse("value", spelling.element(reading.culprit), reading.complaint,
             reading.wants_repeating ? repeat(key, spelling) : std::vector<FixItHint>{});
    } else if (reading.value.state != detail::presence::absent) {
      part_.keys[key] = reading.value;
      products_.back().spelling.keys[kind().keys()[key].name] = spelling;
    }
  }

  void read_whole(const TemplateArgument& value, const entry* written, const key_spelling& spelling) {
    const std::optional<description> whole = read_descriptor(part_.kind, value);
    if (!whole) {
      refuse("syntax", spelling.value,
             wrong_part_complaint(unit_.sema.Context, kind(), value.getNonTypeTemplateArgumentType()));
      return;
    }
    part_ = *whole;
    const auto scanned = written != nullptr ? scan_part(unit_.sema, kind(), *written) : key_spellings{};
    for (const auto [key, given] : llvm::zip(kind().keys(), part_.keys)) {
      if (given.state == detail::presence::absent) continue;
      products_.back().spelling.keys[key.name] = scanned.contains(key.name) ? scanned.at(key.name) : spelling;
    }
  }

  std::vector<FixItHint> repeat(int key, const key_spelling& spelling) const {
    const StringRef one = source_text(unit_.sema, spelling.element(0));
    if (one.empty() || one.contains("...")) return {};
    const SmallVector<StringRef> all(kind().keys()[key].arity, one);
    return {FixItHint::CreateReplacement(spelling.value, "{" + llvm::join(all, ", ") + "}")};
  }

  void refuse(const char* tag, SourceRange range, const std::string& message,
              const std::vector<FixItHint>& fixes = {}) {
    unit_.report.error({tag, range.getBegin(), message, range, fixes, unit_.report.current_origin().instantiations});
    failed_ = true;
  }

  session& unit_;
  SourceLocation at_;
  ArrayRef<written_product> written_;
  ArrayRef<entry> entries_;
  std::vector<product> products_;
  description part_;
  int part_index_ = 0;
  bool failed_ = false;
};

QualType products_type(Sema& sema, ArrayRef<product> products, SourceLocation at) {
  TemplateArgumentListInfo arguments(at, at);
  for (const product& one : products) {
    const TemplateArgument argument = descriptor_argument(sema.Context, one.described);
    arguments.addArgument(sema.getTrivialTemplateArgumentLoc(argument, argument.getParamTypeForDecl(), at));
  }
  auto* pattern = cast<ClassTemplateDecl>(find_in_library(sema.Context, "operations"));
  return sema.CheckTemplateIdType(ElaboratedTypeKeyword::None, TemplateName(pattern), at, arguments, nullptr, false);
}

// Acts as if the user's line had asked for the function directly, so that no note leads through our headers.
const resolution& instantiate_site(session& unit, FunctionDecl* function, const TypeAliasDecl* alias) {
  Sema& sema = unit.sema;
  SourceLocation at = unit.report.current_origin().at;
  if (at.isInvalid()) at = function->getLocation();
  const llvm::SaveAndRestore stack(sema.CodeSynthesisContexts, {});
  const llvm::SaveAndRestore uncounted(sema.NonInstantiationEntries, 0U);
  const llvm::SaveAndRestore printed(sema.LastEmittedCodeSynthesisContextDepth, 0U);
  const Sema::InstantiatingTemplate instantiating(sema, at, function);
  const Sema::ContextRAII context(sema, function);
  const LocalInstantiationScope locals(sema);
  const auto arguments = sema.getTemplateInstantiationArgs(function, function->getLexicalDeclContext(), false,
                                                           std::nullopt, false, written_definition(function));
  const TypeSourceInfo* site = sema.SubstType(alias->getTypeSourceInfo(), arguments, alias->getLocation(), {});
  if (site != nullptr) return resolve_site(unit, function, site->getType());
  // Instantiating the body would report the same error again.
  function->setInvalidDecl();
  return unresolved;
}

}  // namespace

bool require_library(session& unit, const family& kind, SourceLocation at) {
  ASTContext& context = unit.sema.Context;
  if (unit.library_is_usable.value_or(false)) return true;
  // <mathdx/core/toolchain.hpp> has said why, and what follows it has been read only in part.
  if (!context.getLangOpts().CPlusPlus20 && unit.sema.Diags.hasErrorOccurred()) return false;
  const bool included = find_in_library(context, "site") != nullptr;
  const bool usable = included && headers_match_plugin(context, unit.families);
  if (!usable && !unit.library_is_usable) {
    unit.report.error({"toolchain", at,
                       included ? "the mathdx headers and the plugin are of different versions; use one installation"
                                : kind.written() + " needs '#include <mathdx/mathdx.hpp>' before it"});
  }
  unit.library_is_usable = usable;
  return usable;
}

const FunctionDecl* written_definition(const FunctionDecl* function) {
  const FunctionDecl* pattern =
      function->isTemplateInstantiation() ? function->getTemplateInstantiationPattern() : function;
  // A lambda counts as defined only once its body ends.
  return pattern == nullptr || isLambdaCallOperator(pattern) ? pattern : pattern->getDefinition();
}

bool is_annotated(const FunctionDecl* definition) {
  return find_local<TypeAliasDecl>(definition, site_name) != nullptr ||
         find_local<CXXRecordDecl>(definition, anchor_name) != nullptr;
}

const resolution& resolve_site(session& unit, const FunctionDecl* function, QualType site) {
  const ClassTemplateSpecializationDecl* entries = as_specialization(site, "site");
  const FunctionDecl* definition = written_definition(function);
  if (entries == nullptr || definition == nullptr) return unresolved;
  const auto [known, is_new] = unit.resolutions.try_emplace(site.getCanonicalType().getTypePtr());
  resolution& resolved = known->second;
  if (!is_new) return resolved;
  auto products = site_reader(unit, definition).read(entries->getTemplateArgs()[1].pack_elements());
  if (!products) return resolved;
  resolved.products = std::move(*products);
  if (validate(unit, resolved.products, function->hasAttr<CUDAGlobalAttr>())) {
    resolved.type = products_type(unit.sema, resolved.products, function->getLocation());
  }
  return resolved;
}

const resolution& resolve_function(session& unit, FunctionDecl* function) {
  const auto* alias = find_local<TypeAliasDecl>(function, site_name);
  if (alias == nullptr) alias = find_local<TypeAliasDecl>(written_definition(function), site_name);
  const resolution* resolved = &unresolved;
  if (alias != nullptr && !alias->isInvalidDecl() && !function->isInvalidDecl()) {
    const QualType site = alias->getUnderlyingType();
    resolved = site->isDependentType() ? &instantiate_site(unit, function, alias) : &resolve_site(unit, function, site);
  }
  if (resolved->type.isNull()) unit.refused.insert(function->getCanonicalDecl());
  return *resolved;
}

std::vector<const ClassTemplateSpecializationDecl*> products_among_arguments(const FunctionDecl* function) {
  const TemplateArgumentList* arguments = function->getTemplateSpecializationArgs();
  if (arguments == nullptr) return {};
  std::vector<const ClassTemplateSpecializationDecl*> types;
  for (const TemplateArgument& whole : arguments->asArray()) {
    for (const TemplateArgument& one : whole.getKind() == TemplateArgument::Pack ? whole.pack_elements() : whole) {
      const QualType type =
          one.getKind() == TemplateArgument::Type ? one.getAsType() : one.getNonTypeTemplateArgumentType();
      if (kind_of(type) == "product") types.push_back(cast<ClassTemplateSpecializationDecl>(labelled_class(type)));
    }
  }
  return types;
}

const resolution& resolve_template_arguments(session& unit, const FunctionDecl* function) {
  const auto types = products_among_arguments(function);
  if (types.empty() || !llvm::all_equal(types)) return unresolved;
  resolution found{siblings_of(unit, types.front()).all, {}};
  if (has_pipeline(found.products)) return unresolved;
  found.type = products_type(unit.sema, found.products, function->getLocation());
  return unit.resolutions.try_emplace(found.type.getCanonicalType().getTypePtr(), found).first->second;
}

resolution resolve_descriptor(session& unit, const TemplateArgument& argument, SourceLocation at) {
  const family* kind = family_of_descriptor(unit.families, argument.getNonTypeTemplateArgumentType());
  if (kind == nullptr || !require_library(unit, *kind, at)) return {};
  const std::optional<description> described = read_descriptor(kind, argument);
  if (!described) return {};
  resolution resolved{.products = {{"", *described, {at, scan_keys(unit.sema, kind->keys(), at)}}}, .type = {}};
  if (validate(unit, resolved.products, /*is_kernel=*/false))
    resolved.type = products_type(unit.sema, resolved.products, at);
  return resolved;
}

}  // namespace mathdx::plugin
