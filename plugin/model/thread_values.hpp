// Works out a term for each thread of a block, or for each block of a small grid.
#pragma once

#include <llvm/ADT/BitVector.h>

#include <climits>

#include "model/kernel.hpp"

namespace mathdx::plugin {

// What the kernel cannot know, such as a parameter, is either left unknown or tried at one of a few values. So
// `(blockIdx.x * blockDim.x + threadIdx.x) / 32 < count` is found to be able to split a block, but never a warp.
struct trial {
  static constexpr int count = 6;

  std::optional<int> guess{};
  bool of_conditions = false;  // then memory is guessed too, and a loop's counter is not
  bool across_blocks = false;
  int cluster_x = 1, cluster_y = 1;  // then each cluster's blocks are neighbouring lanes
};

class thread_values {
 public:
  static constexpr long long unknown = LLONG_MIN;

  thread_values(const kernel& checked, trial tried);

  // The threads or blocks, here called lanes. A ping_pong epilogue has its two groups on every architecture.
  int lanes() const { return lanes_; }
  int threads_in_block() const { return static_cast<int>(block_.x * block_.y * block_.z); }

  bool differs_by_lane(const term* value) const { return value != nullptr && (value->depends & by_lane_) != 0; }

  // Across blocks.
  xyz<long long> block_index(int lane) const;

  long long at(const term* value, int lane);

  // The lanes in which the term may be true, or may be false.
  llvm::BitVector may_be(const term* value, bool truth = true);

 private:
  using values = std::vector<long long>;  // one for all lanes, or one for each

  const values& of(const term* value);
  values compute(const term* value);
  long long compute(const term* value, int lane, ArrayRef<long long> operands) const;
  long long guessed() const;
  int grid_width() const;

  const kernel& kernel_;
  trial tried_;
  unsigned by_lane_;
  xyz<long long> block_{};
  int lanes_;
  llvm::DenseMap<const term*, values> known_;
};

}  // namespace mathdx::plugin
