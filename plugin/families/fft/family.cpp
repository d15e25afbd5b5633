// The row of [[mathdx::fft]]: its words, its plan in words, and its warning of a slow size.
#include "families/fft/family.hpp"

#include "base/target.hpp"
#include "families/owners_figure.hpp"
#include "model/placement.hpp"

namespace mathdx::plugin {
namespace {

std::vector<int> radices_of(const detail::fft_plan& plan) {
  const detail::fft_passes passes = plan.passes();
  return {passes.radices, passes.radices + passes.count};
}

StringRef algorithm_of(const detail::fft_plan& plan) {
  constexpr std::array names{"radices", "Rader", "Bluestein"};
  return names[static_cast<int>(plan.method.algorithm)];
}

}  // namespace

fft_family::fft_family()
    : group_family({.attribute = "fft",
                    .descriptor = "fft_descriptor",
                    .noun = "FFT",
                    .example = ".size = 1024",
                    .stand_in = "{.size = 64, .precision = ::mathdx::f32}",
                    .classes = {"fourier_transform"}}) {}

detail::fft_plan fft_family::plan_of(const placed_operation& placed) {
  return detail::plan_fft(unpack(placed.described), placed.kernel.block.threads);
}

detail::fault_list fft_family::key_faults(const description& described) const {
  return detail::find_key_faults(unpack(described));
}

long long fft_family::registers_needed(const placed_operation& placed) const {
  const detail::fft_plan plan = plan_of(placed);
  return plan.registers(plan.passes().held);
}

explanation fft_family::explain(const placed_operation& placed) const {
  const detail::fft_plan plan = plan_of(placed);
  const std::vector<int> radices = radices_of(plan);
  const bool is_direct = plan.method.algorithm == detail::fft_algorithm::radices;
  explanation made{.subject = formatv("{0}, {1}, {2}", counted(plan.n, "point"), name_of_values(plan.kind),
                                      detail::name_of(plan.order)),
                   .instruction = formatv(
                       "{0}{1}radices {2:$[ x ]}", plan.run() == 2 ? formatv("{0} pairs, ", plan.length).str() : "",
                       is_direct ? "" : formatv("{0} over {1}, ", algorithm_of(plan), plan.method.inner).str(),
                       llvm::make_range(radices.begin(), radices.end())),
                   .resources = formatv("{0} of {1}, {2} each, {3} shared bytes",
                                        counted(plan.signals * (placed.kernel.block.threads / plan.threads), "signal"),
                                        counted(plan.lanes, "thread"), counted(plan.values() * plan.run(), "element"),
                                        placed.kernel.slots[placed.index].bytes())};
  if (plan.method.algorithm != detail::fft_algorithm::bluestein) return made;
  const int prime = detail::prime_factors(plan.length).largest;
  made.is_slow_path = true;
  made.passed_over = "radices alone";
  made.reason = prime == plan.n ? formatv("{0} is a prime", plan.n).str()
                                : formatv("{0} has the prime factor {1}", plan.n, prime).str();
  const fft_descriptor d = unpack(in_block(placed.described, placed.kernel.block));
  if (const detail::number next = detail::fitting_fast_size(d, plan.n, 1, placed.kernel.block.sm))
    made.change = formatv("the next good size is {0}", next);
  return made;
}

llvm::json::Object fft_family::plan_as_json(const placed_operation& placed) const {
  const detail::fft_plan plan = plan_of(placed);
  return llvm::json::Object{{"attribute", words.attribute},
                            {"size", plan.n},
                            {"precision", detail::name_of(plan.kind.part)},
                            {"complex", plan.kind.complex},
                            {"algorithm", algorithm_of(plan).lower()},
                            {"radices", radices_of(plan)},
                            {"signals_per_block", plan.signals * (placed.kernel.block.threads / plan.threads)},
                            {"threads_per_signal", plan.lanes},
                            {"elements_per_thread", plan.values() * plan.run()}};
}

std::vector<figure> fft_family::draw(const placed_operation& placed) const {
  const detail::fft_plan plan = plan_of(placed);
  return {draw_owners("Spectrum", detail::fft_result_tiling(plan, plan.bins(), 1))};
}

product_facts fft_family::facts(const placed_operation& placed) const {
  return facts_of_group(placed, detail::group_of_fft(unpack(placed.described), placed.kernel, placed.index),
                        "signals_per_block", "tile_index");
}

void fft_family::warn(session& unit, ArrayRef<product> all, int index) const {
  const product& one = all[index];
  const detail::kernel_placement kernel = place_products(all, all_targets(unit.sema).front());
  const detail::fft_plan plan = plan_of({one.described, kernel, index});
  const auto warn_at = [&](StringRef key, const std::string& text) {
    const SourceRange range = one.spelling.of(key).value;
    unit.report.warning({"slow-path", range.getBegin(), text, range, {}, unit.report.current_origin().instantiations});
  };
  constexpr int sector_bytes = 32;
  if (const int bytes = plan.signals * plan.kind.bytes(); plan.method.algorithm == detail::fft_algorithm::bluestein) {
    const explanation explained = explain({one.described, kernel, index});
    warn_at("size", formatv("{0}, so the FFT takes three transforms of {1} points{2}", explained.reason,
                            plan.method.inner, explained.change.empty() ? "" : "; " + explained.change));
  } else if (plan.order == col_major && bytes < sector_bytes && plan.threads == kernel.block.threads) {
    warn_at("arrangement",
            formatv("a tile of {0} has {1} bytes of each row, and memory moves {2} at a time; give "
                    "'.signals_per_block = {3}' if that fits, or transform the rows of the transpose",
                    counted(plan.signals, "column"), bytes, sector_bytes, sector_bytes / plan.kind.bytes()));
  }
}

}  // namespace mathdx::plugin
