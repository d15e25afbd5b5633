#include "device/kernels/harness/kernel_case.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string>

namespace kernels {

using support::host_matrix;
using support::number;
using support::real;

kernel_case::kernel_case(int seed) : seed_(seed) {}
kernel_case::~kernel_case() = default;

const device_matrix& kernel_case::poisoned(const support::matrix_spec& spec) { return matrices_.emplace_back(spec); }

const device_matrix& kernel_case::filled(const support::matrix_spec& spec) {
  device_matrix& made = matrices_.emplace_back(spec);
  made.fill_integers((static_cast<std::uint64_t>(seed_) << 16) + matrices_.size());
  return made;
}

const int* kernel_case::on_device(std::initializer_list<int> numbers) {
  device_matrix& made = matrices_.emplace_back(support::matrix_spec{mathdx::i32, 1, std::ssize(numbers)});
  made.fill(made.values().map([&](number, position at) { return static_cast<real>(numbers.begin()[at.col]); }));
  return made.data<int>();
}

bool kernel_case::ran(const mathdx::status& launched) {
  using enum mathdx::status_code;
  if (launched.code() == invalid_argument || launched.code() == invalid_launch) {
    support::skip(("refused by launch: " + launched.message()).c_str());
  } else {
    has_run_ = support::expect_ok(launched);
  }
  return has_run_;
}

void kernel_case::expect(const device_matrix& output, const values& expected, const values& written,
                         support::location where) {
  const auto choose = [&](number before, position at) {
    return written[at] == 0 ? before : number(static_cast<real>(expected[at]));
  };
  output.expect_matches(output.values().map(choose), where);
  compared_.push_back(&output);
}

void kernel_case::expect_others_untouched() const {
  for (const device_matrix& matrix : matrices_) {
    if (std::ranges::find(compared_, &matrix) == compared_.end()) matrix.expect_untouched();
  }
}

values initial(const device_matrix& matrix) {
  const host_matrix held = matrix.values();
  return {held.rows(), held.cols(), held.batches(), [&](position at) { return static_cast<index_t>(held[at].re); }};
}

}  // namespace kernels
