// Where the user wrote each key of a product, for diagnostics and fix-its.
#pragma once

#include "base/clang.hpp"
#include "model/keys.hpp"

namespace mathdx::plugin {

struct key_spelling {
  SourceLocation key;                      // the dot before its name
  SourceRange value;                       // with the braces, if any
  SmallVector<SourceRange, 3> elements{};  // what is between them
  SourceLocation used_at{};                // the part that names the descriptor, if the key is written elsewhere

  SourceRange whole() const { return {key, value.getEnd()}; }
  SourceRange element(int index) const {
    return index >= 0 && std::cmp_less(index, elements.size()) ? elements[index] : value;
  }
};

using key_spellings = std::map<StringRef, key_spelling>;  // by name

struct product_spelling {
  SourceLocation at;  // stands in for keys that are written nowhere in sight
  key_spellings keys{};

  key_spelling of(StringRef key) const;
};

// Reads `.key = value` pairs from the source that starts at `start`, up to the end of that declaration.
// Descriptors outside an attribute reach us as bare constants, so the text is all there is to point at.
key_spellings scan_keys(const Sema& sema, std::span<const key_info> known, SourceLocation start);

}  // namespace mathdx::plugin
