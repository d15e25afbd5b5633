// Seeded operands for single instructions, and the lines that record their results.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace recorder {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

// An integer has no exponent bits.
struct format {
  int bits;
  int exponent_bits;
};
constexpr format f64{64, 11}, f32{32, 8}, tf32 = f32, f16{16, 5}, bf16{16, 8}, e4m3{8, 4}, e5m2{8, 5};
constexpr format s32{32, 0}, s8{8, 0}, u8 = s8;

// Whole numbers show layouts alone; the others also show rounding, alignment of exponents, and special values.
enum class pattern : std::uint8_t { whole, near, wide, tiny, special };
std::vector<pattern> patterns_for(format type);
const char* name_of(pattern values);

// Which of two f64 NaNs an instruction passes on depends on how ptxas orders them, so all are made the same.
u64 with_one_nan(u64 bits, format type);

// SplitMix64, so that the operands do not depend on the standard library.
class generator {
 public:
  explicit generator(const std::string& name);
  u64 next();
  u64 value(format type, pattern values);
  void fill(std::span<u32> words, format type, pattern values);

 private:
  u64 state_;
};

void require(bool condition, const char* what);
// Zeroed managed memory.
std::span<u32> device_words(std::size_t count);
// Waits for the device, then prints the first words and a digest of all; with --full, all of them.
void record(const std::string& name, std::span<const u32> words);

void record_matrix_instructions();
void record_scalar_instructions();
void record_tensor_copies();
void record_thread_copies();
void record_im2col_loads();
void record_reductions();

}  // namespace recorder
