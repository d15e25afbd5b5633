// Tells the blocks that run exactly once after some point from those under a condition or in a loop.
#pragma once

#include "model/kernel.hpp"

namespace mathdx::plugin {

// Starts in one block of an invocation, and must be shown that block's end and every later block, in their order.
class passage {
 public:
  void enter(const invocation& body, const CFGBlock* block) {
    const unsigned order = body[block].order;
    for (const CFGBlock* from : block->preds()) {
      if (from != nullptr && body[from].order >= order) furthest_ = std::max(furthest_, body[from].order + 1);
    }
    is_certain_ = furthest_ <= order;
  }

  void leave(const invocation& body, const CFGBlock* block) {
    for (const branch& taken : body[block].branches) furthest_ = std::max(furthest_, body[taken.to].order);
  }

  // Of the current block.
  bool is_certain() const { return is_certain_; }

 private:
  unsigned furthest_ = 0;  // a branch can pass over the blocks before this one, or a loop repeat them
  bool is_certain_ = true;
};

}  // namespace mathdx::plugin
