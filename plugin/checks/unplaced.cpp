// [mathdx-unplaced]: only a kernel's own attributes are given shared memory, barriers and a place among its threads.
#include "checks/checks.hpp"
#include "model/kernel.hpp"

namespace mathdx::plugin {
namespace {

bool claims_memory(const event& call) {
  return call.takes_reserved_memory() || call.is_queue() || call.is_pipeline() || call.is("product.turns");
}

// With an exact block, a product's barrier is the block's own.
bool uses_named_barrier(const event& call) {
  if (call.does.needs != callers::product || call.does.orders == ordering::none) return false;
  return call.product->scope == per_block && (call.product->pipelined || !call.product->static_block_dim);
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
    if (uses_named_barrier(call)) judge_barrier(call);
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
    if (!call.takes_reserved_memory()) {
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
                                  "product is none of them; {1}",
                                  name, remedy()));
    }
    if (first_claim_ == nullptr) first_claim_ = &call;
    if (first_claim_->product == call.product) return;
    refuse(call,
           formatv("'{0}' claims the same memory as another product, because neither is an attribute of the kernel; "
                   "make both attributes{1}",
                   name, call.is("product.shared") ? ", or give each its own memory with shared(pointer)" : ""),
           {{first_claim_->location(), "the other product claims it here"}});
  }

  void judge_barrier(const event& call) {
    for (const auto& [product, other] : barriers_) {
      if (product->threads == call.product->threads) continue;
      const bool is_culprit = !kernel_.owns(call.product);
      const event& culprit = is_culprit ? call : *other;
      const event& victim = is_culprit ? *other : call;
      refuse(
          culprit,
          formatv("this product of {0} threads is not the kernel's own, so it shares its barrier with one of {1}; {2}",
                  culprit.product->threads, victim.product->threads, remedy()),
          {{victim.location(), "the other product uses the barrier here"}});
    }
    barriers_.try_emplace(call.product, &call);
  }

  reporter& report_;
  const kernel& kernel_;
  const event* first_claim_ = nullptr;
  llvm::MapVector<const product_facts*, const event*> barriers_;
  llvm::DenseSet<const product_facts*> reported_;
};

}  // namespace

void check_unplaced(reporter& report, const kernel& checked) {
  placement_check check(report, checked);
  for (const event& call : checked.events) {
    if (call.product != nullptr) check.judge(call);
  }
}

}  // namespace mathdx::plugin
