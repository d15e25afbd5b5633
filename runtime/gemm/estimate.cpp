// The constants are a least-squares fit to the times of the bf16 kernels on an H200, over 140 layer shapes with 1 to
// 4096 tokens; those for other instructions and extra passes are rough. Times are in microseconds, rates per
// microsecond.
#include "estimate.hpp"

#include <cmath>

#include "../launch/validate.hpp"

namespace mathdx::detail::gemm {
namespace {

constexpr double launch_time = 3.3;
constexpr double cluster_time = 0.148;
constexpr double split_time = 2.16;  // fences and atomics

// Of one multiprocessor, in bytes.
constexpr double load_rate = 140e3;
constexpr double zero_fill_rate = 42.2e3;  // TMA is slower beyond a matrix's edge than inside
constexpr double wgmma_read_rate = 686e3;
constexpr double store_rate = 83.7e3;
constexpr double partial_sum_rate = 61.9e3;

// Of the GPU, in bytes.
constexpr double cache_rate = 20e6;
constexpr double memory_rate = 4.67e6;
constexpr double extra_pass_rate = 2e6;
constexpr double neighbour_sharing = 2.96;  // blocks that are neighbours along m share B's traffic even with no cluster
constexpr double reread_cost = 0.201;       // of an input that several clusters load

constexpr double wgmma_rate = 3.61e6;  // 16-bit multiply-adds on one multiprocessor
constexpr double ping_pong_gain = 1.15;
constexpr double power_limit = 1.53;  // on the whole GPU's rate, against the sum of its multiprocessors'

// Between the larger of two limits and their sum, as they overlap more or less.
double overlapped(double sharpness, double x, double y) {
  return std::pow(std::pow(x, sharpness) + std::pow(y, sharpness), 1 / sharpness);
}

double elements_of(const raw_matrix& matrix) {
  const matrix_view<char>& m = matrix.view;
  return static_cast<double>(m.rows) * static_cast<double>(m.cols) *
         static_cast<double>(is_batched(m) ? m.batch_count : 1);
}

// The multiply-adds of one step.
double multiply_time(const operation_plan& p) {
  double rate = wgmma_rate * 2 / bytes_of(p.inputs[0].kind.part);
  if (p.unit == instruction_family::mma) rate *= 0.6;
  if (p.unit == instruction_family::fma || p.accumulator.part == f64) rate = wgmma_rate / 20;
  if (p.promotes) rate *= 0.8;
  return static_cast<double>(p.stage.m) * p.stage.n * p.stage.k * (p.accumulator.complex ? 4 : 1) / rate;
}

class time_model {
 public:
  explicit time_model(const algorithm& chosen)
      : task_(chosen.where->task),
        how_(*chosen.how),
        planned_(how_.planned()),
        tile_(planned_.stage),
        choices_(chosen.choices),
        inputs_(planned_inputs(task_, how_)),
        fill_(occupancy_of(chosen)),
        multiprocessors_(chosen.where->device->multiprocessors),
        cluster_size_(choices_.cluster.m * choices_.cluster.n),
        steps_(k_steps(task_, how_)),
        value_bytes_(planned_.inputs[0].kind.bytes()),
        inside_{lesser<double>(tile_.m, inputs_.a.view.rows), lesser<double>(tile_.n, inputs_.b.view.cols)},
        split_tiles_(choices_.splits == 1         ? 0
                     : choices_.splits_every_tile ? fill_.count
                                                  : fill_.count % fill_.workers) {}

  double total() const {
    constexpr double sharpness = 2.05;
    const double power = block_steps() * multiply_time(planned_) / (power_limit * multiprocessors_);
    const double work = overlapped(sharpness, overlapped(sharpness, busiest_block(), traffic()), power);
    return launch_time + (cluster_size_ > 1 ? cluster_time : 0) + work + joining() + extra_passes();
  }

 private:
  double block_steps() const { return static_cast<double>(fill_.count) * cluster_size_ * steps_; }
  double waves(long long units) const { return static_cast<double>(ceil_div(units, fill_.workers)); }
  double split_waves() const { return waves(split_tiles_ * choices_.splits); }
  double tile_bytes(format kind) const { return static_cast<double>(tile_.m) * tile_.n * kind.bytes(); }

  double one_step() const {
    const double line_bytes = tile_.k * value_bytes_;
    const double lines = inside_.m + inside_.n;
    const double load = line_bytes * (lines / load_rate + (tile_.m + tile_.n - lines) / zero_fill_rate);
    const double read = line_bytes * tile_.m / 64 * (64 + tile_.n) / wgmma_read_rate;
    const double multiply = multiply_time(planned_) / (planned_.consumers == 2 ? ping_pong_gain : 1);
    return overlapped(4, overlapped(4, load, read), multiply);
  }

  double busiest_block() const {
    const double blocks =
        lesser<double>(fill_.workers, static_cast<double>(fill_.count) * choices_.splits) * cluster_size_;
    const double neighbours = std::ceil(blocks / multiprocessors_);
    const double whole_waves = waves(fill_.count - split_tiles_);
    const double steps = whole_waves * steps_ + split_waves() * ceil_div(steps_, choices_.splits);
    // Ping-pong hides all stores but the last, which half as many threads make.
    const double stores = planned_.consumers == 2 ? 2 : whole_waves + (split_tiles_ > 0 ? 1 : 0);
    return steps * one_step() * neighbours + stores * tile_bytes(planned_.output) / store_rate;
  }

  double traffic() const {
    const double b_sharers = choices_.cluster.m * (fill_.tiles.m > 1 ? neighbour_sharing : 1);
    const double lines = inside_.m / choices_.cluster.n + inside_.n / b_sharers;
    const double cache = block_steps() * lines * tile_.k * value_bytes_ / cache_rate;
    const double inputs = elements_of(inputs_.a) * (fill_.tiles.n > 1 ? 1 + reread_cost : 1) +
                          elements_of(inputs_.b) * (fill_.tiles.m > 1 ? 1 + reread_cost : 1);
    const double output = elements_of(task_.d) * planned_.output.bytes();
    return overlapped(8, cache, (inputs * value_bytes_ + output) / memory_rate);
  }

  double joining() const {
    if (split_tiles_ == 0) return 0;
    return split_waves() * split_time +
           (split_waves() + choices_.splits) * tile_bytes(planned_.accumulator) / partial_sum_rate;
  }

  double extra_passes() const {
    const auto pass = [](bool runs, const raw_matrix& matrix, double staged_bytes) {
      return runs ? launch_time + elements_of(matrix) * (matrix.kind.bytes() + staged_bytes) / extra_pass_rate : 0;
    };
    const ab<bool> copied = repacks(task_, how_);
    return pass(copied.a, inputs_.a, value_bytes_) + pass(copied.b, inputs_.b, value_bytes_) +
           pass(how_.second_pass != nullptr, task_.d, planned_.accumulator.bytes());
  }

  const problem& task_;
  const method& how_;
  const operation_plan& planned_;
  mnk<int> tile_;
  pipeline_choices choices_;
  ab<raw_matrix> inputs_;
  occupancy fill_;
  int multiprocessors_, cluster_size_, steps_;
  double value_bytes_;
  mn<double> inside_;  // of a tile
  long long split_tiles_;
};

}  // namespace

occupancy occupancy_of(const algorithm& chosen) {
  const method& how = *chosen.how;
  const kernel_facts& kernel = how.facts();
  const mn<int> cluster = chosen.choices.cluster;
  const auto [a, b] = planned_inputs(chosen.where->task, how);
  occupancy found{{ceil_div(a.view.rows, how.described().size.m * cluster.m),
                   ceil_div(b.view.cols, how.described().size.n * cluster.n)}};
  found.count = found.tiles.m * found.tiles.n * a.view.batch_count;
  require(count_resident_blocks(kernel, kernel.block().launch_threads, kernel.placement->shared_bytes(),
                                cluster.m * cluster.n, found.workers));
  found.workers /= cluster.m * cluster.n;
  return found;
}

double estimate_seconds(const algorithm& chosen) { return 1e-6 * time_model(chosen).total(); }

}  // namespace mathdx::detail::gemm
