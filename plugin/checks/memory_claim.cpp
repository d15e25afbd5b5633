// [mathdx-memory-claim]: a product has one place in shared memory, and two things that are alive at once claim it.
// A wait for the cluster beside a live tile is found the same way, under [mathdx-divergent-cluster].
#include "checks/checks.hpp"
#include "model/calls.hpp"
#include "model/kernel.hpp"

namespace mathdx::plugin {
namespace {

// Claims that differ in nothing that matters are kept once, so these lists stay short.
using claims = SmallVector<const event*, 2>;
constexpr std::size_t most_claims = 32;

bool is_claim(const event& call) {
  if (call.is_of_device_function) return false;
  return call.is_queue() || call.takes_reserved_memory() || (call.is_pipeline() && call.owner->epilogue == nullptr);
}

// get_tile can be given memory.
const term* own_memory(const event& call) {
  return call.is("product.get_tile") && call.arguments[1].is_memory() ? call.arguments[1].value : nullptr;
}

bool share_memory(const event& x, const event& y) {
  if (x.product != y.product || own_memory(x) != own_memory(y)) return false;
  if (x.is_pipeline() || y.is_pipeline()) return true;
  return x.is_queue() && y.is_queue() ? x.is(y.does.label) : x.is_queue() || y.is_queue();
}

// The blocks of a live tile answer each other at every step. One that waits for the cluster elsewhere answers no more.
bool share_cluster(const event& alive, const event& call) {
  return alive.takes_tile_in_cluster() && call.waits_for_cluster();
}

bool may_meet_claim(const event& call) { return is_claim(call) || call.waits_for_cluster(); }

void add_claim(claims& known, const event* claim) {
  const auto is_alike = [&](const event* other) {
    return other->product == claim->product && other->is(claim->does.label) && own_memory(*other) == own_memory(*claim);
  };
  if (known.size() < most_claims && llvm::none_of(known, is_alike)) known.push_back(claim);
}

std::string name_of_claim(const event& claim) { return claim.is("product.shared") ? "shared()" : claim.name(); }

void report_claim(reporter& report, const kernel& checked, const event& through, const event& claim,
                  const event& alive) {
  std::vector<note> notes;
  if (&through != &claim) notes.push_back({claim.location(), "the call leads here"});
  if (!share_memory(alive, claim)) {
    notes.push_back({alive.location(), "the live tile is taken here"});
    return report.error_unless_silenced(checked.finding_at(
        through, "divergent-cluster",
        formatv("{0} waits for the cluster while a tile with a cluster is alive, which can leave its blocks waiting "
                "for each other; end that tile's scope first, or give its product '.cluster = {{1, 1}'",
                claim.is_pipeline() ? "'" + claim.name() + "'" : "this barrier"),
        notes));
  }
  notes.push_back({alive.location(), "the memory is claimed here"});
  report.error_unless_silenced(checked.finding_at(
      through, "memory-claim",
      formatv("'{0}' claims shared memory that an earlier '{1}' of this {2} still holds; end that one's scope first, "
              "or give the kernel a second attribute",
              name_of_claim(claim), name_of_claim(alive), claim.product->noun),
      notes));
}

// A variable holds its claim to the end of its scope, so the syntax tells all.
void follow_scopes(reporter& report, const kernel& checked, const invocation& body,
                   const llvm::DenseMap<const invocation*, claims>& made_by) {
  llvm::DenseMap<const Stmt*, const event*> calls;
  llvm::DenseMap<const Stmt*, const event*> held_after;  // by the variable's initialiser
  for (const event* call : body.events) {
    if (!call->is("bind")) {
      if (may_meet_claim(*call) || !call->runs.empty()) calls[call->at] = call;
      continue;
    }
    const event* source =
        call->object.value->source != nullptr ? call->object.value->source : calls.lookup(call->object.written);
    if (call->variable != nullptr && source != nullptr && is_claim(*source))
      held_after[call->variable->getInit()] = source;
  }
  if (held_after.empty()) return;

  claims alive;
  SmallVector<std::size_t> scopes;
  const auto opens_scope = [](const Stmt* statement) {
    return isa<CompoundStmt, IfStmt, ForStmt, WhileStmt, SwitchStmt, CXXForRangeStmt>(statement);
  };
  const auto judge = [&](const event& through, const event* claim) {
    const auto* other = llvm::find_if(
        alive, [&](const event* one) { return share_memory(*one, *claim) || share_cluster(*one, *claim); });
    if (other != alive.end()) report_claim(report, checked, through, *claim, **other);
    return other != alive.end();
  };
  for_each_statement(
      body.function->getBody(),
      [&](const Stmt* statement) {
        ++checked.work;
        if (opens_scope(statement)) scopes.push_back(alive.size());
      },
      [&](const Stmt* statement) {
        if (const event* call = calls.lookup(statement)) {
          if (may_meet_claim(*call)) judge(*call, call);
          for (const invocation* callee : call->runs) {
            for (const event* one : made_by.lookup(callee)) {
              if (judge(*call, one)) break;
            }
          }
        }
        if (const event* claim = held_after.lookup(statement)) add_claim(alive, claim);
        if (opens_scope(statement)) alive.truncate(scopes.pop_back_val());
      });
}

}  // namespace

void check_memory_claim(reporter& report, const kernel& checked) {
  bool has_stages = false;
  for (const event& call : checked.events) {
    has_stages |= call.is_queue() || call.is("product.get_tile");
    if (!call.is_pipeline() || call.owner->epilogue == nullptr) continue;
    report.error_unless_silenced(checked.finding_at(
        call, "memory-claim",
        formatv("'{0}' needs the whole block and stages of its own, so it cannot run in an epilogue; give the kernel a "
                "second attribute without a pipeline, and use its queues or execute",
                call.name()),
        {{call.owner->epilogue->location(), "the epilogue is passed here"}}));
  }
  if (!has_stages) return;

  llvm::DenseMap<const invocation*, claims> made_by;
  for (const invocation* body : checked.callees_first) {
    claims made;
    for (const event* call : body->events) {
      ++checked.work;
      if (may_meet_claim(*call)) add_claim(made, call);
      for (const invocation* callee : call->runs) {
        for (const event* one : made_by.lookup(callee)) add_claim(made, one);
      }
    }
    if (!made.empty()) follow_scopes(report, checked, *body, made_by);
    made_by[body] = made;
  }
}

}  // namespace mathdx::plugin
