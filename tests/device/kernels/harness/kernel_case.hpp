// One generated kernel's matrices, and the verdict on its launch.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <list>
#include <optional>

#include <mathdx/launch/status.hpp>

#include "device/kernels/harness/values.hpp"
#include "support/device_matrix.hpp"

namespace kernels {

using support::device_matrix;

class kernel_case {
 public:
  explicit kernel_case(int seed);
  kernel_case(const kernel_case&) = delete;
  kernel_case& operator=(const kernel_case&) = delete;
  ~kernel_case();

  const device_matrix& poisoned(const support::matrix_spec& spec);
  // With integers from -3 to 3.
  const device_matrix& filled(const support::matrix_spec& spec);
  const device_matrix& any_of(const support::matrix_spec& spec, std::initializer_list<int> choices);
  // Bytes that hold two of the 4-bit `codes` each.
  const device_matrix& pairs_of(const support::matrix_spec& spec, std::initializer_list<int> codes);
  const device_matrix& ints(std::initializer_list<int> numbers, index_t rows = 1);
  // What moves a signal on by `distance`: a row of f64 for each bin, with the real and the imaginary part.
  const device_matrix& phases(index_t length, index_t distance);

  // False if the launch was refused, or failed.
  bool ran(const mathdx::status& launched);
  // The other elements must be as they were before the launch.
  void expect(const device_matrix& output, const values& expected, const values& written = 1,
              support::location where = support::location::current());
  // `x` goes through a view to the elements that `places` numbers, and combines with them if there is an `op`.
  void expect_at(const device_matrix& output, const values& places, const values& x, std::optional<reduction> op = {},
                 support::location where = support::location::current());
  // For the matrices that `expect` was not given.
  void expect_others_untouched() const;

  bool has_run() const { return has_run_; }

 private:
  const device_matrix& made_of(const support::matrix_spec& spec, const std::function<index_t(position)>& element);
  std::uint64_t next_seed() const;

  int seed_;
  bool has_run_ = false;
  std::list<device_matrix> matrices_;
  std::list<const device_matrix*> compared_;
};

// What it held before the launch.
values initial(const device_matrix& matrix);

bool add_kernel(int seed, void (*check)(kernel_case&));
bool add_refused_kernel(int seed, const char* tags);

}  // namespace kernels
