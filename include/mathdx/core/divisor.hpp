// A divisor that the host knows. With it a division is two instructions, not twenty.
#pragma once

#include <mathdx/core/arithmetic.hpp>

namespace mathdx::detail {

// For dividends and divisors below 2^31.
class divisor {
 public:
  divisor() = default;
  // Zero counts as one.
  constexpr explicit divisor(unsigned value) : value_(greater(value, 1U)) {
    if (value_ == 1) return;
    shift_ += 32 - __builtin_clz(value_ - 1);
    multiplier_ = static_cast<unsigned>(((1ULL << shift_) + value_ - 1) / value_);
  }

  constexpr unsigned value() const { return value_; }
  constexpr unsigned quotient_of(unsigned dividend) const {
    return static_cast<unsigned>(static_cast<unsigned long long>(dividend) * multiplier_ >> shift_);
  }

 private:
  unsigned value_ = 1, multiplier_ = 1U << 31, shift_ = 31;
};

}  // namespace mathdx::detail
