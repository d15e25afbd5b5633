// The attributes that the plugin knows. A new one is a descriptor struct in the headers, and a row here.
#include "families/table.hpp"

#include "families/fft/family.hpp"
#include "families/matmul/family.hpp"
#include "families/queue/family.hpp"
#include "families/solve/family.hpp"

namespace mathdx::plugin {

family_list all_families() {
  static const matmul_family matmul;
  static const queue_family queue;
  static const solve_family solve;
  static const fft_family fft;
  static const std::array<const family*, 4> rows{&matmul, &queue, &solve, &fft};
  return rows;
}

const family* find_family(StringRef attribute) {
  const auto* found =
      llvm::find_if(all_families(), [&](const family* row) { return row->words.attribute == attribute; });
  return found != all_families().end() ? *found : nullptr;
}

}  // namespace mathdx::plugin
