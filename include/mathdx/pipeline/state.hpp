// What the host prepares for a pipeline, and the kernel reads from its parameter.
#pragma once

#include <cstdint>

#include <mathdx/describe/plan.hpp>
#include <mathdx/host/matrix.hpp>

namespace mathdx::detail {

// A CUtensorMap, without the driver's header.
struct alignas(64) tensor_map {
  std::uint64_t opaque[16];
};

// A matrix whose tiles go to stages in shared memory.
struct input_state {
  tensor_map map;
  raw_matrix given;
  // In the stages' format and arrangement, with aligned lines: the given matrix, or a repacked copy of it.
  raw_matrix direct;
  int box_lines = 0;  // that one TMA load moves
  int sharers = 1;    // the blocks of a cluster that each load a part for all
};

// Work is counted in units. A unit is the tiles of one cluster over all of k, or, after the first `whole_units`, over
// one of `splits` parts of it.
struct work_order {
  mn<int> cluster{1, 1};
  mn<int> tiles{};  // of clusters, in one batch
  int batches = 1;  // or groups
  int band = 1;     // rows of them that are finished together, to share the L2 cache
  int steps = 0;    // along k
  int whole_units = 0;
  int units = 0;
  int splits = 1;
  char* partial_sums = nullptr;
  unsigned* arrivals = nullptr;  // for each tile that is split
};

inline constexpr int max_inputs = 3;

struct pipeline_state {
  input_state inputs[max_inputs];  // A, B and a second B
  tensor_map c_map;
  raw_matrix c;
  work_order work;
  unsigned signature = 0;
  int input_count = 2;
  bool has_c = false;
  bool direct_inputs = false;  // or else the kernel gathers the given matrices element by element
  bool direct_c = false;       // TMA can store it
};

// What the host and the kernel must agree on, so that a pipeline prepared for another product is noticed.
constexpr unsigned signature_of(const descriptor& d, const plan& p) {
  unsigned hash = 1;
  const auto mix = [&](auto... values) { ((hash = hash * 0x01000193 + static_cast<unsigned>(values)), ...); };
  for (const operand which : {operand::a, operand::b, operand::c}) {
    mix(d.precision[which], arrangement_of(d, which));
  }
  mix(d.size.m, d.size.n, d.size.k, is_complex(d), b_operands_of(d), p.sm, p.threads, p.detail.math.tiles.cols.blocks);
  return hash | 1;
}

// The piece of C that a warp passes to TMA at a time: 16 rows, and as many columns as fill a buffer.
constexpr swizzle store_chunk(const tiling& tiles, arrangement order, int value_bytes) {
  return make_swizzle(16, power_of_two_in(8LL * tiles.cols.blocks, store_buffer_bytes / 16 / value_bytes), order,
                      value_bytes);
}

}  // namespace mathdx::detail
