// What the host must know about the code that a device runs, and no attribute of CUDA tells.
#pragma once

namespace mathdx::detail {

// Each launched kernel has probes: empty kernels that are compiled beside it, for the same architectures. A probe's
// launch bound is one more than a word of ten bits.
inline constexpr int probe_bits = 10;

// The first word. All but the first two are facts about the body and whatever it calls.
enum kernel_flag : unsigned {  // NOLINT(performance-enum-size): they are added up
  specific_target = 1,         // the code is for an `a` target, such as sm_90a
  starts_early = 2,            // it waits for the kernel before it, and no load of its can pass that wait
  chooses_tiles = 4,           // it calls a product's get_tile
  needs_grid = 8,              // and on some axis reads blockIdx but not gridDim
  repeats_pipeline = 16,       // one run may pass a pipeline to for_each_tile more than once
  observes_stores = 32,        // its own code may read or publish a tile's C while a store of it is in flight
  reduces_whole_rows = 64,     // it takes a pipeline's reduce_rows for the whole row of the matrix
  transforms_inputs = 128,     // it gives for_each_tile a load functor
  hides_writes = 256,          // it may write memory that no argument points into
  reads_block_index = 512,     // so its epilogues may share memory that is the block's own
};

// Bit i of the second word says that the kernel passes its ith matrix_view parameter to a tile's `of`.

}  // namespace mathdx::detail
