// The small products on which we are compared with cuBLASDx, in terms that both sides' compilers read.
#pragma once

#include <cuda_fp16.h>

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#ifndef SMALL_SEED
#define SMALL_SEED 1
#endif
// The cases that are built.
#ifndef SMALL_CASES
#define SMALL_CASES ~0U
#endif

namespace bench::small {

// C is f32 for f16, and else of the same type.
enum class number_kind : std::uint8_t { f16, f32, f64, complex_f32, complex_f64 };

struct product {
  number_kind kind;
  int m, n, k;
  bool a_row_major = false, b_row_major = false, c_row_major = false;

  constexpr int parts() const { return kind >= number_kind::complex_f32 ? 2 : 1; }
  constexpr int output_part_bytes() const {
    return kind == number_kind::f64 || kind == number_kind::complex_f64 ? 8 : 4;
  }
  constexpr int output_bytes() const { return parts() * output_part_bytes(); }
  constexpr int input_bytes() const { return kind == number_kind::f16 ? 2 : output_bytes(); }
  // What every matrix of a packed batch has.
  constexpr int alignment(int elements, int bytes) const { return elements * bytes % 16 == 0 ? 16 : bytes; }
  constexpr int a_alignment() const { return alignment(m * k, input_bytes()); }
  constexpr int b_alignment() const { return alignment(k * n, input_bytes()); }
  constexpr int c_alignment() const { return alignment(m * n, output_bytes()); }
};

inline constexpr int listed_count = 15, case_count = 2 * listed_count;

// The listed ones are column-major. The others have each type three times, with any arrangements, and with extents from
// 4 to 63, of which half are multiples of 8.
constexpr std::array<product, case_count> make_cases() {
  using enum number_kind;
  std::array<product, case_count> all{{{f64, 8, 8, 8},
                                       {f64, 16, 16, 16},
                                       {f64, 32, 32, 32},
                                       {f64, 64, 64, 64},
                                       {f64, 56, 9, 56},
                                       {f64, 20, 20, 20},
                                       {f64, 100, 10, 10},
                                       {f64, 23, 23, 23},
                                       {f32, 20, 20, 20},
                                       {f32, 32, 32, 32},
                                       {f32, 64, 64, 64},
                                       {complex_f32, 32, 32, 32},
                                       {complex_f64, 16, 16, 16},
                                       {complex_f64, 32, 32, 32},
                                       {f16, 64, 64, 64}}};
  std::uint64_t state = SMALL_SEED;
  const auto draw = [&](int count) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return static_cast<int>((state >> 33) % count);
  };
  const auto extent = [&] { return draw(2) == 0 ? 8 + 8 * draw(7) : 4 + draw(60); };
  for (int i = listed_count; i < case_count; ++i)
    all[i] = {static_cast<number_kind>(i % 5), extent(), extent(), extent(), draw(2) == 0, draw(2) == 0, draw(2) == 0};
  return all;
}

inline constexpr std::array<product, case_count> cases = make_cases();

template <int Case>
struct case_types {
  static constexpr product of = cases[Case];
  using output_part = std::conditional_t<of.output_part_bytes() == 8, double, float>;
  using input_part = std::conditional_t<of.kind == number_kind::f16, __half, output_part>;
};

// Block i computes C = alpha A B + beta C on the i-th matrices, from (alpha, a, b, beta, c, int repeats).
struct kernel {
  const void* function = nullptr;
  unsigned threads = 0;
  std::size_t shared_bytes = 0;
};

struct kernel_pair {
  // Packed layouts, with C in shared memory too. It repeats the whole of that formula.
  kernel plain;
  // The library's suggested layouts, with C in registers. It repeats A B.
  kernel suggested;
};

// make(integral_constant) for each case that is built.
template <class Make>
std::vector<kernel_pair> kernels_of(Make make) {
  std::vector<kernel_pair> all(case_count);
  const auto add = [&]<int Case>(std::integral_constant<int, Case> which) {
    if constexpr (((SMALL_CASES) >> Case & 1) != 0) all[Case] = make(which);
  };
  [&]<int... Case>(std::integer_sequence<int, Case...>) {
    (add(std::integral_constant<int, Case>{}), ...);
  }(std::make_integer_sequence<int, case_count>{});
  return all;
}

std::vector<kernel_pair> our_kernels();
// None has a function where the program was built without cuBLASDx.
std::vector<kernel_pair> peer_kernels();

}  // namespace bench::small
