// A product's plan in words: what was chosen, and why nothing faster was.
#include "families/matmul/explanation.hpp"

#include <algorithm>

#include <mathdx/matmul/plan_text.hpp>
#include <mathdx/matmul/rules.hpp>

namespace mathdx::plugin {
namespace {

using detail::name_of;
using detail::no_instruction;
using std::string;
using std::to_string;

string spell(abc<precision> p) { return string(name_of(p.a)) + " x " + name_of(p.b) + " -> " + name_of(p.c); }

string spell_numbers(const descriptor& d) {
  constexpr const char* kinds[] = {"", "complex ", "real times complex ", "complex times real "};
  return kinds[d.data_type.given() ? static_cast<int>(d.data_type.value) : static_cast<int>(detail::is_complex(d))] +
         spell(d.precision);
}

string spell_tile(mnk<int> tile) { return to_string(tile.m) + "x" + to_string(tile.n) + "x" + to_string(tile.k); }

bool uses_wgmma(const descriptor& d) {
  const architecture sm = detail::oldest_with<detail::capability::wgmma>;
  return is_valid(d, sm) && detail::make_plan(d, sm).instruction.family == instruction_family::wgmma;
}

void explain_fma(const descriptor& d, const plan& planned, explanation& out) {
  out.passed_over = "tensor cores";
  const auto serves = [&](const detail::architecture_facts& facts) {
    return detail::find_instruction(instruction_family::mma, d.precision, facts.sm) != no_instruction;
  };
  const detail::architecture_facts* oldest = nullptr;
  for (const detail::architecture_facts& facts : detail::all_architectures) {
    if (oldest == nullptr && serves(facts)) oldest = &facts;
  }
  if (oldest == nullptr) {
    out.reason = "no instruction does " + spell(d.precision);
    if (d.precision.a == f32 && d.precision.b == f32 && d.precision.c != f64) {
      out.change = "use tf32x3, or tf32 if 10 bits of mantissa are enough";
    }
  } else if (d.execution.value == per_thread) {
    out.reason = "they need a warp and the product is per_thread";
    out.change = "use per_warp";
  } else if (planned.sm < oldest->sm) {
    out.reason = string(name_of(planned.sm)) + " has no instruction for " + spell(d.precision);
    out.change = string("build for ") + oldest->name + " or newer";
    out.is_slow_path = true;
  } else {
    out.reason = "they need 32 threads and the block has " + to_string(planned.threads);
    out.change = "use block_size = 32";
    out.is_slow_path = true;
  }
}

// The nearest tile and block for WGMMA. Each suggestion is planned, so that following it works.
string wgmma_change(const descriptor& d) {
  const instruction& op = detail::instructions[detail::wgmma_row(d)];
  descriptor changed = d;
  changed.size = {detail::round_up(d.size.m, op.m), detail::round_up(d.size.n, op.sum == i32 ? 16 : 8),
                  detail::greater<detail::number>(d.size.k, op.k)};
  const auto [m, n, k] = changed.size.value();
  const string size = "size = {" + to_string(m) + ", " + to_string(n) + ", " + to_string(k) + "}";
  if (uses_wgmma(changed)) return "use " + size;
  for (const descriptor& candidate : {d, changed}) {
    for (int threads = detail::warpgroup_threads; threads <= detail::max_block_threads;
         threads += detail::warpgroup_threads) {
      if (!uses_wgmma(detail::with_block_dim(candidate, {threads, 1, 1}))) continue;
      return "use " + (candidate.size.value() == d.size.value() ? "" : size + " and ") +
             "block_size = " + to_string(threads);
    }
  }
  return {};
}

string wgmma_obstacle(const descriptor& d, const plan& planned) {
  const instruction& op = detail::instructions[detail::wgmma_row(d)];
  const auto [m, n, k] = detail::stage_of(d);
  if (m % op.m != 0) return "m is " + to_string(m) + " and not a multiple of " + to_string(op.m);
  if (n % 8 != 0) return "n is " + to_string(n) + " and not a multiple of 8";
  if (k < op.k) return "k is " + to_string(k) + " and less than " + to_string(op.k);
  if (planned.threads < detail::warpgroup_threads)
    return "it needs 128 threads and the block has " + to_string(planned.threads);
  return to_string(planned.threads) +
         " threads cannot cut the tile into pieces that it takes and that fit their registers";
}

void explain_prepared_a(const descriptor& d, explanation& out) {
  if (detail::is_complex(d) && !detail::is_complex(d, detail::operand::a)) {
    out.reason = "half of its work on a real A and a complex B would be zeros";
  } else if (d.precision.a == u8) {
    out.reason = "a complex product negates parts of A, which u8 cannot hold";
  } else if (d.precision.a == tf32x3) {
    out.reason = "it reads the halves of B from shared memory, and only a pipeline puts them there";
  } else {
    out.reason = "it reads such a B only along k";
    out.change = "make B col_major";
  }
}

void explain_mma(const descriptor& d, const plan& planned, explanation& out) {
  const architecture specific = detail::specific_form(planned.sm);
  const bool has_wgmma = detail::has(planned.sm, detail::capability::wgmma);
  const bool exists = detail::find_instruction(instruction_family::wgmma, d.precision, specific) != no_instruction;
  const bool has_forms = detail::has_forms(d);
  if (!exists || (!has_wgmma && !(has_forms ? detail::runs_on_wgmma(d, specific) : uses_wgmma(d)))) return;
  out.passed_over = "wgmma";
  if (!has_wgmma) {
    out.reason = string("the target is ") + name_of(planned.sm);
    out.change = string("build for ") + name_of(specific);
  } else if (d.execution.value != per_block) {
    out.reason = "it needs four warps and the product is per_warp";
    out.change = "use per_block";
  } else if (detail::wgmma_row(d) == no_instruction) {
    explain_prepared_a(d, out);
  } else if (has_forms) {
    out.reason = wgmma_obstacle(d, planned);
    out.change = "give the form an m of 64 or 128";
    out.is_slow_path = true;
  } else if (planned.instruction.family == instruction_family::wgmma) {
    out.reason = "'leading_dimension' gives mm.shared() plain layouts";
    out.change = "remove it, or use suggest_layout_smem_a() and suggest_layout_smem_b()";
  } else {
    out.reason = wgmma_obstacle(d, planned);
    out.change = wgmma_change(d);
  }
}

}  // namespace

explanation explain(const descriptor& described, const plan& planned) {
  instruction op = planned.instruction;
  if (op.family == instruction_family::wgmma && detail::shares_plain_layouts(described)) {
    op = detail::instructions[planned.detail.math.mma];
  }
  explanation out{describe_product(described), detail::instruction_text(op), detail::resources_text(planned)};
  if (op.family == instruction_family::fma) explain_fma(described, planned, out);
  if (op.family == instruction_family::mma) explain_mma(described, planned, out);
  return out;
}

explanation explain_forms(const descriptor& described, architecture sm) {
  const detail::form_list forms = detail::forms_on(described, sm);
  std::vector<explanation> each;
  for (int i = 0; i < forms.count; ++i) {
    const plan planned = detail::plan_form(described, forms.all[i], sm);
    each.push_back(explain(detail::in_form(described, forms.all[i], sm), planned));
    const detail::operation_plan& op = planned.detail.operation;
    each.back().subject = spell_tile(forms.all[i].size) + (op.alternates() ? " ping_pong" : "") +
                          (op.is_stacked ? " stacked" : "") + (planned.detail.math.swaps ? " swapped" : "");
  }
  explanation out = each.front();
  // What keeps all forms from an instruction is said once.
  const bool is_common = std::ranges::all_of(each, [&](const explanation& one) { return one.reason == out.reason; });
  if (is_common) {
    for (explanation& one : each) one = {one.subject, one.instruction, one.resources};
  } else {
    out = {{}, out.instruction, out.resources};
  }
  out.subject = to_string(forms.count) + (forms.count == 1 ? " form, " : " forms, ") + spell_numbers(described);
  out.forms = std::move(each);
  return out;
}

string describe_product(const descriptor& d) { return spell_tile(detail::tile_of(d)) + ", " + spell_numbers(d); }

}  // namespace mathdx::plugin
