// What the host prepares for a pipeline, and the kernel reads from its parameter.
#pragma once

#include <cstdint>

#include <mathdx/core/version.hpp>
#include <mathdx/layout/matrix.hpp>
#include <mathdx/matmul/plan.hpp>

namespace mathdx::detail {

// A CUtensorMap, without the driver's header.
struct alignas(64) tensor_map {
  std::uint64_t opaque[16];
};

// How TMA reads a matrix.
struct tma_reading {
  int batch_mask = 0;   // zero where one batch serves all
  int share_lines = 0;  // of a stage, that each block of a cluster loads for all; zero where blocks load alone
};

// A matrix whose tiles go to stages in shared memory.
struct input_state {
  tensor_map map;
  raw_matrix given;
  // In the stages' format and arrangement, with aligned lines: the given matrix, or a repacked copy of it.
  raw_matrix direct;
};

// The matrix behind a queue.
struct source_state {
  bool prepared = false;
  tma_reading reading;
  int skipped_batches = 0;  // one for an empty matrix, which puts every tile outside its stand-in
  input_state input;
};

// A box of TMA has at most 256 lines, and starts on a multiple of eight.
constexpr int boxes_in(const swizzle& stage) {
  int boxes = ceil_div(stage.lines(), 256);
  while (stage.lines() % (8 * boxes) != 0) ++boxes;
  return boxes;
}

// Work is counted in units. A unit is the tiles of one cluster over all of k, or, after the first `whole_units`, over
// one of `splits` parts of it.
struct work_order {
  mn<int> size{};
  mn<int> cluster{1, 1};
  mn<int> tiles{};  // of clusters, in one batch
  int band = 1;     // rows of them that are finished together, to share the L2 cache
  int steps = 0;    // along k
  int whole_units = 0;
  int units = 0;
  const int* row_offsets = nullptr;
  int batches = 1;  // or groups
  int splits = 1;
  int split_tiles = 0;
  int part_steps = 0;  // the first parts take the remainder too
  char* partial_sums = nullptr;
  // For each tile that is split: `launch_tag` plus counts of its parts, or anything before the first begins.
  unsigned long long* arrivals = nullptr;
  unsigned long long launch_tag = 0;
};

inline constexpr unsigned launch_tag_step = 1 << 16;
inline constexpr int max_inputs = 3;

// What a block reads before its first load comes first and together, because each line of it is a cache miss.
struct pipeline_state {
  unsigned signature = 0;
  bool has_c = false;
  bool direct_inputs = false;  // or else the kernel gathers the given matrices element by element
  bool direct_c = false;       // TMA can store it
  std::int8_t input_count = 2;
  tma_reading readings[max_inputs];
  work_order work;
  raw_matrix c;
  tensor_map c_map;
  input_state inputs[max_inputs];  // A, B and a second B
};

// What the host and the kernel must agree on, so that a pipeline prepared for another product is noticed.
constexpr unsigned signature_of(const descriptor& d, const plan& p) {
  unsigned hash = MATHDX_HEADERS;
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
