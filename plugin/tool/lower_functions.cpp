// Removes the attributes, and writes what the plugin would inject: names, bodies, launch bounds and qualifiers.
#include "frontend/resolve.hpp"
#include "tool/lower_roles.hpp"
#include "tool/lowering.hpp"
#include "tool/source_names.hpp"

namespace mathdx::plugin {
namespace {

void refuse(session& unit, SourceLocation at, StringRef what) {
  unit.report.error(
      {"lower", unit.sema.SourceMgr.getExpansionLoc(at),
       formatv("cannot rewrite {0}, because it comes from a macro; write it out, or use a template", what)});
}

// The attribute's name is replaced where it is spelt, which may be in a macro's definition, by that of a macro that
// expands to nothing. `[[]]` stays, and means nothing. Returns where the name began.
SourceLocation remove_attribute(session& unit, source_editor& editor, ArrayRef<Token> attribute) {
  const SourceManager& sources = unit.sema.SourceMgr;
  const SourceLocation at = attribute.front().getLocation();
  const SourceLocation name = sources.getSpellingLoc(at);
  const auto [file, offset] = sources.getDecomposedLoc(name);
  if (!sources.getFileEntryRefForID(file)) refuse(unit, at, "the attribute");
  StringRef before = sources.getBufferData(file).take_front(offset).rtrim();
  const bool has_scope = before.consume_back("::") && before.rtrim().ends_with("mathdx");
  const SourceLocation begin = has_scope ? sources.getComposedLoc(file, before.rfind("mathdx")) : name;
  editor.replace(CharSourceRange::getTokenRange(begin, name), "MATHDX_ATTRIBUTE");
  return at.isFileID() ? begin : sources.getExpansionLoc(at);
}

bool is_asked_about(const session& unit, const FunctionDecl* function) {
  return llvm::any_of(unit.questions, [&](const question& asked) {
    return written_definition(asked.function) == function->getDefinition();
  });
}

class function_lowerer {
 public:
  function_lowerer(session& unit, source_editor& editor, const FunctionDecl* function, const annotation& attributes,
                   const sighting& checked)
      : unit_(unit),
        sema_(unit.sema),
        editor_(editor),
        function_(function),
        attributes_(attributes),
        checked_(checked),
        instances_(instances_of(unit, function)) {}

  void lower(const attribute_tokens& tokens) {
    const bool has_body = attributes_.semicolon.isInvalid();
    const SourceLocation body = has_body ? function_->getBody()->getBeginLoc() : attributes_.semicolon;
    if (body.isMacroID()) return refuse(unit_, body, has_body ? "the function's body" : "the declaration");
    SmallVector<std::string> descriptors;
    for (const written_product& written : attributes_.products) {
      assert_reached(remove_attribute(unit_, editor_, tokens.of(written)), body);
      const attribute_text text = spell_attribute(unit_, editor_, function_, written, tokens.of(written));
      descriptors.push_back(text.descriptor);
      checks_ += text.macro_check;
    }
    const std::string products = assert_products("::mathdx::detail::operations<" + llvm::join(descriptors, ", ") + ">");
    if (function_->hasAttr<CUDAGlobalAttr>()) {
      set_launch_bounds(products);
      limit_registers(products);
      assert_own_bounds(body, products);
      pin_parameters();
    }
    if (has_body) {
      editor_.insert(sema_.getLocForEndOfToken(body), checks_ + declare_names(products));
    } else {
      define(products);
    }
  }

 private:
  // A macro that starts with the token, as __global__ does, is no obstacle.
  void insert_before(SourceLocation token, const Twine& text, StringRef what) {
    if (token.isMacroID() && !Lexer::isAtStartOfMacroExpansion(token, sema_.SourceMgr, sema_.getLangOpts(), &token)) {
      return refuse(unit_, token, what);
    }
    editor_.insert(token, text);
  }

  // A condition may stand between an attribute and its function.
  void assert_reached(SourceLocation attribute, SourceLocation body) {
    const StringRef between =
        Lexer::getSourceText(CharSourceRange::getCharRange(attribute, body), sema_.SourceMgr, sema_.getLangOpts());
    if (!between.empty() && !between.contains('#')) return;
    const std::string reached = formatv("MATHDX_REACHED_{0}", attribute.getRawEncoding());
    editor_.insert(attribute, "#define " + reached + "\n");
    checks_ += "\n#ifndef " + reached + "\n" + editor_.line_marker(attribute) +
               error_directive("nvcc skips this attribute, which mathdx lower read" + differing_macros) + "#endif\n" +
               editor_.line_marker(body);
  }

  // Returns the products that the function is to use.
  std::string assert_products(const std::string& as_written) {
    const std::string message =
        "the attribute of " + function_->getNameAsString() + " has values under nvcc that mathdx lower did not see";
    std::string candidates = as_written;
    for (const std::string& products : checked_.products) candidates += ", " + products;
    checks_ += assertion("::mathdx::detail::is_among<" + candidates + ">", message + differing_macros.str());
    if (checked_.products.size() == 1) return *checked_.products.begin();
    // Each instantiation must also have the values that matmul_of and launch were told for it.
    // A plain function's body is read before that is told, and nvcc would keep the answer.
    if (const auto address = spell_own_address(sema_.Context, function_);
        address && function_->isTemplated() && is_asked_about(unit_, function_)) {
      checks_ += assertion(formatv("!::mathdx::detail::is_bound_otherwise<{0}, {1}>", *address, as_written),
                           message + " for this instantiation" + differing_macros.str());
    }
    return as_written;
  }

  // The user's bounds are not frozen, so they may be other than those that the plugin judged, if they hold the plan.
  void assert_own_bounds(SourceLocation body, const std::string& products) {
    const SourceManager& sources = sema_.SourceMgr;
    const SourceLocation begin = sources.getExpansionLoc(attributes_.products.front().at);
    SmallVector<std::string> bounds, judged;
    for (const auto [bound, values] : llvm::zip(own_bounds_of(function_), checked_.own_bounds)) {
      if (bound == nullptr || !sources.isPointWithin(sources.getExpansionLoc(bound->getBeginLoc()), begin, body)) break;
      const std::optional<std::string> written = spell_in_body(sema_, function_, bound);
      if (!written) break;
      bounds.push_back(*written);
      judged.push_back(formatv("::mathdx::detail::is_any_of({0}, {{{1}})", *written, llvm::join(values, ", ")));
    }
    if (bounds.empty()) return;
    checks_ += assertion(formatv("({0}) || ::mathdx::detail::bounds_hold<{1}>({2})", llvm::join(judged, " && "),
                                 products, llvm::join(bounds, ", ")),
                         "the launch bounds of " + function_->getNameAsString() +
                             " have other values under nvcc, which do not hold its threads" + differing_macros);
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
    editor_.replace(
        CharSourceRange::getTokenRange(attributes_.semicolon),
        " {" + checks_ + declare_names(products) + " ::mathdx::detail::generated_body(" + arguments + "); }");
  }

  void insert_before_name(const Twine& text) {
    const SourceLocation qualifier = function_->getQualifierLoc().getBeginLoc();
    insert_before(qualifier.isValid() ? qualifier : function_->getLocation(), text, "the kernel's name");
  }

  // nvcc refuses a limit beside launch bounds, which another instantiation may have. Then `launch` has the last word.
  void limit_registers(const std::string& products) {
    const auto has_bounds = [](const FunctionDecl* instance) { return instance->hasAttr<CUDALaunchBoundsAttr>(); };
    if (!checked_.limits_registers || llvm::any_of(instances_, has_bounds)) return;
    insert_before_name("__maxnreg__(::mathdx::detail::registers_per_thread(" + products + "::launch_threads)) ");
  }

  // A bound of zero is none.
  void set_launch_bounds(const std::string& products) {
    for (const FunctionDecl* instance : instances_) {
      const auto* bounds = instance->getAttr<CUDALaunchBoundsAttr>();
      if (bounds == nullptr || !bounds->isImplicit()) continue;
      const Expr* threads = own_bounds_of(instance)[0];
      if (threads == nullptr) {
        insert_before_name(formatv(
            "__launch_bounds__({0}::sets_launch_bounds ? {0}::launch_threads : 0, {0}::min_blocks) ", products));
        continue;
      }
      const CharSourceRange written = Lexer::makeFileCharRange(
          CharSourceRange::getTokenRange(threads->getSourceRange()), sema_.SourceMgr, sema_.getLangOpts());
      if (written.isInvalid()) return refuse(unit_, threads->getBeginLoc(), "the launch bounds");
      editor_.insert(written.getEnd(), ", " + products + "::min_blocks");
    }
  }

  void pin_parameters() {
    std::set<std::size_t> pinned;
    for (const FunctionDecl* instance : instances_) {
      for (const auto [index, parameter] : llvm::enumerate(instance->parameters())) {
        const auto* qualifier = parameter->getAttr<CUDAGridConstantAttr>();
        if (qualifier == nullptr) continue;
        // A kernel's pack is its last parameter.
        const std::size_t written = std::min<std::size_t>(index, function_->getNumParams() - 1);
        if (pinned.insert(written).second && qualifier->isImplicit()) pin(written);
      }
    }
    SmallVector<std::string> others;
    for (const auto [index, parameter] : llvm::enumerate(function_->parameters())) {
      if (pinned.contains(index) || parameter->getName().empty() || parameter->hasAttr<CUDAGridConstantAttr>())
        continue;
      others.push_back(formatv("decltype({0}){1}", parameter->getName(), parameter->isParameterPack() ? "..." : ""));
    }
    if (others.empty()) return;
    checks_ += assertion("!::mathdx::detail::has_grid_constant<" + llvm::join(others, ", ") + ">",
                         "a parameter of " + function_->getNameAsString() +
                             " is a pipeline or a source under nvcc, but not under mathdx lower" + differing_macros);
  }

  // nvcc wants the qualifier on every declaration.
  void pin(std::size_t index) {
    for (const FunctionDecl* declaration : function_->redecls()) {
      if (is_injected(declaration, attributes_)) continue;
      const ParmVarDecl* written = declaration->getParamDecl(index);
      insert_before(written->getBeginLoc(),
                    written->getOriginalType().getNonPackExpansionType().isLocalConstQualified()
                        ? "__grid_constant__ "
                        : "__grid_constant__ const ",
                    "the parameter");
    }
  }

  session& unit_;
  Sema& sema_;
  source_editor& editor_;
  const FunctionDecl* function_;
  const annotation& attributes_;
  const sighting& checked_;
  std::vector<const FunctionDecl*> instances_;
  std::string checks_;  // that nvcc sees what Clang saw; they open the body
};

}  // namespace

void lower_functions(session& unit, source_editor& editor, const attribute_tokens& tokens, const sightings& seen) {
  sightings on_host;
  add_sightings(unit, on_host);
  for (const auto& [declaration, written] : unit.forward_declarations)
    remove_attribute(unit, editor, tokens.of(written));
  for (const auto& [function, attributes] : unit.annotations) {
    if (is_injected(function, attributes)) continue;
    const std::string name = sighting_name(unit.sema.SourceMgr, attributes);
    sighting checked = seen.at(name);
    // The host pass decides a kernel's bounds and the answers to questions, so there the device may not differ.
    if (function->hasAttr<CUDAGlobalAttr>() || is_asked_about(unit, function)) {
      checked.products = on_host.at(name).products;
    }
    function_lowerer(unit, editor, function, attributes, checked).lower(tokens);
  }
}

}  // namespace mathdx::plugin
