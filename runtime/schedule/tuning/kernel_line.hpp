// How a tuning file spells a problem of a user's kernel, and the choice for it.
#pragma once

#include "../schedule.hpp"
#include "tuning_file.hpp"

namespace mathdx::detail {

struct kernel_problem {
  std::string kernel;  // one word
  problem_size size{};
  long long multiprocessors = 0, grid = 0;  // zero where the launch does not limit them
};

// A form is named by its tile, so that a line means the same whatever the order of the kernel's forms.
struct named_choice {
  mnk<int> tile{};
  tile_schedule schedule = cooperative;
  mn<int> cluster{1, 1};
  int splits = 1;
  split_kind splitting = split_kind::last_wave;

  bool operator==(const named_choice&) const = default;
};

// `form` is the chosen one.
named_choice name_choice(const operation_plan& form, const pipeline_choices& choices);

std::string spelling_of(const kernel_problem& problem);
std::string spelling_of(const named_choice& choice);

// Nothing if the text is faulty.
std::optional<named_choice> parse_choice(std::string_view text);

tuning_line parse_kernel_line(std::string_view text);

}  // namespace mathdx::detail
