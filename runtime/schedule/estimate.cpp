#include "estimate.hpp"

#include <cmath>

namespace mathdx::detail {
namespace {

double multiply_time(const operation_plan& op, const estimate_constants& c) {
  double rate = c.wgmma_rate * 2 / bytes_of(op.inputs[0].kind.part);
  return static_cast<double>(op.stage.m) * op.stage.n * op.stage.k * op.b_operands() / rate;
}

}  // namespace

double steps_to_hand_over(const operation_plan& op) {
  return (1 + op.stage.m * op.stage.n * 4 / fitted_constants.partial_rate) / multiply_time(op, fitted_constants);
}

double estimate_microseconds(const operation_plan& op, const problem_size& size, const schedule& work,
                             const gpu_share& gpu, const estimate_constants& c) {
  const double e = op.inputs[0].kind.bytes();
  const double rows = lesser<double>(op.stage.m, size.m), cols = lesser<double>(op.stage.n, size.n);
  const double step = std::fmax(multiply_time(op, c), (rows + cols) * op.stage.k * e / c.load_rate) + c.step;
  const double block = (work.whole_waves() * work.steps + work.split_steps()) * step;
  const double cache = 1.0 * work.tile_count * work.cluster_blocks() * work.steps * op.stage.k * e *
                       (rows / work.cluster.n + cols / work.cluster.m) / c.cache_rate;
  const double memory = (1.0 * size.m * size.k * e + 1.0 * size.n * size.k * e + 2.0 * size.m * size.n) / (gpu.memory_rate * c.memory_share);
  const double stores = (op.alternates() ? 2 : work.whole_waves() + work.split_waves()) * rows * cols * 2 / c.store_rate;
  double joins = 0;
  if (work.split_tiles > 0)
    joins = work.split_waves() * (work.joins_in_cluster ? c.join + rows * cols * 4 / c.join_rate : c.split + work.splits * rows * cols * 4 / c.partial_rate);
  return c.launch + (work.launched_cluster() > 1 ? c.cluster : 0) + joins + stores +
         std::pow(std::pow(block, 4) + std::pow(cache, 4) + std::pow(memory, 4), 0.25);
}

}  // namespace mathdx::detail
