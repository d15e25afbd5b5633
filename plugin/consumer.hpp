// Follows Clang through a translation unit, and hands each event to the part of the plugin that it concerns.
#pragma once

#include "session.hpp"

namespace mathdx::plugin {

class consumer : public SemaConsumer {
 public:
  explicit consumer(llvm::StringSet<> silenced = {}) : silenced_(std::move(silenced)) {}

  void InitializeSema(Sema& sema) override;
  void ForgetSema() override { unit_.reset(); }
  void HandleTagDeclDefinition(TagDecl* tag) override;
  void HandleCXXImplicitFunctionInstantiation(FunctionDecl* function) override;
  void HandleTranslationUnit(ASTContext& context) override;
  bool shouldSkipFunctionBody(Decl* declaration) override;

 private:
  llvm::StringSet<> silenced_;
  std::optional<session> unit_;
};

}  // namespace mathdx::plugin
