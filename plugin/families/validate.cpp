// Applies their families' rules to a function's attributes, and reports each fault at the token that causes it.
#include "families/validate.hpp"

#include <mathdx/core/precision.hpp>

#include "base/target.hpp"
#include "families/fault_text.hpp"
#include "model/placement.hpp"

namespace mathdx::plugin {
namespace {

// Only a literal or a precision's own name is rewritten: a constant or a template argument may serve other code too.
std::vector<FixItHint> replace_value(const Sema& sema, SourceRange range, detail::fault_argument fix) {
  StringRef text = source_text(sema, range);
  if (fix.word != nullptr) {
    const StringRef last = source_text(sema, range.getEnd());
    const auto is_named = [&](int index) { return last == detail::name_of(static_cast<precision>(index)); };
    if (llvm::none_of(llvm::seq(detail::precision_count), is_named)) return {};
    return {FixItHint::CreateReplacement(range.getEnd(), fix.word)};
  }
  text.consume_front("-");
  if (fix.value == 0 || text.empty() || !llvm::all_of(text, llvm::isDigit)) return {};
  return {FixItHint::CreateReplacement(range, std::to_string(fix.value))};
}

class validator {
 public:
  validator(session& unit, ArrayRef<product> products)
      : unit_(unit), products_(products), instantiations_(unit.report.current_origin().instantiations) {}

  bool keys_pass(architecture sm) {
    for (const product& one : products_) report(one, one.described, one.kind().key_faults(one.described), sm);
    return passed_;
  }

  bool agree(architecture sm) {
    const auto [kind, earlier, later] = place_products(products_, sm).refusal;
    const product& first = products_[earlier];
    const product& one = products_[later];
    if (kind == detail::conflict_kind::block_dims) {
      const SourceRange range = one.block_spelling().value;
      refuse({"block-conflict",
              range.getBegin(),
              formatv("'{0}' asks for a block of {1} and '{2}' for {3}, but a function's {4} share one block", one.name,
                      describe_block(one.kind().threads(one.described, sm).block_dim), first.name,
                      describe_block(first.kind().threads(first.described, sm).block_dim), plural()),
              range,
              {},
              {{first.block_spelling().value.getBegin(), "set it only here, and the others follow"}}});
    } else if (kind == detail::conflict_kind::clusters) {
      const SourceRange range = one.spelling.of("cluster").value;
      refuse({"cluster", range.getBegin(),
              formatv("'{0}' and '{1}' ask for clusters of different sizes, but a kernel's {2} share one launch; "
                      "give both as many blocks, or one of them {3}",
                      one.name, first.name, has_pipeline(one) ? "pipelines" : "queues",
                      has_pipeline(one) ? "{1, 1}" : "1"),
              range});
    } else if (kind == detail::conflict_kind::barriers) {
      const StringRef key = one.kind().facts({one.described, place_products(products_, sm), later}).count_key;
      const SourceRange range = one.spelling.of(key).value;
      refuse({"products-per-block", range.getBegin(),
              formatv("the groups of '{0}' need more named barriers than the kernel has left of its {1}; equal counts "
                      "share theirs, and 1 or a group for each warp would pass",
                      one.name, detail::named_barriers),
              range});
    } else if (kind == detail::conflict_kind::not_alone) {
      refuse({"forms", one.spelling.at,
              formatv("'{0}' has no 'size', so its threads differ between launches and '{1}' cannot share them; give "
                      "'{0}' a size, such as '.size = {{128, 128, 64}'",
                      one.name, first.name)});
    } else if (kind == detail::conflict_kind::beside_pipeline) {
      refuse({"queue", one.spelling.at,
              formatv("the pipeline '{0}' has the block's producer and its cluster, so '{1}' cannot; remove its "
                      "'producer' and 'cluster'",
                      first.name, one.name)});
    } else if (kind == detail::conflict_kind::operations || kind == detail::conflict_kind::pipelines) {
      refuse({"block-conflict", one.spelling.at,
              formatv("a function may have {0} attributes, of which {1} with a pipeline", detail::max_operations,
                      detail::max_pipelines)});
    }
    return passed_;
  }

  bool fits(ArrayRef<architecture> group, bool is_kernel) {
    const detail::kernel_placement placed = place_products(products_, group.front());
    for (const product& one : products_) {
      const description joint = one.kind().in_block(one.described, placed.block);
      if (llvm::any_of(group, [&](architecture sm) { return one.kind().faults_alone(joint, sm).empty(); })) continue;
      report(one, joint, one.kind().faults_alone(joint, group.front()), group.front());
    }
    // The host pass cannot tell which of a group's architectures is built.
    if (passed_ && is_kernel && products_.size() > 1 && group.size() == 1) fit_together(placed);
    return passed_;
  }

 private:
  std::string plural() const {
    const auto nouns = llvm::map_range(products_, [](const product& one) { return one.kind().words.noun; });
    return llvm::all_equal(nouns) ? (*nouns.begin() + "s").str() : "operations";
  }

  void refuse(finding found) {
    llvm::append_range(found.notes, instantiations_);
    unit_.report.error(found);
    passed_ = false;
  }

  void report(const product& one, const description& described, const detail::fault_list& faults, architecture sm) {
    const auto range_of = [&](const detail::fault& fault) {
      return one.spelling.of(fault.place.key).element(fault.place.element);
    };
    for (const detail::fault& fault : faults) {
      // One token can break a rule three times, as `.alignment = 1` does. The strictest fault speaks for all.
      const auto overrules = [&](const detail::fault& other) {
        return StringRef(other.place.key) == fault.place.key && range_of(other) == range_of(fault) &&
               (other.fix.value > fault.fix.value || (other.fix.value == fault.fix.value && &other < &fault));
      };
      if (llvm::any_of(faults, overrules)) continue;
      const SourceRange range = range_of(fault);
      finding found{fault.tag, range.getBegin(), message_of(fault), range};
      found.fixes = replace_value(unit_.sema, range, fault.fix);
      for (const hint& option : one.kind().advise(described, fault, sm)) {
        const key_spelling spelling = one.spelling.of(option.place.key);
        found.notes.push_back({spelling.element(option.place.element).getBegin(), option.message});
      }
      const SourceLocation used_at = one.spelling.of(fault.place.key).used_at;
      if (used_at.isValid()) found.notes.push_back({used_at, "the descriptor is used here"});
      refuse(found);
    }
  }

  void fit_together(const detail::kernel_placement& placed) {
    const architecture sm = placed.block.sm;
    SmallVector<std::string> parts;
    bool has_queue = false, has_groups_in_memory = false;
    for (int i = 0; i < placed.count && passed_; ++i) {
      const product& one = products_[i];
      parts.push_back(formatv("'{0}' {1}", one.name, placed.slots[i].bytes()));
      has_queue |= one.kind().words.attribute == "queue";
      has_groups_in_memory |= llvm::is_contained({"solve", "fft"}, one.kind().words.attribute);
      report(one, one.kind().in_block(one.described, placed.block),
             one.kind().faults_in_kernel({one.described, placed, i}), sm);
    }
    if (!passed_ || placed.refusal.kind != detail::conflict_kind::shared_memory) return;
    const long long total = placed.shared_bytes();
    const SourceRange range = products_.back().spelling.of("size").value;
    refuse({"shared-memory", range.getBegin(),
            formatv("the kernel's {5} need {0} bytes of shared memory ({1}) and {2} has {3}; shrink a tile, or "
                    "{4}",
                    total, llvm::join(parts, " + "), detail::name_of(sm), detail::shared_memory_limit(sm),
                    has_groups_in_memory                    ? "give the block fewer problems or signals"
                    : has_queue                             ? "reserve less with a queue's 'least_depth'"
                    : llvm::all_of(products_, has_pipeline) ? "reserve less with 'pipeline_depth'"
                                                            : "reserve less with 'shared'",
                    plural()),
            range});
  }

  session& unit_;
  ArrayRef<product> products_;
  std::vector<note> instantiations_;
  bool passed_ = true;
};

// Empty if the pass can build for its target. An editor's toolkit need not be the one that will.
std::string target_fault(const session& unit) {
  if (!unit.sema.getLangOpts().CUDAIsDevice) return {};
  const StringRef target = unit.sema.Context.getTargetInfo().getTargetOpts().CPU;
  const std::optional<architecture> sm = device_target(unit.sema);
  if (!sm) {
    return formatv("mathdx needs sm_70 or newer, but the target is {0}; add a flag such as --cuda-gpu-arch=sm_80",
                   target);
  }
  const std::optional<int> toolkit = toolkit_version(unit.sema);
  return unit.generates_code && toolkit ? toolkit_fault(*sm, *toolkit) : std::string();
}

bool knows_target(session& unit, SourceLocation at) {
  const std::string fault = target_fault(unit);
  if (!fault.empty() && !std::exchange(unit.target_is_refused, true)) unit.report.error({"architecture", at, fault});
  return fault.empty();
}

// -Rpass=mathdx, once for each GPU.
void remark_on_plan(session& unit, ArrayRef<product> products, int index) {
  const std::optional<architecture> sm = device_target(unit.sema);
  if (!sm || !unit.report.wants_remarks()) return;
  const product& one = products[index];
  const explanation explained = one.kind().explain({one.described, place_products(products, *sm), index});
  const std::string name = one.name.empty() ? "" : "'" + one.name + "' ";
  const std::string how =
      explained.forms.empty() ? explained.instruction + ", " + explained.resources : "each launch takes one";
  finding found{"", one.spelling.at,
                formatv("{0}({1}) on {2}: {3}", name, explained.subject, detail::name_of(*sm), how)};
  for (const std::string& line : explained.lines_of_forms()) found.notes.push_back({found.at, line});
  if (!explained.passed_over.empty()) found.notes.push_back({found.at, explained.shortfall()});
  unit.report.remark(found);
}

}  // namespace

bool validate(session& unit, ArrayRef<product> products, bool is_kernel) {
  const auto groups = target_groups(unit.sema);
  validator rules(unit, products);
  if (!rules.keys_pass(groups.front().front())) return false;
  if (!llvm::all_of(groups, [&](const auto& group) { return rules.agree(group.front()); })) return false;
  if (!knows_target(unit, products.front().spelling.at)) return false;
  if (!llvm::all_of(groups, [&](const auto& group) { return rules.fits(group, is_kernel); })) return false;
  for (int index = 0; std::cmp_less(index, products.size()); ++index) {
    products[index].kind().warn(unit, products, index);
    remark_on_plan(unit, products, index);
  }
  return true;
}

}  // namespace mathdx::plugin
