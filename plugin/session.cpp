// What the plugin knows about one translation unit.
#include "session.hpp"

#include <mutex>

namespace mathdx::plugin {
namespace {

struct registry {
  std::mutex mutex;
  std::map<const Sema*, session*> sessions;
};

registry& live() {
  static registry all;
  return all;
}

}  // namespace

session::session(Sema& actions, llvm::StringSet<> silenced) : sema(actions), report(actions, std::move(silenced)) {
  const std::scoped_lock lock(live().mutex);
  live().sessions[&sema] = this;
}

session::~session() {
  const std::scoped_lock lock(live().mutex);
  std::erase_if(live().sessions, [this](const auto& known) { return known.second == this; });
}

session* session::of(const Sema& actions) {
  const std::scoped_lock lock(live().mutex);
  const auto found = live().sessions.find(&actions);
  return found != live().sessions.end() ? found->second : nullptr;
}

}  // namespace mathdx::plugin
