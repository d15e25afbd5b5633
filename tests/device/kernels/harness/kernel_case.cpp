#include "device/kernels/harness/kernel_case.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <random>
#include <string>

namespace kernels {

using support::host_matrix;
using support::number;
using support::real;

kernel_case::kernel_case(int seed) : seed_(seed) {}
kernel_case::~kernel_case() = default;

const device_matrix& kernel_case::poisoned(const support::matrix_spec& spec) { return matrices_.emplace_back(spec); }

std::uint64_t kernel_case::next_seed() const { return (static_cast<std::uint64_t>(seed_) << 16) + matrices_.size(); }

const device_matrix& kernel_case::filled(const support::matrix_spec& spec) {
  device_matrix& made = matrices_.emplace_back(spec);
  made.fill_integers(next_seed());
  return made;
}

const device_matrix& kernel_case::made_of(const support::matrix_spec& spec,
                                          const std::function<index_t(position)>& element) {
  device_matrix& made = matrices_.emplace_back(spec);
  made.fill(made.values().map([&](number, position at) { return static_cast<real>(element(at)); }));
  return made;
}

const device_matrix& kernel_case::any_of(const support::matrix_spec& spec, std::initializer_list<int> choices) {
  std::mt19937_64 engine(next_seed());
  return made_of(spec, [&](position) { return choices.begin()[engine() % choices.size()]; });
}

const device_matrix& kernel_case::pairs_of(const support::matrix_spec& spec, std::initializer_list<int> codes) {
  std::mt19937_64 engine(next_seed());
  const auto draw = [&] { return codes.begin()[engine() % codes.size()]; };
  return made_of(spec, [&](position) {
    const int low = draw();
    return low + (16 * draw());
  });
}

const device_matrix& kernel_case::ints(std::initializer_list<int> numbers, index_t rows) {
  const index_t cols = std::ssize(numbers) / rows;
  return made_of({mathdx::i32, rows, cols}, [&](position at) { return numbers.begin()[(at.row * cols) + at.col]; });
}

const device_matrix& kernel_case::phases(index_t length, index_t distance) {
  device_matrix& made = matrices_.emplace_back(support::matrix_spec{mathdx::f64, length, 2});
  made.fill(made.values().map([&](number, position at) {
    const real angle =
        -2 * std::numbers::pi_v<real> * static_cast<real>(at.row * distance % length) / static_cast<real>(length);
    return at.col == 0 ? std::cos(angle) : std::sin(angle);
  }));
  return made;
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

void kernel_case::expect_at(const device_matrix& output, const values& places, const values& x,
                            std::optional<reduction> op, support::location where) {
  host_matrix expected = output.values();
  host_matrix(x.rows(), x.cols(), x.batches()).for_each_position([&](position at) {
    const index_t nth = places[at] - 1;
    if (nth < 0) return;
    const index_t row = nth / expected.cols();
    number& held = expected[{row % expected.rows(), nth % expected.cols(), row / expected.rows()}];
    held = static_cast<real>(op ? reduced(*op, static_cast<index_t>(held.re), x[at]) : x[at]);
  });
  output.expect_matches(expected, where);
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
