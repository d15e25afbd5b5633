// Which tiles a block works on, and in what order.
#pragma once

#include <mathdx/block/group.hpp>
#include <mathdx/pipeline/state.hpp>

namespace mathdx::detail {

struct tile_origin {
  int row = 0, col = 0, batch = 0;
  extents inside{};  // nothing, for a tile that only fills up a cluster

  constexpr bool is_empty() const { return inside.rows <= 0 || inside.cols <= 0; }
};

struct work_item {
  tile_origin at;
  int first_step = 0, steps = 0;
  int split_tile = -1;  // among the block tiles whose k is split
  int part = 0;
};

// A block's place in its cluster. Ranks go down a column of tiles first.
struct cluster_place {
  unsigned size = 1, rank = 0;
  unsigned row = 0, col = 0;

  cluster_place() = default;
  MATHDX_DEVICE explicit cluster_place(mn<int> shape) : size(shape.m * shape.n) {
    if constexpr (target == sm_90a) {
      if (size == 1) return;
      rank = ptx::cluster_rank();
      // Each extent is 1, 2 or 4, so half of it is its logarithm.
      row = rank & (shape.m - 1);
      col = rank >> shape.m / 2;
    }
  }
};

// The rows of a group, or of the whole matrix.
struct row_range {
  int begin = 0, end = 0;
};

MATHDX_DEVICE row_range rows_of_group(const matrix_view<char>& a, int group) {
  const row_range range{a.row_offsets[group], a.row_offsets[group + 1]};
  if (range.begin < 0 || range.end < range.begin || range.end > a.rows) ptx::trap_group_offsets();
  return range;
}

template <int Rows, int Cols>
MATHDX_DEVICE tile_origin origin_of_tile(const pipeline_state& state, row_range rows, int i, int j, int batch) {
  const int row = rows.begin + i * Rows;
  const int col = j * Cols;
  const auto cols = static_cast<int>(state.inputs[1].given.view.cols);
  return {row, col, batch, {lesser(rows.end - row, Rows), lesser(cols - col, Cols)}};
}

// Goes through the units of the caller's cluster. All roles of all its blocks see the same sequence.
template <int Rows, int Cols>
class work_walker {
 public:
  MATHDX_DEVICE work_walker(const pipeline_state& state, const cluster_place& cluster)
      : state_(state),
        cluster_(cluster),
        unit_((blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)) >> cluster.size / 2) {}

  MATHDX_DEVICE bool next(work_item& item) {
    const work_order& work = state_.work;
    if (unit_ >= static_cast<unsigned>(work.units)) return false;
    const unsigned tile = split_off(item);
    unit_ += (gridDim.x * gridDim.y * gridDim.z) >> cluster_.size / 2;

    const matrix_view<char>& a = state_.inputs[0].given.view;
    row_range rows{0, static_cast<int>(a.rows)};
    unsigned tile_rows = work.tiles.m;
    if (a.row_offsets == nullptr) {
      batch_ = tile / (tile_rows * work.tiles.n);
      batch_start_ = batch_ * tile_rows * work.tiles.n;
    } else if (!find_group(tile, rows, tile_rows)) {
      return false;
    }
    const mn<unsigned> at = in_bands(tile - batch_start_, tile_rows);
    item.at = origin_of_tile<Rows, Cols>(state_, rows, at.m * work.cluster.m + cluster_.row,
                                         at.n * work.cluster.n + cluster_.col, batch_);
    return true;
  }

 private:
  // Sets the item's range of k, and returns its tile.
  MATHDX_DEVICE unsigned split_off(work_item& item) const {
    const work_order& work = state_.work;
    item = {{}, 0, work.steps};
    if (unit_ < static_cast<unsigned>(work.whole_units)) return unit_;
    // Neighbouring units take the same part of different tiles, so that they share operands in the L2 cache.
    const unsigned splits = work.splits;
    const unsigned tiles = (work.units - work.whole_units) / splits;
    const unsigned part = (unit_ - work.whole_units) / tiles;
    const unsigned tile = (unit_ - work.whole_units) % tiles;
    const unsigned longer = work.steps % splits;
    item.first_step = static_cast<int>(part * (work.steps / splits) + lesser(part, longer));
    item.steps = static_cast<int>(work.steps / splits + (part < longer ? 1 : 0));
    item.split_tile = static_cast<int>(tile * cluster_.size + cluster_.rank);
    item.part = static_cast<int>(part);
    return work.whole_units + tile;
  }

  // Tiles only ascend, so the search goes on from the last group found.
  MATHDX_DEVICE bool find_group(unsigned tile, row_range& rows, unsigned& tile_rows) {
    const work_order& work = state_.work;
#pragma nounroll
    for (; batch_ < static_cast<unsigned>(work.batches); ++batch_) {
      rows = rows_of_group(state_.inputs[0].given.view, static_cast<int>(batch_));
      tile_rows =
          (ceil_div(static_cast<unsigned>(rows.end - rows.begin), Rows) + work.cluster.m - 1) >> work.cluster.m / 2;
      if (tile - batch_start_ < tile_rows * work.tiles.n) return true;
      batch_start_ += tile_rows * work.tiles.n;
    }
    return false;
  }

  // Down each column of a band, and back along the next band, whose first columns of B are then still cached.
  MATHDX_DEVICE mn<unsigned> in_bands(unsigned index, unsigned tile_rows) const {
    const unsigned height = state_.work.band;
    const unsigned cols = state_.work.tiles.n;
    const unsigned band = index / (height * cols);
    const unsigned within = index - band * height * cols;
    const unsigned rows = lesser(height, tile_rows - band * height);
    return {band * height + within % rows, band % 2 == 0 ? within / rows : cols - 1 - within / rows};
  }

  const pipeline_state& state_;
  cluster_place cluster_;
  unsigned unit_;
  unsigned batch_ = 0, batch_start_ = 0;
};

}  // namespace mathdx::detail
