#include "objects.hpp"

#include <mutex>
#include <unordered_map>

#include "configuration.hpp"
#include "lifetime.hpp"

namespace mathdx::detail::gemm {
namespace {

// Handles are serial numbers, so that one which was destroyed never names a later object.
struct registry {
  std::mutex mutex;
  std::mutex writers;
  std::unordered_map<mathdx_gemm_object, std::shared_ptr<const object>> objects;
  std::uintptr_t latest = 0x6d6d0000;

  auto find(mathdx_gemm_object handle, const char* name) {
    const auto found = objects.find(handle);
    if (found != objects.end()) return found;
    if (handle == nullptr) refuse(name, " is a null handle");
    refuse(name, " is ", handle, ", which is no object of this library, or one that was destroyed");
  }
};

registry& live() {
  static auto& all = until_unload(new registry);
  return all;
}

// Calls use(attributes), which may change them in a description.
template <class Use>
void with_attributes(object& owner, Use use) {
  const auto visit = [&](auto& typed) {
    if constexpr (requires { attributes_for(typed); }) {
      auto derived = attributes_for(typed);
      use(attributes_of(derived));
    } else {
      use(attributes_of(typed));
    }
  };
  std::visit(visit, owner);
}

}  // namespace

const char* kind_of_object(std::size_t index) {
  static constexpr const char* kinds[] = {"an operation", "a layout", "a preference", "a plan", "an algorithm"};
  return kinds[index];
}

mathdx_gemm_object add_object(object made) {
  auto shared = std::make_shared<const object>(std::move(made));
  const std::scoped_lock lock(live().mutex);
  auto* const handle = reinterpret_cast<mathdx_gemm_object>(++live().latest);
  live().objects.emplace(handle, std::move(shared));
  return handle;
}

void remove_object(mathdx_gemm_object handle) {
  const std::scoped_lock lock(live().mutex);
  live().objects.erase(live().find(handle, "the object"));
}

void replace_object(mathdx_gemm_object handle, object changed) {
  auto shared = std::make_shared<const object>(std::move(changed));
  const std::scoped_lock lock(live().mutex);
  live().find(handle, "the object")->second.swap(shared);
}

std::shared_ptr<const object> find_object(mathdx_gemm_object handle, const char* name) {
  const std::scoped_lock lock(live().mutex);
  return live().find(handle, name)->second;
}

std::vector<attribute> list_attributes(mathdx_gemm_object handle) {
  object copy = *find_object(handle, "the object");
  std::vector<attribute> listed;
  with_attributes(copy, [&](const std::vector<attribute*>& all) {
    for (const attribute* each : all) listed.push_back(*each);
  });
  return listed;
}

attribute read_attribute(mathdx_gemm_object handle, const char* name) {
  if (name == nullptr) refuse("the attribute's name is a null pointer");
  object copy = *find_object(handle, "the object");
  attribute found;
  with_attributes(copy, [&](const auto& all) { found = find_attribute(all, name, kind_of_object(copy.index())); });
  return found;
}

void write_attribute(mathdx_gemm_object handle, const char* name, const std::function<void(attribute&)>& set) {
  if (name == nullptr) refuse("the attribute's name is a null pointer");
  const std::scoped_lock lock(live().writers);
  object copy = *find_object(handle, "the object");
  with_attributes(copy, [&](const auto& all) {
    attribute& changed = find_attribute(all, name, kind_of_object(copy.index()));
    if (!changed.writable) refuse(changed.name, " of ", kind_of_object(copy.index()), " can only be read");
    set(changed);
    if (auto* const chosen = std::get_if<algorithm>(&copy)) *chosen = reconfigured(*chosen, changed);
  });
  replace_object(handle, std::move(copy));
}

}  // namespace mathdx::detail::gemm
