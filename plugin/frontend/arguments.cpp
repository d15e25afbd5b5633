// Reads an attribute's arguments, and reports what is wrong with their form.
#include "frontend/arguments.hpp"

#include "base/library.hpp"
#include "model/key_reading.hpp"
#include "model/values.hpp"

namespace mathdx::plugin {
namespace {

std::optional<StringRef> nearest_key(const family& kind, StringRef written) {
  std::optional<StringRef> nearest;
  auto best = static_cast<unsigned>((written.size() + 2) / 3);
  for (const key_info& key : llvm::reverse(kind.keys())) {
    if (const unsigned distance = written.edit_distance_insensitive(key.name); distance <= best) {
      best = distance;
      nearest = key.name;
    }
  }
  return nearest;
}

// A leading identifier arrives unresolved. It is a part, not the product's name, if it names a descriptor.
Expr* as_descriptor(session& unit, const IdentifierLoc& identifier) {
  Sema& sema = unit.sema;
  auto* named = dyn_cast_or_null<ValueDecl>(sema.LookupSingleName(sema.getCurScope(), identifier.getIdentifierInfo(),
                                                                  identifier.getLoc(), Sema::LookupOrdinaryName));
  if (named == nullptr || family_of_descriptor(unit.families, named->getType()) == nullptr) {
    return nullptr;
  }
  return sema.BuildDeclarationNameExpr({}, {named->getDeclName(), identifier.getLoc()}, named).get();
}

class reader {
 public:
  reader(session& unit, written_product& written)
      : unit_(unit), context_(unit.sema.Context), kind_(*written.kind), written_(written) {}

  void read_part(Expr* part) {
    if (part == nullptr || part->containsErrors()) {
      written_.broken = true;
    } else if (auto* list = dyn_cast<InitListExpr>(part)) {
      read_list(list);
    } else if (!part->isTypeDependent() && !is_descriptor_of(kind_, part->getType())) {
      refuse("syntax", part, wrong_part_complaint(context_, kind_, part->getType()));
    } else if (require_constant(part, "the descriptor")) {
      const key_spelling spelling{.key = part->getBeginLoc(), .value = part->getSourceRange()};
      written_.entries.push_back({part_, entry::whole_descriptor, spelling, {part}});
    }
    ++part_;
  }

 private:
  void refuse(const finding& found) {
    unit_.report.error(found);
    written_.broken = true;
  }

  void refuse(const char* tag, const Expr* culprit, const std::string& message) {
    refuse({tag, culprit->getBeginLoc(), message, culprit->getSourceRange()});
  }

  bool require_constant(const Expr* value, const std::string& what) {
    if (value->isValueDependent() || value->isCXX11ConstantExpr(context_)) return true;
    refuse("not-constant", value, what + " must be a constant expression");
    return false;
  }

  void read_list(InitListExpr* list) {
    SourceLocation previous_end;
    for (Expr* item : list->inits()) {
      auto* pair = dyn_cast<DesignatedInitExpr>(item);
      if (pair == nullptr || pair->size() != 1 || !pair->getDesignator(0)->isFieldDesignator()) {
        refuse("syntax", item, formatv("expected '.key = value', such as '{0}'", kind_.words.example));
        return;
      }
      if (const std::optional<int> key = read_key_name(*pair->getDesignator(0))) {
        if (!is_repeated(*key, pair, previous_end)) read_value(*key, pair);
      }
      previous_end = item->getEndLoc();
    }
  }

  std::optional<int> read_key_name(const DesignatedInitExpr::Designator& designator) {
    const StringRef name = designator.getFieldName()->getName();
    if (const std::optional<int> key = find_key(kind_.keys(), name)) return key;
    finding found{"unknown-key", designator.getFieldLoc(), formatv("unknown key '{0}'", name)};
    if (const std::optional<StringRef> nearest = nearest_key(kind_, name)) {
      found.message += formatv("; did you mean '{0}'?", *nearest);
      found.fixes.push_back(FixItHint::CreateReplacement(designator.getFieldLoc(), *nearest));
    } else {
      const auto names = llvm::map_range(kind_.keys(), [](const key_info& key) { return StringRef(key.name); });
      found.notes.push_back({found.at, "the keys are " + llvm::join(names, ", ")});
    }
    refuse(found);
    return std::nullopt;
  }

  bool is_repeated(int key, const DesignatedInitExpr* pair, SourceLocation previous_end) {
    const auto first = llvm::find_if(written_.entries, [&](const entry& e) { return e.part == part_ && e.key == key; });
    if (first == written_.entries.end()) return false;
    finding found{
        "repeated-key", pair->getBeginLoc(),
        formatv("'{0}' is given twice in one part; only a later part can override it", kind_.keys()[key].name),
        pair->getSourceRange()};
    found.notes.push_back({first->spelling.key, "first given here"});
    const StringRef again = source_text(unit_.sema, pair->getInit()->getSourceRange());
    if (!again.empty() && again == source_text(unit_.sema, first->spelling.value)) {
      found.fixes.push_back(
          FixItHint::CreateRemoval({unit_.sema.getLocForEndOfToken(previous_end), pair->getEndLoc()}));
    }
    refuse(found);
    return true;
  }

  // The values become template arguments. What could not be one is refused here, and the rest is judged once
  // templates are instantiated.
  void read_value(int key, const DesignatedInitExpr* pair) {
    Expr* init = pair->getInit();
    entry read{part_, key, {.key = pair->getBeginLoc(), .value = init->getSourceRange()}, {init}};
    if (auto* braces = dyn_cast<InitListExpr>(init)) {
      read.values.assign(braces->inits().begin(), braces->inits().end());
      for (const Expr* element : read.values) read.spelling.elements.push_back(element->getSourceRange());
    }
    const StringRef name = kind_.keys()[key].name;
    for (const Expr* value : read.values) {
      const QualType type = value->getType();
      if (isa<InitListExpr>(value) && kind_.keys()[key].takes.is_list) {
        refuse("value", value, formatv("the values of '{0}' are not in braces; write tile_form(m, n, k)", name));
        return;
      }
      if (isa<InitListExpr, DesignatedInitExpr>(value)) {
        refuse("syntax", value, formatv("the values of '{0}' go in order, in one pair of braces", name));
        return;
      }
      if (!value->isTypeDependent() && !type->isIntegralOrEnumerationType() &&
          !(type->isRecordType() && type->isStructuralType())) {
        refuse("value", value, wrong_type_complaint(context_, kind_, key, type));
        return;
      }
      if (!require_constant(value, formatv("the value of '{0}'", name))) return;
    }
    written_.entries.push_back(read);
  }

  session& unit_;
  ASTContext& context_;
  const family& kind_;
  written_product& written_;
  int part_ = 0;
};

}  // namespace

std::string wrong_part_complaint(const ASTContext& context, const family& kind, QualType written) {
  return formatv("a part is a list of '.key = value' or {2} {0}, but this has type '{1}'", kind.words.descriptor,
                 print_type(written.getUnqualifiedType(), context), kind.words.attribute == "fft" ? "an" : "a");
}

written_product read_arguments(session& unit, const family& kind, const ParsedAttr& attribute) {
  written_product written{.kind = &kind, .at = attribute.getLoc(), .end = attribute.getRange().getEnd()};
  reader parts(unit, written);
  for (unsigned i = 0; i < attribute.getNumArgs(); ++i) {
    if (attribute.isArgExpr(i)) {
      parts.read_part(attribute.getArgAsExpr(i));
    } else if (Expr* base = as_descriptor(unit, *attribute.getArgAsIdent(i))) {
      parts.read_part(base);
    } else {
      written.name = *attribute.getArgAsIdent(i);
    }
  }
  return written;
}

}  // namespace mathdx::plugin
