// The constants of the estimate, which mathdx-fit-estimate rewrites. Times are in microseconds, and rates per
// microsecond.
#pragma once

namespace mathdx::detail {

struct estimate_constants {
  // Once in a launch.
  double launch = 0.305;
  double cluster = 0.016;
  double cluster_block = 0.0409;
  double first_load_rate = 9.63e+05;  // bytes of the first stage
  double crowding = 0.607;            // where too few multiprocessors are free for the next launch to start on
  double first_request = 0.00176;     // for a line that many blocks ask for
  double misaligned_crowd_weight = 4.78;

  // One step of a block.
  double request = 0.000208;     // for such a line
  double wgmma_rate = 3.09e+06;  // 16-bit multiply-adds
  double least_wgmma = 0.0154;   // one instruction
  double lone_step = 0.0168;     // that a warpgroup leaves idle when no other multiplies
  double lone_share = 0.0655;
  double swapped_step = 0.0624;
  double swapped_promotion = 2.48;
  double turn = 0.102;
  double shared_rate = 5.07e+05;
  double shared_write_weight = 0.664;
  double line = 0.00174;               // TMA's request for an aligned row of a box
  double shared_line = 0.00191;        // one that goes to several blocks
  double misaligned_line = 0.000595;   // more for one that starts on 16 bytes only
  double half_aligned_weight = 0.256;  // of that for 32 bytes, and its square for 64
  double zero_line = 0.000493;
  double latency = 1.35;              // of a load, which all stages share
  double multicast_latency = 0.0556;  // more for each further block
  double block_memory_rate = 3.73e+04;
  double swapped_memory_rate = 4.54e+04;
  double producer_step = 0.0532;
  double box = 0.0217;
  double promotion = 0.0144;
  double lone_promotion = 1.05;

  // The whole GPU.
  double cache_rate = 4.14e+04;  // for each multiprocessor
  double misaligned_cache_weight = 0.458;
  double partial_cache_weight = 0.337;
  double merged_near = 1.11;  // loads that neighbours make of one tile, for each that reaches the cache
  double merged_shared_near = 0.1;
  double merged_far = 0.38;  // those of the other input
  double merged_shared_far = 0.347;
  double memory_share = 0.929;
  double write_weight = 1.12;
  double reread_weight = 1;
  double kept_share = 0.5;        // of the L2 cache, that keeps operands between waves
  double load_energy = 5.56e-07;  // the time that a loaded byte takes from a multiprocessor, by lowering its clock

  // An epilogue.
  double epilogue = 0.88;
  double stacked_epilogue = 1.25;
  double cold_column = 0.00575;  // whose code is not yet in the instruction cache
  double store_rate = 5.19e+04;  // bytes of one consumer
  double warm_epilogue_share = 1.03;
  double warm_alternating_share = 1.68;
  double misaligned_store_weight = 0.737;  // for rows of C that do not start on a sector
  double swapped_epilogue = 0.965;
  double swapped_store_rate = 2.98e+05;
  double partial_chunk = 0.143;

  // A split of k.
  double split = 1.68;
  double helped_split = 2.77;
  double partial_rate = 5.86e+04;
  double part = 0.549;
  double join = 0.316;
  double join_rate = 1.45e+04;
  double joined_part = 0.0233;
};

inline constexpr estimate_constants fitted_constants{};

}  // namespace mathdx::detail
