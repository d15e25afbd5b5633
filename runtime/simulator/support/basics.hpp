// Integer names, lane masks and text formatting, used throughout the simulator.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>

#include "support/run.hpp"

namespace sim {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

using lane_mask = u32;
constexpr u32 warp_size = 32;
constexpr lane_mask all_lanes = ~lane_mask{0};

constexpr u32 first_lane(lane_mask lanes) { return std::countr_zero(lanes); }
constexpr lane_mask lane_bit(u32 lane) { return lane_mask{1} << lane; }
constexpr u64 low_bits(u32 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }
constexpr u64 align_up(u64 value, u64 alignment) { return (value + alignment - 1) / alignment * alignment; }
constexpr i64 sign_extend(u64 value, u32 bits) { return static_cast<i64>(value << (64 - bits)) >> (64 - bits); }

// The lanes of a mask, as a range.
struct each_lane {
  lane_mask rest;
  each_lane begin() const { return *this; }
  static each_lane end() { return {0}; }
  u32 operator*() const { return first_lane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const each_lane&) const = default;
};

struct extent {
  u32 x = 1, y = 1, z = 1;
  u64 count() const { return u64{x} * y * z; }
  extent position_of(u64 index) const {
    return {static_cast<u32>(index % x), static_cast<u32>(index / x % y), static_cast<u32>(index / x / y)};
  }
  bool operator==(const extent&) const = default;
};

[[gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);
std::string to_text(extent value);
std::string demangle(const std::string& name);

// Input that the simulator cannot read or does not implement.
struct refusal {
  std::string message;
};

[[noreturn]] inline void end_process(int status, const std::string& message) { end_process(status, message.c_str()); }

}  // namespace sim
