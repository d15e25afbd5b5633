// The device's conversions, which use other instructions than the host's, at every code and every tie.
#include <cmath>

#include "device/harness/tile_problem.hpp"
#include "device/harness/value_types.hpp"

namespace {

using namespace harness;
using support::index_t;
using support::real;

constexpr int line = 256;

template <class From, class To>
__global__ void convert_lines(const From* from, To* to) {
  constexpr auto layout = make_layout<1, line>();
  copy(make_tensor(from + (blockIdx.x * line), layout), make_tensor(to + (blockIdx.x * line), layout));
}

// An odd offset rules out vector accesses, and with them the instructions that convert pairs.
template <precision From, precision To>
void check_conversion(const host_matrix& values, index_t offset = 0) {
  const support::trace about(std::string(support::format_of(From).name) + " to " + support::format_of(To).name);
  device_matrix from({.type = From, .rows = values.rows(), .cols = line, .offset = offset});
  const device_matrix to({.type = To, .rows = values.rows(), .cols = line});
  from.fill(values);
  convert_lines<<<values.rows(), 32>>>(from.data<real_type<From>>(), to.data<real_type<To>>());
  to.expect_matches(from.values());
}

// Every finite value, but for the 16-bit formats one in seven.
host_matrix values_of(precision type) {
  const bool is_byte = support::format_of(type).bytes == 1;
  return host_matrix(is_byte ? 1 : 37, line).map([&](number, position at) {
    const auto code = static_cast<std::uint16_t>(((at.row * line) + at.col) * (is_byte ? 1 : 7));
    const real value = support::decode(type, reinterpret_cast<const std::byte*>(&code));
    return std::isfinite(value) ? value : 0;
  });
}

template <precision Narrow>
void check_both_ways() {
  const host_matrix values = values_of(Narrow);
  check_conversion<Narrow, f32>(values);
  for (const real step : {0.499L, 0.5L, 0.501L}) {
    const host_matrix between = values.map([&](number x, position) {
      const bool overflows = support::format_of(Narrow).bytes == 2 && std::fabs(x.re) == support::largest_value(Narrow);
      return overflows ? x.re : x.re + std::copysign(step * support::spacing_at(Narrow, x.re), x.re);
    });
    check_conversion<f32, Narrow>(between);
    check_conversion<f32, Narrow>(between, 1);
  }
}

DEVICE_TEST(conversion, e4m3) { check_both_ways<e4m3>(); }
DEVICE_TEST(conversion, e5m2) { check_both_ways<e5m2>(); }
DEVICE_TEST(conversion, f16) { check_both_ways<f16>(); }
DEVICE_TEST(conversion, bf16) { check_both_ways<bf16>(); }

DEVICE_TEST(conversion, floats_saturate_as_integers) {
  check_conversion<f32, i8>(values_of(f16));
  check_conversion<f32, u32>(values_of(bf16));
}

}  // namespace
