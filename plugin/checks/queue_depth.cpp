// [mathdx-queue-depth]: a push to a full queue traps, and so does a read or pop of a tile that is not there.
#include "checks/checks.hpp"
#include "model/labels.hpp"
#include "model/passage.hpp"

namespace mathdx::plugin {
namespace {

// These keep the cost of a call constant. Beyond them, queues go uncounted.
constexpr std::size_t most_queues = 8;
constexpr std::size_t most_uses = 64;

struct queue_use {
  const event* call;
  const event* maker;  // null if the call may change any queue
  bool is_certain;     // it happens exactly once
};

using queue_uses = SmallVector<queue_use, 0>;
using uses_by_helper = llvm::DenseMap<const invocation*, queue_uses>;

queue_uses uses_at(const event& call, const uses_by_helper& helpers) {
  // The destructor of a temporary queue changes no other.
  const auto* temporary = dyn_cast_or_null<CXXBindTemporaryExpr>(call.at);
  if (temporary != nullptr && kind_of(temporary->getType()) == "queue") return {};
  if (call.does.orders == ordering::products) return {{&call, nullptr, false}};
  if (call.is({"queue.push", "queue.front", "queue.at", "queue.pop"})) {
    const term* queue = call.object.value;
    const bool is_known = queue->is(term_kind::result) && queue->source->is_queue();
    return {{&call, is_known ? queue->source : nullptr, is_known}};
  }
  queue_uses found;
  for (const invocation* callee : call.runs) {
    for (queue_use one : helpers.lookup(callee)) {
      // The library may call a functor any number of times.
      one.is_certain &= call.is("helper");
      found.push_back(one);
    }
  }
  return found;
}

// Behind the oldest tile. One that is unknown counts as the oldest.
long long place_asked(const event& call) {
  return call.is("queue.at") && call.arguments[0].value->is(term_kind::constant) ? call.arguments[0].value->number : 0;
}

// Counts the tiles in the queues that one invocation makes, for as long as their numbers are known.
class tile_counter {
 public:
  tile_counter(reporter& report, const kernel& checked) : report_(report), kernel_(checked) {}

  // Gives what the invocation does to its callers' queues.
  queue_uses follow(const invocation& body, const uses_by_helper& helpers) {
    passage since_entry;
    for (const CFGBlock* block : body.order) {
      since_entry.enter(body, block);
      for (counted_queue& queue : queues_) queue.since_made.enter(body, block);
      for (const event* call : body[block].events) {
        ++kernel_.work;
        if (call->is_queue() && call->product != nullptr && queues_.size() < most_queues) queues_.push_back({call});
        for (queue_use one : uses_at(*call, helpers)) {
          llvm::erase_if(queues_, [&](counted_queue& queue) { return !count(queue, one, *call); });
          one.is_certain &= since_entry.is_certain();
          if (one.maker == nullptr || one.maker->owner != &body) expose(one);
        }
      }
      since_entry.leave(body, block);
      for (counted_queue& queue : queues_) queue.since_made.leave(body, block);
    }
    return std::move(exposed_);
  }

 private:
  struct counted_queue {
    const event* maker;
    int tiles = 0;
    passage since_made{};
  };

  void expose(const queue_use& use) {
    if (!exposed_.empty() && exposed_.back().maker == nullptr) return;
    exposed_.push_back(exposed_.size() < most_uses ? use : queue_use{use.call, nullptr, false});
  }

  // Whether the number is still known.
  bool count(counted_queue& queue, const queue_use& use, const event& through) {
    if (use.maker != queue.maker) return use.maker != nullptr;
    const bool pushes = use.call->is("queue.push");
    const bool only_reads = use.call->is({"queue.front", "queue.at"});
    if (!use.is_certain || !queue.since_made.is_certain()) return only_reads;
    const long long ahead = place_asked(*use.call);
    if (pushes ? queue.tiles == queue.maker->product->queue_depth : ahead < 0 || ahead >= queue.tiles) {
      report_trap(queue, *use.call, through);
      return false;
    }
    if (!only_reads) queue.tiles += pushes ? 1 : -1;
    return true;
  }

  void report_trap(const counted_queue& queue, const event& call, const event& through) {
    std::vector<note> notes;
    if (&through != &call) notes.push_back({call.location(), "the call leads here"});
    notes.push_back({queue.maker->location(), "the queue is made here"});
    const std::string name = kernel_.quoted(call.object.written, "the queue");
    const std::string message =
        call.is("queue.push")
            ? formatv("{0} already holds {1} tiles, so 'push' would trap; pop one first, or raise '{2}'", name,
                      queue.tiles, queue.maker->product->is_queue ? "depth" : "pipeline_depth")
                  .str()
        : queue.tiles > 0 ? formatv("the tiles of {0} are 0 to {1}, so 'at({2})' would trap", name, queue.tiles - 1,
                                    place_asked(call))
                                .str()
                          : formatv("{0} is empty, so '{1}' would trap; push a tile first", name, call.name()).str();
    report_.error_unless_silenced(kernel_.finding_at(through, "queue-depth", message, notes));
  }

  reporter& report_;
  const kernel& kernel_;
  SmallVector<counted_queue, 2> queues_;
  queue_uses exposed_;
};

}  // namespace

void check_queue_depth(reporter& report, const kernel& checked) {
  if (llvm::none_of(checked.events, [](const event& call) { return call.is_queue(); })) return;
  uses_by_helper helpers;
  for (const invocation* body : checked.callees_first) {
    queue_uses exposed = tile_counter(report, checked).follow(*body, helpers);
    helpers[body] = std::move(exposed);
  }
}

}  // namespace mathdx::plugin
