// The values that a descriptor's keys take.
#pragma once

#include <cstdint>

namespace mathdx {

enum class precision : std::uint8_t {
  e4m3,
  e5m2,
  f16,
  bf16,
  tf32,
  f32,
  f64,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  tf32x3
};
enum class data_type : std::uint8_t { real, complex, real_times_complex, complex_times_real };
enum class arrangement : std::uint8_t { row_major, col_major };
enum class transpose_mode : std::uint8_t { non_transposed, transposed, conj_transposed };
enum class execution_scope : std::uint8_t { per_block, per_warp, per_thread };
enum class shared_tensors : std::uint8_t { shared_ab, shared_abc, shared_a, shared_b, shared_none };

// How a pipeline's computing threads share tiles: all on one tile, or two consumers that take turns on the tensor
// cores.
enum class tile_schedule : std::uint8_t { cooperative, ping_pong };

// The elements of C that a product has. Both triangles include the diagonal.
enum class matrix_part : std::uint8_t { whole, lower, upper };
enum class instruction_family : std::uint8_t { fma, mma, wgmma };

// Ten times the compute capability's digits, plus one for the architecture-specific `a` targets.
enum class architecture : std::uint16_t {
  sm_70 = 700,
  sm_72 = 720,
  sm_75 = 750,
  sm_80 = 800,
  sm_86 = 860,
  sm_87 = 870,
  sm_88 = 880,
  sm_89 = 890,
  sm_90 = 900,
  sm_90a = 901,
  sm_100 = 1000,
  sm_100a = 1001,
  sm_103 = 1030,
  sm_103a = 1031,
  sm_110 = 1100,
  sm_110a = 1101,
  sm_120 = 1200,
  sm_121 = 1210,
};

using enum precision;
using enum arrangement;
using enum transpose_mode;
using enum execution_scope;
using enum shared_tensors;
using enum tile_schedule;
using enum architecture;
using matrix_part::lower, matrix_part::upper;

// Leaves a key's value to the planner.
struct suggested_t {};
inline constexpr suggested_t suggested{};

template <class T>
struct mnk {
  T m{}, n{}, k{};
  constexpr bool operator==(const mnk&) const = default;
};

template <class T>
struct mn {
  T m{}, n{};
  constexpr bool operator==(const mn&) const = default;
};

template <class T>
struct xyz {
  T x{1}, y{1}, z{1};
  constexpr bool operator==(const xyz&) const = default;
};

template <class T>
struct ab {
  T a{}, b{};
  constexpr bool operator==(const ab&) const = default;
};

namespace detail {
enum class operand : std::uint8_t { a, b, c };
}  // namespace detail

template <class T>
struct abc {
  T a{}, b{}, c{};
  constexpr bool operator==(const abc&) const = default;
  constexpr const T& operator[](detail::operand which) const {
    if (which == detail::operand::c) return c;
    return which == detail::operand::a ? a : b;
  }
};

}  // namespace mathdx
