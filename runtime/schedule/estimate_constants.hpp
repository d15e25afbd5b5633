// The constants of the estimate. Times are in microseconds, and rates per microsecond.
#pragma once

namespace mathdx::detail {

struct estimate_constants {
  double launch = 2.2;
  double cluster = 0.15;
  double step = 0.03;
  double split = 2.0;
  double join = 0.6;
  double load_rate = 100e3;
  double store_rate = 84e3;
  double partial_rate = 62e3;
  double join_rate = 60e3;
  double cache_rate = 7e6;
  double memory_share = 0.9;
  double wgmma_rate = 3.6e6;
};

inline constexpr estimate_constants fitted_constants{};

}  // namespace mathdx::detail
