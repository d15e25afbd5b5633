// What the plugin knows about one translation unit.
#include "model/session.hpp"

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

session::session(Sema& actions, family_list known, reporting_options options)
    : sema(actions), families(known), report(actions, std::move(options)) {
  const std::scoped_lock lock(live().mutex);
  live().sessions[&sema] = this;
}

session::~session() {
  const std::scoped_lock lock(live().mutex);
  std::erase_if(live().sessions, [this](const auto& known) { return known.second == this; });
}

const resolution* session::products_of(const FunctionDecl* function) const {
  return functions.lookup(function->getDefinition());
}

session* session::of(const Sema& actions) {
  const std::scoped_lock lock(live().mutex);
  const auto found = live().sessions.find(&actions);
  return found != live().sessions.end() ? found->second : nullptr;
}

}  // namespace mathdx::plugin
