// One function for each PTX instruction. They are defined in runtime/primitives, and the plugin links them in.
#pragma once

#include <cstdint>

#include <mathdx/core/combine.hpp>
#include <mathdx/core/config.hpp>

// Shared memory is addressed by 32-bit offsets, as the instructions do.
namespace mathdx::detail::ptx {

// Matrix instructions. `Row` is a row of the instruction table.
template <int Row, class Accumulated, class Register>
__device__ void mma(Accumulated* acc, const Register* a, const Register* b);
template <int Row, int N, bool TransposeA, bool TransposeB, class Accumulated>
__device__ void wgmma(Accumulated* acc, std::uint64_t a, std::uint64_t b, bool accumulate);
template <int Row, int N, bool TransposeB, class Accumulated>
__device__ void wgmma_from_registers(Accumulated* acc, const unsigned* a, std::uint64_t b, bool accumulate);
__device__ void wgmma_fence();
MATHDX_OPERATION("wgmma")
__device__ void wgmma_commit();
template <int Pending>
__device__ void wgmma_wait();
// Keeps the compiler from moving uses of a register across the instructions around this one.
__device__ void pin(float& value);
__device__ void pin(double& value);
__device__ void pin(int& value);
__device__ void pin(unsigned& value);
__device__ void pin(long long& value);
// The same for loads and stores.
__device__ void pin_memory();
// A branch that is never taken. ptxas moves no wait across it.
__device__ void end_basic_block();
// word & mask. The plugin leaves just `word` unless that is the same in each round of a loop around the call.
__device__ unsigned fresh_copy(unsigned word, unsigned mask);

// Copies: ldmatrix from sm_75, cp.async from sm_80, the rest from sm_90.
template <int Count, bool Transpose>
__device__ void ldmatrix(unsigned* registers, unsigned address);
template <bool Transpose>
__device__ void stmatrix(unsigned address, const unsigned* four_registers);
template <int Bytes>
__device__ void cp_async(unsigned destination, const void* source, int source_bytes);
__device__ void cp_async_or_zeros(unsigned destination, const void* source, bool reads);  // of 16 bytes
__device__ void cp_async_commit();
template <int Pending>
__device__ void cp_async_wait();
__device__ void cp_async_wait_all();
// The barrier's phase lasts until the caller's copies so far have landed. This is no arrival.
__device__ void mbarrier_await_copies(unsigned barrier);
__device__ void prefetch_tensor_map(const void* map);
__device__ void tma_load(unsigned destination, const void* map, int x, int y, int z, unsigned barrier);
__device__ void tma_load_multicast(unsigned destination, const void* map, int x, int y, int z, unsigned barrier,
                                   std::uint16_t blocks);
// For a map of four dimensions. Unless `blocks` is zero, it goes to those.
__device__ void tma_load_4d(unsigned destination, const void* map, const int* coordinates, unsigned barrier,
                            std::uint16_t blocks);
// Its lines are the first to leave the L2 cache. Any policy keeps the hardware from merging the requests of blocks that
// read the same lines, so the others name none.
__device__ void tma_load_once(unsigned destination, const void* map, int x, int y, int z, unsigned barrier);
// The pixels from (column, row, image) on, in the order in which a filter visits them, each moved by the tap. Unless
// `blocks` is zero, it goes to those.
__device__ void tma_load_patches(unsigned destination, const void* map, int channel, const int* pixel, unsigned tap_col,
                                 unsigned tap_row, unsigned barrier, std::uint16_t blocks);
// These go no further than the L2 cache.
__device__ void tma_prefetch(const void* map, int x, int y, int z);
__device__ void prefetch_if(bool is_due, const void* line);
// Sixteen bytes to the same address in another block of the cluster, counted on that block's barrier.
__device__ void send_to_block(unsigned address, const int* four_words, unsigned barrier, unsigned cluster_rank);
__device__ void tma_store(const void* map, int x, int y, int z, unsigned source);
__device__ void tma_store_commit();
template <int Pending>
__device__ void tma_store_wait_read();
__device__ void tma_store_wait_all();

// Relaxed atomics. The address is in shared memory for a block's scope, and else in global memory. Those on bf16, on
// vectors and by TMA are from sm_90.
template <combiner How, precision Part, int Bytes, atomic_scope Scope>
__device__ void red(std::uint64_t address, const unsigned* words);
// In global memory, at the GPU's scope.
__device__ void red_or(std::uint64_t address, std::uint64_t bits);
// Orders the bits of floating values in global memory as their numbers, and gives the old ones.
template <combiner How, atomic_scope Scope, class Word>
__device__ Word atom_by_sign(std::uint64_t address, Word value);
template <atomic_scope Scope, class Word>
__device__ Word load_relaxed(std::uint64_t address);
template <atomic_scope Scope, class Word>
__device__ Word atom_cas(std::uint64_t address, Word expected, Word desired);
// In the groups of tma_store. The map gives the type, and the scope is always the GPU's.
template <combiner How>
__device__ void tma_reduce(const void* map, int x, int y, int z, unsigned source);

// Barriers and fences: named barriers everywhere, mbarriers that count only arrivals from sm_80, the rest from sm_90.
__device__ void barrier_sync(unsigned id, int threads);
__device__ void barrier_sync_on(unsigned id, int threads);
__device__ void barrier_arrive_on(unsigned id, int threads);
__device__ void mbarrier_init(unsigned barrier, int arrivals);
__device__ void mbarrier_invalidate(unsigned barrier);
__device__ void mbarrier_arrive(unsigned barrier);
__device__ void mbarrier_arrive_in_block(unsigned barrier, unsigned cluster_rank);
__device__ void mbarrier_arrive_expecting(unsigned barrier, int bytes);
__device__ bool mbarrier_try_wait(unsigned barrier, unsigned parity);
// The same, but it never waits.
__device__ bool mbarrier_test(unsigned barrier, unsigned parity);
__device__ void fence_mbarrier_init();
__device__ void fence_async_proxy();
__device__ void fence_async_proxy_global();
// These acquire, and all but the last release, at the GPU's scope. `__threadfence` also orders all such fences, which
// takes longer.
__device__ void fence_device();
__device__ unsigned long long add_in_order(unsigned long long* word, unsigned long long value);
__device__ unsigned long long acquiring_add(unsigned long long* word, unsigned long long value);
// Relaxed, at the GPU's scope. Clang's atomicCAS is a fence of the whole system.
__device__ unsigned long long compare_and_swap(unsigned long long* word, unsigned long long expected,
                                               unsigned long long desired);
// For flags in global memory, at the scope of the whole system: the load acquires, and the others release.
__device__ std::uint64_t acquire_flag(const std::uint64_t* flag);
__device__ void release_flag(std::uint64_t* flag, std::uint64_t value);
__device__ void release_flag_adding(std::uint64_t* flag, std::uint64_t value);
__device__ void cluster_arrive();
__device__ void cluster_wait();

// Threads and blocks.
// Read where the call stands, so that nothing that follows from it holds a register before.
__device__ unsigned fresh_lane();
__device__ unsigned cluster_rank();
__device__ unsigned cluster_blocks();
__device__ unsigned cluster_index();  // in the grid, with x fastest
__device__ unsigned long long grid_id();
__device__ unsigned dynamic_shared_bytes();
__device__ std::uint64_t global_nanoseconds();
__device__ void nanosleep(unsigned nanoseconds);
__device__ bool elect_one();
// Of a whole warp, from sm_80.
__device__ unsigned warp_max(unsigned value);
template <int Count>
__device__ void raise_registers();
template <int Count>
__device__ void lower_registers();
// Not an instruction. The plugin compiles a kernel that calls this twice, for the threads below `computing` and for the
// rest, and it gives 1 in the first copy and 2 in the second. It gives 0 where there is one copy.
__device__ int role_of_copy(int computing);
__device__ void wait_for_earlier_grids();
__device__ void let_later_grids_start();
// Not an instruction. The caller waits for earlier grids itself before it touches global memory. Where the kernel has
// touched none until here, the plugin drops the wait at its start, and this gives true.
__device__ bool takes_over_the_wait();
// Not instructions. The plugin makes the first give true in a kernel that does nothing after any call of the second.
__device__ bool pipeline_ends_kernel();
__device__ void mark_end_of_pipeline();

// Conversions, to nearest even: f16 everywhere, pairs from sm_80, fp8 from sm_89. `low` lands in the low bits.
__device__ float from_f16(std::uint16_t bits);
__device__ std::uint16_t to_f16(float value);
__device__ unsigned to_f16x2(float low, float high);
__device__ unsigned to_bf16x2(float low, float high);
__device__ std::uint16_t to_e4m3x2(float low, float high);
__device__ std::uint16_t to_e5m2x2(float low, float high);
// ptxas makes no instruction of this after two conversions to fp8.
__device__ unsigned join_halves(std::uint16_t low, std::uint16_t high);

// Two values in a word, rounded once: f16 everywhere, bf16 from sm_80.
__device__ unsigned fma_f16x2(unsigned x, unsigned y, unsigned z);
__device__ unsigned fma_bf16x2(unsigned x, unsigned y, unsigned z);

// As __byte_perm, but a selector's highest bit gives the byte's sign in all its bits.
__device__ unsigned permute_bytes(unsigned low, unsigned high, unsigned selector);

// Approximations: tanh from sm_75.
__device__ float ex2(float x);
__device__ float tanh(float x);
// To about 20 bits, of a normal value. Unlike the exact ones, these have no branch.
__device__ float rough_reciprocal(float x);
__device__ double rough_reciprocal(double x);
__device__ float rough_inverse_root(float x);
__device__ double rough_inverse_root(double x);

// Each ends the kernel at a label that names the mistake, which mathdx-sim prints. A call to printf or assert
// would make ptxas serialise every WGMMA in the kernel.
__device__ void trap_too_few_threads();
__device__ void trap_too_little_shared_memory();
__device__ void trap_operand_misplaced();
__device__ void trap_leading_dimension();
__device__ void trap_pipeline_not_prepared();
__device__ void trap_pipeline_copied();
__device__ void trap_group_offsets();
__device__ void trap_column_offsets();
__device__ void trap_queue_misused();
__device__ void trap_cluster_disagrees();
__device__ void trap_too_many_tiles();
__device__ void trap_matrix_too_small();
__device__ void trap_buffer_not_shared();
__device__ void trap_join_not_prepared();
__device__ void trap_join_out_of_range();
__device__ void trap_parts_disagree();
__device__ void trap_flag_timed_out();
__device__ void trap_flags_misshapen();
__device__ void trap_sums_not_prepared();
__device__ void trap_too_many_terms();
__device__ void trap_size_out_of_range();
__device__ void trap_factors_replaced();
__device__ void trap_operand_overlaps_factors();
__device__ void trap_solution_overlaps_b();

}  // namespace mathdx::detail::ptx

#ifdef MATHDX_LOWERED
#include <mathdx-generated/primitives.cuh>
#endif
