// The constants of the estimate, which mathdx-fit-estimate rewrites. Times are in microseconds, and rates per
// microsecond.
#pragma once

namespace mathdx::detail {

struct estimate_constants {
  // Once in a launch.
  double launch = 2.3;
  double cluster = 0.15;
  double cluster_block = 0.03;
  double first_load_rate = 100e3;  // bytes of the first stage
  double crowding = 0.5;           // where no multiprocessor is free for the next launch to start on

  // One step of a block.
  double wgmma_rate = 3.7e6;  // 16-bit multiply-adds
  double least_wgmma = 0.02;  // one instruction
  double lone_step = 0.08;    // that a warpgroup leaves idle when no other multiplies
  double lone_share = 0.7;
  double turn = 0.05;
  double shared_rate = 300e3;
  double shared_write_weight = 0.8;
  double line = 0.0011;         // TMA's request for an aligned row of a box
  double misaligned_line = 0.0015;  // more for one that starts on 16 bytes only
  double half_aligned_weight = 0.3;  // of that for 32 bytes, and its square for 64
  double zero_line = 0.001;
  double latency = 1.0;  // of a load, which all stages share
  double promotion = 0.1;
  double lone_promotion = 0.5;

  // The whole GPU.
  double cache_rate = 60e3;  // for each multiprocessor
  double misaligned_cache_weight = 0.5;
  double partial_cache_weight = 1.0;
  double merged_share = 0.3;  // of the loads that several blocks make of one tile
  double memory_share = 0.92;
  double write_weight = 1.0;
  double reread_weight = 1.0;
  double kept_share = 0.5;      // of the L2 cache, that keeps operands between waves
  double powered_rate = 3.2e6;  // multiply-adds of a multiprocessor, as the power limit lets all of them run
  double load_energy = 2e-6;    // the time that a loaded byte takes away from that
  double misaligned_energy_weight = 0.3;
  double read_energy = 2e-7;    // and a byte that WGMMA reads
  double padding_energy = 0.5;  // of a multiply-add of zeros

  // An epilogue.
  double epilogue = 0.3;
  double store_rate = 40e3;  // bytes of one consumer
  double warm_epilogue_share = 0.8;
  double swapped_epilogue = 0.2;
  double swapped_store_rate = 10e3;
  double partial_chunk = 0.2;
  double stacked_store_weight = 0.3;  // of the second consumer's

  // A split of k.
  double split = 2.0;
  double helped_split = 1.0;
  double partial_rate = 62e3;
  double part = 0.3;
  double join = 0.5;
  double join_rate = 25e3;
  double joined_part = 0.05;
};

inline constexpr estimate_constants fitted_constants{};

}  // namespace mathdx::detail
