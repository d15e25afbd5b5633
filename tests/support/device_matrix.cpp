// Keeps a byte image of what the host wrote, so that any stray write on the device shows as a difference.
#include "support/device_matrix.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <sstream>
#include <stdexcept>

namespace support {
namespace {

constexpr std::size_t guard_bytes = 2048;
constexpr index_t mismatches_shown = 6;

void require(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(std::string("CUDA reports: ") + cudaGetErrorString(error));
}

bool part_matches(mathdx::precision type, real actual, real expected, double tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  // Rounding is monotonic, so the ends of the interval bound everything that a right answer can round to.
  const real tie = type == mathdx::tf32 ? std::ldexp(std::fabs(expected), -40) : 0;  // its ties may go either way
  return actual >= round_to(type, expected - tolerance - tie) && actual <= round_to(type, expected + tolerance + tie);
}

std::ostream& operator<<(std::ostream& out, number x) {
  out << x.re;
  return x.im == 0 ? out : out << " + " << x.im << 'i';
}

// `draw` gives one part. Built on mt19937_64's raw output, which unlike <random>'s distributions is the same
// everywhere.
template <class Draw>
host_matrix random_values(const matrix_spec& spec, std::uint64_t seed, Draw draw) {
  std::mt19937_64 engine(seed);
  return host_matrix(spec.rows, spec.cols, spec.batches).map([&](number, position) {
    const real re = draw(engine());
    return number{re, spec.complex ? draw(engine()) : 0};
  });
}

}  // namespace

device_matrix::device_matrix(const matrix_spec& spec) : spec_(spec) {
  const bool by_rows = spec.arrangement == mathdx::row_major;
  if (spec.ld == packed) spec_.ld = std::max<index_t>(by_rows ? spec.cols : spec.rows, 1);
  const index_t span = spec_.ld * (by_rows ? spec.rows : spec.cols);
  if (spec.batch_stride == packed) spec_.batch_stride = span;
  const index_t elements = spec.offset + (std::max<index_t>(spec.batches - 1, 0) * spec_.batch_stride) + span;
  written_.resize((2 * guard_bytes) + (elements * element_bytes()));
  void* memory = nullptr;
  require(cudaMalloc(&memory, written_.size()));
  memory_ = static_cast<std::byte*>(memory);
  poison();
}

device_matrix::~device_matrix() { cudaFree(memory_); }

std::size_t device_matrix::element_bytes() const {
  return static_cast<std::size_t>(format_of(spec_.type).bytes) * (spec_.complex ? 2 : 1);
}

std::size_t device_matrix::byte_offset(position at) const {
  const index_t within =
      spec_.arrangement == mathdx::row_major ? (at.row * spec_.ld) + at.col : (at.col * spec_.ld) + at.row;
  return guard_bytes + ((spec_.offset + (at.batch * spec_.batch_stride) + within) * element_bytes());
}

void* device_matrix::first_element(std::size_t bytes_per_element) const {
  if (bytes_per_element != element_bytes()) throw std::invalid_argument("the pointer's type has the wrong size");
  return memory_ + byte_offset({});
}

void device_matrix::upload() const {
  require(cudaMemcpy(memory_, written_.data(), written_.size(), cudaMemcpyHostToDevice));
  require(cudaDeviceSynchronize());  // non-blocking streams do not wait for that copy
}

std::vector<std::byte> device_matrix::download() const {
  std::vector<std::byte> bytes(written_.size());
  require(cudaDeviceSynchronize());
  require(cudaMemcpy(bytes.data(), memory_, bytes.size(), cudaMemcpyDeviceToHost));
  return bytes;
}

void device_matrix::poison() {
  std::ranges::fill(written_, format_of(spec_.type).is_integer() ? std::byte{0xa5} : std::byte{0xff});
  upload();
}

void device_matrix::fill(const host_matrix& values) {
  const host_matrix shape(spec_.rows, spec_.cols, spec_.batches);
  shape.for_each_position([&](position at) {
    std::byte* element = &written_[byte_offset(at)];
    encode(spec_.type, values[at].re, element);
    if (spec_.complex) encode(spec_.type, values[at].im, element + format_of(spec_.type).bytes);
  });
  upload();
}

void device_matrix::fill_integers(std::uint64_t seed, index_t limit) {
  const index_t low = format_of(spec_.type).is_signed ? -limit : 0;
  const auto choices = static_cast<std::uint64_t>(limit - low + 1);
  fill(random_values(spec_, seed, [&](std::uint64_t bits) { return static_cast<real>(bits % choices) + low; }));
}

void device_matrix::fill_reals(std::uint64_t seed, double low, double high) {
  fill(random_values(spec_, seed, [&](std::uint64_t bits) { return low + ((high - low) * (bits * 0x1p-64L)); }));
}

host_matrix device_matrix::decoded(const std::vector<std::byte>& bytes) const {
  host_matrix result(spec_.rows, spec_.cols, spec_.batches);
  result.for_each_position([&](position at) {
    const std::byte* element = &bytes[byte_offset(at)];
    result[at].re = decode(spec_.type, element);
    if (spec_.complex) result[at].im = decode(spec_.type, element + format_of(spec_.type).bytes);
  });
  return result;
}

host_matrix device_matrix::values() const { return decoded(written_); }
host_matrix device_matrix::read() const { return decoded(download()); }

bool device_matrix::expect_same_bytes(const std::vector<std::byte>& bytes, location where) const {
  const auto changed = std::ranges::mismatch(bytes, written_).in1;
  const auto distance = (changed - bytes.begin()) - static_cast<index_t>(byte_offset({}));
  return expect(changed == bytes.end(), "a stray write " + std::to_string(distance) + " bytes from the first element",
                where);
}

bool device_matrix::expect_untouched(location where) const {
  return expect_finished(where) && expect_same_bytes(download(), where);
}

bool device_matrix::expect_matches(const host_matrix& expected, location where) const {
  if (!expect_finished(where)) return false;
  if (expected.rows() != spec_.rows || expected.cols() != spec_.cols) {
    return expect(false, "the reference has another shape", where);
  }
  std::vector<std::byte> bytes = download();
  const host_matrix actual = decoded(bytes);
  index_t mismatches = 0;
  std::ostringstream report;
  report.precision(17);
  actual.for_each_position([&](position at) {
    // With every element restored, only stray writes remain.
    std::memcpy(&bytes[byte_offset(at)], &written_[byte_offset(at)], element_bytes());
    const double tolerance = expected.tolerance(at);
    const bool right = part_matches(spec_.type, actual[at].re, expected[at].re, tolerance) &&
                       part_matches(spec_.type, actual[at].im, expected[at].im, tolerance);
    if (right || ++mismatches > mismatches_shown) return;
    report << "\n  (" << at.row << ", " << at.col << ") of batch " << at.batch << " is " << actual[at] << ", not "
           << expected[at] << " within " << tolerance;
  });
  const index_t total = spec_.rows * spec_.cols * spec_.batches;
  const std::string summary = std::to_string(mismatches) + " of " + std::to_string(total) + " elements are wrong";
  const bool elements_right = expect(mismatches == 0, summary + report.str(), where);
  return expect_same_bytes(bytes, where) && elements_right;
}

int sum_digits(mathdx::abc<mathdx::precision> types) {
  if (format_of(types.a).is_integer()) return integer_sums;
  return types.a == mathdx::f64 || types.b == mathdx::f64 || types.c == mathdx::f64 ? f64_sums : f32_sums;
}

host_matrix reference_gemm(number alpha, const device_matrix& a, const device_matrix& b, number beta,
                           const device_matrix& c) {
  const int digits = sum_digits({a.spec().type, b.spec().type, c.spec().type});
  return axpby(alpha, multiply(a.values(), b.values(), digits), beta, c.values(), digits);
}

}  // namespace support
