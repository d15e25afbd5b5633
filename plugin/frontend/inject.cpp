// The code that an attribute stands for. `[[mathdx::matmul(mm, base, {.size = {8, 8, N}})]]` opens the body with
//
//   using SITE = site<ID, entry<0, ROW, 0, whole_descriptor, base>, entry<0, ROW, 1, size, 8, 8, N>>;
//   static constexpr auto mm = product_at<SITE, 0>{};
//   struct ANCHOR { char c; };
//   enter(mm);  // in a kernel
//
// so that Clang substitutes and evaluates the values. It tells the plugin when it completes a class, in every
// instantiation too: `product_at` asks for the products, and the anchor marks the moment to adjust the function.
#include "frontend/inject.hpp"

#include "frontend/tokens.hpp"

namespace mathdx::plugin {
namespace {

void append_site(token_list& out, family_list families, ArrayRef<written_product> products) {
  // The location keeps two functions with equal descriptors apart, so that each gets its own diagnostics.
  out.text("using " + site_name + " [[maybe_unused]] = ::mathdx::detail::site<");
  out.number(products.front().at.getRawEncoding());
  for (const auto [index, written] : llvm::enumerate(products)) {
    for (const entry& one : written.entries) {
      out.text(", ::mathdx::detail::entry<").number(static_cast<long long>(index));
      out.text(",").number(llvm::find(families, written.kind) - families.begin());
      out.text(",").number(one.part).text(",").number(one.key);
      for (Expr* value : one.values) out.text(",").value(value);
      out.text(">");
    }
  }
  out.text(">;");
}

void append_template_head(token_list& out, const TemplateParameterList& parameters) {
  out.text("template <");
  for (const auto [index, parameter] : llvm::enumerate(parameters)) {
    if (index > 0) out.text(",");
    if (const auto* constant = dyn_cast<NonTypeTemplateParmDecl>(parameter)) {
      out.type(constant->getType());
    } else {
      out.text("class");
    }
    if (parameter->isParameterPack()) out.text("...");
  }
  out.text(">");
}

}  // namespace

void inject_names(session& unit, const FunctionDecl* function, annotation& attributes) {
  const ArrayRef<written_product> products = attributes.products;
  const SourceLocation at = products.front().at;
  const bool broken = llvm::any_of(products, [](const written_product& written) { return written.broken; });
  token_list out(unit.sema, at);
  if (!broken) append_site(out, unit.families, products);
  for (const auto [index, written] : llvm::enumerate(products)) {
    if (written.name.getIdentifierInfo() == nullptr) continue;
    // Static, so that lambdas need not capture it, but C++20 allows no static in a constexpr function.
    out.text(function->isConstexpr() ? "[[maybe_unused]] constexpr auto" : "[[maybe_unused]] static constexpr auto");
    out.name(written.name).text("=");
    if (broken) {
      // Clang is silent about every use of a variable whose initialiser holds an error.
      out.value(unit.sema.CreateRecoveryExpr(at, at, {}).get()).text(";");
    } else {
      out.text("::mathdx::detail::product_at<" + site_name + ",").number(static_cast<long long>(index)).text(">{};");
    }
  }
  out.text("struct " + anchor_name + " { char c; };");  // C has no empty structs, and Clang warns in extern "C"
  out.inject_into_body(attributes.injected_tokens);
  attributes.injected_tokens = out.size();
}

void inject_entry(session& unit, const FunctionDecl* function) {
  const auto found = unit.annotations.find(function);
  if (found == unit.annotations.end() || !function->hasAttr<CUDAGlobalAttr>()) return;
  token_list out(unit.sema, found->second.products.front().at);
  for (const written_product& written : found->second.products) {
    if (!written.broken) out.text("::mathdx::detail::enter(").name(written.name).text(");");
  }
  out.inject_here();
}

void inject_stand_in(Sema& sema, const family& kind, const IdentifierLoc& name) {
  token_list out(sema, name.getLoc());
  out.text("constexpr ::mathdx::detail::operations<::mathdx::" + kind.words.descriptor + kind.words.stand_in +
           ">::at<0>");
  out.name(name).text("{};").inject_into_body(0);
}

void inject_definition(session& unit, const FunctionDecl* function, const written_product& written) {
  token_list out(unit.sema, written.at);
  if (const FunctionTemplateDecl* pattern = function->getDescribedFunctionTemplate()) {
    append_template_head(out, *pattern->getTemplateParameters());
  }
  // The attribute's handler recognises this definition, and gives it the declaration's product.
  out.text(written.kind->written() + " inline void")
      .name({function->getLocation(), function->getIdentifier()})
      .text("(");
  std::string arguments;
  for (const auto [index, parameter] : llvm::enumerate(function->parameters())) {
    const std::string name = "mathdx_argument_" + std::to_string(index);
    out.text(index > 0 ? "," : "").type(parameter->getType()).text(name);
    arguments += ", " + name;
  }
  out.text(function->getExceptionSpecType() == EST_BasicNoexcept ? ") noexcept" : ")");
  out.text("{ ::mathdx::detail::generated_body(" + generated_name + arguments + "); }");
  out.inject_here();
  unit.awaits_body = function;
}

}  // namespace mathdx::plugin
