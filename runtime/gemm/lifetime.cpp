#include "lifetime.hpp"

#include <cstdlib>
#include <mutex>
#include <vector>

namespace mathdx::detail::gemm {
namespace {

std::mutex kept_mutex;
std::vector<std::shared_ptr<const void>>* kept_state = nullptr;
bool is_exiting = false;

// At exit this runs after the handlers of atexit, and in dlclose before them.
[[gnu::destructor]] void free_kept_state() {
  if (!is_exiting) delete kept_state;
}

}  // namespace

void keep_until_unload(std::shared_ptr<const void> state) {
  const std::scoped_lock lock(kept_mutex);
  if (kept_state == nullptr) {
    kept_state = new std::vector<std::shared_ptr<const void>>;
    std::atexit([] { is_exiting = true; });
  }
  kept_state->push_back(std::move(state));
}

}  // namespace mathdx::detail::gemm
