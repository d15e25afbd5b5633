// One product to check, as plain values, so that the code which checks it is compiled once and not once a descriptor.
#pragma once

#include <cstdint>
#include <string>

#include <mathdx/matmul/descriptor.hpp>

#include "support/check.hpp"

namespace harness {

enum class form : std::uint8_t {
  accumulator,  // execute(a, b), then axpby into global memory
  fragment,     // execute(a, b, fragment), then axpby in registers
  tensors,      // execute(alpha, a, b, beta, c)
  pointers,     // the same on raw pointers
  run_time_ld,  // execute(alpha, a, lda, b, ldb, beta, c, ldc)
};

// What a kernel chooses beside its descriptor. The descriptor's `shared` key picks the operands that come from
// mm.shared(). Per block the others are plain tensors in extra shared memory; per warp or thread they stay in global.
struct recipe {
  form call = form::accumulator;
  bool converts = false;  // global memory, and tensors in extra shared memory, hold `stored` instead of the precision
  mathdx::abc<mathdx::precision> stored{};
  int global_padding = 0;  // if positive, global leading dimensions are given at run time, this much past packed
};

struct scalar {
  double re = 0;
  double im = 0;
};

struct operand_arguments {
  void* global = nullptr;
  long long batch_stride = 0;
  int global_ld = 0;
  int shared_ld = 0;
  int shared_offset = 0;  // in bytes, from the extra shared memory
};

struct product_arguments {
  operand_arguments a;
  operand_arguments b;
  operand_arguments c;
  scalar alpha;
  scalar beta;
  int dynamic_shared_bytes = 0;
};

struct launch_shape {
  int blocks = 1;
  mathdx::xyz<int> block{};
  int extra_shared_bytes = 0;
};

struct product_case {
  mathdx::descriptor written;  // as in the attribute: the checks work out the defaults for themselves
  recipe how;
  mathdx::xyz<int> block_dim;
  mathdx::abc<int> suggested_leading_dimension;
  int shared_bytes;
  std::string (*launch)(launch_shape, const product_arguments&);  // gives the message of a failure
};

// Runs the kernel on small integers, with beta = 0 over a poisoned C, with alpha = 0 over a poisoned A and B, with
// extra threads, and on random data.
void check(const product_case& product, support::location where);

}  // namespace harness
