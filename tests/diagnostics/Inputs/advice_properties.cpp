// Usage: advice_properties COUNT [SEED]
#include <ctime>
#include <cstdio>
#include <map>
#include <random>

// One unit with the code under test, which gets the sanitiser too.
#include "families/fault_text.cpp"
#include "families/matmul/advice.cpp"
#include "families/matmul/explanation.cpp"

using namespace mathdx;
using detail::number;

namespace {

std::mt19937_64 chance;

bool one_in(int n) { return chance() % n == 0; }

template <class T>
T any_of(std::initializer_list<T> choices) {
  return choices.begin()[chance() % choices.size()];
}

template <class Enum>
Enum up_to(Enum last) {
  return static_cast<Enum>(chance() % (static_cast<int>(last) + 1));
}

number any_number(int usual_most) {
  if (one_in(12)) return any_of<number>({INT64_MIN, -1, 0, 1023, 32767, 32768, (1 << 24) - 1, INT32_MAX, 1LL << 32, INT64_MAX});
  const number value = 1 + static_cast<number>(chance() % usual_most);
  return one_in(2) ? value : static_cast<number>(std::bit_ceil(static_cast<std::uint64_t>(value)));
}

descriptor any_descriptor() {
  descriptor d;
  const int most = any_of({16, 128, 512, 32768});
  d.size = {any_number(most), any_number(most), any_number(most)};
  const precision input = up_to(u64);
  d.precision = {input, one_in(4) ? up_to(u64) : input, one_in(2) ? input : detail::is_floating(input) ? f32 : i32};
  d.arrangement = {up_to(col_major), up_to(col_major), up_to(col_major)};
  if (one_in(5)) d.data_type = data_type::complex;
  if (one_in(3)) d.block_size = any_number(1024);
  if (one_in(10)) d.block_dim = {any_number(32), any_number(8), any_number(4)};
  if (one_in(10)) d.alignment = any_number(16);
  if (one_in(5)) d.whole_rows = true;
  if (one_in(5)) d.fast_accumulation = true;
  if (one_in(5)) d.pipeline_depth = any_number(16);
  if (one_in(3)) {
    d.with_pipeline = true;
    if (one_in(3)) d.schedule = ping_pong;
    if (one_in(5)) d.b_operands = any_number(2);
    if (one_in(5)) d.cluster = {any_number(2), any_number(2)};
  } else {
    if (one_in(3)) d.execution = up_to(per_thread);
    if (one_in(3)) d.shared = up_to(shared_none);
    if (one_in(10)) d.leading_dimension = suggested;
    if (one_in(8)) d.leading_dimension = {any_number(4 * most), any_number(4 * most), any_number(4 * most)};
  }
  return d;
}

// What is wrong with the answers for this descriptor, or null.
const char* flaw(const descriptor& d, architecture sm, std::map<std::string, int>& seen) {
  const detail::fault_list faults = detail::find_faults(d, sm);
  for (const detail::fault& fault : faults) {
    ++seen[fault.tag];
    if (plugin::message_of(fault).find('%') != std::string::npos) return "a message lacks an argument";
    const auto options = plugin::advise(d, fault, sm);
    if (options.empty() && fault.tag == std::string("registers")) return "a tile that is too big gets no advice";
    for (const plugin::advice& option : options) {
      if (!is_valid(option.changed, sm)) return "advice leads to another error";
    }
  }
  if (!faults.empty()) return nullptr;
  ++seen["valid"];
  const plan p = detail::make_plan(d, sm);
  const plugin::explanation explained = plugin::explain(d, p);
  if (p.shared_bytes < 0 || p.shared_bytes > detail::shared_memory_limit(sm)) return "a valid tile does not fit";
  if (p.accumulator_registers < 0 || p.accumulator_registers > 255) return "a valid tile's sums do not fit";
  if (!explained.passed_over.empty() && explained.reason.empty()) return "a slower instruction has no reason";
  return nullptr;
}

}  // namespace

int main(int argc, char** argv) {
  const int count = argc > 1 ? std::stoi(argv[1]) : 0;
  chance.seed(argc > 2 ? std::stoul(argv[2]) : 1);
  std::map<std::string, int> seen;
  std::clock_t slowest = 0;
  for (int i = 0; i < count; ++i) {
    const descriptor d = any_descriptor();
    const architecture sm = any_of({sm_75, sm_80, sm_86, sm_89, sm_90, sm_90a, sm_90a, sm_120});
    const std::clock_t start = std::clock();
    if (const char* found = flaw(d, sm, seen)) {
      std::printf("descriptor %d (%s on %s): %s\n", i, plugin::describe_product(d).c_str(), detail::name_of(sm), found);
      return 1;
    }
    slowest = std::max(slowest, std::clock() - start);
  }
  for (const auto& [tag, times] : seen) std::printf("%s: %d\n", tag.c_str(), times);
  std::printf("slowest answer: %.1f ms of processor time\n", 1000.0 * static_cast<double>(slowest) / CLOCKS_PER_SEC);
  const bool is_varied = seen["valid"] > 0 && seen["shared-memory"] > 0 && seen["registers"] > 0 && seen["size"] > 0;
  return is_varied && slowest < CLOCKS_PER_SEC / 4 ? 0 : 1;
}
