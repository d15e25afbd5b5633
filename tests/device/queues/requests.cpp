#include "requests.hpp"

#include <cuda_runtime.h>

#include <algorithm>
#include <climits>

namespace queues {

std::vector<request> requests_for(const host_matrix& source, int rows, int cols) {
  const int last_i = static_cast<int>(source.rows()) / rows, last_j = static_cast<int>(source.cols()) / cols;
  const int last_batch = static_cast<int>(source.batches()) - 1;
  std::vector<request> all{{0, 0},          {last_i, last_j, last_batch}, {-1, 0},
                           {0, last_j + 1}, {INT_MAX, INT_MIN},           {0, 0, last_batch + 1},
                           {0, 0, -1}};
  for (const range_of range : {range_of::rows, range_of::cols}) {
    const bool of_rows = range == range_of::rows;
    const int tile = of_rows ? rows : cols, extent = static_cast<int>(of_rows ? source.rows() : source.cols());
    const auto add = [&](int nth, int first, int count) {
      const int turn = static_cast<int>(all.size());
      const int other = turn % 3 == 0 ? (of_rows ? last_j : last_i) : 0;
      all.push_back({of_rows ? nth : other, of_rows ? other : nth, turn % (last_batch + 1), range, first, count});
    };
    add(0, 0, tile);
    add(0, 3, tile);
    add(0, 32, INT_MAX);
    add(0, 16, tile - 1);
    add(0, 0, tile / 2);
    add(0, 5, 1);
    add(1, 1, tile + 2);
    add(0, extent - 1, 9);
    add(0, extent, 9);
    add(-1, tile, tile);
    add(1, 0, tile);
    add(0, 2, 0);
    add(0, 2, INT_MIN);
    add(0, -1, tile);
    add(0, INT_MAX, INT_MAX);
  }
  return all;
}

host_matrix requested_tiles(const host_matrix& source, int rows, int cols, const std::vector<request>& requests,
                            int repeats) {
  const host_matrix tiles(rows, cols, static_cast<index_t>(requests.size()) * repeats);
  return tiles.map([&](support::number /*zero*/, support::position at) -> support::number {
    const request& wanted = requests[at.batch % requests.size()];
    support::position from{index_t{wanted.i} * rows + at.row, index_t{wanted.j} * cols + at.col,
                           source.batches() == 1 ? 0 : wanted.batch};
    if (wanted.range != range_of::nothing) {
      index_t& within = wanted.range == range_of::rows ? from.row : from.col;
      if (wanted.first < 0 || within < 0 || within >= wanted.count) return 0;
      within += wanted.first;
    }
    const bool exists = std::min({from.row, from.col, from.batch}) >= 0 && from.row < source.rows() &&
                        from.col < source.cols() && from.batch < source.batches();
    return exists ? source[from] : 0;
  });
}

void fill_distinct(support::device_matrix& matrix) {
  if (support::format_of(matrix.spec().type).is_integer()) {
    matrix.fill_integers(1, 120);
  } else {
    matrix.fill_reals(1, 1, 100);
  }
}

device_requests::device_requests(const std::vector<request>& requests)
    : memory_({mathdx::u8, 1, static_cast<index_t>(requests.size() * sizeof(request))}) {
  cudaMemcpy(memory_.untyped_data(), requests.data(), requests.size() * sizeof(request), cudaMemcpyHostToDevice);
}

}  // namespace queues
