#include <algorithm>

#include "../harness/values.hpp"
#include "arena.hpp"

namespace bench {
namespace {

constexpr int most_sets = 32;
// Cache hints can keep a part of the operands from one turn to the next, so that part must be small.
constexpr int rotated_caches = 10;
// Reading them outlasts the host's launch of the graph, which would otherwise count in its time.
constexpr int evicted_caches = 6;
constexpr int poison = 0x7f;
constexpr std::size_t guard_bytes = 1024;
constexpr std::size_t least_count = std::size_t{1} << 28;

std::size_t cache_bytes() { return device_attribute(cudaDevAttrL2CacheSize); }

std::size_t largest(const std::vector<set_member>& all, int shape::* rows, int shape::* cols) {
  std::size_t most = least_count;
  for (const set_member& each : all)
    most = std::max(most, std::size_t{1} * each.task.size.*rows * each.task.size.*cols);
  return most + guard_bytes;
}

std::size_t padded_bytes(format type, int rows, int cols) {
  return (facts(type).bytes * rows * cols + guard_bytes - 1) / guard_bytes * guard_bytes;
}

// cuBLAS's sums, and the small integers in bf16 from which they come.
struct exact_sums {
  problem task;
  const void *a, *b;
  const float* by_cublas;

  __device__ double by_one_thread(std::size_t index) const {
    const auto [m, n, k] = task.size;
    const std::size_t row = index / n;
    const std::size_t col = index % n;
    double sum = 0;
    for (std::size_t i = 0; i < static_cast<std::size_t>(k); ++i) {
      sum += load(format::bf16, a, task.a_row_major ? row * k + i : i * m + row) *
             load(format::bf16, b, task.b_row_major ? i * n + col : col * k + i);
    }
    return sum;
  }
};

// Where cuBLAS disagrees, a plain sum decides. That is slow, so the count ends after the first wrong elements.
__global__ void count_wrong(exact_sums sums, const void* c, const float* bias, std::size_t count,
                            const unsigned char* before, const unsigned char* after, unsigned long long* wrong) {
  const format type = sums.task.output;
  for (std::size_t i = sweep_start(); i < count; i += sweep_step()) {
    const auto comes_from = [&](double sum) {
      double rounded = 0;
      store(type, &rounded, 0, bias == nullptr ? sum : fmax(sum + bias[i % sums.task.size.n], 0.0));
      return load(type, c, i) == load(type, &rounded, 0);
    };
    if (comes_from(sums.by_cublas[i])) continue;
    if (*static_cast<volatile unsigned long long*>(wrong) > 0) return;
    if (!comes_from(sums.by_one_thread(i))) atomicAdd(wrong, 1);
  }
  for (std::size_t i = sweep_start(); i < guard_bytes; i += sweep_step()) {
    if (before[i] != poison || after[i] != poison) atomicAdd(wrong, 1);
  }
}

// Reading leaves no line that the timed kernels would have to write back.
__global__ void evict(int4* zeros, std::size_t count) {
  for (std::size_t i = sweep_start(); i < count; i += sweep_step()) {
    const int4 read = zeros[i];
    if ((read.x | read.y | read.z | read.w) != 0) zeros[i] = {};
  }
}

}  // namespace

arena::arena(const std::vector<set_member>& all)
    : a_count_(largest(all, &shape::m, &shape::k)),
      b_count_(largest(all, &shape::k, &shape::n)),
      c_count_(largest(all, &shape::m, &shape::n)),
      c_(c_count_ * sizeof(float) + 2 * guard_bytes),
      sums_(c_count_ * sizeof(float)),
      bias_(sizeof(float) << 16),
      wrong_(sizeof(unsigned long long)),
      evictor_(evicted_caches * cache_bytes()),
      watch_(mathdx::detail::pacing::in_graphs, [](cudaError_t error, const char* /*doing*/) { require(error); }) {
  fill(bias_, format::f32, data::small_integers, 3);
  evictor_.set_bytes(0);
  watch_.lead_graphs_with([this] {
    evict<<<sweep_blocks(), sweep_threads, 0, watch_.stream()>>>(evictor_.get<int4>(), evictor_.bytes() / sizeof(int4));
  });
}

const arena::inputs& arena::inputs_of(format type, data kind) {
  if (const auto known = inputs_.find({type, kind}); known != inputs_.end()) return known->second;
  inputs made{buffer(a_count_ * facts(type).bytes), buffer(b_count_ * facts(type).bytes)};
  fill(made.a, type, kind, 1);
  fill(made.b, type, kind, 2);
  require(cudaDeviceSynchronize());
  return inputs_.emplace(std::pair{type, kind}, std::move(made)).first->second;
}

pointers arena::set_of(const inputs& from, int set) const {
  const auto [m, n, k] = task_.size;
  return {from.a.get<char>() + set * padded_bytes(task_.input, m, k),
          from.b.get<char>() + set * padded_bytes(task_.input, k, n),
          c_.get<char>() + guard_bytes + set * padded_bytes(task_.output, m, n), bias_.get()};
}

void arena::take(const problem& task) {
  task_ = task;
  exact_inputs_ = &inputs_of(task.input, data::small_integers);
  problem exact = task;
  exact.input = format::bf16;
  exact.output = format::f32;
  const inputs& from = inputs_of(format::bf16, data::small_integers);
  find_baselines(exact).front().queue({from.a.get(), from.b.get(), sums_.get(), nullptr}, nullptr);
  // The peers that are timed next, in another stream, use the same workspace of cuBLAS.
  require(cudaDeviceSynchronize());
}

void arena::check(const contestant& run, bool adds_bias_and_relu, const std::string& name) const {
  const std::size_t count = std::size_t{1} * task_.size.m * task_.size.n;
  const std::size_t bytes = count * facts(task_.output).bytes;
  const pointers on = exact_operands();
  require(cudaMemsetAsync(c_.get(), poison, bytes + 2 * guard_bytes));
  require(cudaMemsetAsync(wrong_.get(), 0, wrong_.bytes()));
  run(on, nullptr);
  const inputs& from = inputs_.at({format::bf16, data::small_integers});
  count_wrong<<<sweep_blocks(), sweep_threads>>>(
      {task_, from.a.get(), from.b.get(), sums_.get<float>()}, on.c, adds_bias_and_relu ? bias_.get<float>() : nullptr,
      count, c_.get<unsigned char>(), static_cast<unsigned char*>(on.c) + bytes, wrong_.get<unsigned long long>());
  unsigned long long wrong = 0;
  require(cudaMemcpy(&wrong, wrong_.get(), sizeof(wrong), cudaMemcpyDeviceToHost));
  if (wrong != 0)
    throw std::runtime_error(to_string(task_) + ": " + name + " has at least " + std::to_string(wrong) +
                             " wrong elements");
}

contestant arena::fastest_peer() {
  std::vector<contestant> peers;
  for (const baseline& each : find_baselines(task_)) peers.push_back(each.queue);
  const std::vector<double> times = time(peers, {3, 3e-4});
  return peers[std::ranges::min_element(times) - times.begin()];
}

std::vector<double> arena::time(const std::vector<contestant>& all, mathdx::detail::timing_effort effort) {
  const auto [m, n, k] = task_.size;
  const inputs& from = inputs_of(task_.input, data::uniform);
  const std::size_t input_bytes = padded_bytes(task_.input, m, k) + padded_bytes(task_.input, k, n);
  // Small problems take a set for each run of a graph, before which the cache is emptied.
  const std::size_t wanted = rotated_caches * cache_bytes() / input_bytes + 1;
  const std::size_t fitting =
      std::min({from.a.bytes() / padded_bytes(task_.input, m, k), from.b.bytes() / padded_bytes(task_.input, k, n),
                (c_.bytes() - guard_bytes) / padded_bytes(task_.output, m, n)});
  const int sets = static_cast<int>(std::min({wanted, fitting, std::size_t{most_sets}}));
  if (wanted > most_sets) effort.batch_seconds = std::min(effort.batch_seconds, 3e-4);
  std::vector<mathdx::detail::stopwatch::contestant> runs;
  runs.reserve(all.size());
  for (const contestant& each : all)
    runs.emplace_back([&](int set, cudaStream_t stream) { each(set_of(from, set), stream); });
  std::vector<double> times = watch_.time(runs, sets, effort);
  for (double& each : times) each *= 1e6;
  return times;
}

}  // namespace bench
