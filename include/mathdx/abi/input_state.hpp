// What the host prepares so that tiles of a matrix can go to stages.
#pragma once

#include <mathdx/abi/view_plan.hpp>
#include <mathdx/layout/view.hpp>

namespace mathdx::detail {

// A CUtensorMap, without the driver's header.
struct alignas(64) tensor_map {
  std::uint64_t opaque[16];
};

// How TMA reads a matrix.
struct tma_reading {
  int batch_mask = 0;   // zero where one batch serves all
  int share_outer = 0;  // of a stage, that each block of a cluster loads for all; zero where blocks load alone
};

// The boxes that fill an input's part of a stage, where only the launch knows the form.
struct box_walk {
  unsigned offset = 0, bytes = 0;  // in the stage
  unsigned panel_stride = 0;
  int panels = 0, panel_width = 0;  // in TMA's elements
  int batch_mask = 0;
  int step = 0;  // along k, likewise
  // What they leave out, since it lies outside the matrix: the end of each panel, or else the last panels.
  unsigned gap_offset = 0, gap_bytes = 0;
  std::uint8_t gaps = 0;
  bool is_read_once = false;
};

// A matrix whose tiles go to stages in shared memory.
struct input_state {
  tensor_map map;
  raw_matrix given;
  // In the stages' format and arrangement, with aligned rows or columns: the given matrix, or a repacked copy of it.
  raw_matrix direct;
};

// What a queue's tiles are for, as far as its source's type tells.
enum class source_role : std::uint8_t { a, b, other };

// The matrix behind a queue.
struct source_state {
  bool prepared = false;
  bool is_view = false;         // then it is a viewed_source, and its matrix has only the view's shape
  bool may_be_written = false;  // by the kernel that reads it
  tma_reading reading;
  int skipped_batches = 0;  // one for an empty matrix, which puts every tile outside its stand-in
  int batch_lines = 0;      // from one batch to the next, if the ranged map counts all of them along z
  input_state input;
  // The same matrix, in which a box can end at any row but the first few. Row (y, z) is row y + z, and y ends with the
  // box. So a box from y = box - n has n rows, and then zeros. For columns likewise.
  tensor_map ranged_map;
};

// The matrix behind a queue of outputs.
struct sink_state {
  raw_matrix given;
  bool prepared = false;
  bool by_tma = false;
  tensor_map map;
};

struct viewed_source : source_state {
  view_state view;
  load_way way = load_way::elements;
};

}  // namespace mathdx::detail
