// Runs Clang, with the plugin built in, over one pass of a CUDA file.
#include "tool/parse.hpp"

#include <clang/Basic/OffloadArch.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Tooling/JSONCompilationDatabase.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/WithColor.h>

namespace mathdx::plugin {
namespace {

namespace fs = llvm::sys::fs;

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

// Clang finds its own headers from its path.
std::string compiler_path() {
  if (fs::exists(MATHDX_CLANG)) return MATHDX_CLANG;
  const llvm::ErrorOr<std::string> found = llvm::sys::findProgramByName("clang++-22");
  return found ? *found : "clang++";
}

// They come first, so that the user's flags override them.
std::vector<std::string> default_flags(ArrayRef<std::string> given) {
  const std::string program = fs::getMainExecutable("mathdx", reinterpret_cast<void*>(&compiler_path));
  const StringRef prefix = llvm::sys::path::parent_path(llvm::sys::path::parent_path(program));
  std::vector<std::string> flags{"-std=c++20", "-Wno-unknown-cuda-version", "-Wno-unused-command-line-argument",
                                 ("-idirafter" + prefix + "/include").str()};
  std::string cuda = fs::exists(MATHDX_CUDA_ROOT) ? MATHDX_CUDA_ROOT : "";
  for (StringRef flag : given) {
    if (flag.consume_front("--cuda-path=")) cuda = flag;
  }
  if (!cuda.empty()) llvm::append_values(flags, "--cuda-path=" + cuda, "-isystem" + cuda + "/include/cccl");
  return flags;
}

llvm::Error read_database(StringRef folder, compilation& job) {
  std::string problem;
  const std::string path = folder.ends_with(".json") ? folder.str() : (folder + "/compile_commands.json").str();
  auto database = tooling::JSONCompilationDatabase::loadFromFile(path, problem, tooling::JSONCommandLineSyntax::Gnu);
  if (database == nullptr) return llvm::createStringError("cannot read '" + path + "': " + problem);
  job.file = tooling::getAbsolutePath(job.file);
  const auto commands = tooling::expandResponseFiles(std::move(database), llvm::vfs::createPhysicalFileSystem())
                            ->getCompileCommands(job.file);
  if (commands.empty()) return llvm::createStringError("'" + path + "' has no command for '" + job.file + "'");
  const tooling::CompileCommand& command = commands.front();
  if (command.CommandLine.empty() || llvm::sys::path::stem(command.CommandLine.front()) == "nvcc") {
    return llvm::createStringError("the command for '" + job.file + "' is not Clang's; pass the flags after '--'");
  }
  job.directory = command.Directory;
  const auto is_input = [&](const std::string& word) {
    llvm::SmallString<256> named(word);
    llvm::sys::path::make_absolute(command.Directory, named);
    return word == "--" || fs::equivalent(named, job.file);
  };
  llvm::copy_if(llvm::drop_begin(command.CommandLine), std::back_inserter(job.flags), std::not_fn(is_input));
  return llvm::Error::success();
}

void split_off_targets(compilation& job) {
  std::erase_if(job.flags, [&](StringRef flag) {
    if (flag.consume_front("--cuda-gpu-arch=") || flag.consume_front("--offload-arch=")) {
      for (const StringRef target : llvm::split(flag, ',')) {
        if (!llvm::is_contained(job.targets, target)) job.targets.push_back(target.str());
      }
      return true;
    }
    return flag.starts_with("-fplugin=") || flag == "--cuda-host-only" || flag == "--cuda-device-only";
  });
  if (job.targets.empty()) job.targets.emplace_back("sm_90a");
}

}  // namespace

int fail(const Twine& message) {
  llvm::WithColor::error(llvm::errs(), "mathdx") << message << '\n';
  return 1;
}

int status_of(llvm::Error failure) { return failure ? fail(llvm::toString(std::move(failure))) : 0; }

std::string absolute_path(const SourceManager& sources, StringRef name) {
  llvm::SmallString<256> path(name);
  sources.getFileManager().makeAbsolutePath(path);
  llvm::sys::path::remove_dots(path);
  return std::string(path);
}

llvm::Expected<compilation> find_compilation(StringRef file, StringRef database, ArrayRef<std::string> flags) {
  if (!fs::is_regular_file(file)) return llvm::createStringError("there is no file '" + file + "'");
  compilation job{file.str(), "", {}, {}};
  if (!database.empty()) {
    if (llvm::Error failure = read_database(database, job)) return failure;
  }
  llvm::append_range(job.flags, flags);
  split_off_targets(job);
  for (const std::string& target : job.targets) {
    if (IsNVIDIAOffloadArch(StringToOffloadArch(target))) continue;
    return llvm::createStringError("'" + target +
                                   "' is not an NVIDIA architecture that Clang knows; name one such as sm_80");
  }
  return job;
}

bool parse(const compilation& job, std::optional<StringRef> target, pass_reader& reader) {
  std::vector<std::string> command{compiler_path()};
  llvm::append_range(command, default_flags(job.flags));
  llvm::append_range(command, job.flags);
  for (const tooling::ArgumentsAdjuster& adjust :
       {tooling::getClangStripOutputAdjuster(), tooling::getClangSyntaxOnlyAdjuster(),
        tooling::getClangStripDependencyFileAdjuster()}) {
    command = adjust(command, job.file);
  }
  llvm::append_values(command, target ? "--cuda-device-only" : "--cuda-host-only",
                      "--offload-arch=" + (target ? target->str() : llvm::join(job.targets, ",")), "-xcuda", job.file);

  const llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk = llvm::vfs::createPhysicalFileSystem();
  if (const std::error_code failure =
          job.directory.empty() ? std::error_code() : disk->setCurrentWorkingDirectory(job.directory)) {
    fail("cannot enter '" + job.directory + "': " + failure.message());
    return false;
  }
  const auto files = llvm::makeIntrusiveRefCnt<FileManager>(FileSystemOptions(), disk);
  reading_factory factory(reader);
  return tooling::ToolInvocation(command, &factory, files.get(), std::make_shared<PCHContainerOperations>()).run();
}

}  // namespace mathdx::plugin
