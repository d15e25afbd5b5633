// [mathdx-unplaced]: only a kernel's own attributes are given shared memory, barriers and a place among its threads.
#include <mathdx/kernel/placement.hpp>

#include "checks/checks.hpp"
#include "model/intrinsics.hpp"
#include "model/kernel.hpp"

namespace mathdx::plugin {
namespace {

bool claims_memory(const event& call) {
  return call.takes_reserved_memory() || call.is_queue() || call.is_pipeline() || call.is("product.turns") ||
         call.works_in_shared_memory();
}

// Some of the library's barriers, each for so many threads.
struct barrier_range {
  int first = 0, count = 0, threads = 0;

  int end() const { return first + count; }
  bool collides_with(const barrier_range& other) const {
    return first < other.end() && other.first < end() && (first != other.first || threads != other.threads);
  }
};

barrier_range barriers_of(const event& call) {
  const product_facts& product = *call.product;
  if (call.does.needs != callers::product || call.does.orders == ordering::none) return {};
  if (call.is("product.turns") && product.first_turn != 0)
    return {product.first_turn, product.block_threads() / detail::warpgroup_threads, 2 * detail::warpgroup_threads};
  if (product.first_barrier != 0)
    return {product.first_barrier, product.consumers * product.block_threads() / product.threads, product.threads};
  // With an exact block, a product's barrier is the block's own.
  const bool fills_block =
      product.static_block_dim && !product.pipelined && product.launch_threads == product.block_threads();
  if (product.scope != per_block || product.has_groups() || fills_block) return {};
  return {0, product.consumers, product.threads};
}

class placement_check {
 public:
  placement_check(reporter& report, const kernel& checked) : report_(report), kernel_(checked) {}

  void judge(const event& call) {
    if (reported_.contains(call.product)) return;
    if (claims_memory(call) && call.is_of_device_function) return refuse_in_device_function(call);
    // Who calls a __device__ function is unknown, and may be the kernel whose product this is.
    if (!kernel_.is_global()) return;
    const bool is_placed = kernel_.owns(call.product);
    if (claims_memory(call) && !is_placed) judge_claim(call);
    if (!is_placed && call.owner->is_ping_pong() &&
        (call.does.needs == callers::product || call.is({"accumulator.store", "accumulator.axpby", "copy_fragment"}))) {
      refuse(call,
             formatv("'{0}' of a product that is not the kernel's own counts threads from the first, but two groups "
                     "run a ping_pong epilogue in turn; {1}",
                     call.name(), remedy()),
             {{call.owner->epilogue->location(), "the epilogue is passed here"}});
    }
    if (barriers_of(call).count > 0) judge_barrier(call);
  }

  // Once all calls of products have been judged. The library counts down from the last barrier.
  void judge_users_barrier(const event& call) {
    const long long number = constant_barrier_in(call.at, kernel_.function->getASTContext());
    const event* deepest = nullptr;
    for (const auto& [key, use] : barriers_) {
      if (deepest == nullptr || barriers_of(*use).end() > barriers_of(*deepest).end()) deepest = use;
    }
    const int lowest = detail::named_barriers - (deepest == nullptr ? 0 : barriers_of(*deepest).end());
    const auto has_it = [&](const auto& use) {
      const barrier_range range = barriers_of(*use.second);
      return number >= detail::named_barriers - range.end() && number < detail::named_barriers - range.first;
    };
    const auto* owner = llvm::find_if(barriers_, has_it);
    if (owner == barriers_.end()) return;
    report_.error_unless_silenced(kernel_.finding_at(
        call, "unplaced",
        formatv("barrier {0} is the library's, which has those from {1} up; {2}", number, lowest,
                lowest > 1 ? "number yours from 1 to " + std::to_string(lowest - 1) : "use fewer 'products_per_block'"),
        {{owner->second->location(), "the library uses it here"}}));
  }

 private:
  std::string remedy() const {
    const bool is_alone = !kernel_.own_products.empty() && kernel_.own_products.front()->has_forms;
    return std::string(is_alone ? "give the pipeline a 'size', make this" : "make it") +
           " an attribute of the kernel, and pass that to its helpers";
  }

  void refuse(const event& call, std::string message, std::vector<note> notes = {}) {
    if (!reported_.insert(call.product).second) return;
    report_.error_unless_silenced(kernel_.finding_at(call, "unplaced", std::move(message), std::move(notes)));
  }

  void refuse_in_device_function(const event& call) {
    const std::string product = kernel_.spelling(call.object.written, "mm");
    if (!call.takes_reserved_memory() || call.product->works_in_shared_memory) {
      return refuse(call, formatv("only a kernel's own attributes have memory and barriers for '{0}', and '{1}' is a "
                                  "__device__ function's; {2}",
                                  call.name(), product, remedy()));
    }
    reported_.insert(call.product);
    report_.error(kernel_.finding_at(
        call, "shared",
        formatv("only a kernel reserves shared memory; pass this function a pointer, and call {0}.shared(pointer)",
                product)));
  }

  // A kernel with no attribute has nothing for one product to collide with.
  void judge_claim(const event& call) {
    const std::string name = call.is("product.shared") ? "shared()" : call.name();
    if (call.is_pipeline() || !kernel_.own_products.empty()) {
      return refuse(call, formatv("only a kernel's own attributes have memory and barriers for '{0}', and this "
                                  "{2} is none of them; {1}",
                                  name, remedy(), call.product->noun));
    }
    if (first_claim_ == nullptr) first_claim_ = &call;
    if (first_claim_->product == call.product) return;
    refuse(call,
           formatv("'{0}' claims the same memory as another product, because neither is an attribute of the kernel; "
                   "make both attributes{1}",
                   name,
                   call.is("product.shared") && !call.product->works_in_shared_memory
                       ? ", or give each its own memory with shared(pointer)"
                       : ""),
           {{first_claim_->location(), "the other product claims it here"}});
  }

  void judge_barrier(const event& call) {
    for (const auto& [key, other] : barriers_) {
      if (!barriers_of(call).collides_with(barriers_of(*other))) continue;
      if (kernel_.owns(call.product) && kernel_.owns(other->product)) continue;
      const bool is_culprit = !kernel_.owns(call.product);
      const event& culprit = is_culprit ? call : *other;
      const event& victim = is_culprit ? *other : call;
      refuse(
          culprit,
          formatv("this product of {0} threads is not the kernel's own, so it shares its barrier with one of {1}; {2}",
                  culprit.product->threads, victim.product->threads, remedy()),
          {{victim.location(), "the other product uses the barrier here"}});
    }
    barriers_.try_emplace({call.product, barriers_of(call).first}, &call);
  }

  reporter& report_;
  const kernel& kernel_;
  const event* first_claim_ = nullptr;
  llvm::MapVector<std::pair<const product_facts*, int>, const event*> barriers_;  // by the first of a range
  llvm::DenseSet<const product_facts*> reported_;
};

}  // namespace

void check_unplaced(reporter& report, const kernel& checked) {
  placement_check check(report, checked);
  for (const event& call : checked.events) {
    if (call.product != nullptr) check.judge(call);
  }
  for (const event& call : checked.events) {
    if (call.product == nullptr) check.judge_users_barrier(call);
  }
}

}  // namespace mathdx::plugin
