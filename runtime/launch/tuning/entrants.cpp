#include "entrants.hpp"

#include <algorithm>

namespace mathdx::detail {

std::vector<candidate> pick_entrants(const std::vector<candidate>& all,
                                     const std::function<bool(const candidate&)>& can_run) {
  constexpr std::size_t most_entrants = 12;
  constexpr std::size_t most_forms = 6;
  std::vector<candidate> picked;
  const auto pick_up_to = [&](std::size_t count, auto are_alike) {
    for (const candidate& each : all) {
      const auto is_like = [&](const candidate& other) { return are_alike(each.choices, other.choices); };
      if (picked.size() < count && std::ranges::none_of(picked, is_like) && can_run(each)) picked.push_back(each);
    }
  };
  using choices = const pipeline_choices&;
  pick_up_to(most_forms, [](choices x, choices y) { return x.form == y.form; });
  // Then other kinds of schedule, and only then other counts of parts.
  pick_up_to((most_forms + most_entrants) / 2, [](choices x, choices y) {
    return x.form == y.form && x.cluster == y.cluster && x.splitting == y.splitting && (x.splits > 1) == (y.splits > 1);
  });
  pick_up_to(most_entrants, std::equal_to{});
  std::ranges::sort(picked, {}, &candidate::microseconds);
  return picked;
}

}  // namespace mathdx::detail
