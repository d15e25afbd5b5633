// A beamformer for a radio telescope. In each frequency channel, complex 8-bit weights combine the antennas' voltages
// into beams, and only each beam's power, summed over time, leaves the kernel.
#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;
using voltage = complex<int8_t>;
using energy = unsigned long long;  // norm gives it for 32-bit parts, so nothing is rounded

[[mathdx::matmul(mm, {.size = {64, 32, 64},
                      .precision = {i8, i8, i32},
                      .data_type = data_type::complex,
                      .arrangement = {row_major, col_major, row_major},
                      .conjugate = {true, false},
                      .with_pipeline = true,
                      .whole_rows = true})]]
__global__ void form_beams(device_pipeline<voltage, voltage, void> p, energy* power) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    const auto of_tile =
        acc.map([](complex<int> z) { return norm(z); }).reduce_rows([](energy x, energy y) { return x + y; });
    energy* const own = power + tile.batch * p.m() + tile.row;
    of_tile.for_each([&](energy sum, int beam) { atomicAdd(own + beam, sum); });
  });
}

int main() {
  constexpr int channels = 2, beams = 70, antennas = 96, times = 50;
  const auto any_byte = [] { return static_cast<int8_t>(sample::small_integer() * 42 - 2); };  // down to -128
  const auto any_voltage = [&] { return voltage{any_byte(), any_byte()}; };
  const sample::device_array<voltage> weights(channels * beams * antennas, any_voltage);
  const sample::device_array<voltage> voltages(channels * antennas * times, any_voltage);
  const sample::device_array<energy> power(channels * beams, [] { return 0; });

  auto p = make_pipeline(matrix(weights.data(), beams, antennas, row_major).batched(channels, beams * antennas),
                         matrix(voltages.data(), antennas, times, col_major).batched(channels, antennas * times));
  sample::require(launch<form_beams>({}, p, power.data()));

  return power.check([&](int i) {
    return sample::sum(times, [&](int time) {
      const complex<int> beam = sample::sum(antennas, [&](int j) {
        return conj(complex<int>(weights[i * antennas + j])) *
               complex<int>(voltages[(i / beams * times + time) * antennas + j]);
      });
      return static_cast<energy>(1LL * beam.real() * beam.real() + 1LL * beam.imag() * beam.imag());
    });
  });
}
