// What an access of a warp to shared memory costs.
#pragma once

#include <mathdx/core/architecture.hpp>
#include <mathdx/core/arithmetic.hpp>

namespace mathdx::detail {

inline constexpr int bank_row_bytes = 128;

// The passes of an access of `bytes` in each lane, at distinct addresses. The lanes go in groups that could fill the
// banks once, and the first group stands for all.
template <class Offset>
constexpr int bank_passes(int bytes, Offset byte_offset_of) {
  const int width = greater(bytes, 4);
  const int lanes = bank_row_bytes / width;
  int hits[warp_threads]{};
  int most = 0;
  for (int lane = 0; lane < lanes; ++lane) most = greater(most, ++hits[byte_offset_of(lane) / width % lanes]);
  return most * (warp_threads / lanes);
}

}  // namespace mathdx::detail
