// What the rows of memory-bound kernels share: an exact reference, and a copy of as many bytes as their baseline.
#pragma once

#include "compare.hpp"

namespace bench {

// Row-major matrices of `width` columns, one below the other.
struct stack {
  format type;
  bool complex;
  int width;
  std::size_t rows;

  constexpr int parts() const { return complex ? 2 : 1; }
  constexpr std::size_t values() const { return rows * width * parts(); }
  // One whose A and C are such stacks, and whose B is one square.
  problem as_problem() const { return {{static_cast<int>(rows), width, width}, type, type, complex}; }
};

// Which square multiplies a row of A: the row-major one beside it in a stack, or one column-major one for all.
enum class right_side : std::uint8_t { stacked, shared, shared_then_relu };

// Writes each value of the product to `out`, or if `wrong` is given, counts those that differ there.
static __global__ void plain_products(stack of, right_side side, const void* a, const void* b, void* out,
                                      unsigned long long* wrong) {
  const int parts = of.parts();
  for (std::size_t i = sweep_start(); i < of.values(); i += sweep_step()) {
    const int part = static_cast<int>(i % parts);
    const std::size_t row = i / parts / of.width;
    const std::size_t col = i / parts % of.width;
    double sum = 0;
    for (int k = 0; k < of.width; ++k) {
      const std::size_t at_a = parts * (row * of.width + k);
      const std::size_t at_b =
          parts * (side == right_side::stacked ? (row / of.width * of.width + k) * of.width + col : col * of.width + k);
      sum += load(of.type, a, at_a) * load(of.type, b, at_b + part);
      if (of.complex) sum += (part == 0 ? -1 : 1) * load(of.type, a, at_a + 1) * load(of.type, b, at_b + 1 - part);
    }
    if (side == right_side::shared_then_relu) sum = fmax(sum, 0.0);
    if (of.type == format::f16) sum = __half2float(__double2half(sum));
    if (wrong == nullptr) {
      store(of.type, out, i, sum);
    } else if (load(of.type, out, i) != sum) {
      atomicAdd(wrong, 1ULL);
    }
  }
}

// Throws unless every value of C is that of A B. The inputs must be small integers, whose sums are exact.
static inline void require_product(stack of, right_side side, const buffer& a, const buffer& b, const buffer& c) {
  require_none_wrong([&](unsigned long long* wrong) {
    plain_products<<<sweep_blocks(), sweep_threads>>>(of, side, a.get(), b.get(), c.get(), wrong);
  });
}

// Times `ours`, which reads and writes `bytes` in all, beside a copy that does the same.
inline outcome measure_beside_copy(double operations, std::size_t bytes, const std::function<void()>& ours,
                                   effort level) {
  const operands column({{static_cast<int>(bytes / 8), 1, 1}, format::f32, format::f32}, data::uniform, 0);
  const auto copy = [&](const operands&) {
    require(cudaMemcpyAsync(column.c.get(), column.a.get(), column.a.bytes(), cudaMemcpyDeviceToDevice));
  };
  // Both sides bring their own buffers, which are many times the cache.
  stopwatch watch({cube(1), format::f32, format::f32});
  return time_beside(operations, watch, [&](const operands&) { ours(); }, copy, "a copy of as many bytes", level);
}

}  // namespace bench
