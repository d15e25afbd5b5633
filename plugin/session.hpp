// What the plugin knows about one translation unit.
#pragma once

#include "product/keys.hpp"
#include "product/spelling.hpp"
#include "support/clang.hpp"
#include "support/reporter.hpp"

namespace mathdx::plugin {

// One `.key = value` of an attribute, or one part that is a whole descriptor.
struct entry {
  static constexpr int whole_descriptor = -1;

  int part;
  int key;
  key_spelling spelling;
  SmallVector<Expr*, 3> values;
};

// One attribute, as written.
struct written_product {
  SourceLocation at;
  IdentifierLoc name{};
  std::vector<entry> entries{};
  bool broken = false;  // an error has been reported
};

// All attributes of one declaration.
struct annotation {
  std::vector<written_product> products;
  std::size_t injected_tokens = 0;
};

struct product {
  std::string name;
  descriptor described;
  product_spelling spelling;
};

// A function's products once every template argument is known.
struct resolution {
  std::vector<product> products;
  QualType type;  // detail::products<...>, or null after an error
};

struct annotated_function {
  FunctionDecl* function;
  const resolution* resolved;
};

// The names that the injected tokens declare besides the user's own.
inline constexpr StringRef site_name = "mathdx_attribute_site";
inline constexpr StringRef anchor_name = "mathdx_attribute_anchor";
inline constexpr StringRef generated_name = "mathdx_generated_product";

struct session {
  session(Sema& actions, llvm::StringSet<> silenced);
  session(const session&) = delete;
  session& operator=(const session&) = delete;
  ~session();

  // Clang shares one attribute handler among all translation units, and an editor parses several at once.
  static session* of(const Sema& actions);

  Sema& sema;
  reporter report;
  std::map<const FunctionDecl*, annotation> annotations;
  std::vector<std::pair<const FunctionDecl*, written_product>> forward_declarations;
  std::map<const Type*, resolution> resolutions;
  std::vector<annotated_function> functions;
  std::set<const Decl*> refused;              // functions whose attributes held an error
  const FunctionDecl* awaits_body = nullptr;  // the bodyless declaration whose definition is being parsed
  std::set<SourceLocation> misused_calls;
  std::optional<bool> library_is_usable;
  bool target_is_refused = false;
};

}  // namespace mathdx::plugin
