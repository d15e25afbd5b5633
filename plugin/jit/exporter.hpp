// Describes a kernel and its parameters, by the templates of <mathdx-python/export.hpp> and by Clang's own layouts.
#pragma once

#include "jit/image.hpp"

namespace mathdx::plugin {

class exporter {
 public:
  explicit exporter(Sema& sema) : sema_(sema), image_(sema.Context) {}

  llvm::json::Object describe_kernel(FunctionDecl* kernel);
  // How each parameter takes part in deduction.
  llvm::json::Object describe_template(const FunctionTemplateDecl* kernel);
  llvm::json::Object take_image() { return image_.take(); }

 private:
  llvm::json::Value instantiate(StringRef name, const TemplateArgumentLoc& argument, SourceLocation at);
  llvm::json::Object describe_member(std::string name, QualType type, std::uint64_t offset, SourceLocation at);
  void add_parts(QualType type, SourceLocation at, llvm::json::Object& described);
  bool add_fields(const CXXRecordDecl* record, std::uint64_t offset, llvm::json::Array& members);

  Sema& sema_;
  image image_;
};

}  // namespace mathdx::plugin
