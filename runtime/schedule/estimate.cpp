// The constants are a least-squares fit to the times of the ready-built library's bf16 kernels on an H200, over 140
// layer shapes with 1 to 4096 tokens; those for other instructions are rough. Times are in microseconds, rates per
// microsecond.
#include "estimate.hpp"

#include <cmath>

namespace mathdx::detail {
namespace {

constexpr double cluster_time = 0.148;
constexpr double split_time = 2.16;  // fences and atomics

// Of one multiprocessor, in bytes.
constexpr double load_rate = 140e3;
constexpr double zero_fill_rate = 42.2e3;  // TMA is slower beyond a matrix's edge than inside
constexpr double wgmma_read_rate = 686e3;
constexpr double store_rate = 83.7e3;
constexpr double partial_result_rate = 61.9e3;

// Of the GPU, in bytes.
constexpr double cache_rate = 20e6;
constexpr double memory_rate = 4.67e6;
constexpr double neighbour_sharing = 2.96;  // blocks that are neighbours along m share B's traffic even with no cluster
constexpr double reread_cost = 0.201;       // of an input that several clusters load

constexpr double wgmma_rate = 3.61e6;  // 16-bit multiply-adds on one multiprocessor
constexpr double ping_pong_gain = 1.15;
constexpr double power_limit = 1.53;  // on the whole GPU's rate, against the sum of its multiprocessors'

// Limits that overlap take between the largest and their sum: a p-norm, whose p is the sharpness. This one is for the
// busiest block, the traffic and the power.
constexpr double sharpness = 2.05;

double squared(double x) { return x * x; }
double norm4(double x, double y) { return std::sqrt(std::sqrt(squared(x * x) + squared(y * y))); }
double norm8(double x, double y) { return std::sqrt(norm4(x * x, y * y)); }

double tile_bytes(const operation_plan& op, format kind) {
  return static_cast<double>(op.stage.m) * op.stage.n * kind.bytes();
}

// The multiply-adds of one step.
double multiply_time(const operation_plan& op) {
  double rate = wgmma_rate * 2 / bytes_of(op.inputs[0].kind.part);
  if (op.unit == instruction_family::mma) rate *= 0.6;
  if (op.accumulator.part == f64) rate = wgmma_rate / 20;
  if (op.unit == instruction_family::fma) rate = wgmma_rate / (op.accumulator.part == f32 ? 20 : 40);
  if (op.promotes) rate *= 0.8;
  const int products = op.b_operands() * (op.accumulator.complex ? 4 : 1);
  return static_cast<double>(op.stage.m) * op.stage.n * op.stage.k * products / rate;
}

// Of `rows` of A, and of `cols` of every B, in one step.
ab<double> step_bytes(const operation_plan& op, long long rows, long long cols) {
  return {static_cast<double>(rows) * op.stage.k * op.inputs[0].kind.bytes(),
          static_cast<double>(cols) * op.stage.k * op.inputs[1].kind.bytes() * op.b_operands()};
}

ab<double> loaded_bytes(const operation_plan& op, const problem_size& size) {
  return step_bytes(op, lesser<long long>(op.stage.m, size.m), lesser<long long>(op.stage.n, size.n));
}

double step_time(const operation_plan& op, const problem_size& size) {
  const ab<double> stage = step_bytes(op, op.stage.m, op.stage.n);
  const ab<double> inside = loaded_bytes(op, size);
  const double load = (inside.a + inside.b) / load_rate + (stage.a + stage.b - inside.a - inside.b) / zero_fill_rate;
  // Each instruction reads its 64 rows of A, and all of one B.
  const double read = (stage.a * op.b_operands() + stage.b * op.stage.m / 64) / wgmma_read_rate;
  return norm4(norm4(load, read), multiply_time(op) / (op.consumers == 2 ? ping_pong_gain : 1));
}

double steps_of_all_blocks(const schedule& work) {
  return static_cast<double>(work.tile_count) * work.cluster_blocks() * work.steps;
}

double traffic_time(const operation_plan& op, const problem_size& size, const schedule& work) {
  const ab<double> inside = loaded_bytes(op, size);
  const double b_sharers = work.cluster.m * (work.tiles.m > 1 ? neighbour_sharing : 1);
  const double cache = steps_of_all_blocks(work) * (inside.a / work.cluster.n + inside.b / b_sharers) / cache_rate;

  const auto bytes = [](long long rows, long long cols, long long copies, format kind) {
    return static_cast<double>(rows) * static_cast<double>(cols) * static_cast<double>(copies) * kind.bytes();
  };
  const double a = bytes(size.m, size.k, size.is_broadcast.a ? 1 : size.batches, op.inputs[0].kind);
  const double b =
      bytes(size.k, size.n, size.is_broadcast.b ? 1 : greater(size.batches, size.groups), op.inputs[1].kind);
  const double inputs =
      a * (work.tiles.n > 1 ? 1 + reread_cost : 1) + b * op.b_operands() * (work.tiles.m > 1 ? 1 + reread_cost : 1);
  return norm8(cache, (inputs + bytes(size.m, size.n, size.batches, op.output)) / memory_rate);
}

double power_time(const operation_plan& op, const schedule& work, int multiprocessors) {
  return steps_of_all_blocks(work) * multiply_time(op) / (power_limit * multiprocessors);
}

}  // namespace

time_model::time_model(const operation_plan& op, const problem_size& size, const schedule& work, int multiprocessors)
    : op_(op),
      multiprocessors_(multiprocessors),
      step_(step_time(op, size)),
      device_limits_(std::pow(traffic_time(op, size, work), sharpness) +
                     std::pow(power_time(op, work, multiprocessors), sharpness)) {}

double time_model::microseconds(const schedule& work) const {
  const double overlapped = std::pow(std::pow(busiest_block(work), sharpness) + device_limits_, 1 / sharpness);
  return launch_microseconds + (work.cluster_blocks() > 1 ? cluster_time : 0) + overlapped + reduction(work);
}

double time_model::busiest_block(const schedule& work) const {
  const double clusters = lesser<double>(work.workers, static_cast<double>(work.tile_count) * work.splits);
  const double neighbours = std::ceil(clusters * work.cluster_blocks() / multiprocessors_);
  // Ping-pong hides all stores but the last, which half as many threads make.
  const long long stores = op_.consumers == 2 ? 2 : work.whole_waves() + (work.split_tiles > 0 ? 1 : 0);
  return static_cast<double>(work.whole_waves() * work.steps + work.split_steps()) * step_ * neighbours +
         static_cast<double>(stores) * tile_bytes(op_, op_.output) / store_rate;
}

double time_model::reduction(const schedule& work) const {
  if (work.split_tiles == 0) return 0;
  const auto waves = static_cast<double>(work.split_waves());
  const double partial_bytes = tile_bytes(op_, op_.accumulator) * op_.b_operands();
  return waves * split_time + (waves + work.splits) * partial_bytes / partial_result_rate;
}

}  // namespace mathdx::detail
