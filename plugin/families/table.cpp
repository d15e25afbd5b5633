// The attributes that the plugin knows. A new one is a descriptor struct in the headers, and a row here.
#include "families/table.hpp"

#include "families/matmul/family.hpp"

namespace mathdx::plugin {

family_list all_families() {
  static const matmul_family matmul;
  static const std::array<const family*, 1> rows{&matmul};
  return rows;
}

const family* find_family(StringRef attribute) {
  const auto* found =
      llvm::find_if(all_families(), [&](const family* row) { return row->words.attribute == attribute; });
  return found != all_families().end() ? *found : nullptr;
}

}  // namespace mathdx::plugin
