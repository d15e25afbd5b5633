// Removes the attributes, and writes what the plugin would inject: names, bodies, launch bounds and qualifiers.
#include "product/resolve.hpp"
#include "product/values.hpp"
#include "tool/lowering.hpp"

namespace mathdx::plugin {
namespace {

void refuse(session& unit, SourceLocation at, StringRef what) {
  unit.report.error(
      {"lower", unit.sema.SourceMgr.getExpansionLoc(at),
       formatv("cannot rewrite {0}, because it comes from a macro; write it out, or use a template", what)});
}

// The attribute is removed where it is spelt, which may be in a macro's definition. `[[]]` stays, and means nothing.
void remove_attribute(session& unit, source_editor& editor, const written_product& written) {
  const SourceManager& sources = unit.sema.SourceMgr;
  SourceLocation begin = sources.getSpellingLoc(written.at);
  const SourceLocation end = sources.getSpellingLoc(written.end);
  if (!sources.isWrittenInSameFile(begin, end) || end < begin) return refuse(unit, written.at, "the attribute");
  const auto [file, offset] = sources.getDecomposedLoc(begin);
  StringRef before = sources.getBufferData(file).take_front(offset).rtrim();
  if (before.consume_back("::") && before.rtrim().ends_with("mathdx")) {
    begin = sources.getComposedLoc(file, before.rfind("mathdx"));
  }
  editor.replace(CharSourceRange::getTokenRange(begin, end), "");
}

class function_lowerer {
 public:
  function_lowerer(session& unit, source_editor& editor, const FunctionDecl* function, const annotation& attributes)
      : unit_(unit), sema_(unit.sema), editor_(editor), function_(function), attributes_(attributes) {
    for (const auto& [instance, resolved] : unit.functions) {
      if (written_definition(instance) == function->getDefinition()) instances_.push_back(instance);
    }
  }

  void lower() {
    const std::string products = is_dependent() ? spell_as_written() : spell_resolved();
    if (attributes_.semicolon.isValid()) {
      define(products);
    } else {
      const SourceLocation brace = function_->getBody()->getBeginLoc();
      if (brace.isMacroID()) return refuse(unit_, brace, "the function's body");
      editor_.insert(sema_.getLocForEndOfToken(brace), declare_names(products));
    }
    if (!function_->hasAttr<CUDAGlobalAttr>()) return;
    set_launch_bounds(products);
    for (const FunctionDecl* instance : instances_) pin_parameters(instance);
  }

 private:
  // A macro that starts with the token, as __global__ does, is no obstacle.
  void insert_before(SourceLocation token, const Twine& text, StringRef what) {
    if (token.isMacroID() && !Lexer::isAtStartOfMacroExpansion(token, sema_.SourceMgr, sema_.getLangOpts(), &token)) {
      return refuse(unit_, token, what);
    }
    editor_.insert(token, text);
  }

  bool is_dependent() const {
    for (const written_product& written : attributes_.products) {
      for (const entry& one : written.entries) {
        if (llvm::any_of(one.values, [](const Expr* value) { return value->isInstantiationDependent(); })) return true;
      }
    }
    return false;
  }

  std::string spell_resolved() const {
    auto* definition = const_cast<FunctionDecl*>(function_->getDefinition());
    return spell_products(sema_.Context, resolve_function(unit_, definition).products);
  }

  // Each key is a part of its own, because C++ wants designators in order.
  std::string spell_as_written() {
    SmallVector<std::string> descriptors;
    for (const written_product& written : attributes_.products) {
      SmallVector<std::string> parts;
      for (const entry& one : written.entries) {
        const std::string value = on_one_line(one.spelling.value);
        parts.push_back(one.key == entry::whole_descriptor
                            ? value
                            : formatv("::mathdx::descriptor{{.{0} = {1}}", all_keys()[one.key].name, value).str());
      }
      descriptors.push_back("::mathdx::merge(" + llvm::join(parts, ", ") + ")");
    }
    return "::mathdx::detail::products<" + llvm::join(descriptors, ", ") + ">";
  }

  std::string on_one_line(SourceRange range) {
    const std::string source =
        Lexer::getSourceText(CharSourceRange::getTokenRange(range), sema_.SourceMgr, sema_.getLangOpts()).str();
    if (source.empty()) refuse(unit_, range.getBegin(), "a template's attribute");
    Lexer lexer({}, sema_.getLangOpts(), source.data(), source.data(), source.data() + source.size());
    std::string text;
    for (Token token{}; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
      if (!text.empty() && (token.hasLeadingSpace() || token.isAtStartOfLine())) text += ' ';
      text += source.substr(lexer.getCurrentBufferOffset() - token.getLength(), token.getLength());
    }
    return text;
  }

  std::string declare_names(const std::string& products) const {
    std::string text = " using mathdx_products = " + products + ";";
    for (const auto [index, written] : llvm::enumerate(attributes_.products)) {
      const StringRef name = written.name.getIdentifierInfo()->getName();
      text += formatv(" [[maybe_unused]] {0}constexpr typename mathdx_products::template at<{1}> {2}{{};",
                      function_->isConstexpr() ? "" : "static ", index, name);
      if (function_->hasAttr<CUDAGlobalAttr>()) text += formatv(" ::mathdx::detail::enter({0});", name);
    }
    return text;
  }

  void define(const std::string& products) {
    if (attributes_.semicolon.isMacroID()) return refuse(unit_, attributes_.semicolon, "the declaration");
    std::string arguments = generated_name.str();
    for (const auto [index, parameter] : llvm::enumerate(function_->parameters())) {
      std::string name = parameter->getNameAsString();
      if (name.empty()) {
        name = "mathdx_argument_" + std::to_string(index);
        insert_before(parameter->getLocation(), " " + name, "the parameter");
      }
      arguments += ", " + name;
    }
    // Either makes the definition safe in a header, but nvcc ignores `inline` on a kernel.
    const bool is_kernel = function_->hasAttr<CUDAGlobalAttr>();
    if ((is_kernel || !function_->isInlineSpecified()) && !function_->isTemplated() &&
        function_->getStorageClass() != SC_Static) {
      insert_before(function_->getTypeSpecStartLoc(), is_kernel ? "static __attribute__((unused)) " : "inline ",
                    "the declaration");
    }
    editor_.replace(CharSourceRange::getTokenRange(attributes_.semicolon),
                    " {" + declare_names(products) + " ::mathdx::detail::generated_body(" + arguments + "); }");
  }

  // The plugin's own bounds are located at the function's name. A bound of zero is none.
  void set_launch_bounds(const std::string& products) {
    for (const FunctionDecl* instance : instances_) {
      const auto* bounds = instance->getAttr<CUDALaunchBoundsAttr>();
      if (bounds == nullptr || !bounds->isImplicit()) continue;
      const Expr* threads = bounds->getMaxThreads();
      if (threads->getBeginLoc() == instance->getLocation()) {
        const SourceLocation qualifier = function_->getQualifierLoc().getBeginLoc();
        insert_before(
            qualifier.isValid() ? qualifier : function_->getLocation(),
            formatv("__launch_bounds__({0}::sets_launch_bounds ? {0}::launch_threads : 0, {0}::min_blocks) ", products),
            "the kernel's name");
        continue;
      }
      const CharSourceRange written = Lexer::makeFileCharRange(
          CharSourceRange::getTokenRange(threads->getSourceRange()), sema_.SourceMgr, sema_.getLangOpts());
      if (written.isInvalid()) return refuse(unit_, threads->getBeginLoc(), "the launch bounds");
      editor_.insert(written.getEnd(), ", " + products + "::min_blocks");
    }
  }

  // nvcc wants the qualifier on every declaration.
  void pin_parameters(const FunctionDecl* instance) {
    for (const auto [index, parameter] : llvm::enumerate(instance->parameters())) {
      const auto* pinned = parameter->getAttr<CUDAGridConstantAttr>();
      if (pinned == nullptr || !pinned->isImplicit()) continue;
      for (const FunctionDecl* declaration : function_->redecls()) {
        const bool is_injected = attributes_.semicolon.isValid() && declaration->isThisDeclarationADefinition();
        if (is_injected || index >= declaration->getNumParams()) continue;
        const ParmVarDecl* written = declaration->getParamDecl(index);
        if (written->isParameterPack()) continue;
        insert_before(
            written->getBeginLoc(),
            written->getOriginalType().isLocalConstQualified() ? "__grid_constant__ " : "__grid_constant__ const ",
            "the parameter");
      }
    }
  }

  session& unit_;
  Sema& sema_;
  source_editor& editor_;
  const FunctionDecl* function_;
  const annotation& attributes_;
  std::vector<const FunctionDecl*> instances_;
};

}  // namespace

std::string spell_products(ASTContext& context, ArrayRef<product> products) {
  const auto spell = [&](const product& one) { return spell_descriptor(context, one.described); };
  return "::mathdx::detail::products<" + llvm::join(llvm::map_range(products, spell), ", ") + ">";
}

void lower_functions(session& unit, source_editor& editor) {
  for (const auto& [declaration, written] : unit.forward_declarations) remove_attribute(unit, editor, written);
  for (const auto& [function, attributes] : unit.annotations) {
    const bool is_injected = attributes.semicolon.isValid() && function->isThisDeclarationADefinition();
    if (is_injected) continue;
    for (const written_product& written : attributes.products) remove_attribute(unit, editor, written);
    function_lowerer(unit, editor, function, attributes).lower();
  }
}

}  // namespace mathdx::plugin
