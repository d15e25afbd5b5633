// Fills, runs and checks a batch with plain CUDA, so that the reference owes nothing to either side.
#include "../harness/values.hpp"
#include "batch.hpp"

namespace bench::small {
namespace {

constexpr double alpha = 0.25, beta = 0.5;
constexpr unsigned seed_of_c = 3;

constexpr format output_format(const product& of) { return of.output_part_bytes() == 8 ? format::f64 : format::f32; }
constexpr format input_format(const product& of) {
  return of.kind == number_kind::f16 ? format::f16 : output_format(of);
}

// The batch after the last one must keep its values.
__global__ void count_wrong(product of, unsigned count, const void* a, const void* b, const void* before,
                            const void* after, unsigned long long* wrong) {
  const int parts = of.parts();
  for (std::size_t i = sweep_start(); i < (count + std::size_t{1}) * of.m * of.n * parts; i += sweep_step()) {
    const int part = static_cast<int>(i % parts);
    const std::size_t matrix = i / parts / (of.m * of.n);
    const int within = static_cast<int>(i / parts % (of.m * of.n));
    const int row = of.c_row_major ? within / of.n : within % of.m;
    const int col = of.c_row_major ? within % of.n : within / of.m;
    double sum = 0;
    for (int k = 0; k < of.k && matrix < count; ++k) {
      const std::size_t x = parts * (matrix * of.m * of.k + (of.a_row_major ? row * of.k + k : k * of.m + row));
      const std::size_t y = parts * (matrix * of.k * of.n + (of.b_row_major ? k * of.n + col : col * of.k + k));
      sum += load(input_format(of), a, x) * load(input_format(of), b, y + part);
      if (parts == 2)
        sum += (part == 0 ? -1 : 1) * load(input_format(of), a, x + 1) * load(input_format(of), b, y + 1 - part);
    }
    const double old = load(output_format(of), before, i);
    if (load(output_format(of), after, i) != (matrix < count ? alpha * sum + beta * old : old)) atomicAdd(wrong, 1ULL);
  }
}

}  // namespace

batch::batch(const product& of, std::size_t bytes)
    : of_(of),
      count_(1 + bytes / ((of.m + of.n) * of.k * of.input_bytes() + 2 * of.m * of.n * of.output_bytes())),
      a_(std::size_t{count_} * of.m * of.k * of.input_bytes()),
      b_(std::size_t{count_} * of.k * of.n * of.input_bytes()),
      c_((count_ + std::size_t{1}) * of.m * of.n * of.output_bytes()) {}

void batch::fill_with(data kind) const {
  fill(a_, input_format(of_), kind, 1);
  fill(b_, input_format(of_), kind, 2);
  fill(c_, output_format(of_), kind, seed_of_c);
}

void batch::run(const kernel& which, unsigned blocks, int repeats) const {
  // A real factor is the first part of a complex one.
  double wide[][2] = {{alpha, 0}, {beta, 0}};
  float narrow[][2] = {{alpha, 0}, {beta, 0}};
  const auto factor = [&](int nth) {
    return of_.output_part_bytes() == 8 ? static_cast<void*>(wide[nth]) : narrow[nth];
  };
  void* matrices[] = {a_.get(), b_.get(), c_.get()};
  void* arguments[] = {factor(0), static_cast<void*>(&matrices[0]), static_cast<void*>(&matrices[1]),
                       factor(1), static_cast<void*>(&matrices[2]), &repeats};
  require(cudaLaunchKernel(which.function, blocks, which.threads, arguments, which.shared_bytes, nullptr));
}

void batch::check(const kernel& which) const {
  require(cudaFuncSetAttribute(which.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(which.shared_bytes)));
  const buffer before(c_.bytes());
  const buffer counter(sizeof(unsigned long long));
  fill_with(data::small_integers);
  fill(before, output_format(of_), data::small_integers, seed_of_c);
  counter.set_bytes(0);
  run(which, count_, 1);
  count_wrong<<<sweep_blocks(), sweep_threads>>>(of_, count_, a_.get(), b_.get(), before.get(), c_.get(),
                                                 counter.get<unsigned long long>());
  unsigned long long wrong = 0;
  require(cudaMemcpy(&wrong, counter.get(), sizeof(wrong), cudaMemcpyDeviceToHost));
  if (wrong != 0) throw std::runtime_error(std::to_string(wrong) + " values are wrong");
}

}  // namespace bench::small
