// Runs Clang, with the plugin built in, over one pass of a CUDA file.
#include "tool/parse.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Tooling/Tooling.h>

#include "tool/clang_command.hpp"
#include "tool/exit_status.hpp"

namespace mathdx::plugin {
namespace {

class reading_consumer : public SemaConsumer {
 public:
  explicit reading_consumer(pass_reader& reader) : reader_(reader) {}
  void InitializeSema(Sema& sema) override { sema_ = &sema; }
  void HandleTranslationUnit(ASTContext& /*context*/) override {
    if (sema_->Diags.hasErrorOccurred()) return;
    reader_.finish(*session::of(*sema_));
    const SourceManager& sources = sema_->SourceMgr;
    for (unsigned i = 0; i < sources.local_sloc_entry_size(); ++i) {
      const SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(i);
      const OptionalFileEntryRef file =
          entry.isFile() ? entry.getFile().getContentCache().OrigEntry : OptionalFileEntryRef();
      if (!file) continue;
      reader_.inputs.insert(file->getUniqueID());
      if (SrcMgr::isSystem(entry.getFile().getFileCharacteristic())) continue;
      reader_.dependencies.insert(absolute_path(sources, file->getName()));
    }
  }

 private:
  pass_reader& reader_;
  Sema* sema_ = nullptr;
};

class reading_action : public ASTFrontendAction {
 public:
  explicit reading_action(pass_reader& reader) : reader_(reader) {}
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef /*file*/) override {
    reader_.start(compiler.getPreprocessor());
    return std::make_unique<reading_consumer>(reader_);
  }

 private:
  pass_reader& reader_;
};

// Without the files that flags such as -Wp,-MD have Clang write, which no guard of ours would see.
class reading_factory : public tooling::FrontendActionFactory {
 public:
  explicit reading_factory(pass_reader& reader) : reader_(reader) {}
  std::unique_ptr<FrontendAction> create() override { return std::make_unique<reading_action>(reader_); }

  bool runInvocation(std::shared_ptr<CompilerInvocation> invocation, FileManager* files,
                     std::shared_ptr<PCHContainerOperations> containers, DiagnosticConsumer* diagnostics) override {
    invocation->getDependencyOutputOpts() = {};
    invocation->getDiagnosticOpts().DiagnosticSerializationFile.clear();
    invocation->getDiagnosticOpts().DiagnosticLogFile.clear();
    invocation->getFrontendOpts().StatsFile.clear();
    return FrontendActionFactory::runInvocation(std::move(invocation), files, std::move(containers), diagnostics);
  }

 private:
  pass_reader& reader_;
};

}  // namespace

std::string absolute_path(const SourceManager& sources, StringRef name) {
  llvm::SmallString<256> path(name);
  sources.getFileManager().makeAbsolutePath(path);
  llvm::sys::path::remove_dots(path);
  return std::string(path);
}

bool parse(const compilation& job, std::optional<StringRef> target, pass_reader& reader) {
  const llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk = llvm::vfs::createPhysicalFileSystem();
  if (const std::error_code failure =
          job.directory.empty() ? std::error_code() : disk->setCurrentWorkingDirectory(job.directory)) {
    fail("cannot enter '" + job.directory + "': " + failure.message());
    return false;
  }
  const auto files = llvm::makeIntrusiveRefCnt<FileManager>(FileSystemOptions(), disk);
  reading_factory factory(reader);
  return tooling::ToolInvocation(clang_command(job, target), &factory, files.get(),
                                 std::make_shared<PCHContainerOperations>())
      .run();
}

}  // namespace mathdx::plugin
