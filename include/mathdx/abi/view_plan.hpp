// What a pipeline's views change in its plan, and how the launch has each of them loaded.
#pragma once

#include <mathdx/core/divisor.hpp>
#include <mathdx/core/precision.hpp>
#include <mathdx/layout/swizzle.hpp>

namespace mathdx::detail {

inline constexpr int max_sides = 4;

// Of an input whose stored values are not yet those of the product. All else leaves it empty.
struct input_coding {
  int bits = 0;
  int scale_k = 0, scale_across = 0;  // what one scale serves
  bool moves_k = false, moves_across = false;

  constexpr bool is_scaled() const { return scale_k > 0; }
};

struct view_plan {
  input_coding a{}, b{};
  int sides = -1;  // of a step function, if there is one

  constexpr bool has_steps() const { return sides >= 0; }
  constexpr bool changes_stages() const { return a.bits != 0 || b.bits != 0 || has_steps(); }
};

// How the threads that compute take a stage, if not as two plain tiles.
enum class stage_use : std::uint8_t {
  plain,
  scales_sums,  // each short sum is multiplied by its row's and its column's scale
  unpacks_a,    // an input lies as it is stored, and is decoded on its way to WGMMA's registers
  unpacks_b,
  steps,  // a function of the user's sees A in registers
};

// Each of the two warpgroups decodes 64 rows of WGMMA's A.
inline constexpr int unpacked_extent = 128;

// The room for a scale or a zero in a stage.
inline constexpr int factor_bytes = 4;

// The scales that travel in a stage: for each piece of k, one for every `grain` rows of A or columns of B. Beside an
// input that is unpacked as many zeros follow them.
struct factor_format {
  unsigned offset = 0;
  int pieces = 0, piece_k = 0;
  int count = 0, grain = 1;  // of one piece
};

// From the fastest on.
enum class load_way : std::uint8_t {
  boxes,        // TMA
  patch_boxes,  // TMA, in its mode for convolutions
  copies,       // cp.async
  runs,         // 16 bytes of the stage at a time, through registers
  elements,
  nothing,  // the stored matrix is empty, so all is zeros
};

constexpr bool is_by_tma(load_way way) { return way <= load_way::patch_boxes; }

// Whether one thread's loads of whole bytes can fill a chunk of such a stage.
constexpr bool may_load_runs(int stored_bits, format kind) {
  const int bits = max_vector_bytes / kind.bytes() * stored_bits;
  return kind.part != tf32x3 && bits >= 8 && bits <= 256;
}

// An input's part of a stage, as the threads that fill it count: in chunks of 16 bytes.
struct stage_shape {
  unsigned offset = 0, panel_stride = 0;
  int panels = 0;
  int panel_chunks = 0;
  int line_shift = 0;  // the logarithm of the chunks in a panel's row or column

  stage_shape() = default;
  constexpr stage_shape(const swizzle& layout, unsigned at)
      : offset(at),
        panel_stride(static_cast<unsigned>(layout.panel_stride_bytes())),
        panels(layout.panels()),
        panel_chunks(static_cast<int>(layout.panel_stride_bytes() / max_vector_bytes)),
        line_shift(__builtin_ctz(layout.panel_bytes / max_vector_bytes)) {}
};

inline constexpr int widest_line_shift = 3;

// The warps of a producer share the rows of a gathered A, if its stage has so many or half as many.
inline constexpr int most_shared_rows = 128;

struct input_loading {
  load_way way = load_way::elements;
  stage_shape shape;
  factor_format factors;
  divisor by_scale_k{}, by_scale_across{};  // the extents that one scale serves
  bool has_factor_chunks = false;           // a piece's scales and zeros are aligned neighbours
};

}  // namespace mathdx::detail
