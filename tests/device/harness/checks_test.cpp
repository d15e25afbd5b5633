// The comparison that every device test relies on must notice a wrong element and a stray write.
#include <cuda_runtime_api.h>
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include "support/device_matrix.hpp"

namespace {

using namespace support;

// Whether a matrix of small integers still passes once `value` has been written `offset` elements past its first.
bool passes_after_writing(index_t offset, float value) {
  device_matrix matrix({.type = mathdx::f32, .rows = 3, .cols = 4, .ld = 5});
  matrix.fill(host_matrix(3, 4).map([](number, position at) { return (10 * at.row) + at.col; }));
  EXPECT_EQ(cudaMemcpy(matrix.data<float>() + offset, &value, sizeof(value), cudaMemcpyHostToDevice), cudaSuccess);
  testing::TestPartResultArray failures;
  const testing::ScopedFakeTestPartResultReporter intercept(&failures);
  matrix.expect_matches(matrix.values());
  return failures.size() == 0;
}

TEST(device_matrix, accepts_the_right_value) { EXPECT_TRUE(passes_after_writing(13, 23)); }

TEST(device_matrix, notices_a_wrong_element) {
  EXPECT_FALSE(passes_after_writing(13, 23.000002F));
  EXPECT_FALSE(passes_after_writing(0, __builtin_nanf("")));
}

TEST(device_matrix, notices_a_write_before_between_or_after_the_rows) {
  for (const index_t offset : {-1, 4, 14, 20}) EXPECT_FALSE(passes_after_writing(offset, 0)) << offset;
}

}  // namespace
