// With get_tile every thread runs the user's code, the producer's too. But registers can move from the producer only
// if it runs no instruction that names the consumers' many. In a copy of its own, all work on accumulators folds away.
#include "frontend/link/role_copies.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <mathdx/core/architecture.hpp>

namespace mathdx::plugin {
namespace {

constexpr llvm::StringLiteral role_primitive = "_ZN6mathdx6detail3ptx12role_of_copyEi";
constexpr llvm::StringLiteral open_role = "mathdx.role_of_copy";

// Under another name the primitive is not linked, so its calls outlast inlining.
struct keep_roles_open_pass : llvm::PassInfoMixin<keep_roles_open_pass> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
    llvm::Function* role = module.getFunction(role_primitive);
    if (role == nullptr || !role->isDeclaration()) return llvm::PreservedAnalyses::all();
    role->setName(open_role);
    role->setDoesNotAccessMemory();
    role->setWillReturn();
    return llvm::PreservedAnalyses::none();
  }
};

void answer(llvm::CallInst* call, int role) {
  call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), role));
  call->eraseFromParent();
}

// An aligned barrier promises that the whole block is at one instruction.
void unalign_barriers(llvm::Function& kernel) {
  for (llvm::Instruction& each : llvm::instructions(kernel)) {
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&each);
    const llvm::StringRef name = call != nullptr ? call->getCalledFunction()->getName() : "";
    if (!name.starts_with("llvm.nvvm.barrier.cta") || !name.contains(".aligned")) continue;
    const auto [before, after] = name.split(".aligned");
    call->setCalledFunction(llvm::Intrinsic::getOrInsertDeclaration(
        kernel.getParent(), llvm::Intrinsic::lookupIntrinsicID((before + after).str())));
  }
}

void copy_for_roles(llvm::Function& kernel, llvm::ArrayRef<llvm::CallInst*> calls) {
  unalign_barriers(kernel);
  llvm::Value* computing = calls.front()->getArgOperand(0);
  llvm::BasicBlock& entry = kernel.getEntryBlock();
  for (llvm::Instruction& each : llvm::make_early_inc_range(entry)) {
    if (llvm::isa<llvm::AllocaInst>(each) && &each != &entry.front()) each.moveBefore(entry.begin());
  }
  llvm::BasicBlock* first = entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
  const auto originals = llvm::to_vector(llvm::make_pointer_range(llvm::drop_begin(kernel)));
  llvm::ValueToValueMapTy copies;
  llvm::SmallVector<llvm::BasicBlock*> blocks;
  for (llvm::BasicBlock* block : originals) {
    blocks.push_back(llvm::CloneBasicBlock(block, copies, ".producer", &kernel));
    copies[block] = blocks.back();
  }
  llvm::remapInstructionsInBlocks(blocks, copies);
  auto* producers_first = llvm::cast<llvm::BasicBlock>(copies[first]);
  for (llvm::CallInst* call : calls) {
    answer(llvm::cast<llvm::CallInst>(copies[call]), 2);
    answer(call, 1);
  }

  // The shuffle tells ptxas that whole warps go one way, and the assumptions fold the tests for membership.
  entry.getTerminator()->eraseFromParent();
  llvm::IRBuilder<> at(&entry);
  llvm::Value* thread = at.CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  llvm::Value* lead =
      at.CreateIntrinsic(llvm::Intrinsic::nvvm_shfl_sync_idx_i32,
                         {at.getInt32(~0U), thread, at.getInt32(0), at.getInt32(detail::warp_threads - 1)});
  at.CreateCondBr(at.CreateICmpULT(lead, computing), first, producers_first);
  at.SetInsertPoint(first, first->begin());
  at.CreateAssumption(at.CreateICmpULT(thread, computing));
  at.SetInsertPoint(producers_first, producers_first->begin());
  at.CreateAssumption(at.CreateICmpUGE(thread, computing));
}

struct role_copies_pass : llvm::PassInfoMixin<role_copies_pass> {
  llvm::FunctionPassManager simplify;

  static bool isRequired() { return true; }

  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses) {
    llvm::Function* role = module.getFunction(open_role);
    if (role == nullptr) return llvm::PreservedAnalyses::all();
    llvm::MapVector<llvm::Function*, llvm::SmallVector<llvm::CallInst*>> callers;
    for (llvm::User* use : role->users()) {
      auto* call = llvm::cast<llvm::CallInst>(use);
      callers[call->getFunction()].push_back(call);
    }
    auto& of_functions = analyses.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module).getManager();
    for (auto& [function, calls] : callers) {
      if (function->getCallingConv() == llvm::CallingConv::PTX_Kernel && !function->hasOptNone()) {
        copy_for_roles(*function, calls);
        of_functions.invalidate(*function, llvm::PreservedAnalyses::none());
        simplify.run(*function, of_functions);
      } else {
        for (llvm::CallInst* call : calls) answer(call, 0);
      }
    }
    role->eraseFromParent();
    return llvm::PreservedAnalyses::none();
  }
};

}  // namespace

void add_role_copies_passes(llvm::PassBuilder& builder) {
  builder.registerPipelineStartEPCallback([](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) {
    passes.addPass(keep_roles_open_pass());
  });
  builder.registerOptimizerEarlyEPCallback(
      [&builder](llvm::ModulePassManager& passes, llvm::OptimizationLevel level, llvm::ThinOrFullLTOPhase phase) {
        role_copies_pass pass;
        if (level != llvm::OptimizationLevel::O0)
          pass.simplify = builder.buildFunctionSimplificationPipeline(level, phase);
        passes.addPass(std::move(pass));
      });
}

}  // namespace mathdx::plugin
