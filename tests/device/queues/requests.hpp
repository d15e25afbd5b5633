// Pushes as data, and the tiles that they must give. Nothing here uses the product's arithmetic.
#pragma once

#include <vector>

#include "support/device_matrix.hpp"

namespace queues {

using support::host_matrix;
using support::index_t;

enum class range_of : int { nothing, rows, cols };

struct request {
  int i = 0, j = 0, batch = 0;
  range_of range = range_of::nothing;
  int first = 0, count = 0;
};

// Tiles of `rows` by `cols` inside, across and outside the source and ranges of it.
std::vector<request> requests_for(const host_matrix& source, int rows, int cols);

// One batch for each request, and all of them `repeats` times.
host_matrix requested_tiles(const host_matrix& source, int rows, int cols, const std::vector<request>& requests,
                            int repeats);

// Values that are seldom zero or equal, and fill their type.
void fill_distinct(support::device_matrix& matrix);

// A copy in device memory.
class device_requests {
 public:
  explicit device_requests(const std::vector<request>& requests);

  const request* data() const { return static_cast<const request*>(memory_.untyped_data()); }

 private:
  support::device_matrix memory_;
};

}  // namespace queues
