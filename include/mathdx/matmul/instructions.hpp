// The table of matrix instructions. The primitives are generated from it, and the planner chooses from it.
#pragma once

#include <mathdx/core/architecture.hpp>
#include <mathdx/core/arithmetic.hpp>
#include <mathdx/core/precision.hpp>

namespace mathdx {

struct instruction {
  instruction_family family = instruction_family::fma;
  precision a = f32, b = f32, sum = f32;
  int m = 1, n = 1, k = 1;  // a WGMMA's n is its largest
  architecture since = sm_70;

  constexpr bool operator==(const instruction&) const = default;
};

namespace detail {

// Every row shares one fragment map. With g = lane / 4 and t = lane % 4, a register of A holds row g (or g + 8),
// and one of B column g, at the values_per_register positions along k that start at t times as many. Further
// registers repeat that every four registers' worth of k. Values sit at rows g and g + 8, columns 2t and 2t + 1.
constexpr int values_per_register(precision p) { return greater(1, 4 / bytes_of(p)); }
constexpr int registers_along_k(const instruction& op) { return op.k / (4 * values_per_register(op.a)); }

// Of the rows that serve a product, the first is the fastest.
inline constexpr instruction instructions[] = {
    {instruction_family::wgmma, f16, f16, f32, 64, 256, 16, sm_90a},
    {instruction_family::wgmma, bf16, bf16, f32, 64, 256, 16, sm_90a},
    {instruction_family::wgmma, tf32, tf32, f32, 64, 256, 8, sm_90a},
    {instruction_family::wgmma, e4m3, e4m3, f32, 64, 256, 32, sm_90a},
    {instruction_family::wgmma, e4m3, e5m2, f32, 64, 256, 32, sm_90a},
    {instruction_family::wgmma, e5m2, e4m3, f32, 64, 256, 32, sm_90a},
    {instruction_family::wgmma, e5m2, e5m2, f32, 64, 256, 32, sm_90a},
    {instruction_family::wgmma, i8, i8, i32, 64, 256, 32, sm_90a},
    {instruction_family::wgmma, i8, u8, i32, 64, 256, 32, sm_90a},
    {instruction_family::wgmma, u8, i8, i32, 64, 256, 32, sm_90a},
    {instruction_family::wgmma, u8, u8, i32, 64, 256, 32, sm_90a},
    {instruction_family::mma, f16, f16, f32, 16, 8, 16, sm_80},
    {instruction_family::mma, f16, f16, f32, 16, 8, 8, sm_75},
    {instruction_family::mma, bf16, bf16, f32, 16, 8, 16, sm_80},
    {instruction_family::mma, tf32, tf32, f32, 16, 8, 8, sm_80},
    {instruction_family::mma, f64, f64, f64, 16, 8, 8, sm_90},
    {instruction_family::mma, f64, f64, f64, 16, 8, 4, sm_90},
    {instruction_family::mma, f64, f64, f64, 8, 8, 4, sm_80},
    {instruction_family::mma, e4m3, e4m3, f32, 16, 8, 32, sm_89},
    {instruction_family::mma, e4m3, e5m2, f32, 16, 8, 32, sm_89},
    {instruction_family::mma, e5m2, e4m3, f32, 16, 8, 32, sm_89},
    {instruction_family::mma, e5m2, e5m2, f32, 16, 8, 32, sm_89},
    {instruction_family::mma, i8, i8, i32, 16, 8, 32, sm_80},
    {instruction_family::mma, i8, u8, i32, 16, 8, 32, sm_80},
    {instruction_family::mma, u8, i8, i32, 16, 8, 32, sm_80},
    {instruction_family::mma, u8, u8, i32, 16, 8, 32, sm_80},
    {instruction_family::mma, i8, i8, i32, 8, 8, 16, sm_75},
    {instruction_family::mma, i8, u8, i32, 8, 8, 16, sm_75},
    {instruction_family::mma, u8, i8, i32, 8, 8, 16, sm_75},
    {instruction_family::mma, u8, u8, i32, 8, 8, 16, sm_75},
};

inline constexpr int no_instruction = -1;

// The row of the fastest instruction of a family for these precisions.
constexpr int find_instruction(instruction_family family, abc<precision> p, architecture sm) {
  // Unsigned accumulators have the bits of signed ones.
  precision sum = accumulator_precision(p);
  if (sum == u32) sum = i32;
  if (p.a == tf32x3 && p.b == tf32x3) p.a = p.b = tf32;
  int row = 0;
  for (const instruction& op : instructions) {
    if (op.a == p.a && op.b == p.b && op.sum == sum && op.family == family &&
        (family == instruction_family::wgmma ? has(sm, capability::wgmma) : sm >= op.since)) {
      return row;
    }
    ++row;
  }
  return no_instruction;
}

// The row of the same instruction with half the k, or else `row`.
constexpr int shorter_instruction(int row) {
  const instruction& op = instructions[row];
  const instruction& next = instructions[row + (op.m == 16 ? 1 : 0)];
  return next.a == op.a && next.b == op.b && next.m == op.m && 2 * next.k == op.k ? row + 1 : row;
}

constexpr bool wgmma_takes_n(const instruction& op, int n) {
  return n > 0 && n <= op.n && n % (op.sum == i32 && n > 32 ? 16 : 8) == 0;
}

// WGMMA and ldmatrix transpose 16-bit values only.
constexpr bool transposes(precision p) { return bytes_of(p) == 2; }

}  // namespace detail
}  // namespace mathdx
