#include "tuning.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include "lifetime.hpp"
#include "tuning_line.hpp"

namespace mathdx::detail::gemm {
namespace {

struct choice {
  std::string configuration;
  std::string loaded_from{};
  // The rest is for a choice that this process made.
  std::optional<instant> made{};
  std::string predecessor{};  // the configuration that had been loaded or saved before
  std::set<std::filesystem::path> saved_in{};
};

using tuning_table = std::map<tuning_key, choice>;

struct remembered_choices {
  std::mutex mutex;
  std::mutex savers;
  tuning_table table;
  std::atomic<std::uint64_t> generation = 0;
};

remembered_choices& remembered() {
  static auto& choices = until_unload(new remembered_choices);
  return choices;
}

template <class Change>
void change_table(Change change) {
  const std::scoped_lock lock(remembered().mutex);
  change(remembered().table);
  ++remembered().generation;
}

void require_local_gpu(const tuning_file& file, const std::string& path) {
  if (file.places.empty()) return;
  int count = 0;
  require(cudaGetDeviceCount(&count), "count the devices");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const std::string& here = gpu_at(ordinal).key;
    if (std::ranges::any_of(file.places, [&](const auto& entry) { return entry.first.gpu == here; })) return;
  }
  fail(MATHDX_GEMM_BAD_FILE, path, " was tuned on another GPU (", file.places.begin()->first.gpu,
       "), not on this one (", current_gpu().key, ")");
}

// A line that another writer may have set since ours was made is not known to be older.
bool is_newer(const choice& ours, const tuning_line& theirs, instant file_changed) {
  return theirs.configuration == ours.predecessor || file_changed < *ours.made;
}

// Returns how many of this process's own choices gave way to the file's.
int add_choices(const tuning_table& table, tuning_file& file, const std::filesystem::path& path) {
  int yielded = 0;
  for (const auto& [key, ours] : table) {
    const auto place = file.places.find(key);
    tuning_line* const theirs = place != file.places.end() ? &file.lines[place->second] : nullptr;
    const bool is_unsaved = ours.made && !ours.saved_in.contains(path);
    if (theirs != nullptr && (!is_unsaved || theirs->configuration == ours.configuration)) continue;
    if (theirs == nullptr || !theirs->fault.empty()) {
      file.lines.push_back(make_tuning_line(key, ours.configuration));
    } else if (is_newer(ours, *theirs, file.changed)) {
      *theirs = make_tuning_line(key, ours.configuration);
    } else {
      ++yielded;
    }
  }
  return yielded;
}

// A message has little room, so it gives the first few.
std::string describe_unused_lines(const std::vector<tuning_line>& lines, const std::string& path) {
  constexpr int most_described = 4;
  constexpr std::size_t longest_fault = 300;
  std::string described;
  int count = 0;
  for (std::size_t place = 0; place < lines.size(); ++place) {
    const std::string& fault = lines[place].fault;
    if (fault.empty() || ++count > most_described) continue;
    described +=
        concat(count > 1 ? "\n" : "", path, ": line ", place + 1, " is not used: ", fault.substr(0, longest_fault));
  }
  if (count <= most_described) return described;
  return concat(described, "\nnor are ", count - most_described, " more, which mathdx_gemm_check_tuning lists");
}

}  // namespace

std::string find_tuning(const setting& where) {
  const std::scoped_lock lock(remembered().mutex);
  const tuning_table& table = remembered().table;
  if (table.empty()) return {};
  const auto found = table.find({where.device->key, key_of(where.task)});
  return found == table.end() ? std::string() : found->second.configuration;
}

void remember_tuning(const setting& where, const std::string& configuration) {
  change_table([&](tuning_table& table) {
    choice& own = table[{where.device->key, key_of(where.task)}];
    own = {configuration, {}, file_clock_now(), own.made && own.saved_in.empty() ? own.predecessor : own.configuration};
  });
}

std::uint64_t tuning_generation() { return remembered().generation; }

std::string save_tuning(const std::string& path) {
  // Other threads go on planning while this one waits for the file.
  const std::scoped_lock one_saver(remembered().savers);
  tuning_table saved;
  std::filesystem::path target;
  int yielded = 0;
  const auto written =
      update_tuning_file(path, parse_tuning_line, [&](tuning_file& file, const std::filesystem::path& real) {
        const std::scoped_lock lock(remembered().mutex);
        saved = remembered().table;
        target = real;
        yielded = add_choices(saved, file, target);
      });
  const std::scoped_lock lock(remembered().mutex);
  for (auto& [key, own] : remembered().table) {
    const auto then = saved.find(key);
    if (own.made && then != saved.end() && then->second.made == own.made) own.saved_in.insert(target);
  }
  std::string unused = describe_unused_lines(written, path);
  if (yielded == 0) return unused;
  return concat(path, " has changed since the tuning, and keeps its own choice for ", yielded, " of the problems",
                unused.empty() ? "" : "\n", unused);
}

std::string load_tuning(const std::string& path) {
  const tuning_file file = read_tuning_file(path, parse_tuning_line);
  if (std::ranges::none_of(file.lines, &tuning_line::frames_the_file)) {
    fail(MATHDX_GEMM_BAD_FILE, path, " is no tuning file: it is empty");
  }
  require_local_gpu(file, path);
  change_table([&](tuning_table& table) {
    for (const auto& [key, place] : file.places) {
      // A faulty configuration is there for the plan's note, and displaces no choice from elsewhere.
      const tuning_line& line = file.lines[place];
      const auto [known, is_new] = table.try_emplace(key);
      if (is_new || line.fault.empty() || known->second.loaded_from == path) known->second = {line.configuration, path};
    }
  });
  return describe_unused_lines(file.lines, path);
}

void check_tuning(const std::string& path, mathdx_gemm_unused_line report, void* context) {
  std::int64_t number = 0;
  for (const tuning_line& line : read_tuning_file(path, parse_tuning_line).lines) {
    ++number;
    if (!line.fault.empty()) report(number, line.fault.c_str(), context);
  }
}

void clear_tuning() {
  change_table([](tuning_table& table) { table.clear(); });
}

}  // namespace mathdx::detail::gemm
