// mathdx-jit MANIFEST OUTPUT NAME FLAG...: compiles the standard input, as the file NAME, with clang++'s flags. The
// output is PTX, or a precompiled header if its name ends with .pch.
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/TargetSelect.h>

#include "frontend/device_code.hpp"
#include "jit/inputs.hpp"
#include "jit/manifest.hpp"

namespace mathdx::plugin {
namespace {

enum exit_status : std::uint8_t { compiled, has_errors, was_misused, needs_own_headers };

// Stands before the plugin, which must see the kernels that describing instantiates.
class describing_consumer : public MultiplexConsumer {
 public:
  describing_consumer(CompilerInstance& compiler, llvm::json::Object& manifest)
      : MultiplexConsumer(compiler.takeASTConsumer()), compiler_(compiler), manifest_(manifest) {}

  void HandleTranslationUnit(ASTContext& context) override {
    if (!context.getDiagnostics().hasErrorOccurred()) manifest_ = describe_source(compiler_.getSema());
    MultiplexConsumer::HandleTranslationUnit(context);
  }

 private:
  CompilerInstance& compiler_;
  llvm::json::Object& manifest_;
};

// The precompiled headers were read without these macros.
struct header_settings : PPCallbacks {
  void MacroDefined(const Token& token, const MacroDirective* directive) override {
    const StringRef name = token.getIdentifierInfo()->getName();
    const auto starts = [&](auto... prefixes) { return (name.starts_with(prefixes) || ...); };
    const bool is_setting = name == "NDEBUG" || starts("MATHDX_", "CUDA_", "__CUDA_", "CCCL_", "_CCCL_", "_GLIBCXX_");
    if (is_setting && directive->getPrevious() == nullptr && !sources.isInSystemHeader(token.getLocation()))
      std::_Exit(needs_own_headers);
  }

  explicit header_settings(const SourceManager& all) : sources(all) {}
  const SourceManager& sources;
};

class compile_action : public EmitAssemblyAction {
 public:
  explicit compile_action(llvm::json::Object& manifest) : manifest_(manifest) {}

  void ExecuteAction() override {
    CompilerInstance& compiler = getCompilerInstance();
    compiler.setASTConsumer(std::make_unique<describing_consumer>(compiler, manifest_));
    if (!compiler.getPreprocessorOpts().ImplicitPCHInclude.empty())
      compiler.getPreprocessor().addPPCallbacks(std::make_unique<header_settings>(compiler.getSourceManager()));
    EmitAssemblyAction::ExecuteAction();
  }

 private:
  llvm::json::Object& manifest_;
};

std::unique_ptr<CompilerInvocation> plan(const char* program, const char* output, const char* name,
                                         ArrayRef<char*> flags) {
  const std::string shared_headers = ("-D" + shared_headers_macro).str();
  std::vector<const char*> words{program, "--driver-mode=g++", shared_headers.c_str()};
  llvm::append_range(words, flags);
  llvm::append_values(words, "--cuda-device-only", "-fuse-cuid=none", "-xcuda", name);
  const std::unique_ptr<DiagnosticOptions> options = CreateAndPopulateDiagOpts(words);
  CreateInvocationOptions reporting;
  reporting.Diags = CompilerInstance::createDiagnostics(*llvm::vfs::getRealFileSystem(), *options);
  std::unique_ptr<CompilerInvocation> invocation = createInvocation(words, reporting);
  if (invocation == nullptr || reporting.Diags->hasErrorOccurred()) return nullptr;
  FrontendOptions& frontend = invocation->getFrontendOpts();
  std::vector<const char*> for_llvm{program};
  for (const std::string& each : frontend.LLVMArgs) for_llvm.push_back(each.c_str());
  llvm::cl::ParseCommandLineOptions(static_cast<int>(for_llvm.size()), for_llvm.data());
  frontend.OutputFile = output;
  frontend.ProgramAction = StringRef(output).ends_with(".pch") ? frontend::GeneratePCH : frontend::EmitAssembly;
  invocation->getLangOpts().PCHInstantiateTemplates = true;
  // The package's cache has watched the headers.
  invocation->getPreprocessorOpts().DisablePCHOrModuleValidation = DisableValidationForModuleKind::PCH;
  return invocation;
}

exit_status compile_input(ArrayRef<char*> words) {
  std::unique_ptr<CompilerInvocation> invocation = plan(words[0], words[2], words[3], words.drop_front(4));
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> source = llvm::MemoryBuffer::getSTDIN();
  if (invocation == nullptr || !source) return has_errors;
  invocation->getPreprocessorOpts().addRemappedFile(words[3], source->release());
  const bool precompiles = invocation->getFrontendOpts().ProgramAction == frontend::GeneratePCH;

  // Never destroyed, which would only take time.
  static auto& compiler = *new CompilerInstance(std::move(invocation));
  const auto files = llvm::makeIntrusiveRefCnt<watched_files>();
  compiler.createVirtualFileSystem(files);
  compiler.createDiagnostics();
  llvm::json::Object manifest;
  GeneratePCHAction precompile;
  compile_action compile(manifest);
  if (!compiler.ExecuteAction(precompiles ? static_cast<FrontendAction&>(precompile) : compile)) return has_errors;

  manifest["inputs"] = files->inputs(compiler.getSourceManager());
  llvm::Error failure = llvm::writeToOutput(words[1], [&](llvm::raw_ostream& out) {
    out << llvm::json::Value(std::move(manifest));
    return llvm::Error::success();
  });
  if (!failure) return compiled;
  llvm::logAllUnhandledErrors(std::move(failure), llvm::errs(), "error: ");
  return has_errors;
}

}  // namespace
}  // namespace mathdx::plugin

int main(int argc, char** argv) {
  const llvm::InitLLVM handlers(argc, argv);
  if (argc < 4) {
    llvm::errs() << "usage: mathdx-jit MANIFEST OUTPUT NAME [FLAG...] < SOURCE\n";
    return mathdx::plugin::was_misused;
  }
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  return mathdx::plugin::compile_input({argv, argv + argc});
}
