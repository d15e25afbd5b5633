// A matrix in device memory whose padding and surroundings are poisoned, and checked with its elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/check.hpp"
#include "support/host_matrix.hpp"

namespace support {

inline constexpr index_t packed = -1;

struct matrix_spec {
  mathdx::precision type;
  index_t rows;
  index_t cols;
  mathdx::arrangement arrangement = mathdx::row_major;
  index_t ld = packed;
  index_t offset = 0;  // elements past a 256-byte boundary
  index_t batches = 1;
  index_t batch_stride = packed;  // with 0, every batch is the first
  bool complex = false;
};

class device_matrix {
 public:
  // All poison: NaN for floating types, a bit pattern for integers.
  explicit device_matrix(const matrix_spec& spec);
  device_matrix(const device_matrix&) = delete;
  device_matrix& operator=(const device_matrix&) = delete;
  ~device_matrix();

  // With `ld` and `batch_stride` worked out.
  const matrix_spec& spec() const { return spec_; }

  template <class T>
  T* data() const {
    return static_cast<T*>(first_element(sizeof(T)));
  }
  void* untyped_data() const { return first_element(element_bytes()); }

  // Values are rounded to the type. Integers lie within `limit` of zero, and are not negative if the type is unsigned.
  void fill(const host_matrix& values);
  void fill_integers(std::uint64_t seed, index_t limit = 3);
  void fill_reals(std::uint64_t seed, double low = -1, double high = 1);
  void poison();
  // Puts back what the host last wrote.
  void restore() const { upload(); }

  // What the host last wrote, whatever kernels have done since.
  host_matrix values() const;

  // Each waits for the device first. Elements with no tolerance must equal the expected value rounded to the type.
  bool expect_matches(const host_matrix& expected, location where = location::current()) const;
  bool expect_untouched(location where = location::current()) const;
  host_matrix read() const;

 private:
  std::size_t element_bytes() const;
  std::size_t byte_offset(position at) const;
  void* first_element(std::size_t bytes_per_element) const;
  host_matrix decoded(const std::vector<std::byte>& bytes) const;
  std::vector<std::byte> download() const;
  void upload() const;
  bool expect_same_bytes(const std::vector<std::byte>& bytes, location where) const;

  matrix_spec spec_;
  std::vector<std::byte> written_;
  std::byte* memory_ = nullptr;
};

// The bits in which the language promises to add up a product of these precisions.
int sum_digits(mathdx::abc<mathdx::precision> types);

// alpha A B + beta C, from what the host last wrote to the three.
host_matrix reference_gemm(number alpha, const device_matrix& a, const device_matrix& b, number beta,
                           const device_matrix& c);

}  // namespace support
