// Writes a test file of random valid descriptors: generate ARCHITECTURE SEED COUNT OUTPUT.
// Seeds from 100 on draw large tiles, which take longer to compile.
#include <algorithm>
#include <cstdint>
#include <fstream>
#include <initializer_list>
#include <iostream>
#include <random>
#include <string>

#include <mathdx/matmul/rules.hpp>

#include "device/harness/product_case.hpp"
#include "support/number.hpp"

namespace {

using namespace mathdx;
using harness::form;
using mathdx::detail::operand;

// Each table is in the order of its enumeration.
constexpr const char* arrangement_names[] = {"row_major", "col_major"};
constexpr const char* mode_names[] = {"non_transposed", "transposed", "conj_transposed"};
constexpr const char* execution_names[] = {"per_block", "per_warp", "per_thread"};
constexpr const char* shared_names[] = {"shared_ab", "shared_abc", "shared_a", "shared_b", "shared_none"};
constexpr const char* form_names[] = {"accumulator", "fragment", "tensors", "pointers", "run_time_ld"};

std::string spell(long long x) { return std::to_string(x); }
std::string spell(bool x) { return x ? "true" : "false"; }
std::string spell(precision x) { return support::format_of(x).name; }
std::string spell(data_type x) { return x == data_type::real ? "data_type::real" : "data_type::complex"; }
std::string spell(arrangement x) { return arrangement_names[static_cast<int>(x)]; }
std::string spell(transpose_mode x) { return mode_names[static_cast<int>(x)]; }
std::string spell(execution_scope x) { return execution_names[static_cast<int>(x)]; }
std::string spell(shared_tensors x) { return shared_names[static_cast<int>(x)]; }

template <class T>
std::string spell(const ab<T>& x) {
  return '{' + spell(x.a) + ", " + spell(x.b) + '}';
}

template <template <class> class Triple, class T>
std::string spell(const Triple<T>& triple) {
  const auto& [first, second, third] = triple;
  return '{' + spell(first) + ", " + spell(second) + ", " + spell(third) + '}';
}

template <class Key>
std::string spell_key(const Key& key) {
  if (key.state == detail::presence::absent) return "";
  const std::string start = std::string(".") + Key::name + " = ";
  if (!key.given()) return start + "suggested, ";
  if constexpr (Key::arity == 1) {
    return start + spell(key.value) + ", ";
  } else {
    return start + spell(key.value()) + ", ";
  }
}

struct sample {
  descriptor d;
  harness::recipe how;
};

std::string spell(const sample& s) {
  const descriptor& d = s.d;
  const auto keys = [](const auto&... key) { return (spell_key(key) + ...); };
  return "descriptor{" +
         keys(d.size, d.precision, d.data_type, d.arrangement, d.conjugate, d.transpose_mode, d.leading_dimension,
              d.alignment, d.global_memory_alignment, d.block_dim, d.block_size, d.static_block_dim, d.execution,
              d.shared, d.fast_accumulation, d.whole_rows) +
         "},\n      recipe{form::" + form_names[static_cast<int>(s.how.call)] + ", " + spell(s.how.converts) + ", " +
         spell(s.how.stored) + ", " + std::to_string(s.how.global_padding) + '}';
}

class sampler {
 public:
  sampler(architecture sm, std::uint64_t seed, bool large) : sm_(sm), engine_(seed), large_(large) {}

  sample next_valid() {
    for (;;) {
      s_ = {};
      choose_types();
      choose_threads_and_size();
      choose_arrangement();
      choose_memory();
      choose_stored_types();
      if (is_valid(s_.d, sm_) && is_affordable()) return s_;
    }
  }

 private:
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool percent(int chance) { return between(1, 100) <= chance; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

  // Braces fix the order of the draws, which function arguments would not.
  template <class Draw>
  auto for_each_operand(Draw draw) {
    return abc<decltype(draw(operand::a))>{draw(operand::a), draw(operand::b), draw(operand::c)};
  }

  precision any_float() { return one_of({e4m3, e5m2, f16, bf16, tf32, f32, f64}); }
  precision any_integer() { return one_of({i8, i16, i32, i64, u8, u16, u32, u64}); }
  bool floating() const { return !support::format_of(s_.d.precision.a).is_integer(); }
  bool complex() const { return s_.d.data_type.value == data_type::complex; }
  int value_bytes(operand which) const { return support::format_of(s_.d.precision[which]).bytes * (complex() ? 2 : 1); }

  void choose_types() {
    descriptor& d = s_.d;
    const int kind = between(1, 100);
    if (kind <= 40) {
      const precision input = one_of({f16, f16, bf16, tf32, f64});
      d.precision = {input, input, input == f64 || percent(30) ? input : f32};
    } else if (kind <= 52) {
      d.precision = {one_of({e4m3, e5m2}), one_of({e4m3, e5m2}), one_of({f32, f32, f16, bf16, e4m3})};
    } else if (kind <= 66) {
      d.precision = {one_of({i8, u8}), one_of({i8, u8}), one_of({i32, i32, i16, i8, u32})};
    } else if (kind <= 76) {
      d.precision = f32;
    } else if (kind <= 90) {
      d.precision = {any_float(), any_float(), any_float()};
    } else {
      d.precision = {any_integer(), any_integer(), any_integer()};
    }
    if (percent(25)) d.data_type = data_type::complex;
    if (floating() && percent(8)) d.fast_accumulation = true;
  }

  void choose_threads_and_size() {
    descriptor& d = s_.d;
    const int scope = between(1, 100);
    if (large_) {
      d.size = {64 * between(1, 4), percent(50) ? 32 * between(1, 8) : 8 * between(1, 32), 16 * between(1, 18)};
      if (percent(50)) d.block_size = 128 * between(1, 4);
      if (percent(20)) d.whole_rows = true;
    } else if (scope <= 10) {
      d.execution = per_thread;
      d.size = {between(1, 5), between(1, 5), between(1, 6)};
      d.block_size = one_of({1, 7, 32, 48});
    } else if (scope <= 25) {
      d.execution = per_warp;
      d.size = {extent(24), extent(24), extent(40)};
      if (percent(70)) d.block_size = one_of({32, 64, 96});
    } else if (sm_ == sm_90a && scope <= 65) {  // tiles that WGMMA can compute
      d.size = {one_of({64, 64, 128}), 8 * between(1, 6), percent(50) ? 32 * between(1, 3) : between(8, 80)};
      if (percent(30)) d.block_size = one_of({128, 160, 256});
    } else {
      d.size = {extent(64), extent(64), extent(64)};
      choose_block();
    }
    // Only launch bounds keep a kernel within the registers that so many threads have.
    if (percent(30) || (large_ && d.block_size.value > 256)) d.static_block_dim = true;
  }

  int extent(int most) { return percent(40) ? 8 * between(1, most / 8) : between(1, most); }

  void choose_block() {
    const int kind = between(1, 100);
    if (kind <= 25) {
      s_.d.block_size = one_of({32, 64, 96, 128, 256});
    } else if (kind <= 40) {
      s_.d.block_size = between(1, 200);
    } else if (kind <= 60) {
      s_.d.block_dim = {between(1, 16), between(1, 6), between(1, 4)};
    }
  }

  void choose_arrangement() {
    descriptor& d = s_.d;
    if (percent(10)) {
      const auto mode = [&] { return static_cast<transpose_mode>(between(0, complex() ? 2 : 1)); };
      d.transpose_mode = {mode(), mode()};
      return;
    }
    d.arrangement = for_each_operand([&](operand) { return one_of({row_major, col_major}); });
    if (complex() && percent(60)) d.conjugate = {percent(50), percent(50)};
  }

  void choose_memory() {
    descriptor& d = s_.d;
    const int padding = between(1, 100);
    if (padding <= 8) {
      d.leading_dimension = suggested;
    } else if (padding <= 30) {
      d.leading_dimension = for_each_operand([&](operand which) {
        const int packed = detail::extents_of(detail::tile_of(d), which).along(detail::arrangement_of(d, which));
        return packed + one_of({0, 1, 3, 8});
      });
    }
    const auto alignment = [&](operand which) { return std::max(value_bytes(which), one_of({1, 2, 4, 8, 16, 16})); };
    if (percent(40)) d.alignment = for_each_operand(alignment);
    if (percent(30)) d.global_memory_alignment = for_each_operand(alignment);
    if (percent(25)) s_.how.global_padding = one_of({1, 2, 8, 16});

    s_.how.call = one_of({form::accumulator, form::accumulator, form::fragment, form::tensors, form::tensors,
                          form::pointers, form::run_time_ld});
    if (s_.how.call >= form::pointers) {
      d.shared = shared_none;
      // Such pointers into global memory are read with the descriptor's leading dimensions.
      if (s_.how.call == form::pointers && d.execution.value != per_block) use_written_leading_dimensions();
    } else if (percent(45)) {
      d.shared = one_of({shared_abc, shared_abc, shared_a, shared_b, shared_none});
    }
  }

  void use_written_leading_dimensions() {
    s_.how.global_padding = 0;
    if (!s_.d.leading_dimension.given()) s_.d.leading_dimension = {};
  }

  void choose_stored_types() {
    if (s_.how.call >= form::pointers || !percent(20)) return;
    s_.how.converts = true;
    s_.how.stored = for_each_operand([&](operand which) {
      // Passing through a shared C of another type would round twice.
      const bool keeps = percent(30) || (which == operand::c && s_.d.shared.value == shared_abc);
      if (keeps) return s_.d.precision[which];
      return floating() ? one_of({e4m3, f16, bf16, f32, f64}) : one_of({i8, u8, i16, i32, i64});
    });
  }

  // Compile time grows with the sums that a thread holds, and the extra tensors must fit the smallest GPU.
  bool is_affordable() const {
    const descriptor& d = s_.d;
    const plan chosen = detail::make_plan(d, sm_);
    const long long padded_values =
        ((d.size.m + 24) * (d.size.k + 24)) + ((d.size.k + 24) * (d.size.n + 24)) + ((d.size.m + 24) * (d.size.n + 24));
    const long long widest =
        s_.how.converts ? 8 * (complex() ? 2 : 1)
                        : std::ranges::max({value_bytes(operand::a), value_bytes(operand::b), value_bytes(operand::c)});
    const bool has_extra = d.execution.value == per_block && d.shared.value != shared_abc &&
                           (d.shared.value != shared_ab || s_.how.call >= form::tensors);
    // Large tiles are there for the ways in which warpgroups share them.
    const bool misses_wgmma = sm_ == sm_90a && (chosen.instruction.family != instruction_family::wgmma ||
                                                d.leading_dimension.state != detail::presence::absent || has_extra);
    return chosen.accumulator_registers <= (large_ ? 128 : 32) && !(large_ && misses_wgmma) &&
           chosen.shared_bytes + (has_extra ? padded_values * widest : 0) <= detail::shared_memory_limit(sm_);
  }

  architecture sm_;
  std::mt19937_64 engine_;
  bool large_;
  sample s_;
};

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argc == 5 ? argv[1] : "";
  const auto* target = std::ranges::find(detail::all_architectures, name, &detail::architecture_facts::name);
  if (target == std::end(detail::all_architectures)) {
    std::cerr << "usage: " << argv[0] << " ARCHITECTURE SEED COUNT OUTPUT\n";
    return 2;
  }
  const std::uint64_t seed = std::stoull(argv[2]);
  sampler samples(target->sm, (seed << 16) + static_cast<int>(target->sm), seed >= 100);
  std::ofstream out(argv[4]);
  out << "// Generated by tests/device/sweep/generate.cpp.\n"
         "#include \"device/harness/product.hpp\"\n\nusing namespace harness;\n";
  for (int i = 0; i < std::stoi(argv[3]); ++i) {
    out << "\nDEVICE_TEST(" << name << "_seed_" << seed << ", case_" << i << ") {\n  check_product<"
        << spell(samples.next_valid()) << ">();\n}\n";
  }
  return out.flush() ? 0 : 1;
}
