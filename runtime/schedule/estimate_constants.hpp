// The constants of the estimate, which mathdx-fit-estimate rewrites. Times are in microseconds, and rates per
// microsecond.
#pragma once

namespace mathdx::detail {

struct estimate_constants {
  // Once in a launch.
  double launch = 0.516;
  double cluster = 0.144;
  double cluster_block = 0.0626;
  double first_load_rate = 2.13e+05;  // bytes of the first stage
  double crowding = 1.4;              // where no multiprocessor is free for the next launch to start on
  double first_request = 0.00187;     // for a line that many blocks ask for
  double misaligned_crowd_weight = 4.08;

  // One step of a block.
  double request = 0.0001;       // for such a line
  double wgmma_rate = 3.16e+06;  // 16-bit multiply-adds
  double least_wgmma = 0.0189;   // one instruction
  double lone_step = 0.0351;     // that a warpgroup leaves idle when no other multiplies
  double lone_share = 0.109;
  double turn = 0.0502;
  double shared_rate = 4.15e+05;
  double shared_write_weight = 0.664;
  double line = 0.00117;               // TMA's request for an aligned row of a box
  double misaligned_line = 0.000327;   // more for one that starts on 16 bytes only
  double half_aligned_weight = 0.315;  // of that for 32 bytes, and its square for 64
  double zero_line = 0.000735;
  double latency = 1.66;              // of a load, which all stages share
  double multicast_latency = 0.0375;  // more for each further block
  double block_memory_rate = 5.17e+04;
  double producer_step = 0.0927;
  double box = 0.0321;
  double promotion = 0.0467;
  double lone_promotion = 0.772;

  // The whole GPU.
  double cache_rate = 4.55e+04;  // for each multiprocessor
  double misaligned_cache_weight = 0.391;
  double partial_cache_weight = 1;
  double merged_a = 1.24;  // loads that several blocks make of one tile, for each that reaches the cache
  double merged_b = 1.42;
  double merged_b_of_clusters = 0.284;
  double memory_ramp = 0.0676;
  double ramp_time = 4.96;
  double memory_share = 1.05;
  double write_weight = 1.39;
  double reread_weight = 1;
  double kept_share = 0.5;         // of the L2 cache, that keeps operands between waves
  double powered_rate = 5.63e+06;  // multiply-adds of a multiprocessor, as the power limit lets all of them run
  double load_energy = 2e-06;      // the time that a loaded byte takes away from that
  double misaligned_energy_weight = 0.3;
  double read_energy = 2e-07;   // and a byte that WGMMA reads
  double padding_energy = 0.5;  // of a multiply-add of zeros

  // An epilogue.
  double epilogue = 0.923;
  double store_rate = 2.32e+04;  // bytes of one consumer
  double warm_epilogue_share = 1.03;
  double swapped_epilogue = 0.606;
  double swapped_store_rate = 3.81e+04;
  double partial_chunk = 0.79;
  double stacked_store_weight = 0.119;  // of the second consumer's

  // A split of k.
  double split = 1.35;
  double helped_split = 1.69;
  double partial_rate = 8.73e+04;
  double part = 0.573;
  double join = 0.18;
  double join_rate = 1.31e+04;
  double joined_part = 0.0472;
};

inline constexpr estimate_constants fitted_constants{};

}  // namespace mathdx::detail
