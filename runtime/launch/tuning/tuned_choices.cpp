#include "tuned_choices.hpp"

#include <algorithm>

#include <mathdx/launch/tuning_runtime.hpp>

#include "../../schedule/tuning/tuning_table.hpp"
#include "../memo.hpp"
#include "names.hpp"
#include "thrown_status.hpp"

namespace mathdx::detail {
namespace {

constinit memo<const kernel_facts*, kernel_names> known_names;

// It has no destructor, so that launches from other destructors still work.
tuning_table& kernel_table() {
  static auto* const table = new tuning_table(parse_kernel_line, "");
  return *table;
}

// With this priority it runs after all destructors of the program or shared library.
[[gnu::destructor(101)]] void forget_tuning() {
  set_tuned_finder(nullptr);
  known_names.forget();
  delete &kernel_table();
}

status find_key(const schedule_request& request, tuning_key& key) {
  const kernel_names* names = nullptr;
  MATHDX_TRY(
      known_names.get(request.kernel, names, [&](kernel_names& found) { return name_kernel(*request.kernel, found); }));
  const int limit = request.most_blocks == INT_MAX ? 0 : request.most_blocks;
  key = {names->gpu, spelling_of(kernel_problem{names->kernel, request.size, limit, request.given_blocks})};
  return {};
}

// A choice is only ever picked from the launch's own list, so no line can make it do what it must not.
std::optional<candidate> find_tuned_work(const schedule_request& request) {
  const std::optional<named_choice> tuned = find_tuned_choice(request);
  std::vector<candidate> all;
  if (!tuned || !list_work(request, all).ok()) return std::nullopt;
  const auto found =
      std::ranges::find(all, *tuned, [&](const candidate& each) { return name_choice(request, each.choices); });
  return found != all.end() ? std::optional(*found) : std::nullopt;
}

void tell_launches() { set_tuned_finder(find_tuned_work); }

std::vector<std::string> local_gpus() {
  std::vector<std::string> names;
  throw_if_failed(name_local_gpus(names));
  return names;
}

}  // namespace

named_choice name_choice(const schedule_request& request, const pipeline_choices& choices) {
  return name_choice(request.forms()[choices.form], choices);
}

std::optional<named_choice> find_tuned_choice(const schedule_request& request) {
  tuning_key key;
  if (kernel_table().is_empty() || !find_key(request, key).ok()) return std::nullopt;
  const std::string text = kernel_table().find(key);
  return text.empty() ? std::nullopt : parse_choice(text);
}

tuning_key tuning_key_of(const schedule_request& request) {
  tuning_key key;
  throw_if_failed(find_key(request, key));
  return key;
}

void remember_choice(const schedule_request& request, const pipeline_choices& choices) {
  kernel_table().remember(tuning_key_of(request), spelling_of(name_choice(request, choices)));
  tell_launches();
}

}  // namespace mathdx::detail

mathdx::status mathdx::save_tuning(const std::string& path) {
  return detail::status_of([&] { return detail::kernel_table().save(path); });
}

mathdx::status mathdx::load_tuning(const std::string& path) {
  return detail::status_of([&] {
    std::string unused = detail::kernel_table().load(path, detail::local_gpus);
    detail::tell_launches();
    return unused;
  });
}

mathdx::status mathdx::clear_tuning() {
  detail::kernel_table().clear();
  detail::tell_launches();
  return {};
}
