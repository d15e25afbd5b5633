// [mathdx-lost-edge]: a tensor variable remembers how much of it a copy filled from inside a matrix, but its copies do
// not learn that. A reduction of their product would count the padding.
#include "checks/checks.hpp"
#include "model/kernel.hpp"

namespace mathdx::plugin {
namespace {

struct fill {
  const event* call;
  const argument* destination;
};

// Of one tensor's memory. Beyond a few, the rest are not looked at and nothing is reported.
using fills = SmallVector<fill, 2>;
constexpr std::size_t most_fills = 8;

const ParmVarDecl* as_parameter(const term* address) {
  return address->is(term_kind::object) ? dyn_cast_or_null<ParmVarDecl>(address->declaration) : nullptr;
}

bool is_copy(const term* address) {
  const auto* field = dyn_cast_or_null<FieldDecl>(address->declaration);
  return as_parameter(address) != nullptr || (field != nullptr && field->getParent()->isLambda());
}

// A helper's parameter has ended with the helper, and gave nothing back.
bool ended_before(const term* address, const event& later) {
  const ParmVarDecl* parameter = as_parameter(address);
  const auto* helper = parameter != nullptr ? dyn_cast<FunctionDecl>(parameter->getDeclContext()) : nullptr;
  if (helper == nullptr || !helper->getReturnType()->isVoidType()) return false;
  for (const event* call = &later; call != nullptr; call = call->owner->caller) {
    if (call->owner->function == helper) return false;
  }
  return true;
}

// A fill from a matrix, if `operand` can know of none of its memory's fills.
const fill* unknown_fill(const event& product, const argument& operand, ArrayRef<fill> all) {
  const term* root = operand.address != nullptr ? root_of(operand.address) : nullptr;
  if (root == nullptr || !root->is(term_kind::object) || root->number != 0 || all.size() > most_fills) return nullptr;
  if (root->declaration == nullptr && !is_copy(operand.address)) return nullptr;
  const fill* lost = nullptr;
  for (const fill& one : all) {
    const term* filled = one.destination->address;
    if (filled == nullptr || filled == operand.address) return nullptr;
    // A variable that is made after the fill may be a copy of the one that was filled.
    if (root->id >= one.call->first_term && !ended_before(filled, product)) return nullptr;
    if (one.call->arguments[0].value->is(term_kind::matrix_tile) && (is_copy(filled) || is_copy(operand.address)))
      lost = &one;
  }
  return lost;
}

// Tensors that are made from one pointer or array, at any offset.
const term* memory_of(const argument& tensor) {
  const term* whole = whole_behind(tensor.value);
  return root_of(whole)->is(term_kind::reserved) ? whole : root_of(whole);
}

// Nothing remembers the edge of a temporary. Zeros often do no harm, so this is only a warning.
void check_temporary_fills(reporter& report, const kernel& checked, const event& product, const event& reduction,
                           llvm::DenseMap<const term*, fill>& of_temporaries) {
  for (const unsigned which : {0U, 1U}) {
    const argument& operand = product.arguments[which];
    if (operand.kind != "tensor" || reduction.is(which == 0 ? "accumulator.reduce_rows" : "accumulator.reduce_cols"))
      continue;
    const fill lost = of_temporaries.lookup(memory_of(operand));
    if (lost.call == nullptr) continue;
    of_temporaries.erase(memory_of(operand));
    report.device_warning(checked.finding_at(
        lost.call->owner, lost.destination->written, "lost-edge",
        formatv(
            "a temporary tensor is filled here, so the product does not learn where the matrix ends and '{0}' counts "
            "the padding; fill a variable and pass that to execute, or pass padded_view if zeros do no harm",
            reduction.name()),
        {note{product.location(), "the product reads it here"}}));
  }
}

}  // namespace

void check_lost_edge(reporter& report, const kernel& checked) {
  llvm::DenseMap<const term*, fills> filled;
  llvm::DenseMap<const void*, const event*> reduced;  // by the accumulator's address, and by the call that made it
  llvm::DenseMap<const term*, fill> of_temporaries;   // by memory_of; empty if a padded_view shows it to be meant
  const auto mark_reduced = [&](const argument& values, const event* reduction) {
    if (values.address != nullptr) reduced[values.address] = reduction;
    if (values.value->source != nullptr) reduced[values.value->source] = reduction;
  };
  for (const event& call : checked.events) {
    if (call.is("padded_view")) {
      of_temporaries[memory_of(call.arguments[0])] = {};
    } else if (call.is({"copy", "product.copy", "copy_fragment", "accumulator.store", "clear"})) {
      const argument& destination = call.arguments[call.is({"accumulator.store", "clear"}) ? 0 : 1];
      filled[destination.value].push_back({&call, &destination});
      if (call.is({"copy", "product.copy"}) && call.arguments[0].value->is(term_kind::matrix_tile) &&
          destination.written->IgnoreImplicit()->isPRValue())
        of_temporaries.try_emplace(memory_of(destination), fill{&call, &destination});
    } else if (call.is_reduction() || call.is({"accumulator.for_each", "accumulator.fold_into"})) {
      mark_reduced(call.object, &call);
    }
  }
  for (const event& call : llvm::reverse(checked.events)) {
    if (call.is("accumulator.map") && reduced.contains(&call)) mark_reduced(call.object, reduced.lookup(&call));
  }
  for (const event& call : checked.events) {
    if (reduced.empty() || !call.is_execute()) continue;
    const bool adds = call.arguments.size() > 2 && call.arguments[2].is_registers();
    const event* reduction = adds ? reduced.lookup(call.arguments[2].address) : reduced.lookup(&call);
    if (reduction == nullptr || reduction->index < call.index) continue;
    check_temporary_fills(report, checked, call, *reduction, of_temporaries);
    for (const argument& operand : ArrayRef(call.arguments).take_front(2)) {
      const auto known = filled.find(operand.value);
      const fill* lost =
          operand.kind == "tensor" && known != filled.end() ? unknown_fill(call, operand, known->second) : nullptr;
      if (lost == nullptr) continue;
      const bool blames_fill = is_copy(lost->destination->address);
      const event& blamed = blames_fill ? *lost->call : call;
      const Expr* copy = blames_fill ? lost->destination->written : operand.written;
      report.error_unless_silenced(checked.finding_at(
          blamed.owner, copy, "lost-edge",
          formatv("{0} is a copy of the tensor, so the product does not learn where the matrix ends and '{1}' would "
                  "count the padding; pass or capture the tensor by reference",
                  checked.quoted(copy, "this"), reduction->name()),
          {blames_fill ? note{call.location(), "the product reads another variable here"}
                       : note{lost->call->location(), "another variable is filled here"}}));
      break;
    }
  }
}

}  // namespace mathdx::plugin
