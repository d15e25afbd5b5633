// Writes a test file of random valid solvers: generate ARCHITECTURE SEED COUNT OUTPUT.
#include <algorithm>
#include <cstdint>
#include <fstream>
#include <initializer_list>
#include <iostream>
#include <random>
#include <string>

#include <mathdx/kernel/placement.hpp>
#include <mathdx/solve/rules.hpp>

namespace {

using namespace mathdx;
using std::to_string;

class sampler {
 public:
  sampler(architecture sm, std::uint64_t seed) : sm_(sm), engine_(seed) {}

  // The template arguments of `check`.
  std::string next_valid() {
    for (;;) {
      d_ = {};
      keys_.clear();
      choose_problem();
      choose_threads();
      const std::string through = pick({"tiles", "tiles", "foreign", "pointers", "shared"});
      if (through == "shared") {
        d_.shared = shared_ab;
        add("shared", "shared_ab");
      }
      detail::fault_list faults = detail::find_key_faults(d_);
      if (faults.empty()) detail::check_fit_on(d_, sm_, faults);
      if (!faults.empty()) continue;
      const detail::solve_plan plan = detail::plan_solve(d_, detail::place_all(sm_, d_).block);
      // Build time grows with the rows of a lane.
      if (plan.rows_per_lane() * plan.words() > 24) continue;
      std::string text = "solve_descriptor{" + keys_ + "},\n        recipe{" + choose_calls(plan);
      text += ", tensors::" + through + (percent(40) ? ", true" : ", false");
      text += percent(through == "pointers" ? 80 : 30) ? ", true" : ", false";
      text += d_.static_block_dim.given() ? ", " + to_string(32 * between(1, 3)) + "}" : "}";
      return text + (percent(12) ? pick({", __half, float", ", __nv_bfloat16, __nv_bfloat16", ", float, float"}) : "");
    }
  }

 private:
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool percent(int chance) { return between(1, 100) <= chance; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(1, static_cast<int>(choices.size())) - 1];
  }
  void add(const std::string& key, const std::string& value) { keys_ += '.' + key + " = " + value + ", "; }
  static std::string list(long long x, long long y) { return to_string(x) + ", " + to_string(y); }

  int extent() {
    const int most = pick({4, 8, 16, 16, 40, 40, 72, 130});
    return percent(25) ? most / 4 * between(1, 4) : between(1, most);
  }

  // The keys come in the order of the descriptor's members.
  void choose_problem() {
    const solve_method method = pick({cholesky, lu, lu, qr, qr, triangular});
    const bool is_triangle = method == cholesky || method == triangular, is_rectangle = !is_triangle && percent(45);
    const int n = extent(), m = !is_rectangle ? n : percent(25) ? n + between(1, 400) : extent();
    const int k = percent(20) ? n : pick({1, 1, 2, 3, 4, 7, 8, 21});
    d_.size = {m, n, k};
    add("size", '{' + list(m, n) + ", " + to_string(k) + '}');
    d_.precision = pick({f32, f64});
    add("precision", detail::name_of(d_.precision.value));
    if (percent(40)) {
      d_.data_type = data_type::complex;
      add("data_type", "data_type::complex");
    }
    d_.method = method;
    add("method", detail::name_of(method));
    d_.arrangement = {pick({row_major, col_major}), pick({row_major, col_major})};
    add("arrangement",
        std::string("{") + detail::name_of(d_.arrangement.a) + ", " + detail::name_of(d_.arrangement.b) + '}');
    if (percent(30)) add("leading_dimension", '{' + list(std::max(m, n) + between(0, 5), std::max(m, k)) + '}');
    if (is_triangle && percent(50)) add("triangle", "upper");
    if (method == triangular && percent(40)) add("unit_diagonal", "true");
    if (method == lu && percent(30)) {
      d_.pivoting = false;
      add("pivoting", "false");
    }
  }

  void choose_threads() {
    const int scope = between(1, 100);
    if (scope > 25 && percent(35)) {
      const int threads = pick({4, 16, 32, 64, 96, 128, 160, 256, 512});
      d_.block_size = threads;
      if (percent(30)) {
        add("block_dim", '{' + list(threads / 2, 2) + '}');
      } else {
        add("block_size", to_string(threads));
      }
    } else if (percent(20)) {
      d_.static_block_dim = false;
      add("static_block_dim", "false");
    }
    if (scope <= 25) {
      d_.execution = scope <= 12 ? per_thread : per_warp;
      add("execution", scope <= 12 ? "per_thread" : "per_warp");
    }
    if (percent(35)) {
      d_.problems_per_block = suggested;
      add("problems_per_block", "suggested");
    } else if (percent(55)) {
      const int count = pick({2, 2, 3, 4, 5, 8, 16});
      d_.problems_per_block = count;
      add("problems_per_block", to_string(count));
    }
  }

  std::string choose_calls(const detail::solve_plan& plan) {
    const bool is_square = plan.m == plan.n, solves = is_square || (plan.method == qr && plan.m > plan.n);
    const bool inverse_fits = plan.n * plan.n * plan.words() <= plan.threads * std::min(plan.registers, 64) / 4;
    std::string calls;
    const auto offer = [&](bool is_possible, std::initializer_list<const char*> names) {
      for (const char* name : names) {
        if (is_possible && percent(45)) calls += std::string(calls.empty() ? "" : ", ") + "call::" + name;
      }
    };
    offer(solves, {"solve", "transposed", "conj_transposed", "right"});
    offer(plan.method == qr, {"q", "q_transposed", "q_conj_transposed"});
    offer(is_square, {"inverse", "determinant"});
    offer(is_square && inverse_fits, {"own_inverse"});
    return '{' + calls + '}';
  }

  architecture sm_;
  std::mt19937_64 engine_;
  solve_descriptor d_;
  std::string keys_;
};

}  // namespace

int main(int count, char** arguments) {
  for (const detail::architecture_facts& target : detail::all_architectures) {
    if (count != 5 || std::string(arguments[1]) != target.name) continue;
    sampler draw(target.sm, std::stoull(arguments[2]));
    std::ofstream out(arguments[4]);
    out << "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n\n#include \"device/solve/kernel.hpp\"\n\n"
        << "using namespace solvers;\n\n";
    for (int i = 0; i < std::stoi(arguments[3]); ++i)
      out << "DEVICE_TEST(seed_" << arguments[2] << ", solver_" << i << ") {\n  check<" << draw.next_valid()
          << ">();\n}\n";
    return out.flush() ? 0 : 1;
  }
  std::cerr << "usage: " << arguments[0] << " ARCHITECTURE SEED COUNT OUTPUT\n";
  return 2;
}
