// The forms of a pipeline with no tile: those that the user names, or else the usual ones for its precision.
#pragma once

#include <mathdx/abi/operation_plan.hpp>
#include <mathdx/matmul/resolve.hpp>

namespace mathdx {

// One value of the key `forms`.
constexpr detail::number tile_form(detail::number m, detail::number n, detail::number k,
                                   tile_schedule schedule = cooperative) {
  const auto field = [](detail::number extent) { return detail::clamped<detail::number>(extent, 0, 0xffff); };
  return field(m) | field(n) << 16 | field(k) << 32 | detail::number{schedule == ping_pong ? 3 : 2} << 48;
}

namespace detail {

struct form {
  mnk<int> size{};
  tile_schedule schedule = cooperative;
};

constexpr bool is_tile_form(number value) { return value >> 49 == 1; }

constexpr form unpacked_form(number value) {
  const auto field = [&](int first_bit) { return static_cast<int>(value >> first_bit & 0xffff); };
  return {{field(0), field(16), field(32)}, (value >> 48 & 1) != 0 ? ping_pong : cooperative};
}

struct form_list {
  form all[max_forms]{};
  int count = 0;

  constexpr void add(form next) { all[count++] = next; }
};

constexpr bool runs_on_wgmma(const descriptor& d, architecture sm) {
  return has(sm, capability::wgmma) && wgmma_row(d) != no_instruction;
}

// A step of 128 bytes along k is one swizzled panel.
constexpr int usual_step(const descriptor& d) {
  return greater(16, 128 / greater(format_of(d, operand::a).bytes(), format_of(d, operand::b).bytes()));
}

// Widths are cheap, since they share an epilogue. The smallest tiles take longer steps, so that barriers cost them
// little.
constexpr void add_wgmma_forms(const descriptor& d, form_list& forms) {
  const int k = usual_step(d);
  // A prepared A and a second set of sums leave room for fewer columns.
  const int share = b_operands_of(d) * (is_complex(d) ? 2 : 1) * (splits_floats(d) ? 2 : 1);
  if (prepares_a(d)) {
    for (int n = max_form_extent / share; n >= greater(16, 64 / share); n /= 2) {
      forms.add({{128, n, k}});
      forms.add({{64, n, k}});
    }
    return;
  }
  for (int n = max_form_extent / share; n >= 64 / share; n -= 32) {
    forms.add({{128, n, k}});
    forms.add({{64, n, k}});
  }
  // Its epilogue hides behind the other group's K loop. Partial sums of fp8 leave it too few registers.
  if (share == 1 && !promotes_partials(d)) forms.add({{128, 128, k}, ping_pong});
  if (d.whole_rows.value) return;
  const int longer = lesser(2 * k, max_form_extent);
  const bool is_8_bit = k == 128;
  forms.add({{32, 64, longer}});
  forms.add({{16, 64, longer}});
  forms.add({{is_8_bit ? 48 : 8, 64, longer}});
}

// Each has an epilogue of its own, so they are few.
constexpr void add_other_forms(const descriptor& d, architecture sm, form_list& forms) {
  const bool is_mma = find_instruction(instruction_family::mma, d.precision, sm) != no_instruction;
  const int bytes = accumulator_format(d).bytes();
  const int k = usual_step(d);
  // For whole rows, FMA keeps each in one thread's registers.
  const int share = b_operands_of(d) * (!is_mma && d.whole_rows.value && bytes == 16 ? 2 : 1);
  const bool is_light = is_mma && bytes == 4 && !splits_floats(d);
  if (is_light) forms.add({{128, 256 / share, k}});
  forms.add({{128, (bytes == 4 || (is_mma && !is_complex(d)) ? 128 : 64) / share, k}});
  forms.add({{64, 64 / share, k}});
  forms.add({{16, 64 / share, is_light ? 2 * k : k}});
}

// The first is the one that gathers inputs which cannot stream.
constexpr form_list forms_on(const descriptor& d, architecture sm) {
  form_list forms;
  if (d.forms.given()) {
    for (int i = 0; i < longest_list && d.forms[i] != 0; ++i) forms.add(unpacked_form(d.forms[i]));
  } else if (runs_on_wgmma(d, sm)) {
    add_wgmma_forms(d, forms);
  } else {
    add_other_forms(d, sm, forms);
  }
  return forms;
}

// Every form has 256 threads that compute. WGMMA cuts 64 rows no further, so two such tiles go at once. A tile of 128
// rows is two of those, one above the other, if a half of its A lies in a stage as theirs does.
constexpr descriptor in_form(descriptor d, form chosen, architecture sm) {
  const auto [m, n, k] = chosen.size;
  static_cast<mnk<number>&>(d.size) = {m, n, k};
  const bool alternates = chosen.schedule == ping_pong || (m <= 64 && runs_on_wgmma(d, sm));
  d.schedule.value = alternates && loader_on(sm) == loader_kind::by_tma ? ping_pong : cooperative;
  const bool stacks = m == 128 && runs_on_wgmma(d, sm) && k * format_of(d, operand::a).bytes() <= 128;
  d.block_size.value = d.schedule.value == ping_pong || stacks ? warpgroup_threads : 2 * warpgroup_threads;
  return d;
}

// Where one tile is asked for, the first form stands in for a pipeline that has none.
constexpr descriptor with_tile(const descriptor& d, architecture sm) {
  return has_forms(d) && d.size.m == 0 ? in_form(d, forms_on(d, sm).all[0], sm) : d;
}

}  // namespace detail
}  // namespace mathdx
