// The checks on a launch's configuration and matrices.
#pragma once

#include <climits>

#include "device.hpp"

namespace mathdx::detail {

// Also fills in the block and the shared memory, the grid if it is given, and the stages that fit.
status check_config(const kernel_facts& kernel, const launch_config& config, launch_shape& shape,
                    kernel_placement& memory);

// The most blocks that a launch in such clusters may have. They spread over all multiprocessors, so each counts as one.
status check_multiprocessors(const device_facts& device, const launch_config& config, int cluster_blocks,
                             int& most_blocks);

// Of arguments whose matrices are sound.
status check_workspace(const device_facts& device, const launch_config& config, const argument* arguments, int count);

inline constexpr const char* input_names[max_inputs] = {"A", "B", "the second B"};
inline std::string argument_name(int index) { return "argument " + std::to_string(index + 1); }

// Rows and columns are ints in kernels, with room for the last cluster's overhang.
inline constexpr int max_tiled_extent = INT_MAX - 65536;

// The rows or columns of what is only read may overlap.
enum class matrix_use : std::uint8_t { read, written };

// `name` is "A", "argument 2" or the like.
status check_matrix(const raw_matrix& matrix, const std::string& name, matrix_use use);
status check_tiled_matrix(const raw_matrix& matrix, const std::string& name, matrix_use use);
status check_view(const view_state& view, const std::string& name, matrix_use use);
status check_source(const source_state& source, const std::string& name);
status check_sides(const viewed_state& pipeline);
status check_scaled_pieces(const view_state& view, const factor_format& factors, int input);
status check_pipeline(const pipeline_state& pipeline, const operation_plan& op, bool chooses_batches);

// Of arguments that have passed those checks, in a launch of so many blocks. Pipelines have the tile of `form`, unless
// that is null.
status check_overlaps(const kernel_facts& kernel, const argument* arguments, int count, number blocks,
                      const operation_plan* form = nullptr);

// The same where either side is a view.
status check_view_overlaps(const argument* arguments, int count);

// Against what the kernel's flags say about its body.
status check_uses(const kernel_facts& kernel, const argument* arguments, int count);

// An input is repacked before the kernel starts, so the kernel must not write one that has to be.
status check_repacks(const kernel_facts& kernel, const argument* arguments, int count);

// Whether the kernel could write a pipeline's A or B before it multiplies them, for all that its arguments show.
bool may_write_first(const kernel_facts& kernel, const argument& reader, const argument* arguments, int count);

// Whether the kernel could write a queue's source, for all that its arguments show.
bool may_write(const argument& source, const argument* arguments, int count);

inline long long inner_extent(const matrix_view<char>& m) { return m.arrangement == row_major ? m.cols : m.rows; }
inline long long outer_extent(const matrix_view<char>& m) { return m.arrangement == row_major ? m.rows : m.cols; }
inline bool is_empty(const matrix_view<char>& m) { return m.rows == 0 || m.cols == 0 || m.batch_count == 0; }
// Whether batches differ.
inline bool is_batched(const matrix_view<char>& m) { return m.batch_count > 1 && m.batch_stride != 0; }

// The matrix that a pipeline's stores land in.
inline auto& stored_c(auto& pipeline) {
  return is_view(pipeline, output_view) ? with_views(pipeline).views[output_view].stored : pipeline.c;
}

bool batches_overlap(const matrix_view<char>& m);

// Of the whole product: matrices that are not batched serve every batch.
long long batches_of(const pipeline_state& pipeline);

}  // namespace mathdx::detail
