// [mathdx-divergent-call]: a call that a group of threads must make together is made by some, or with other tensors.
#include <mathdx/core/architecture.hpp>

#include "checks/checks.hpp"
#include "model/arrivals.hpp"
#include "model/rounds.hpp"

namespace mathdx::plugin {
namespace {

// Each costs a search for its cause.
constexpr std::size_t most_causes = 20;

bool is_collective(const event& call) {
  // In an epilogue, [mathdx-epilogue-barrier] refuses the whole block's calls.
  if (call.does.needs == callers::block) return call.owner->epilogue == nullptr;
  return call.does.needs == callers::product && call.product != nullptr && call.product->threads > 1;
}

bool is_barrier(const event& call) {
  return call.is({"block_barrier", "copy_wait", "product.sync", "product.copy_wait"});
}

// All threads must give the call the same.
bool is_common(const event& call, const argument& one) {
  return one.is_memory() || (call.is("product.factor") && one.written->getType()->isIntegerType());
}

StringRef callers_of(const event& call) {
  return call.does.needs == callers::product && !call.needs_producer() ? call.product->callers() : "block";
}

class divergence {
 public:
  divergence(reporter& report, const kernel& checked) : report_(report), kernel_(checked) {}

  void check_conditions(trial tried) {
    thread_values values(kernel_, tried);
    const arrivals found(kernel_, values, false,
                         [](const event& call) { return is_collective(call) || is_barrier(call); });
    // Whole warps may meet at a barrier, or share a call's work, from different branches.
    llvm::DenseMap<std::pair<const void*, const product_facts*>, llvm::BitVector> in_some_branch;
    const auto key_of = [](const event& call) {
      return is_barrier(call) ? std::pair<const void*, const product_facts*>()
                              : std::pair<const void*, const product_facts*>(call.does.label.data(), call.product);
    };
    for (const arrival& one : found.all()) {
      if (!one.lanes.all() && first_split(*one.call, one.lanes, values)) in_some_branch[key_of(*one.call)] |= one.lanes;
    }
    for (const arrival& one : found.all()) {
      const event& call = *one.call;
      const std::optional<split> parted =
          is_collective(call) && !one.lanes.all() ? first_split(call, one.lanes, values) : std::nullopt;
      if (!parted || searches_ == most_causes || judged_.contains(&call)) continue;
      if (!splits_a_warp(one.lanes) && !first_split(call, in_some_branch[key_of(call)], values)) continue;
      judged_.insert(&call);
      ++searches_;
      const Expr* cause = found.cause(one, *parted);
      if (cause != nullptr && !causes_.insert(cause).second) continue;
      report_condition(found.shown(one), call, cause, *parted, !tried.guess && kernel_.widest_product != nullptr);
    }
  }

  // As where each row of a larger block expects a product of its own.
  void check_members() {
    if (kernel_.widest_product == nullptr || !kernel_.is_global()) return;
    thread_values values(kernel_, {});
    const arrivals found(kernel_, values, false,
                         [](const event& call) { return call.is_execute() && is_collective(call); });
    llvm::MapVector<const product_facts*, const arrival*> of_outsiders;
    llvm::DenseSet<const product_facts*> is_run;
    for (const arrival& one : found.all()) {
      if (one.lanes.none()) continue;
      if (one.lanes.find_first() < groups_of(*one.call, values).second) is_run.insert(one.call->product);
      of_outsiders.try_emplace(one.call->product, &one);
    }
    for (const auto& [product, at] : of_outsiders) {
      if (is_run.contains(product)) continue;
      report_.error_unless_silenced(kernel_.finding_at(
          found.shown(*at), "divergent-call",
          formatv("the product runs on the block's first {0} threads, but none of them reaches '{1}'; for several "
                  "products in a block, give '.products_per_block', and choose by product_index()",
                  product->block_threads(), at->call->name())));
    }
  }

  void check_rounds() {
    if (kernel_.widest_product == nullptr) return;
    const std::vector<repeated_call> repeated = calls_in_every_round(kernel_, is_collective);
    if (repeated.empty()) return;
    llvm::DenseMap<const event*, SmallVector<const repeated_call*, 1>> by_call;
    for (const repeated_call& one : repeated) by_call[one.through].push_back(&one);
    thread_values values(kernel_, {});
    const arrivals found(kernel_, values, false, [&](const event& call) { return by_call.contains(&call); });
    for (const arrival& at : found.all()) {
      for (const repeated_call* one : by_call[at.call]) {
        if (!judged_.contains(one->call)) judge_rounds(*one, at.lanes, values);
      }
    }
  }

  void check_tensors() {
    const auto takes_own_tensor = [](const event& call) {
      return is_collective(call) && llvm::any_of(call.arguments, [&](const argument& one) {
               return is_common(call, one) && (one.value->depends & depends_on::thread) != 0;
             });
    };
    if (kernel_.widest_product == nullptr || llvm::none_of(kernel_.events, takes_own_tensor)) return;
    thread_values values(kernel_, {});
    std::deque<thread_values> trials;
    for (int guess = 0; guess < trial::count; ++guess) trials.emplace_back(kernel_, trial{guess});
    const arrivals found(kernel_, values, false, takes_own_tensor);
    for (const arrival& one : found.all()) {
      for (const argument& tensor : one.call->arguments) {
        if (!is_common(*one.call, tensor) || !values.differs_by_lane(tensor.value) || judged_.contains(one.call))
          continue;
        const std::optional<split> parted = first_difference(one, tensor.value, values, trials);
        if (parted) return report_tensor(*one.call, tensor, *parted);
      }
    }
  }

 private:
  // The groups that make the call: how many threads each has, and all of them.
  std::pair<int, int> groups_of(const event& call, const thread_values& values) const {
    if (call.needs_producer()) return {values.threads_in_block(), values.threads_in_block()};
    if (call.does.needs == callers::product) {
      return {call.product->threads, call.product->block_threads() * call.owner->groups()};
    }
    // The hardware does not wait for warps that have left, so those beyond the products' may.
    const product_facts* widest = kernel_.widest_product;
    const int threads = is_barrier(call) && widest != nullptr ? widest->block_threads() : values.threads_in_block();
    return {threads, threads};
  }

  std::optional<split> first_split(const event& call, const llvm::BitVector& lanes, const thread_values& values) const {
    const auto [each, all] = groups_of(call, values);
    for (int first = 0; first < all; first += each) {
      if (const auto found = split_within(lanes, first, first + each)) return found;
    }
    return std::nullopt;
  }

  void judge_rounds(const repeated_call& repeated, const llvm::BitVector& lanes, thread_values& values) {
    const event& call = *repeated.call;
    const auto [each, all] = groups_of(call, values);
    for (int lane = 0; lane < std::min(all, values.lanes()); ++lane) {
      const int first = lane - lane % each;
      const std::optional<long long> usual = rounds_of(*repeated.loop, values, first);
      const std::optional<long long> own = rounds_of(*repeated.loop, values, lane);
      if (!lanes.test(first) || !lanes.test(lane) || !usual || !own || *usual == *own) continue;
      judged_.insert(&call);
      std::vector<note> notes;
      if (repeated.through != &call) notes.push_back({call.location(), "the call leads here"});
      notes.push_back({repeated.loop->statement->getCond()->getBeginLoc(),
                       formatv("this gives thread {0} {1} rounds, and thread {2} {3}", first, *usual, lane, *own)});
      return report_.error_unless_silenced(kernel_.finding_at(
          *repeated.through, "divergent-call",
          formatv("all threads of the {0} must call '{1}' together, but some leave this loop sooner; give it the same "
                  "bounds in all of them, and guard the loads and stores instead",
                  callers_of(call), call.name()),
          notes));
    }
  }

  static bool splits_a_warp(const llvm::BitVector& lanes) {
    for (int first = 0; std::cmp_less(first, lanes.size()); first += detail::warp_threads) {
      if (split_within(lanes, first, first + detail::warp_threads)) return true;
    }
    return false;
  }

  // Whatever the values that are unknown here.
  std::optional<split> first_difference(const arrival& at, const term* tensor, const thread_values& values,
                                        std::deque<thread_values>& trials) const {
    const auto [each, all] = groups_of(*at.call, values);
    // Further rows of threads sit out of a block's one product, so tensors of their own would go unused.
    const bool is_alone = at.call->does.needs == callers::product && each == all;
    for (int lane = 0; lane < values.lanes(); ++lane) {
      if (lane >= all && !(is_alone && is_extra(lane))) continue;
      const int first = lane >= all ? lane % kernel_.widest_product->block_threads() : lane - lane % each;
      const auto differs = [&](thread_values& tried) {
        const long long x = tried.at(tensor, first);
        const long long y = tried.at(tensor, lane);
        return x != y && x != thread_values::unknown && y != thread_values::unknown;
      };
      if (at.lanes.test(first) && at.lanes.test(lane) && llvm::all_of(trials, differs)) return split{first, lane};
    }
    return std::nullopt;
  }

  bool is_extra(int thread) const {
    return !kernel_.has_exact_block && kernel_.widest_product != nullptr &&
           thread >= kernel_.widest_product->block_threads();
  }

  void report_condition(const event& shown, const event& call, const Expr* cause, split parted, bool is_sure) {
    const auto [low, high] = std::minmax(parted.arrives, parted.stays_away);
    std::vector<note> notes;
    if (&shown != &call) notes.push_back({call.location(), "the call leads here"});
    if (cause != nullptr) {
      notes.push_back({cause->getBeginLoc(),
                       formatv("this {0} between threads {1} and {2}{3}", is_sure ? "differs" : "can differ", low, high,
                               is_extra(high) ? " of a launch with a larger block"
                               : call.needs_producer() && high >= call.product->threads ? ", which is the producer's"
                                                                                        : "")});
    }
    const finding found =
        kernel_.finding_at(shown, "divergent-call",
                           formatv("all threads of the {0} must call '{1}' together, but only some {2} it; {3}",
                                   callers_of(call), call.name(), is_sure ? "reach" : "may reach",
                                   call.is("copy") && is_extra(high)
                                       ? "use mm.copy, which only the product's threads share"
                                       : "move the call out of the condition, and guard the loads and stores instead"),
                           notes);
    is_sure ? report_.error_unless_silenced(found) : report_.device_warning(found);
  }

  void report_tensor(const event& call, const argument& tensor, split parted) {
    report_.error_unless_silenced(kernel_.finding_at(
        call.owner, tensor.written, "divergent-call",
        formatv("all threads of the {0} must give '{1}' the same {7}, but {2} differs between threads {3} and "
                "{4}{5}; {6}",
                callers_of(call), call.name(), kernel_.quoted(tensor.written, "this one"), parted.arrives,
                parted.stays_away, is_extra(parted.stays_away) ? " of a launch with a larger block" : "",
                remedy_for_tensors(call, is_extra(parted.stays_away)), tensor.is_memory() ? "tensors" : "size")));
  }

  std::string remedy_for_tensors(const event& call, bool is_of_extra_threads) const {
    const bool is_of_block = call.does.needs == callers::block;
    const product_facts& product = *(is_of_block ? kernel_.widest_product : call.product);
    if (!product.has_groups() && product.scope == per_block) {
      return formatv("for several {0}s in a block, give '.{1}', {2}", product.count_key.split('_').first.drop_back(),
                     product.count_key,
                     is_of_extra_threads ? "and for one '.static_block_dim'" : "or else give each a block");
    }
    if (is_of_block) return "use mm.copy, which each product's threads share";
    return formatv("choose it by {0}{1}()", product.noun == "product" ? "mm." : "", product.index_call);
  }

  reporter& report_;
  const kernel& kernel_;
  llvm::DenseSet<const event*> judged_;
  llvm::DenseSet<const Expr*> causes_;
  std::size_t searches_ = 0;
};

}  // namespace

void check_divergent_call(reporter& report, const kernel& checked) {
  divergence judge(report, checked);
  if (branches_on(checked, depends_on::thread)) {
    judge.check_conditions({});
    judge.check_members();
  }
  judge.check_rounds();
  judge.check_tensors();
  // What depends on run-time values may never happen, so it gets a warning.
  if (!branches_on(checked, depends_on::thread, depends_on::run_time)) return;
  for (int guess = 0; guess < trial::count; ++guess) judge.check_conditions({guess, /*of_conditions=*/true});
}

}  // namespace mathdx::plugin
