// Arithmetic, conversions and warp-wide instructions whose results the ISA fixes.
#include <array>

#include "recorder.hpp"
#include "scalar_forms.hpp"

namespace recorder {
namespace {

constexpr int threads = 512;
constexpr format s64{64, 0};

#define RUN_SCALAR(type, text)                                                                    \
  if (form-- == 0)                                                                                \
    asm volatile(                                                                                 \
        "{ .reg .pred p0; .reg .b16 h<4>; .reg .b32 r<4>; .reg .b64 d<4>;"                        \
        "mov.b64 d1, %4; mov.b64 d2, %5; mov.b64 d3, %6; cvt.u32.u64 r1, d1; cvt.u32.u64 r2, d2;" \
        "cvt.u32.u64 r3, d3; cvt.u16.u64 h1, d1; cvt.u16.u64 h2, d2; cvt.u16.u64 h3, d3;"         \
        "mov.pred p0, 0; mov.b16 h0, 0; mov.b32 r0, 0; mov.b64 d0, 0;" text                       \
        "; mov.b64 %0, d0; mov.b32 %1, r0; mov.b16 %2, h0; selp.b32 %3, 1, 0, p0; }"              \
        : "=l"(wide), "=r"(word), "=h"(half), "=r"(truth)                                         \
        : "l"(a), "l"(b), "l"(c));
#define DESCRIBE_SCALAR(type, text) {type, text},

__global__ void run_scalar(int form, const u64* inputs, u64* results) {
  const u64 a = inputs[threadIdx.x], b = inputs[threads + threadIdx.x], c = inputs[(2 * threads) + threadIdx.x];
  u64 wide = 0;
  u32 word = 0, truth = 0;
  std::uint16_t half = 0;
  SCALAR_FORMS(RUN_SCALAR)
  results[threadIdx.x] = wide | word | half | (u64{truth} << 32);
}

// Special values and ties are far more frequent than in a matrix, where one would spoil a whole row.
u64 operand(generator& random, format type) {
  u64 bits = 0;
  for (int shift = 0; shift < 64; shift += type.bits) {
    u64 each = random.value(type, std::array{pattern::near, pattern::wide, pattern::tiny}[random.next() % 3]);
    const int fraction_bits = type.bits - 1 - type.exponent_bits;
    if (type.exponent_bits != 0) {
      const u64 exponents = (u64{1} << type.exponent_bits) - 1;
      const u64 choice = random.next() % 8;
      if (choice == 0) each |= exponents << fraction_bits;
      if (choice == 1) each ^= (random.next() & exponents) << fraction_bits;
      if (random.next() % 2 == 0) each &= ~u64{0} << (random.next() % (fraction_bits + 1));
    }
    bits |= each << shift;
  }
  return with_one_nan(bits, type);
}

}  // namespace

void record_scalar_instructions() {
  const std::span inputs(reinterpret_cast<u64*>(device_words(6 * threads).data()), 3 * threads);
  const std::span<u32> results = device_words(2 * threads);
  int index = 0;
  for (const auto& [type, name] :
       std::initializer_list<std::pair<format, const char*>>{SCALAR_FORMS(DESCRIBE_SCALAR)}) {
    generator random(name);
    for (u64& each : inputs) each = operand(random, type);
    run_scalar<<<1, threads>>>(index++, inputs.data(), reinterpret_cast<u64*>(results.data()));
    record(name, results);
  }
}

}  // namespace recorder
