// Shows that the benchmark's check accepts a right product and refuses wrong ones.
#include <gtest/gtest.h>

#include "bench/harness/measure.hpp"
#include "bench/harness/values.hpp"

namespace bench {
namespace {

enum class flaw : std::uint8_t { none, lost_term, unwritten_element, short_sums, conjugated_b, no_bias };

// One thread an element. A flaw that concerns one element takes the last.
__global__ void naive_product(problem task, flaw planted, const void* a, const void* b, const float* bias, void* c) {
  const auto [m, n, k] = task.size;
  const int row = blockIdx.x;
  const int col = threadIdx.x;
  const bool last = row == m - 1 && col == n - 1;
  const int parts = task.complex ? 2 : 1;
  double sum[2] = {};
  bool lose = planted == flaw::lost_term && last;
  for (int i = 0; i < k; ++i) {
    const int at_a = parts * (task.a_row_major ? row * k + i : i * m + row);
    const int at_b = parts * (task.b_row_major ? i * n + col : col * k + i);
    const double left[2] = {load(task.input, a, at_a), task.complex ? load(task.input, a, at_a + 1) : 0};
    double right[2] = {load(task.input, b, at_b), task.complex ? load(task.input, b, at_b + 1) : 0};
    if (planted == flaw::conjugated_b) right[1] = -right[1];
    if (lose && left[0] * right[0] != 0) {
      lose = false;
      continue;
    }
    sum[0] += left[0] * right[0] - left[1] * right[1];
    sum[1] += left[0] * right[1] + left[1] * right[0];
    if (planted == flaw::short_sums) sum[0] = __half2float(__float2half(static_cast<float>(sum[0])));
  }
  if (task.epilogue == epilogue::bias_relu) sum[0] = fmax(sum[0] + (planted == flaw::no_bias ? 0 : bias[col]), 0.0);
  if (planted == flaw::unwritten_element && last) return;
  for (int part = 0; part < parts; ++part) store(task.output, c, (row * n + col) * parts + part, sum[part]);
}

// The check's complaint, or nothing.
std::string complaint(const problem& task, flaw planted) {
  try {
    check(task, [&](const operands& on) {
      naive_product<<<task.size.m, task.size.n>>>(task, planted, on.a.get(), on.b.get(), on.bias.get<float>(),
                                                  on.c.get());
    });
  } catch (const std::runtime_error& fault) {
    return fault.what();
  }
  return "";
}

constexpr shape size{5, 67, 19};

TEST(bench_check, accepts_a_right_product_and_finds_one_wrong_element) {
  const problem tasks[] = {{.size = size, .input = format::e4m3, .output = format::bf16},
                           {.size = size, .input = format::f16, .output = format::f16, .a_row_major = false},
                           {.size = size, .input = format::tf32, .output = format::f32, .b_row_major = true},
                           {.size = size, .input = format::i8, .output = format::i32}};
  const std::string expected = "1 of 335 values are wrong on small integers; the first is in row 4 and column 66";
  for (const problem& task : tasks) {
    EXPECT_EQ(complaint(task, flaw::none), "") << to_string(task);
    EXPECT_EQ(complaint(task, flaw::lost_term), expected) << to_string(task);
    EXPECT_EQ(complaint(task, flaw::unwritten_element), expected) << to_string(task);
  }
}

TEST(bench_check, refuses_sums_kept_in_f16) {
  const problem task{.size = size, .input = format::f16, .output = format::f32};
  EXPECT_NE(complaint(task, flaw::short_sums).find("wrong on uniform data"), std::string::npos);
}

TEST(bench_check, tells_a_complex_product_from_its_conjugate) {
  const problem task{.size = size, .input = format::f64, .output = format::f64, .complex = true};
  EXPECT_EQ(complaint(task, flaw::none), "");
  EXPECT_NE(complaint(task, flaw::conjugated_b), "");
}

TEST(bench_check, includes_the_epilogue) {
  const problem task{.size = size, .input = format::bf16, .output = format::bf16, .epilogue = epilogue::bias_relu};
  EXPECT_EQ(complaint(task, flaw::none), "");
  EXPECT_NE(complaint(task, flaw::no_bias), "");
}

}  // namespace
}  // namespace bench
