// A batch of one small product's matrices, on which kernels are checked and run.
#pragma once

#include "../harness/problem.hpp"
#include "cases.hpp"

namespace bench::small {

class batch {
 public:
  // As many matrices as make a launch move `bytes`.
  batch(const product& of, std::size_t bytes);

  unsigned count() const { return count_; }
  void fill_with(data kind) const;
  void run(const kernel& which, unsigned blocks, int repeats) const;
  // Throws unless every element of every C is right, on small integers.
  void check(const kernel& which) const;

 private:
  product of_;
  unsigned count_;
  buffer a_, b_, c_;
};

}  // namespace bench::small
