// What a row of the benchmark computes, in terms that owe nothing to mathdx.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "device.hpp"

namespace bench {

// tf32 values are stored as f32.
enum class format : std::uint8_t { e4m3, f16, bf16, tf32, f32, f64, i8, i32 };

struct format_facts {
  const char* name;
  std::size_t bytes;
  double roundoff;  // the largest relative error of rounding to nearest
};

constexpr format_facts facts(format of) {
  constexpr format_facts table[] = {{"e4m3", 1, 0x1p-4}, {"f16", 2, 0x1p-11}, {"bf16", 2, 0x1p-8}, {"tf32", 4, 0x1p-11},
                                    {"f32", 4, 0x1p-24}, {"f64", 8, 0x1p-53}, {"i8", 1, 0},        {"i32", 4, 0}};
  return table[static_cast<int>(of)];
}

enum class epilogue : std::uint8_t { none, bias_relu, bias_gelu };

struct shape {
  int m, n, k;
  bool operator==(const shape&) const = default;
};

constexpr shape cube(int extent) { return {extent, extent, extent}; }

// A small shape with the same alignment.
constexpr shape shrunk(shape size) { return {128 + size.m % 64, 64 + size.n % 64, 128 + size.k % 64}; }

// C = epilogue(repeats A B), on packed matrices. C is row-major, and the bias has a value for each of its columns.
struct problem {
  shape size;
  format input, output;
  bool complex = false;
  bool a_row_major = true, b_row_major = false;
  bool fast_accumulation = false;
  bench::epilogue epilogue = epilogue::none;
  int repeats = 1;

  bool operator==(const problem&) const = default;
  int parts() const { return complex ? 2 : 1; }
  double operations() const { return 2.0 * parts() * parts() * repeats * size.m * size.n * size.k; }
};

std::string to_string(const shape& size);
std::string to_string(const problem& task);

// Sums of small integers are exact in any order, so they expose a single lost term. Uniform values in [-1, 1), or over
// all of i8, use every bit and draw a realistic amount of power.
enum class data : std::uint8_t { small_integers, uniform };

void fill(const buffer& values, format type, data kind, unsigned seed);

struct operands {
  operands(const problem& task, data kind, unsigned seed);
  std::size_t bytes() const { return a.bytes() + b.bytes() + c.bytes(); }

  buffer a, b, c;
  buffer bias, narrow_bias;  // the same values, as f32 and in C's format
};

}  // namespace bench
