#include "tuning_table.hpp"

#include <algorithm>

#include "file_error.hpp"

namespace mathdx::detail {
namespace {

void require_local_gpu(const tuning_file& file, const std::string& path, const std::vector<std::string>& gpus) {
  const auto is_local = [&](const auto& entry) { return std::ranges::find(gpus, entry.first.gpu) != gpus.end(); };
  if (std::ranges::any_of(file.places, is_local)) return;
  refuse_file(path, " was tuned on another GPU (", file.places.begin()->first.gpu, "), not on this one (", gpus.front(),
              ")");
}

}  // namespace

bool tuning_table::is_empty() const {
  const std::scoped_lock lock(mutex_);
  return choices_.empty();
}

std::string tuning_table::find(const tuning_key& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = choices_.find(key);
  return found == choices_.end() ? std::string() : found->second.configuration;
}

void tuning_table::remember(const tuning_key& key, const std::string& configuration) {
  const std::scoped_lock lock(mutex_);
  choice& own = choices_[key];
  own = {configuration, {}, file_clock_now(), own.made && own.saved_in.empty() ? own.predecessor : own.configuration};
  ++generation_;
}

void tuning_table::clear() {
  const std::scoped_lock lock(mutex_);
  choices_.clear();
  ++generation_;
}

// Returns how many of this process's own choices gave way to the file's.
int tuning_table::add_choices(const choice_map& choices, tuning_file& file, const std::filesystem::path& path) {
  int yielded = 0;
  for (const auto& [key, ours] : choices) {
    const auto place = file.places.find(key);
    tuning_line* const theirs = place != file.places.end() ? &file.lines[place->second] : nullptr;
    const bool is_unsaved = ours.made && !ours.saved_in.contains(path);
    if (theirs != nullptr && (!is_unsaved || theirs->configuration == ours.configuration)) continue;
    if (theirs == nullptr || !theirs->fault.empty()) {
      file.lines.push_back(make_tuning_line(key, ours.configuration));
    } else if (theirs->configuration == ours.predecessor || file.changed < *ours.made) {
      *theirs = make_tuning_line(key, ours.configuration);
    } else {
      // A line that another writer may have set since ours was made is not known to be older.
      ++yielded;
    }
  }
  return yielded;
}

// A message has little room, so it gives the first few.
std::string tuning_table::describe_unused_lines(const std::vector<tuning_line>& lines, const std::string& path) const {
  constexpr int most_described = 4;
  constexpr std::size_t longest_fault = 300;
  std::string described;
  int count = 0;
  for (std::size_t place = 0; place < lines.size(); ++place) {
    const std::string& fault = lines[place].fault;
    if (fault.empty() || ++count > most_described) continue;
    described +=
        text_of(count > 1 ? "\n" : "", path, ": line ", place + 1, " is not used: ", fault.substr(0, longest_fault));
  }
  if (count <= most_described) return described;
  return text_of(described, "\nnor are ", count - most_described, " more", more_lines_);
}

std::string tuning_table::save(const std::string& path) {
  // Other threads go on finding choices while this one waits for the file.
  const std::scoped_lock one_saver(savers_);
  choice_map saved;
  std::filesystem::path target;
  int yielded = 0;
  const auto written = update_tuning_file(path, parse_, [&](tuning_file& file, const std::filesystem::path& real) {
    const std::scoped_lock lock(mutex_);
    saved = choices_;
    target = real;
    yielded = add_choices(saved, file, target);
  });
  const std::scoped_lock lock(mutex_);
  for (auto& [key, own] : choices_) {
    const auto then = saved.find(key);
    if (own.made && then != saved.end() && then->second.made == own.made) own.saved_in.insert(target);
  }
  std::string unused = describe_unused_lines(written, path);
  if (yielded == 0) return unused;
  return text_of(path, " has changed since the tuning, and keeps its own choice for ", yielded, " of the problems",
                 unused.empty() ? "" : "\n", unused);
}

std::string tuning_table::load(const std::string& path, std::vector<std::string> (*local_gpus)()) {
  const tuning_file file = read_tuning_file(path, parse_);
  if (std::ranges::none_of(file.lines, &tuning_line::frames_the_file)) {
    refuse_file(path, " is no tuning file: it is empty");
  }
  if (!file.places.empty()) require_local_gpu(file, path, local_gpus());
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, place] : file.places) {
    // A faulty configuration is there for the plan's note, and displaces no choice from elsewhere.
    const tuning_line& line = file.lines[place];
    const auto [known, is_new] = choices_.try_emplace(key);
    if (is_new || line.fault.empty() || known->second.loaded_from == path) known->second = {line.configuration, path};
  }
  ++generation_;
  return describe_unused_lines(file.lines, path);
}

}  // namespace mathdx::detail
