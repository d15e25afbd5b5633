// Numbers the tiles that meet a triangle of C, swath by swath, with no gaps.
#pragma once

#include <mathdx/abi/work_order.hpp>
#include <mathdx/core/config.hpp>

namespace mathdx::detail {

// A line is a row of clusters' tiles, or a column if the work goes across.
class triangle_order {
 public:
  // Where a search has got to. The next goes on from there, unless its tile lies before.
  struct swath_start {
    unsigned swath = 0, tile = 0;
  };

  constexpr triangle_order(const work_order& work, matrix_part part, mn<int> tile)
      : work_(work), tile_(tile), lines_grow_((part == lower) != work.goes_across) {}

  // Tile `index` of a batch. A swath begins with the places that all its lines have, so that they share the L2 cache,
  // and ends with the steps along the diagonal. Every other one goes backwards.
  MATHDX_HOST_DEVICE mn<unsigned> find(unsigned index, swath_start& start) const {
    const unsigned usual = work_.swath_lines.value();
    if (index < start.tile) start = {};
    unsigned lines = 0;
    unsigned tiles = 0;
    for (;; start = {start.swath + 1, start.tile + tiles}) {
      lines = lesser(usual, all_lines() - start.swath * usual);
      tiles = 0;
#ifdef __CUDA_ARCH__
#pragma nounroll
#endif
      for (unsigned i = 0; i < lines; ++i) tiles += tiles_in(start.swath * usual + i);
      if (index - start.tile < tiles) break;
    }
    const unsigned within = start.swath % 2 == 0 ? index - start.tile : start.tile + tiles - 1 - index;
    unsigned line = start.swath * usual;
    const unsigned common = tiles_in(lines_grow_ ? line : line + lines - 1);
    unsigned done = lines == usual ? work_.swath_lines.quotient_of(within) : work_.last_swath_lines.quotient_of(within);
    if (done < common) {
      line += within - done * lines;
    } else {
      for (done = within - common * (lines - 1); done >= tiles_in(line); ++line) done -= tiles_in(line) - common;
    }
    const unsigned along = lines_grow_ ? done : length() - 1 - done;
    return work_.goes_across ? mn<unsigned>{along, line} : mn<unsigned>{line, along};
  }

 private:
  constexpr unsigned all_lines() const { return work_.goes_across ? work_.tiles.n : work_.tiles.m; }
  constexpr unsigned length() const { return work_.goes_across ? work_.tiles.m : work_.tiles.n; }

  // They start at the line's start if lines grow, and else end at its end.
  MATHDX_HOST_DEVICE unsigned tiles_in(unsigned line) const {
    const bool across = work_.goes_across;
    const unsigned width = across ? tile_.n * work_.cluster.n : tile_.m * work_.cluster.m;
    const unsigned end = across ? work_.size.n : work_.size.m;
    const unsigned reach = across ? work_.size.m : work_.size.n;
    const unsigned diagonal = lines_grow_ ? lesser((line + 1) * width, end) - 1 : line * width;
    if (diagonal >= reach) return lines_grow_ ? length() : 0;
    // A cluster's extent is 1, 2 or 4, so half of it is its logarithm.
    const unsigned crossed =
        across ? diagonal / tile_.m >> work_.cluster.m / 2 : diagonal / tile_.n >> work_.cluster.n / 2;
    return lines_grow_ ? crossed + 1 : length() - crossed;
  }

  const work_order& work_;
  mn<int> tile_;
  bool lines_grow_;
};

}  // namespace mathdx::detail
