// The tiles that one block of a persistent kernel takes, in an order that keeps the blocks' work even.
#pragma once

#include <mathdx/core/key.hpp>
#include <mathdx/kernel/group.hpp>

namespace mathdx {

// How the work of a tile goes with its index.
enum class tile_work : std::uint8_t { equal, rising, falling };

// For `for (auto [index, batch] : block_tiles(count, batches))`. The grid's x shares them out, whatever its size. The
// blocks of a cluster take neighbours in one batch, so `count` is rounded up to a multiple of its size.
class block_tiles {
 public:
  struct tile {
    int index, batch;
  };
  struct end_of_tiles {};

  class iterator {
   public:
    MATHDX_DEVICE explicit iterator(const block_tiles& all) : all_(all) {}

    MATHDX_DEVICE tile operator*() const { return all_.at(place()); }
    MATHDX_DEVICE void operator++() {
      first_ += all_.clusters_;
      is_backward_ = !is_backward_ && all_.work_ != tile_work::equal;
    }
    MATHDX_DEVICE bool operator!=(end_of_tiles /*end*/) const { return place() < all_.units_ * all_.batches_; }

   private:
    // Every other round goes backward, so that who had the longest tile gets the shortest.
    MATHDX_DEVICE unsigned place() const {
      return first_ + (is_backward_ ? all_.clusters_ - 1 - all_.own_ : all_.own_);
    }

    const block_tiles& all_;
    unsigned first_ = 0;
    bool is_backward_ = false;
  };

  MATHDX_DEVICE block_tiles(long long count, long long batches = 1, tile_work work = tile_work::equal) : work_(work) {
    const bool has_none = count <= 0 || batches <= 0;
    if (!has_none && (count > INT32_MAX || batches > INT32_MAX || count * batches > INT32_MAX))
      detail::ptx::trap_too_many_tiles();
    if constexpr (detail::target_has<detail::capability::clusters>) {
      cluster_shift_ = detail::ptx::cluster_blocks() / 2;
      if (detail::ptx::cluster_blocks() != 1U << cluster_shift_) cluster_shift_ = 0;
    }
    clusters_ = gridDim.x >> cluster_shift_;
    own_ = blockIdx.x >> cluster_shift_;
    units_ = has_none ? 0 : ((static_cast<unsigned>(count) - 1) >> cluster_shift_) + 1;
    batches_ = static_cast<unsigned>(batches);
  }

  MATHDX_DEVICE iterator begin() const { return iterator(*this); }
  static MATHDX_DEVICE end_of_tiles end() { return {}; }

 private:
  // Batches of few tiles even out by themselves.
  static constexpr unsigned few_units = 8;
  // A section is sorted by work. It lasts this many rounds of the blocks that can run at once, which is enough to even
  // out, while its batches still share the L2 cache.
  static constexpr unsigned section_rounds = 4, most_running = 160;

  MATHDX_DEVICE tile at(unsigned place) const {
    // Or the loop would hold registers for all that follows from it.
    unsigned units = units_;
    detail::ptx::pin(units);
    unsigned batch = place / units;
    unsigned nth = place - batch * units;
    if (work_ != tile_work::equal && units > few_units) {
      const unsigned running = detail::lesser(clusters_, most_running >> cluster_shift_);
      const unsigned usual = detail::ceil_div(section_rounds * running, units);
      const unsigned last = detail::greater(batches_ / usual, 1U) - 1;
      const unsigned section = detail::lesser(batch / usual, last);
      const unsigned own = section == last ? batches_ - last * usual : usual;
      const unsigned within = place - section * usual * units;
      nth = within / own;
      batch = section * usual + (within - nth * own);
      // Sections rise and fall in turn, so that the work never jumps. The last ends with the least.
      if ((last - section) % 2 != 0) nth = units - 1 - nth;
    }
    const unsigned unit = work_ == tile_work::rising ? units - 1 - nth : nth;
    return {static_cast<int>((unit << cluster_shift_) + (blockIdx.x - (own_ << cluster_shift_))),
            static_cast<int>(batch)};
  }

  tile_work work_;
  unsigned cluster_shift_ = 0;
  unsigned clusters_, own_;
  unsigned units_, batches_;  // a unit is the tiles that a cluster takes together
};

}  // namespace mathdx
