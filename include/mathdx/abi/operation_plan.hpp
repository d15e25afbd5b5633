// What `launch` and the code that streams tiles know of an operation, whatever its family.
#pragma once

#include <mathdx/abi/view_plan.hpp>
#include <mathdx/core/precision.hpp>
#include <mathdx/core/version.hpp>
#include <mathdx/kernel/placement.hpp>
#include <mathdx/layout/swizzle.hpp>
#include <mathdx/layout/tiling.hpp>

namespace mathdx::detail {

inline constexpr int max_inputs = 3;
inline constexpr int max_pipeline_depth = 16;
inline constexpr int max_forms = 32;
inline constexpr int max_form_extent = 256;
inline constexpr int least_mantissa_bits = 8, most_mantissa_bits = 53;

// What fills a stage. It is chosen apart from the back end that multiplies.
enum class loader_kind : std::uint8_t { by_threads, by_tma };

// An input's tile in a stage.
struct stage_format {
  swizzle layout{};
  format kind{};
  unsigned offset = 0;  // in bytes
  int raw_bits = 0;     // of values that lie as they are stored. The layout then counts bytes
  factor_format factors{};

  constexpr int value_bits() const { return raw_bits != 0 ? raw_bits : 8 * kind.bytes(); }
  // TMA starts a box on 16 bytes only, and cp.async a whole chunk.
  constexpr bool starts_aligned() const {
    return extents{layout.rows, layout.cols}.along(layout.order) * kind.bytes() % max_vector_bytes == 0;
  }
};

constexpr loader_kind loader_on(architecture sm) {
  return has(sm, capability::tma) ? loader_kind::by_tma : loader_kind::by_threads;
}

// A queue pushes any tile of its source, and frees stages by whole warps.
constexpr loader_kind queue_loader(const stage_format& stage, const block_plan& block) {
  return stage.starts_aligned() && block.threads % warp_threads == 0 ? loader_on(block.sm) : loader_kind::by_threads;
}

struct operation_plan {
  mnk<int> tile{};
  abc<arrangement> arrangements{};
  abc<int> promised_alignment{};  // of the matrices; one where there is no promise
  format output{};

  // Of a pipeline or of queues.
  loader_kind loader = loader_kind::by_threads;
  mnk<int> stage{};  // the tile, padded to whole instructions
  int input_count = 0;
  stage_format inputs[max_inputs]{};  // A, B and a second B
  stage_use use = stage_use::plain;
  int sides = 0;  // vectors of floats along k, for a step function
  unsigned sides_offset = 0;

  block_plan block{};
  memory_slot memory{};
  number kernel_bytes = 0;  // of all operations
  int consumers = 1;
  mn<int> cluster{};  // zero where each launch chooses
  int split_k = 0;    // likewise
  bool whole_rows = false;
  bool batch_invariant = false;
  matrix_part triangle = matrix_part::whole;
  int mantissa_bits = 0;  // of an f64 product that `launch` may compute from i8 slices

  // Of a pipeline with no tile. Its forms share the epilogue of the largest one whose registers hold theirs, and the
  // K loop of the first one that issues the same instructions.
  int form = -1, epilogue_form = -1, loop_form = -1;
  bool is_stacked = false;  // its two consumers take the upper and the lower half of one tile, and `tiles` is a half's
  unsigned forms_digest = 0;

  // How it multiplies.
  instruction_family unit = instruction_family::fma;
  bool promotes = false;
  bool prepares_a = false;  // threads read A for WGMMA, and wait for it
  format accumulator{};
  tiling tiles{};
  tiling epilogue_tiles{};

  constexpr bool is_form() const { return form >= 0; }
  constexpr bool unpacks() const { return use == stage_use::unpacks_a || use == stage_use::unpacks_b; }
  // Whether more than tiles travels in a stage.
  constexpr bool has_side_loads() const { return inputs[0].factors.pieces + inputs[1].factors.pieces + sides > 0; }
  constexpr int halves() const { return is_stacked ? 2 : 1; }
  // Of what one consumer reads of an input that is not unpacked.
  constexpr swizzle own_layout(int input) const {
    const swizzle all = inputs[input].layout;
    return input > 0 || tiles.is_transposed ? all
                                            : make_swizzle(all.rows / halves(), all.cols, all.order, all.value_bytes);
  }
  // Only a warpgroup's sums can meet in a cluster.
  constexpr bool can_join_in_cluster() const {
    return epilogue_tiles.piece_ends != 0 && consumers == 2 && epilogue_tiles.down().blocks == 1 && split_k == 0;
  }
  constexpr bool alternates() const { return consumers == 2 && !is_stacked; }
  constexpr bool is_pipelined() const { return memory.pipeline >= 0; }
  // At any k, as a group of columns needs.
  constexpr bool can_end_steps_by_tma() const {
    return use == stage_use::plain && inputs[0].layout.order == col_major && inputs[1].layout.order == row_major;
  }
  constexpr int b_operands() const { return input_count - 1; }
  // Of one consumer's accumulators, as a part of a split k writes them.
  constexpr number partial_bytes() const {
    const number values = number{b_operands()} * epilogue_tiles.down().values() * tiles.across().values();
    return round_up(values * tiles.threads() * accumulator.bytes(), max_vector_bytes);
  }

  // What the host and the kernel must agree on, so that a pipeline that was prepared for another is noticed.
  constexpr unsigned signature() const {
    unsigned hash = MATHDX_HEADERS;
    const auto mix = [&](auto... values) { ((hash = hash * 0x01000193 + static_cast<unsigned>(values)), ...); };
    mix(inputs[0].kind.part, inputs[1].kind.part, output.part, output.complex, input_count);
    mix(arrangements.a, arrangements.b, arrangements.c, tile.m, tile.n, tile.k);
    mix(block.sm, block.threads, tiles.cols.blocks, kernel_bytes, forms_digest, batch_invariant);
    mix(triangle, mantissa_bits, use, sides_offset);
    return hash | 1;
  }
};

struct no_forms {
  static constexpr int count = 0;
};

// The part of `family` for operations that stream no inputs.
struct plain_family {
  template <auto, architecture, class>
  using forms = no_forms;

  template <class Descriptor>
  static constexpr operation_plan summary(const Descriptor& /*d*/, const kernel_placement& placed, int index,
                                          const view_plan& /*views*/) {
    operation_plan made;  // GCC 12 refuses what nvcc makes of designators here
    made.loader = loader_on(placed.block.sm);
    made.block = placed.block;
    made.memory = placed.slots[index];
    made.kernel_bytes = placed.shared_bytes();
    return made;
  }
};

// A kernel on one architecture, as the headers worked it out.
struct placed_kernel {
  const kernel_placement* placement = nullptr;
  const operation_plan* operations = nullptr;
  int form_count = 0;  // if its only operation has no tile; `operations` are then the forms
};

// A pipeline's memory is its barriers, its stages, and each warp's store buffers.
inline constexpr int stage_alignment = 1024;
inline constexpr int store_buffer_bytes = 2048;
inline constexpr int form_store_buffers = 2;  // which are placed as one
constexpr int pipeline_barrier_bytes(bool has_forms) { return 2 * max_pipeline_depth * 8 + (has_forms ? 304 : 192); }

// Each queue has a full and an empty barrier for each stage.
constexpr int queue_barrier_bytes(int depth) { return 2 * depth * 8; }

// The piece of C that a warp passes to TMA at a time: 16 rows, and as many columns as fill a buffer.
constexpr swizzle store_chunk(const tiling& tiles, arrangement order, int value_bytes) {
  return make_swizzle(16, power_of_two_in(8LL * tiles.cols.blocks, store_buffer_bytes / 16 / value_bytes), order,
                      value_bytes);
}

constexpr bool is_filled_by_stmatrix(const swizzle& chunk) { return chunk.value_bytes == 2 && chunk.cols % 16 == 0; }

// A box of TMA has at most 256 rows or columns, and starts on a multiple of eight.
constexpr int boxes_in(const swizzle& stage) {
  int boxes = ceil_div(stage.outer_count(), 256);
  while (stage.outer_count() % (8 * boxes) != 0) ++boxes;
  return boxes;
}

}  // namespace mathdx::detail
