// Prints the results of single instructions. The simulator must print what a GPU printed.
#include "recorder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace recorder {
namespace {

bool prints_all = false;

template <class Range>
u64 digest(const Range& values) {
  u64 hash = 0xcbf29ce484222325;
  for (const auto each : values) hash = ((hash ^ (hash >> 32)) ^ static_cast<u32>(each)) * 0x100000001b3;
  return hash;
}

u64 low_bits(int count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

}  // namespace

std::vector<pattern> patterns_for(format type) {
  if (type.exponent_bits == 0) return {pattern::special};
  return {pattern::whole, pattern::near, pattern::wide, pattern::tiny, pattern::special};
}

const char* name_of(pattern values) {
  return std::array{"whole", "near", "wide", "tiny", "special"}[static_cast<int>(values)];
}

u64 with_one_nan(u64 bits, format type) {
  return type.exponent_bits == f64.exponent_bits && std::isnan(std::bit_cast<double>(bits)) ? ~low_bits(51) : bits;
}

generator::generator(const std::string& name) : state_(digest(name)) {}

u64 generator::next() {
  u64 z = state_ += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

u64 generator::value(format type, pattern values) {
  const u64 sign = (next() & 1) << (type.bits - 1);
  if (type.exponent_bits == 0) {
    const u64 small = next() % 70;
    return std::array{next(), next(), small, sign + (small % 5) - 2}[next() % 4] & low_bits(type.bits);
  }
  const int fraction_bits = type.bits - 1 - type.exponent_bits;
  const u64 top = low_bits(type.exponent_bits);
  const u64 bias = top / 2;
  u64 fraction = next() & low_bits(fraction_bits);
  u64 exponent = bias - 1 + (next() % 3);
  if (values == pattern::whole) {
    exponent = bias + 1;
    fraction &= u64{1} << (fraction_bits - 1);
  } else if (values == pattern::wide) {
    const u64 reach = std::min<u64>(bias, 12);
    exponent = bias - reach + (next() % (reach + 5));
  } else if (values == pattern::tiny) {
    exponent = std::array{u64{0}, next() % 3, exponent}[next() % 3];
    if (next() % 2 == 0) exponent = fraction = 0;
  } else if (values == pattern::special && next() % 16 == 0) {
    exponent = std::array{u64{0}, top - 1, top, next() & top}[next() % 4];
    fraction = std::array{u64{0}, fraction, low_bits(fraction_bits)}[next() % 3];
  }
  return with_one_nan(sign | (exponent << fraction_bits) | fraction, type);
}

void generator::fill(std::span<u32> words, format type, pattern values) {
  u64 bits = 0;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (type.bits == 64 && index % 2 == 1) {
      bits >>= 32;
    } else {
      bits = 0;
      for (int shift = 0; shift < 32; shift += type.bits) bits |= value(type, values) << shift;
    }
    words[index] = bits;
  }
}

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "%s failed: %s\n", what, cudaGetErrorString(cudaGetLastError()));
  std::exit(EXIT_FAILURE);
}

std::span<u32> device_words(std::size_t count) {
  u32* words = nullptr;
  require(cudaMallocManaged(&words, count * sizeof(u32)) == cudaSuccess, "an allocation");
  std::fill_n(words, count, 0);
  return {words, count};
}

void record(const std::string& name, std::span<const u32> words) {
  require(cudaPeekAtLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess, name.c_str());
  std::printf("%s:", name.c_str());
  for (const u32 each : words.first(prints_all ? words.size() : 4)) std::printf(" %08x", each);
  std::printf(" #%016lx\n", digest(words));
}

}  // namespace recorder

int main(int count, char** arguments) {
  const std::string family = count > 1 ? arguments[1] : "";
  recorder::prints_all = count > 2 && arguments[2] == std::string("--full");
  if (family == "matrix") {
    recorder::record_matrix_instructions();
  } else if (family == "scalar") {
    recorder::record_scalar_instructions();
  } else if (family == "copies") {
    recorder::record_tensor_copies();
    recorder::record_thread_copies();
  } else if (family == "patches") {
    recorder::record_im2col_loads();
  } else if (family == "reductions") {
    recorder::record_reductions();
  } else {
    std::fputs("usage: record-instructions matrix|scalar|copies|patches|reductions [--full]\n", stderr);
    return EXIT_FAILURE;
  }
}
