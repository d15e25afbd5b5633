// mathdx-shapes-bench: the README's kernel and the library, untuned, beside the best of cuBLAS and cuBLASLt.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <mathdx/gemm.hpp>
#include <regex>

#include "../harness/measure.hpp"
#include "arena.hpp"
#include "kernel.hpp"
#include "options.hpp"
#include "sweep.hpp"

namespace bench {
namespace {

mathdx::gemm_layout layout_of(format type, int rows, int cols, bool row_major) {
  const mathdx_gemm_type stored = type == format::e4m3  ? MATHDX_GEMM_E4M3
                                  : type == format::i8  ? MATHDX_GEMM_I8
                                  : type == format::i32 ? MATHDX_GEMM_I32
                                                        : MATHDX_GEMM_BF16;
  return {stored, rows, cols, row_major ? MATHDX_GEMM_ROW_MAJOR : MATHDX_GEMM_COL_MAJOR};
}

contestant library_for(const problem& task) {
  const auto [m, n, k] = task.size;
  const auto plan = std::make_shared<mathdx::gemm_plan>(
      mathdx::gemm_operation{}, layout_of(task.input, m, k, task.a_row_major),
      layout_of(task.input, k, n, task.b_row_major), layout_of(task.output, m, n, true));
  return [plan](const pointers& on, cudaStream_t stream) {
    mathdx::gemm_arguments arguments(on.a, on.b, on.c);
    arguments.stream = stream;
    plan->execute(arguments);
  };
}

contestant kernel_launch_for(const problem& task) {
  return [task](const pointers& on, cudaStream_t stream) { kernel_for(task).queue(task, on, stream, nullptr); };
}

void check_small_problems() {
  constexpr shape few_rows{8, 80, 144};
  constexpr shape more_rows{136, 48, 80};
  for (problem task : {problem{few_rows, format::bf16, format::bf16},
                       problem{more_rows, format::bf16, format::bf16, false, true, true},
                       problem{few_rows, format::bf16, format::bf16, false, false, true},
                       problem{more_rows, format::bf16, format::bf16, false, false, false},
                       problem{few_rows, format::e4m3, format::bf16}, problem{more_rows, format::i8, format::i32}}) {
    const auto in_null_stream = [](const contestant& run) {
      return [run](const operands& on) { run({on.a.get(), on.b.get(), on.c.get(), on.bias.get()}, nullptr); };
    };
    check(task, in_null_stream(library_for(task)));
    if (task.input == format::bf16) task.epilogue = epilogue::bias_relu;
    check(task, in_null_stream(kernel_launch_for(task)));
  }
}

struct result {
  set_member member;
  double peer, kernel, library;  // microseconds
};

template <class Chosen>
void summarise(const char* name, const std::vector<result>& all, Chosen chosen) {
  if (std::ranges::none_of(all, chosen)) return;
  std::fprintf(stderr, "%-34s", name);
  for (const auto ours : {&result::kernel, &result::library}) {
    double logarithms = 0;
    double lowest = HUGE_VAL;
    for (const result& each : all) {
      if (!chosen(each)) continue;
      logarithms += std::log(each.peer / each.*ours);
      lowest = std::min(lowest, each.peer / each.*ours);
    }
    std::fprintf(stderr, " %8.3f %7.3f", std::exp(logarithms / std::ranges::count_if(all, chosen)), lowest);
  }
  std::fprintf(stderr, " %7td\n", std::ranges::count_if(all, chosen));
}

void summarise(const std::vector<result>& all) {
  std::fprintf(stderr, "%-34s %8s %7s %8s %7s %7s\n", "the peer's time over ours", "kernel", "lowest", "library",
               "lowest", "shapes");
  for (const purpose half : {purpose::fitted, purpose::held_out}) {
    const auto in_half = [=](const result& each) {
      return each.member.purpose == half && each.member.task.input == format::bf16;
    };
    summarise((std::string("bf16, ") + name_of(half)).c_str(), all, in_half);
    summarise("  under 20 us", all, [&](const result& each) { return in_half(each) && each.peer < 20; });
    for (const format input : {format::e4m3, format::i8}) {
      summarise((std::string(facts(input).name) + ", " + name_of(half)).c_str(), all,
                [=](const result& each) { return each.member.purpose == half && each.member.task.input == input; });
    }
  }
  for (const result& named : all) {
    if (named.member.purpose != purpose::named) continue;
    summarise(to_string(named.member.task).c_str(), all, [&](const result& each) { return &each == &named; });
  }
}

void measure(const std::vector<set_member>& all) {
  cudaDeviceProp device{};
  require(cudaGetDeviceProperties(&device, 0));
  arena memory(all);
  std::vector<result> results;
  std::printf("device,set,problem,peer_us,kernel_us,library_us\n");
  for (const set_member& member : all) {
    const problem& task = member.task;
    memory.take(task);
    const std::vector<contestant> runs{memory.fastest_peer(), kernel_launch_for(task), library_for(task)};
    memory.check(runs[1], task.input == format::bf16, "the kernel");
    memory.check(runs[2], false, "the library");
    // A GPU's clock takes some milliseconds to settle under its limit on power.
    const std::vector<double> times = memory.time(runs, {member.purpose == purpose::named ? 41 : 7, 1e-3});
    results.push_back({member, times[0], times[1], times[2]});
    std::printf("%s,%s,%s,%.2f,%.2f,%.2f\n", device.name, name_of(member.purpose), to_string(task).c_str(), times[0],
                times[1], times[2]);
  }
  std::fflush(stdout);
  summarise(results);
}

std::vector<set_member> chosen_shapes(const shapes_options& chosen) {
  std::vector<set_member> all = shape_set(chosen.seed);
  const std::regex filter(chosen.filter);
  std::erase_if(all, [&](const set_member& each) { return !std::regex_search(to_string(each.task), filter); });
  if (all.empty()) throw std::invalid_argument("no shape's name matches the filter");
  return all;
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) {
  try {
    const auto chosen = bench::parse_shapes_options(count, arguments);
    if (!chosen) return 0;
    if (chosen->is_smoke) {
      bench::check_small_problems();
    } else if (chosen->sweeps) {
      bench::sweep(bench::chosen_shapes(*chosen), std::cout);
    } else {
      bench::measure(bench::chosen_shapes(*chosen));
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "mathdx-shapes-bench: %s\n", error.what());
    return 1;
  }
}
