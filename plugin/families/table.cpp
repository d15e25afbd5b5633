// The attributes that the plugin knows. A new one is a descriptor struct in the headers, and a row here.
#include "families/table.hpp"

#include "families/matmul/family.hpp"
#include "families/queue/family.hpp"

namespace mathdx::plugin {

family_list all_families() {
  static const matmul_family matmul;
  static const queue_family queue;
  static const std::array<const family*, 2> rows{&matmul, &queue};
  return rows;
}

const family* find_family(StringRef attribute) {
  const auto* found =
      llvm::find_if(all_families(), [&](const family* row) { return row->words.attribute == attribute; });
  return found != all_families().end() ? *found : nullptr;
}

}  // namespace mathdx::plugin
