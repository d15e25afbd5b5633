// The call that made an accumulator, fragment, vector, queue or turns object.
#pragma once

#include "model/kernel.hpp"

namespace mathdx::plugin {

class origins {
 public:
  explicit origins(const kernel& checked);

  // Null if it is unknown, or if the variable is assigned from another product or in another epilogue.
  const event* of(const argument& object) const;

 private:
  llvm::DenseMap<const term*, const event*> by_address_;
};

}  // namespace mathdx::plugin
