// What the rows share whose operations work in shared memory of their own, by groups of threads: solvers and FFTs.
#pragma once

#include <mathdx/kernel/common_rules.hpp>

#include "families/family_of.hpp"

namespace mathdx::plugin {

template <class Descriptor>
class group_family : public family_of<Descriptor> {
 public:
  using family_of<Descriptor>::family_of;

  description in_block(const description& described, const detail::block_plan& block) const final {
    if (this->threads(described, block.sm).block_dim == block.dim) return described;
    return this->pack(detail::with_block_dim(this->unpack(described), block.dim));
  }
  // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): the noun is a whole literal
  detail::fault_list faults_alone(const description& described, architecture sm) const final {
    return detail::find_faults_up_to(this->unpack(described), this->key_faults(described), this->words.noun.data(), sm);
  }
  // Beside a pipeline or a producer, a thread has fewer registers.
  detail::fault_list faults_in_kernel(const placed_operation& placed) const final {
    detail::fault_list faults;
    const detail::block_plan& block = placed.kernel.block;
    if (const long long needed = this->registers_needed(placed); needed > block.registers) {
      faults.add({"registers",
                  {"size"},
                  "the %0 needs %1 registers, but on %2 the kernel's %3 threads have %4 each; give it a smaller size",
                  {this->words.noun.data(), needed, detail::name_of(block.sm), block.launch_threads, block.registers}});
    }
    return faults;
  }
  // NOLINTEND(bugprone-suspicious-stringview-data-usage)
  std::vector<hint> advise(const description& /*described*/, const detail::fault& /*fault*/,
                           architecture /*sm*/) const final {
    return {};
  }
  std::optional<finding> signature_fault(Sema& /*sema*/, const FunctionDecl* function,
                                         const description& /*described*/) const final {
    return finding{"signature", function->getLocation(),
                   this->written() + " needs a function with a body, and a name to use in it"};
  }

 protected:
  static product_facts facts_of_group(const placed_operation& placed, const detail::group_plan& group,
                                      StringRef count_key, StringRef index_call) {
    const detail::block_plan& block = placed.kernel.block;
    return {.count_key = count_key,
            .index_call = index_call,
            .scope = group.scope,
            .block = block.dim,
            .threads = group.threads,
            .launch_threads = block.launch_threads,
            .consumers = block.consumers,
            .first_barrier = group.first_barrier,
            .static_block_dim = block.is_exact && !block.is_pipelined && !block.has_producer,
            .works_in_shared_memory = placed.kernel.slots[placed.index].bytes() > 0};
  }

  static std::string name_of_values(detail::format kind) {
    return std::string(kind.complex ? "complex " : "") + detail::name_of(kind.part);
  }
  static std::string counted(int count, StringRef noun) {
    return formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
  }
};

}  // namespace mathdx::plugin
