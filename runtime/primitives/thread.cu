// A thread's place, its registers, and the traps that end it.
#include "primitive.hpp"

namespace mathdx::detail::ptx {

#define MATHDX_SPECIAL_REGISTER(function, name)   \
  MATHDX_PRIMITIVE unsigned function() {          \
    unsigned value = 0;                           \
    asm("mov.u32 %0, %%" name ";" : "=r"(value)); \
    return value;                                 \
  }
MATHDX_SPECIAL_REGISTER(cluster_rank, "cluster_ctarank")
MATHDX_SPECIAL_REGISTER(cluster_blocks, "cluster_nctarank")
MATHDX_SPECIAL_REGISTER(dynamic_shared_bytes, "dynamic_smem_size")

MATHDX_PRIMITIVE unsigned cluster_index() {
  unsigned index = 0;
  asm("{ .reg .u32 x, y, z, across, down; mov.u32 x, %%clusterid.x; mov.u32 y, %%clusterid.y; mov.u32 z, %%clusterid.z;"
      " mov.u32 across, %%nclusterid.x; mov.u32 down, %%nclusterid.y; mad.lo.u32 y, z, down, y;"
      " mad.lo.u32 %0, y, across, x; }"
      : "=r"(index));
  return index;
}

MATHDX_PRIMITIVE unsigned long long grid_id() {
  unsigned long long id = 0;
  asm volatile("mov.u64 %0, %%gridid;" : "=l"(id));
  return id;
}

MATHDX_PRIMITIVE std::uint64_t global_nanoseconds() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

MATHDX_PRIMITIVE void nanosleep(unsigned nanoseconds) { asm volatile("nanosleep.u32 %0;" ::"r"(nanoseconds)); }

MATHDX_PRIMITIVE int role_of_copy(int /*computing*/) { return 0; }

MATHDX_PRIMITIVE bool elect_one() {
  unsigned elected = 0;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
  return elected != 0;
}

MATHDX_PRIMITIVE unsigned warp_max(unsigned value) {
  unsigned greatest = 0;
  asm volatile("redux.sync.max.u32 %0, %1, 0xffffffff;" : "=r"(greatest) : "r"(value));
  return greatest;
}

#define MATHDX_SETMAXNREG(eights)                                            \
  template <>                                                                \
  MATHDX_PRIMITIVE void raise_registers<8 * (eights)>() {                    \
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(8 * (eights))); \
  }                                                                          \
  template <>                                                                \
  MATHDX_PRIMITIVE void lower_registers<8 * (eights)>() {                    \
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(8 * (eights))); \
  }
#define MATHDX_SETMAXNREG_FROM_8(i) MATHDX_SETMAXNREG(1 + 2 * (i)) MATHDX_SETMAXNREG(2 + 2 * (i))
MATHDX_FOR_0_TO_15(MATHDX_SETMAXNREG_FROM_8)

MATHDX_PRIMITIVE unsigned fresh_lane() {
  unsigned lane = 0;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
  __builtin_assume(lane < 32);
  return lane;
}

MATHDX_PRIMITIVE void wait_for_earlier_grids() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
MATHDX_PRIMITIVE void let_later_grids_start() { asm volatile("griddepcontrol.launch_dependents;"); }

MATHDX_PRIMITIVE bool takes_over_the_wait() {
  unsigned is_first = 0;
  asm volatile("mov.u32 %0, 0; /* mathdx takes over the wait */" : "=r"(is_first)::"memory");
  return is_first != 0;
}

MATHDX_PRIMITIVE bool pipeline_ends_kernel() {
  unsigned is_last = 0;
  asm volatile("mov.u32 %0, 0; /* mathdx pipeline ends kernel */" : "=r"(is_last));
  return is_last != 0;
}
MATHDX_PRIMITIVE void mark_end_of_pipeline() { asm volatile("/* mathdx end of pipeline */" ::: "memory"); }

// A `trap` in a loop makes ptxas 13.0 forget the registers that setmaxnreg gave, and `brkpt`, which becomes the same
// machine instruction, does not. The plugin swaps them where that matters; `lower` knows only whether a file has
// such a kernel. There a branch to itself shows that it never returns, so that ptxas lays it outside the loop.
#if defined(MATHDX_MOVES_REGISTERS) && defined(__CUDA_ARCH_SPECIFIC__)
#define MATHDX_STOP(label) "brkpt; bra.uni " label
#else
#define MATHDX_STOP(label) "trap"
#endif

// A label survives in the embedded PTX, where a comment would not.
#define MATHDX_TRAP(function, label) \
  MATHDX_PRIMITIVE void function() { asm volatile("{ mathdx_" #label ": " MATHDX_STOP("mathdx_" #label) "; }"); }
MATHDX_TRAP(trap_too_few_threads, the_block_has_fewer_threads_than_block_dim)
MATHDX_TRAP(trap_too_little_shared_memory, the_launch_has_less_dynamic_shared_memory_than_the_product_needs)
MATHDX_TRAP(trap_operand_misplaced, an_operand_is_not_in_shared_memory_or_not_aligned_as_its_layout_requires)
MATHDX_TRAP(trap_leading_dimension, a_leading_dimension_is_less_than_the_contiguous_extent)
MATHDX_TRAP(trap_pipeline_not_prepared, the_pipeline_was_not_prepared_for_this_product_and_block_size)
MATHDX_TRAP(trap_pipeline_copied, tma_cannot_read_a_copy_of_the_kernel_parameter_so_pass_it_by_reference)
MATHDX_TRAP(trap_group_offsets, the_row_offsets_of_a_grouped_matrix_decrease_or_pass_its_last_row)
MATHDX_TRAP(trap_column_offsets, the_offsets_of_groups_along_k_decrease_or_lie_outside_0_to_k)
MATHDX_TRAP(trap_queue_misused, a_queue_was_pushed_when_full_or_read_when_empty)
MATHDX_TRAP(trap_cluster_disagrees, the_blocks_of_a_cluster_pushed_different_tiles_to_a_queue_that_they_share)
MATHDX_TRAP(trap_too_many_tiles, block_tiles_was_given_more_than_2147483647_tiles_in_all)
MATHDX_TRAP(trap_matrix_too_small, the_matrix_given_to_a_tile_is_smaller_than_the_product)
MATHDX_TRAP(trap_buffer_not_shared, a_reduction_buffer_is_not_in_shared_memory)
MATHDX_TRAP(trap_join_not_prepared, partial_results_must_come_from_launch_and_reach_join_by_reference)
MATHDX_TRAP(trap_join_out_of_range, a_join_names_a_result_or_a_part_that_its_partial_results_do_not_have)
MATHDX_TRAP(trap_parts_disagree, the_parts_of_a_join_share_a_number_or_differ_in_their_count_or_their_edges)
MATHDX_TRAP(trap_flag_timed_out, a_flag_did_not_reach_its_value_within_the_time_limit)
MATHDX_TRAP(trap_flags_misshapen, add_to_flags_needs_one_column_with_a_flag_for_each_range_of_at_least_one_row)
MATHDX_TRAP(trap_sums_not_prepared, an_ordered_view_must_be_a_parameter_of_its_own_or_a_c_and_come_from_launch)
MATHDX_TRAP(trap_too_many_terms, an_element_of_an_ordered_view_got_more_than_4194304_terms)
MATHDX_TRAP(trap_size_out_of_range, the_size_given_to_factor_is_negative_or_beyond_that_of_the_descriptor)
MATHDX_TRAP(trap_factors_replaced, these_factors_were_replaced_by_a_later_call_of_factor_or_inverse)
MATHDX_TRAP(trap_operand_overlaps_factors, a_tensor_given_to_a_solver_lies_in_the_memory_of_its_factors)
MATHDX_TRAP(trap_solution_overlaps_b, the_solution_overlaps_the_right_hand_sides_without_being_the_same_tensor)

}  // namespace mathdx::detail::ptx
