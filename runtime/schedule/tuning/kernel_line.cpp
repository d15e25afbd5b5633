#include "kernel_line.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "choice_line.hpp"
#include "file_error.hpp"

namespace mathdx::detail {
namespace {

// In the order of their values.
constexpr std::string_view schedule_names[] = {"cooperative", "ping_pong"};
constexpr std::string_view splitting_names[] = {"last_wave", "every_tile", "in_cluster", "stream_k"};
constexpr std::string_view broadcast_names[] = {"none", "a", "b", "both"};

// Each setting is taken once, and what is left over is the next reader's.
class setting_list {
 public:
  explicit setting_list(word_span words) : words_(words.begin(), words.end()) {}

  word_span rest() const { return words_; }

  // Empty if it is absent, and may be.
  std::string_view take(std::string_view name, bool is_required) {
    const auto found = std::ranges::find(words_, name, name_in);
    if (found == words_.end()) {
      if (is_required) refuse_file("it lacks its ", name, "=");
      return {};
    }
    const std::string_view word = *found;
    words_.erase(found);
    if (std::ranges::find(words_, name, name_in) != words_.end()) refuse_file(name, " is given twice");
    if (!is_setting(word) || value_in(word).empty()) refuse_file(name, " has no value");
    return value_in(word);
  }

  // As in 128x64x64. An absent setting leaves them as they are.
  template <class... Numbers>
  void take_numbers(std::string_view name, bool is_required, Numbers&... numbers) {
    const std::string_view value = take(name, is_required);
    if (value.empty()) return;
    const char* next = value.data();
    const char* const end = next + value.size();
    const auto read = [&](auto& number) {
      const bool is_first = next == value.data();
      if (!is_first && (next == end || *next != 'x')) return false;
      const auto [stop, error] = std::from_chars(is_first ? next : next + 1, end, number);
      next = stop;
      return error == std::errc{} && number >= 0;
    };
    if ((read(numbers) && ...) && next == end) return;
    if (sizeof...(numbers) == 1) refuse_file(name, " is '", value, "', but must be a count");
    refuse_file(name, " is '", value, "', but must be ", sizeof...(numbers), " counts with x between them");
  }

  // The first if it is absent.
  std::size_t take_one_of(std::string_view name, word_span names) {
    const std::string_view value = take(name, false);
    if (value.empty()) return 0;
    const auto found = std::ranges::find(names, value);
    if (found == names.end()) refuse_file(name, " is '", value, "', but must be one of: ", with_spaces(names));
    return found - names.begin();
  }

 private:
  std::vector<std::string_view> words_;
};

kernel_problem take_problem(setting_list& settings) {
  kernel_problem problem{std::string(settings.take("kernel", true))};
  problem_size& size = problem.size;
  settings.take_numbers("size", true, size.m, size.n, size.k);
  settings.take_numbers("batches", false, size.batches);
  settings.take_numbers("groups", false, size.groups);
  const std::size_t broadcast = settings.take_one_of("broadcast", broadcast_names);
  size.is_broadcast = {(broadcast & 1) != 0, (broadcast & 2) != 0};
  settings.take_numbers("multiprocessors", false, problem.multiprocessors);
  settings.take_numbers("grid", false, problem.grid);
  return problem;
}

named_choice take_choice(setting_list settings) {
  named_choice choice;
  settings.take_numbers("form", true, choice.tile.m, choice.tile.n, choice.tile.k);
  choice.schedule = static_cast<tile_schedule>(settings.take_one_of("schedule", schedule_names));
  settings.take_numbers("cluster", false, choice.cluster.m, choice.cluster.n);
  settings.take_numbers("split_k", false, choice.splits);
  const auto is_extent = [](int blocks) { return blocks == 1 || blocks == 2 || blocks == 4; };
  if (!is_extent(choice.cluster.m) || !is_extent(choice.cluster.n))
    refuse_file("each extent of cluster must be 1, 2 or 4");
  if (choice.splits == 0) refuse_file("split_k is 0, but must be at least 1");
  const auto splitting = static_cast<split_kind>(settings.take_one_of("splitting", splitting_names));
  if (choice.splits > 1) choice.splitting = splitting;
  if (!settings.rest().empty()) refuse_file("'", settings.rest().front(), "' is no setting of a kernel's");
  return choice;
}

void read_kernel_settings(word_span words, std::optional<std::string>& problem, std::string& configuration) {
  setting_list settings(words);
  problem = spelling_of(take_problem(settings));
  configuration = with_spaces(settings.rest());
  take_choice(settings);
}

// A launch that meets a new problem spells it, so this is faster than a stream.
void add_numbers(std::string& text, std::string_view name, std::initializer_list<long long> numbers) {
  text.append(text.empty() ? "" : " ").append(name);
  char before = '=';
  for (const long long each : numbers) {
    text += std::exchange(before, 'x');
    text += std::to_string(each);
  }
}

}  // namespace

named_choice name_choice(const operation_plan& form, const pipeline_choices& choices) {
  return {form.tile, form.alternates() ? ping_pong : cooperative, choices.cluster, choices.splits,
          choices.splits > 1 ? choices.splitting : split_kind::last_wave};
}

std::string spelling_of(const kernel_problem& problem) {
  const problem_size& size = problem.size;
  std::string text = "kernel=" + problem.kernel;
  add_numbers(text, "size", {size.m, size.n, size.k});
  if (size.batches != 1) add_numbers(text, "batches", {size.batches});
  if (size.groups != 0) add_numbers(text, "groups", {size.groups});
  const int broadcast = (size.is_broadcast.a ? 1 : 0) + (size.is_broadcast.b ? 2 : 0);
  if (broadcast != 0 && (size.batches > 1 || size.groups > 0))
    text.append(" broadcast=").append(broadcast_names[broadcast]);
  if (problem.multiprocessors != 0) add_numbers(text, "multiprocessors", {problem.multiprocessors});
  if (problem.grid != 0) add_numbers(text, "grid", {problem.grid});
  return text;
}

std::string spelling_of(const named_choice& choice) {
  std::string text;
  add_numbers(text, "form", {choice.tile.m, choice.tile.n, choice.tile.k});
  text.append(" schedule=").append(schedule_names[static_cast<int>(choice.schedule)]);
  add_numbers(text, "cluster", {choice.cluster.m, choice.cluster.n});
  add_numbers(text, "split_k", {choice.splits});
  if (choice.splits > 1) text.append(" splitting=").append(splitting_names[static_cast<int>(choice.splitting)]);
  return text;
}

std::optional<named_choice> parse_choice(std::string_view text) {
  try {
    return take_choice(setting_list(words_of(text)));
  } catch (const file_error&) {
    return std::nullopt;
  }
}

tuning_line parse_kernel_line(std::string_view text) {
  return parse_choice_line(text, line_owner::kernel, read_kernel_settings);
}

}  // namespace mathdx::detail
