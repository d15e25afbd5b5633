// [mathdx-deprecated]: `transpose_mode`, with the `arrangement` that means the same.
#include <mathdx/matmul/resolve.hpp>
#include <mathdx/matmul/rules_keys.hpp>

#include "families/matmul/family.hpp"
#include "model/session.hpp"

namespace mathdx::plugin {

void matmul_family::warn_of_transpose_mode(session& unit, const product& one) {
  const descriptor described = unpack(one.described);
  if (!described.transpose_mode.given()) return;
  const key_spelling spelling = one.spelling.of("transpose_mode");
  const StringRef written = source_text(unit.sema, spelling.whole());
  const descriptor resolved = detail::resolve(described);
  const StringRef scope = written.contains("mathdx::") ? "mathdx::" : "";
  std::string replacement = formatv(".arrangement = {{{0}{1}, {0}{2}, {0}col_major}", scope,
                                    detail::name_of(resolved.arrangement.a), detail::name_of(resolved.arrangement.b));
  const bool conjugates = resolved.conjugate.a || resolved.conjugate.b;
  if (conjugates) replacement += formatv(", .conjugate = {{{0}, {1}}", resolved.conjugate.a, resolved.conjugate.b);

  finding found{"deprecated", spelling.key, "'transpose_mode' is deprecated; write '" + replacement + "'",
                spelling.whole()};
  const auto is_enumerator = [&](SourceRange element) {
    return source_text(unit.sema, element).ends_with("transposed");
  };
  if (spelling.elements.size() == 2 && llvm::all_of(spelling.elements, is_enumerator) && !written.empty() &&
      !(conjugates && described.conjugate.given())) {
    found.fixes.push_back(FixItHint::CreateReplacement(spelling.whole(), replacement));
  }
  unit.report.warning(found);
}

}  // namespace mathdx::plugin
