// A pipelined kernel begins by waiting for the kernel before it, but that orders only ordinary loads. ptxas moves the
// others above the wait, and their caches may keep old values. So this makes loads ordinary where it can, and tells
// `launch`, through the kernel's probe, whether all of them are.
#include "frontend/link/early_start.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

#include <mathdx/abi/kernel_flags.hpp>

#include "frontend/link/assembly.hpp"

namespace mathdx::plugin {
namespace {

// Those of a kernel and of all that it calls.
std::vector<llvm::Instruction*> reachable_instructions(llvm::Function& kernel) {
  std::vector<llvm::Instruction*> found;
  llvm::SetVector<llvm::Function*> functions;
  functions.insert(&kernel);
  for (std::size_t next = 0; next < functions.size(); ++next) {
    for (llvm::Instruction& each : llvm::instructions(*functions[next])) {
      found.push_back(&each);
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&each);
      if (call != nullptr && call->getCalledFunction() != nullptr) functions.insert(call->getCalledFunction());
    }
  }
  return found;
}

bool is_the_wait(const llvm::Instruction* instruction) { return is_assembly_with(instruction, "griddepcontrol.wait"); }

// Such as a __constant__ variable, which an earlier kernel can write through its address.
bool names_writable_constant(const llvm::Value* value) {
  if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(value)) {
    constexpr unsigned constant_space = 4;
    return (variable->isConstant() || variable->getAddressSpace() == constant_space) &&
           !variable->hasDefinitiveInitializer();
  }
  const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(value);
  return expression != nullptr && llvm::any_of(expression->operand_values(), names_writable_constant);
}

// In PTX, or in the name of an intrinsic.
bool names_unordered_load(llvm::StringRef text) {
  const auto is_of_word = [](char letter) { return llvm::isAlnum(letter) || letter == '_'; };
  while (!text.empty()) {
    const llvm::StringRef word = text.take_while(is_of_word);
    if (llvm::is_contained({"nc", "ldu", "tex", "tld4", "suld", "const", "call"}, word)) return true;
    text = text.drop_front(word.size()).drop_until(is_of_word);
  }
  return false;
}

bool may_pass_the_wait(const llvm::Instruction* instruction) {
  if (llvm::any_of(instruction->operand_values(), names_writable_constant)) return true;
  if (const llvm::InlineAsm* assembly = assembly_of(instruction)) {
    const llvm::StringRef text = assembly->getAsmString();
    return names_unordered_load(text) || (text.contains('[') && !assembly->hasSideEffects());
  }
  const auto* call = llvm::dyn_cast<llvm::CallBase>(instruction);
  if (call == nullptr) return false;
  const llvm::Function* callee = call->getCalledFunction();
  if (callee == nullptr) return true;
  if (callee->isIntrinsic()) return names_unordered_load(callee->getName());
  return callee->isDeclaration() && callee->getName() != "vprintf" && callee->getName() != "__assertfail";
}

// Returns whether the kernel waits, and reads nothing before that.
bool order_loads(llvm::Function& kernel) {
  const std::vector<llvm::Instruction*> code = reachable_instructions(kernel);
  if (llvm::none_of(code, is_the_wait)) return false;
  // The optimiser has had the use of these two. The back end would turn them into ld.global.nc.
  for (llvm::Argument& parameter : kernel.args()) parameter.removeAttr(llvm::Attribute::NoAlias);
  for (llvm::Instruction* each : code) each->setMetadata(llvm::LLVMContext::MD_invariant_load, nullptr);
  return llvm::none_of(code, may_pass_the_wait);
}

bool takes_over_the_wait(const llvm::Instruction* instruction) {
  return is_assembly_with(instruction, "mathdx takes over the wait");
}

// Shared and local memory are the block's own, and parameters never change.
bool is_own_memory(const llvm::Value* pointer) {
  constexpr unsigned shared_space = 3;
  const llvm::Value* const object = llvm::getUnderlyingObject(pointer, 0);
  const auto* parameter = llvm::dyn_cast<llvm::Argument>(object);
  return object->getType()->getPointerAddressSpace() == shared_space || llvm::isa<llvm::AllocaInst>(object) ||
         (parameter != nullptr && parameter->hasByValAttr());
}

bool may_touch_global_memory(const llvm::Instruction& each) {
  if (const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&each)) return !is_own_memory(pointer);
  if (const llvm::InlineAsm* assembly = assembly_of(&each)) {
    const llvm::StringRef text = assembly->getAsmString();
    const bool is_one_move = text.starts_with("mov.u32") && text.count(';') == 1;
    return !is_one_move && !text.starts_with("{ mathdx_");
  }
  if (const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&each)) {
    if (intrinsic->isAssumeLikeIntrinsic() || intrinsic->getIntrinsicID() == llvm::Intrinsic::nvvm_bar_warp_sync ||
        intrinsic->getIntrinsicID() == llvm::Intrinsic::trap)
      return false;
  }
  return each.mayReadOrWriteMemory() || llvm::isa<llvm::ReturnInst>(each);
}

// The one place at which all paths from `wait` take it over before they touch global memory, or null.
llvm::Instruction* find_takeover(llvm::Instruction& wait) {
  llvm::SetVector<llvm::Instruction*> starts;
  starts.insert(wait.getNextNode());
  llvm::Instruction* found = nullptr;
  for (std::size_t next = 0; next < starts.size(); ++next) {
    llvm::Instruction* each = starts[next];
    while (!takes_over_the_wait(each) && !may_touch_global_memory(*each) && !each->isTerminator())
      each = each->getNextNode();
    if (takes_over_the_wait(each) && (found == nullptr || found == each)) {
      found = each;
    } else if (takes_over_the_wait(each) || may_touch_global_memory(*each)) {
      return nullptr;
    } else {
      for (llvm::BasicBlock* successor : llvm::successors(each)) starts.insert(&successor->front());
    }
  }
  return found;
}

// A pipeline that is the first to touch global memory waits only once it has set itself up.
void defer_wait(llvm::Function& kernel) {
  const auto code = llvm::make_pointer_range(kernel.getEntryBlock());
  const auto wait = llvm::find_if(code, is_the_wait);
  llvm::Instruction* const takeover = wait != code.end() ? find_takeover(**wait) : nullptr;
  if (takeover == nullptr) return;
  (*wait)->eraseFromParent();
  llvm::BasicBlock* const block = takeover->getParent();
  const auto returns_here = [&](llvm::BasicBlock* next) { return llvm::is_contained(llvm::depth_first(next), block); };
  if (llvm::none_of(llvm::successors(block), returns_here))
    takeover->replaceAllUsesWith(llvm::ConstantInt::get(takeover->getType(), 1));
}

// Calls visit(probe, kernel) for the probes of first words. An annotation holds its function, its text, a file, a line
// and its arguments.
template <class Visit>
void for_each_probe(llvm::Module& module, Visit visit) {
  const llvm::GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations");
  if (annotations == nullptr) return;
  for (const llvm::Value* each : annotations->getInitializer()->operand_values()) {
    const auto* annotation = llvm::cast<llvm::Constant>(each);
    llvm::StringRef text;
    if (!llvm::getConstantStringInfo(annotation->getOperand(1), text) || text != "mathdx probe") continue;
    const llvm::Constant* arguments =
        llvm::cast<llvm::GlobalVariable>(annotation->getOperand(4)->stripPointerCasts())->getInitializer();
    if (!arguments->getAggregateElement(1U)->isNullValue()) continue;
    visit(*llvm::cast<llvm::Function>(annotation->getOperand(0)->stripPointerCasts()),
          arguments->getAggregateElement(0U)->stripPointerCasts());
  }
}

struct early_start_pass : llvm::PassInfoMixin<early_start_pass> {
  static bool isRequired() { return true; }

  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
    if (!module.getTargetTriple().isNVPTX()) return llvm::PreservedAnalyses::all();
    // Also kernels that this file does not launch, since the linker may prefer their copies to another file's.
    llvm::SmallPtrSet<const llvm::Value*, 16> ordered;
    for (llvm::Function& function : module) {
      if (function.getCallingConv() != llvm::CallingConv::PTX_Kernel || !order_loads(function)) continue;
      ordered.insert(&function);
      defer_wait(function);
    }
    for_each_probe(module, [&](llvm::Function& probe, const llvm::Value* kernel) {
      if (!ordered.contains(kernel)) return;
      const std::uint64_t word = probe.getFnAttributeAsParsedInteger("nvvm.maxntid") - 1;
      probe.addFnAttr("nvvm.maxntid", std::to_string(1 + (word | detail::starts_early)));
    });
    return llvm::PreservedAnalyses::none();
  }
};

}  // namespace

void add_early_start_pass(llvm::PassBuilder& builder) {
  builder.registerOptimizerLastEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/, llvm::ThinOrFullLTOPhase /*phase*/) {
        passes.addPass(early_start_pass());
      });
}

}  // namespace mathdx::plugin
