// mathdx-gemm-bench: the library's default and autotuned choices beside cuBLASLt's first, on layers of public models.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <mathdx/gemm.hpp>
#include <string_view>

#include "comparison.hpp"
#include "harness/baselines.hpp"
#include "harness/measure.hpp"
#include "harness/timing.hpp"

namespace bench {
namespace {

struct layer {
  const char* name;
  shape size;  // tokens, outputs, inputs
};

constexpr layer layers[] = {{"GPT-2 qkv", {1, 2304, 768}},
                            {"GPT-2 mlp down", {16, 768, 3072}},
                            {"GPT-2 logits, padded", {64, 50304, 768}},
                            {"GPT-2 qkv", {512, 2304, 768}},
                            {"GPT-2 attention out", {1024, 768, 768}},
                            {"GPT-2 mlp down", {4096, 768, 3072}},
                            {"GPT-2 mlp up", {8192, 3072, 768}},
                            {"GPT-2 XL mlp up", {2048, 6400, 1600}},
                            {"Llama 3 8B qkv", {1, 6144, 4096}},
                            {"Llama 3 8B mlp down", {1, 4096, 14336}},
                            {"Llama 3 8B logits", {4, 128256, 4096}},
                            {"Llama 3 8B attention out", {8, 4096, 4096}},
                            {"Llama 3 8B mlp up", {32, 14336, 4096}},
                            {"Llama 3 8B qkv", {256, 6144, 4096}},
                            {"Llama 3 8B mlp down", {2048, 4096, 14336}},
                            {"Llama 3 8B mlp up", {8192, 14336, 4096}},
                            {"Llama 2 7B mlp up", {512, 11008, 4096}},
                            {"Llama 3 70B mlp down", {64, 8192, 28672}},
                            {"Llama 3 70B attention out", {128, 8192, 8192}},
                            {"Llama 3 70B qkv", {4096, 10240, 8192}}};

class library_layer {
 public:
  explicit library_layer(shape size)
      : plan_({}, {MATHDX_GEMM_BF16, size.m, size.k}, {MATHDX_GEMM_BF16, size.k, size.n, MATHDX_GEMM_COL_MAJOR},
              {MATHDX_GEMM_BF16, size.m, size.n}) {}

  const mathdx::gemm_plan& plan() const { return plan_; }
  void autotune(const command::operands& on) { plan_.autotune(on.sets[0]); }
  runner run() const {
    return [this](const operands& on) { execute({on.a.get(), on.b.get(), on.c.get()}, nullptr); };
  }
  command::stopwatch::contestant run(const command::operands& on) const {
    return [&](int set, cudaStream_t stream) { execute(on.sets[set], stream); };
  }
  std::string choice() const {
    const mathdx::gemm_algorithm first = plan_.algorithm(0);
    const std::string id = first.text("id");
    const std::vector<int64_t> cluster = first.integers("cluster_shape");
    return id.substr(id.rfind("16-") + 3) + " c" + std::to_string(cluster[0]) + "x" + std::to_string(cluster[1]) +
           " s" + std::to_string(first.integer("split_k"));
  }

 private:
  // cuBLASLt has a workspace too.
  void execute(mathdx::gemm_arguments arguments, cudaStream_t stream) const {
    arguments.stream = stream;
    arguments.workspace = workspace_.get();
    arguments.workspace_bytes = workspace_.bytes();
    plan_.execute(arguments);
  }

  mathdx::gemm_plan plan_;
  buffer workspace_{std::size_t{64} << 20};
};

runner first_choice_of_cublaslt(const problem& task) {
  for (const baseline& each : find_baselines(task)) {
    if (each.name == "cuBLASLt choice 1") return each.run();
  }
  throw std::runtime_error("cuBLASLt has no algorithm for " + to_string(task));
}

// Each enters several times, so that the GPU reaches the clock that it can sustain.
std::vector<double> time_in_graphs(const std::vector<command::stopwatch::contestant>& all,
                                   const command::operands& on) {
  constexpr std::size_t entries = 5;
  std::vector<command::stopwatch::contestant> field;
  for (std::size_t i = 0; i < entries; ++i) field.insert(field.end(), all.begin(), all.end());
  const auto seconds = command::stopwatch(command::pacing::in_graphs, command::gemm::require)
                           .time(field, static_cast<int>(on.sets.size()));
  std::vector<std::vector<double>> of_each(all.size());
  for (std::size_t i = 0; i < field.size(); ++i) of_each[i % all.size()].push_back(seconds[i]);
  std::vector<double> medians(all.size());
  std::ranges::transform(of_each, medians.begin(), median);
  return medians;
}

void summarise(const char* name, const std::vector<double>& ratios) {
  double logarithms = 0;
  for (const double ratio : ratios) logarithms += std::log(ratio);
  std::printf("%s: geometric mean %.3f, lowest %.3f\n", name, std::exp(logarithms / ratios.size()),
              std::ranges::min(ratios));
}

void check_small_layers() {
  for (const shape size : {shape{1, 72, 136}, shape{130, 65, 128}}) {
    check({size, format::bf16, format::bf16}, library_layer(size).run());
  }
}

// Graphs show the kernels' times. Direct calls add the host's, which is the larger for the smallest layers.
void measure_layers() {
  cudaDeviceProp device{};
  require(cudaGetDeviceProperties(&device, 0));
  std::printf("%s, bf16; a ratio is cuBLASLt's time over ours\n%-26s %-18s %11s %7s %7s %7s  %s\n", device.name,
              "layer", "size", "cuBLASLt us", "default", "tuned", "direct", "default and tuned choices");
  std::vector<double> by_default;
  std::vector<double> once_tuned;
  std::vector<double> called_directly;
  for (const layer& each : layers) {
    const problem task{each.size, format::bf16, format::bf16};
    const command::request asked(each.size.m, each.size.n, each.size.k);
    const library_layer untuned(each.size);
    library_layer tuned(each.size);
    const command::operands on(asked, tuned.plan());
    tuned.autotune(on);
    check(task, untuned.run());
    check(task, tuned.run());

    const std::vector<double> seconds =
        time_in_graphs({cublaslt_contestant(asked, tuned.plan(), on), untuned.run(on), tuned.run(on)}, on);
    const std::vector<double> direct = stopwatch(task).time({first_choice_of_cublaslt(task), untuned.run()}, 12, 5e-3);
    by_default.push_back(seconds[0] / seconds[1]);
    once_tuned.push_back(seconds[0] / seconds[2]);
    called_directly.push_back(direct[0] / direct[1]);
    std::printf("%-26s %-18s %11.2f %7.3f %7.3f %7.3f  %s; %s\n", each.name, to_string(each.size).c_str(),
                1e6 * seconds[0], by_default.back(), once_tuned.back(), called_directly.back(),
                untuned.choice().c_str(), tuned.choice().c_str());
    std::fflush(stdout);
  }
  summarise("default, in graphs", by_default);
  summarise("tuned, in graphs", once_tuned);
  summarise("default, called directly", called_directly);
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) {
  const bool smoke = count == 2 && std::string_view(arguments[1]) == "--smoke";
  try {
    if (count > 1 && !smoke)
      throw std::invalid_argument("the one option is --smoke, which only checks two small layers");
    smoke ? bench::check_small_layers() : bench::measure_layers();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "mathdx-gemm-bench: %s\n", error.what());
    return 1;
  }
}
