// The three ways in which a tile of a matrix reaches a stage: TMA, cp.async, and through registers.
#pragma once

#include <mathdx/block/copy.hpp>
#include <mathdx/block/transfer.hpp>
#include <mathdx/pipeline/state.hpp>

namespace mathdx::detail {

// The caller's part of a load that several blocks share.
struct load_share {
  unsigned part = 0;
  std::uint16_t blocks = 0;  // a mask of their ranks; zero to load alone
};

// One thread calls this. All of the stage's bytes arrive on `barrier`, zeros beyond the matrix included.
template <class Stage>
MATHDX_DEVICE void load_by_tma(const input_state& from, const Stage& to, position first, int batch, unsigned barrier,
                               load_share share = {}) {
  constexpr swizzle shape = Stage::layout_type::shape;
  constexpr int parts = format_stored<Stage>.complex ? 2 : 1;
  constexpr int panels = shape.panels();
  constexpr int panel_values = shape.panel_values();
  constexpr auto panel_stride = static_cast<unsigned>(shape.panel_stride_bytes());
  const int along = shape.order == row_major ? first.col : first.row;
  const int across = shape.order == row_major ? first.row : first.col;
  const int z = from.direct.view.batch_count > 1 && from.direct.view.batch_stride != 0 ? batch : 0;
  const bool shared = share.blocks != 0 && from.sharers > 1;
  const int lines = shared ? shape.lines() >> from.sharers / 2 : shape.lines();
  int line = shared ? static_cast<int>(share.part) * lines : 0;
  const int end = line + lines;
#pragma nounroll
  do {
    MATHDX_UNROLL
    for (int panel = 0; panel < panels; ++panel) {
      const unsigned address = shared_address(to.data()) + panel * panel_stride + line * shape.panel_bytes;
      const int x = (along + panel * panel_values) * parts;
      if (shared) {
        ptx::tma_load_multicast(address, &from.map, x, across + line, z, barrier, share.blocks);
      } else {
        ptx::tma_load(address, &from.map, x, across + line, z, barrier);
      }
    }
    line += from.box_lines;
  } while (line < end);
}

template <class T, class Stage>
MATHDX_DEVICE auto window_for(const raw_matrix& from, position first, int batch) {
  return window_at<Stage::rows, Stage::cols, Stage::layout_type::order>(from.as<const T>().batch(batch), first.row,
                                                                        first.col);
}

// From the direct matrix, whose lines are aligned.
template <class Stage, int Count>
MATHDX_DEVICE void load_by_vectors(const input_state& from, const Stage& to, position first, int batch,
                                   copiers<Count> who) {
  constexpr arrangement order = Stage::layout_type::order;
  raw_matrix direct = from.direct;
  direct.view.arrangement = order;  // as a constant, it leaves one stride to multiply by
  copy_in_runs<order, Stage::layout_type::static_run>(
      window_for<typename Stage::value_type, Stage>(direct, first, batch), to, who);
}

// From the given matrix, whatever it is like. A functor never sees the zeros beyond its edge.
template <class Stored, class Stage, class Functor>
MATHDX_DEVICE void load_by_elements(const input_state& from, const Stage& to, position first, int batch, copiers<0> who,
                                    const Functor& functor) {
  constexpr arrangement order = Stage::layout_type::order;
  constexpr format kind = format_stored<Stage>;
  constexpr int down = order == col_major ? 1 : 0;
  // Without a functor this is the rare path, and small code matters more.
  constexpr int length = std::is_same_v<Functor, unchanged_t>
                             ? 1
                             : lesser(8, max_vector_bytes / greater(kind.bytes(), format_in<Stored>.bytes()));
  const auto source = window_for<Stored, Stage>(from.given, first, batch);
  const bool aligned = has_runs<length>(source);
  share_runs<extents{Stage::rows, Stage::cols}, order, length>(who, [&](int row, int col) MATHDX_LAMBDA {
    const int inside = inside_of_run<order, length>(source, row, col);
    run<format_in<Stored>, length> stored{};
    if (aligned && inside == length) {
      stored = read_run<length>(source, row, col);
    } else if constexpr (length > 1) {
      MATHDX_UNROLL
      for (int i = 0; i < length; ++i) stored.values[i] = read_element(source, row + i * down, col + i * (1 - down));
    }
    write_run<length>(to, row, col, [&](int i) MATHDX_LAMBDA {
      return i < inside ? narrow<kind>(apply_functor<Functor, Stored>(functor, stored.values[i])) : element<kind>{};
    });
  });
}

// A pipeline with its load functors.
template <class Pipeline, class LoadA = unchanged_t, class LoadB = unchanged_t>
struct pipeline_inputs {
  static constexpr bool has_functors = !std::is_same_v<LoadA, unchanged_t> || !std::is_same_v<LoadB, unchanged_t>;

  const pipeline_state& state;
  LoadA load_a{};
  LoadB load_b{};

  MATHDX_DEVICE bool direct() const { return !has_functors && state.direct_inputs; }

  template <int Input, class Stage>
  MATHDX_DEVICE void gather(const Stage& to, position first, int batch, copiers<0> who) const {
    if constexpr (Input == 0) {
      load_by_elements<typename Pipeline::a_type>(state.inputs[0], to, first, batch, who, load_a);
    } else {
      load_by_elements<typename Pipeline::b_type>(state.inputs[Input], to, first, batch, who, load_b);
    }
  }
};

// Calls visit(input, first) for A and each B, where `first` is the step's corner in that matrix.
template <int BCount, class Visit>
MATHDX_DEVICE void for_each_input(position tile, int k, Visit visit) {
  visit(std::integral_constant<int, 0>{}, position{tile.row, k});
  visit(std::integral_constant<int, 1>{}, position{k, tile.col});
  if constexpr (BCount == 2) visit(std::integral_constant<int, 2>{}, position{k, tile.col});
}

}  // namespace mathdx::detail
