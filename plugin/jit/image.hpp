// Constants as the bytes that a host program would hold, with all that they point to.
#pragma once

#include <clang/AST/Mangle.h>
#include <llvm/Support/JSON.h>

#include "base/clang.hpp"

namespace mathdx::plugin {

class image {
 public:
  explicit image(ASTContext& context) : context_(context), names_(context) {}

  // Each gives the constant's offset, or nothing if it holds what has no bytes before the program runs.
  std::optional<std::uint64_t> add(const VarDecl* constant);
  std::optional<std::uint64_t> add(const APValue& value, QualType type);

  // "bytes" in hexadecimal, and the places that are to hold "pointers" to an offset, or "kernels" of a name.
  llvm::json::Object take();

 private:
  std::uint64_t reserve(QualType type);
  bool write(std::uint64_t at, const APValue& value, QualType type);
  bool write_record(std::uint64_t at, const APValue& value, const CXXRecordDecl* record);
  bool write_pointer(std::uint64_t at, const APValue& value);

  ASTContext& context_;
  ASTNameGenerator names_;
  std::vector<std::uint8_t> bytes_;
  std::map<const VarDecl*, std::uint64_t> offsets_;
  llvm::json::Array pointers_, kernels_;
};

}  // namespace mathdx::plugin
