// A plan in words: what was chosen, and why nothing faster was. Remarks, warnings and `mathdx explain` share it.
#include "families/explanation.hpp"

#include <mathdx/matmul/rules.hpp>

namespace mathdx::plugin {
namespace {

using detail::name_of;
using detail::no_instruction;
using std::string;
using std::to_string;

string spell(const instruction& op) {
  if (op.family == instruction_family::fma) return string("fma.") + name_of(op.sum);
  return (op.family == instruction_family::wgmma ? "wgmma.m" : "mma.sync.m") + to_string(op.m) + "n" + to_string(op.n) +
         "k" + to_string(op.k) + "." + name_of(op.sum) + "." + name_of(op.a) + "." + name_of(op.b);
}

string spell(abc<precision> p) { return string(name_of(p.a)) + " x " + name_of(p.b) + " -> " + name_of(p.c); }

bool uses_wgmma(const descriptor& d) {
  return is_valid(d, sm_90a) && detail::make_plan(d, sm_90a).instruction.family == instruction_family::wgmma;
}

void explain_fma(const descriptor& d, explanation& out) {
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
      out.change = "use tf32 for A and B, if 10 bits of mantissa are enough";
    }
  } else if (d.execution.value == per_thread) {
    out.reason = "they need a warp and the product is per_thread";
    out.change = "use per_warp";
  } else if (out.planned.sm < oldest->sm) {
    out.reason = string(name_of(out.planned.sm)) + " has no instruction for " + spell(d.precision);
    out.change = string("build for ") + oldest->name + " or newer";
    out.lost_tensor_cores = true;
  } else {
    out.reason = "they need 32 threads and the block has " + to_string(out.planned.threads);
    out.change = "use block_size = 32";
    out.lost_tensor_cores = true;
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

void explain_mma(const descriptor& d, explanation& out) {
  const architecture sm = out.planned.sm;
  const bool exists = detail::find_instruction(instruction_family::wgmma, d.precision, sm_90a) != no_instruction;
  if (!exists || (sm != sm_90a && (sm != sm_90 || !uses_wgmma(d)))) return;
  out.passed_over = "wgmma";
  if (sm == sm_90) {
    out.reason = "the target is sm_90";
    out.change = "build for sm_90a";
  } else if (detail::is_complex(d)) {
    out.reason = "it cannot read complex values";
  } else if (d.execution.value != per_block) {
    out.reason = "it needs four warps and the product is per_warp";
    out.change = "use per_block";
  } else if (out.planned.instruction.family == instruction_family::wgmma) {
    out.reason = "'leading_dimension' gives mm.shared() plain layouts";
    out.change = "remove it, or use suggest_layout_smem_a() and suggest_layout_smem_b()";
  } else {
    out.reason = wgmma_obstacle(d, out.planned);
    out.change = wgmma_change(d);
  }
}

string count(long long number, const char* noun) { return to_string(number) + " " + noun + (number == 1 ? "" : "s"); }

}  // namespace

explanation explain(const descriptor& described, architecture sm) {
  explanation out;
  out.planned = detail::make_plan(described, sm);
  instruction op = out.planned.instruction;
  if (op.family == instruction_family::wgmma && detail::shares_plain_layouts(described)) {
    op = detail::instructions[out.planned.detail.math.mma];
  }
  out.instruction = spell(op);
  if (op.family == instruction_family::fma) explain_fma(described, out);
  if (op.family == instruction_family::mma) explain_mma(described, out);
  return out;
}

string describe_product(const descriptor& d) {
  return to_string(d.size.m) + "x" + to_string(d.size.n) + "x" + to_string(d.size.k) + ", " +
         (detail::is_complex(d) ? "complex " : "") + spell(d.precision);
}

string describe_resources(const plan& p) {
  return to_string(p.warps.m) + "x" + to_string(p.warps.n) + " warps, " + count(p.launch_threads, "thread") + ", " +
         (p.stages > 0 ? count(p.stages, "stage") : "no stages") + ", " + count(p.shared_bytes, "shared byte") + ", " +
         count(p.accumulator_registers, "accumulator register");
}

string describe_shortfall(const explanation& e) {
  return "not " + e.passed_over + ", because " + e.reason + (e.change.empty() ? "" : "; " + e.change);
}

}  // namespace mathdx::plugin
