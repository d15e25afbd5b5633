// What the host prepares for a pipeline, and the kernel reads from its parameter.
#pragma once

#include <vector_types.h>

#include <cstdint>

#include <mathdx/abi/operation_plan.hpp>
#include <mathdx/layout/matrix.hpp>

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

// Work is counted in units. A unit is the tiles of one cluster over all of k, or, after the first `whole_units`, over
// one of `splits` parts of it.
struct work_order {
  mn<int> size{};
  mn<int> cluster{1, 1};
  mn<int> tiles{};  // of clusters, in one batch
  int raster_rows = 1;  // of them, that are finished together to share the L2 cache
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

// A pipeline's slot, as the launch fitted it to the device and to the user's own shared memory.
struct stage_region {
  unsigned from_end = 0;
  std::uint16_t depth = 0;
  bool has_all_buffers = false;
};

// What a block reads before its first load comes first and together, because each line of it is a cache miss.
struct pipeline_state {
  unsigned signature = 0;
  bool has_c = false;
  bool direct_inputs = false;  // or else the kernel gathers the given matrices element by element
  bool direct_c = false;       // TMA can store it
  std::int8_t input_count = 2;
  bool waits_for_stores = false;  // each store of C ends before it returns
  bool orders_epilogues = false;  // those of two consumers do not overlap
  tma_reading readings[max_inputs];
  work_order work;
  stage_region regions[max_pipelines];  // of all the kernel's, since any that agrees with this state may run it
  raw_matrix c;
  tensor_map c_map;
  input_state inputs[max_inputs];  // A, B and a second B
};

// What `prepare` found, for a launch with <<<...>>>.
struct launch_shape {
  dim3 grid{0}, block{0};
  std::size_t shared_bytes = 0;
  int depth = 0;
  std::size_t buffer_bytes = 0, buffer_alignment = 0;
};

}  // namespace mathdx::detail
