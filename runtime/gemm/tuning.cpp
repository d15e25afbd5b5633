#include "tuning.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "tuning_file.hpp"

namespace mathdx::detail::gemm {
namespace {

struct remembered_choices {
  std::mutex mutex;
  tuning_table table;
  std::atomic<std::uint64_t> generation = 0;
};

// Never destroyed, so that calls at exit work.
remembered_choices& remembered() {
  static auto* const choices = new remembered_choices;
  return *choices;
}

template <class Change>
void change_table(Change change) {
  const std::scoped_lock lock(remembered().mutex);
  change(remembered().table);
  ++remembered().generation;
}

void require_local_gpu(const tuning_table& table, const std::string& path) {
  int count = 0;
  require(cudaGetDeviceCount(&count), "count the devices");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const std::string& here = gpu_at(ordinal).key;
    if (std::ranges::any_of(table, [&](const auto& entry) { return entry.first.first == here; })) return;
  }
  if (table.empty()) return;
  fail(MATHDX_GEMM_BAD_FILE, path, " was tuned on another GPU (", table.begin()->first.first, "), not on this one (",
       current_gpu().key, ")");
}

}  // namespace

std::string find_tuning(const setting& where) {
  const std::scoped_lock lock(remembered().mutex);
  const tuning_table& table = remembered().table;
  if (table.empty()) return {};
  const auto found = table.find({where.device->key, key_of(where.task)});
  return found == table.end() ? std::string() : found->second;
}

void remember_tuning(const setting& where, const std::string& configuration) {
  change_table([&](tuning_table& table) { table[{where.device->key, key_of(where.task)}] = configuration; });
}

std::uint64_t tuning_generation() { return remembered().generation; }

void save_tuning(const std::string& path) {
  std::unique_lock lock(remembered().mutex);
  tuning_table copy = remembered().table;
  lock.unlock();
  add_to_tuning_file(path, std::move(copy));
}

void load_tuning(const std::string& path) {
  tuning_table loaded = read_tuning_file(path);
  require_local_gpu(loaded, path);
  change_table([&](tuning_table& table) {
    loaded.merge(table);
    table = std::move(loaded);
  });
}

void clear_tuning() {
  change_table([](tuning_table& table) { table.clear(); });
}

}  // namespace mathdx::detail::gemm
