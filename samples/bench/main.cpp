// mathdx-bench: runs the rows, and prints a table and optionally CSV.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <regex>

#include "csv_file.hpp"
#include "harness/row.hpp"
#include "options.hpp"

namespace bench {
namespace {

// Shared between the supervisor and its worker.
struct progress {
  std::size_t next_row, failures;
  bool has_device;
  char device[256];
};

std::string figure(const char* pattern, double numerator, double denominator) {
  if (numerator == 0 || denominator == 0) return "";
  char text[32];
  std::snprintf(text, sizeof(text), pattern, numerator / denominator);
  return text;
}

void print_line(const std::vector<std::string>& cells) {
  std::printf("%-36s %-36s %9s %8s %8s %6s  %s\n", cells[0].c_str(), cells[1].c_str(), cells[2].c_str(),
              cells[4].c_str(), cells[5].c_str(), cells[6].c_str(), cells[7].c_str());
}

void report(csv_file* csv, progress& state, const row& done, const outcome& result, const std::string& fault) {
  const double teraoperations = result.operations / 1e12;
  const std::vector<std::string> cells = {done.problem,
                                          done.kernel,
                                          figure("%.2f", result.seconds, 1e-6),
                                          figure("%.2f", result.baseline_seconds, 1e-6),
                                          figure("%.1f", teraoperations, result.seconds),
                                          figure("%.1f", teraoperations, result.baseline_seconds),
                                          figure("%.3f", result.baseline_seconds, result.seconds),
                                          fault.empty() ? result.baseline : "FAILED: " + fault,
                                          state.device};
  print_line(cells);
  if (csv != nullptr) csv->add(cells);
  std::fflush(nullptr);
  state.failures += fault.empty() ? 0 : 1;
  ++state.next_row;
}

// Runs rows until they end or one leaves the device unusable.
void work(const options& chosen, csv_file* csv, const std::vector<row>& rows, progress& state) {
  cudaDeviceProp device{};
  if (const cudaError_t error = cudaGetDeviceProperties(&device, 0); error != cudaSuccess) {
    std::fprintf(stderr, "mathdx-bench: no usable GPU: %s\n", cudaGetErrorString(error));
    return;
  }
  state.has_device = true;
  if (state.next_row == 0) {
    std::snprintf(state.device, sizeof(state.device), "%s", device.name);
    std::printf("%s; the ratio is the baseline's time over ours\n", state.device);
    print_line({"problem", "kernel", "us", "", "TFLOP/s", "baseline", "ratio", "baseline's name"});
    std::fflush(nullptr);
  }
  unsigned patience = chosen.level == effort::smoke ? 120 : 40;  // seconds; the first row also loads the libraries
  while (state.next_row < rows.size()) {
    const row& current = rows[state.next_row];
    alarm(patience);
    try {
      report(csv, state, current, current.measure(chosen.level), "");
    } catch (const std::exception& fault) {
      report(csv, state, current, {}, fault.what());
      if (cudaDeviceSynchronize() != cudaSuccess) return;
      cudaGetLastError();
    }
    if (chosen.level != effort::smoke) patience = 10;
  }
}

// A kernel that faults or hangs takes its process with it, so the rows run in a worker that can be replaced.
int supervise(const options& chosen, const std::vector<row>& rows) {
  void* shared = mmap(nullptr, sizeof(progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::runtime_error(std::string("mmap: ") + std::strerror(errno));
  progress& state = *new (shared) progress{};
  const auto csv = chosen.csv_path ? std::make_unique<csv_file>(*chosen.csv_path) : nullptr;
  while (state.next_row < rows.size()) {
    std::fflush(nullptr);
    state.has_device = false;
    const pid_t worker = fork();
    if (worker == 0) {
      work(chosen, csv.get(), rows, state);
      _exit(0);
    }
    int status = 0;
    if (worker < 0 || waitpid(worker, &status, 0) < 0) throw std::runtime_error(std::strerror(errno));
    if (!state.has_device) return 2;
    if (status != 0 && state.next_row < rows.size()) {
      const bool hung = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
      report(csv.get(), state, rows[state.next_row], {}, hung ? "it did not finish" : "its process died");
    }
  }
  std::printf("%zu rows right, %zu failed\n", rows.size() - state.failures, state.failures);
  if (csv != nullptr && state.failures > 0 && csv->replaces_figures()) {
    std::fprintf(stderr, "mathdx-bench: %s keeps its earlier figures\n", chosen.csv_path->c_str());
  } else if (csv != nullptr) {
    csv->save();
  }
  return state.failures == 0 ? 0 : 1;
}

int run(const options& chosen) {
  const std::regex filter(chosen.filter);
  std::vector<row> rows;
  for (const row& candidate : all_rows()) {
    if (!std::regex_search(candidate.problem + " " + candidate.kernel, filter)) continue;
    // Rows of one problem go side by side, where they share a reference and baselines.
    const auto sibling = std::ranges::find(rows.rbegin(), rows.rend(), candidate.problem, &row::problem);
    rows.insert(sibling == rows.rend() ? rows.end() : sibling.base(), candidate);
  }
  if (rows.empty()) throw std::invalid_argument("no row matches the filter; see --list");
  if (!chosen.list) return supervise(chosen, rows);
  for (const row& listed : rows) std::printf("%s %s\n", listed.problem.c_str(), listed.kernel.c_str());
  return 0;
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) {
  try {
    const auto chosen = bench::parse(count, arguments);
    return chosen ? bench::run(*chosen) : 0;
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "mathdx-bench: %s\n", fault.what());
    return 2;
  }
}
