// Division by a multiplier that the host has worked out.
#include <gtest/gtest.h>

#include <mathdx/core/divisor.hpp>
#include <random>

namespace {

using mathdx::detail::divisor;

constexpr unsigned largest = (1U << 31) - 1;

// A quotient errs first where it steps, and at the largest dividends.
void expect_exact(unsigned value) {
  const divisor by(value);
  const unsigned last_step = largest / value * value;
  for (const unsigned dividend : {0U, value - 1, value, last_step - 1, last_step, largest})
    ASSERT_EQ(by.quotient_of(dividend), dividend / value) << dividend << " / " << value;
}

TEST(divisor, is_exact_at_the_ends_of_its_range) {
  for (unsigned value = 1; value < 2000; ++value) expect_exact(value);
  for (int bit = 11; bit < 31; ++bit) {
    for (const unsigned value : {(1U << bit) - 1, 1U << bit, (1U << bit) + 1}) expect_exact(value);
  }
  expect_exact(largest);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same on every run
  for (int i = 0; i < 10000; ++i) expect_exact(1 + (random() % largest >> i % 24));
}

TEST(divisor, takes_zero_for_one) { EXPECT_EQ(divisor(0).quotient_of(7), 7U); }

}  // namespace
