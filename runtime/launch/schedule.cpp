#include "schedule.hpp"

#include <atomic>
#include <climits>
#include <cmath>
#include <random>

#include "failure.hpp"
#include "validate.hpp"

namespace mathdx::detail {
namespace {

// A rough model of one multiprocessor of an H100, in clock cycles. It only has to rank the choices.
constexpr double load_bytes_per_cycle = 40;
constexpr double partial_sum_bytes_per_cycle = 40;

constexpr double split_unit_cycles = 4000;  // fences and atomics
constexpr int max_suggested_splits = 32;

double step_cycles(const operation_plan& op) {
  const double products =
      static_cast<double>(op.stage.m) * op.stage.n * op.stage.k * op.b_operands() * (op.accumulator.complex ? 4 : 1);
  double per_cycle = op.accumulator.part == f32 ? 100 : 50;
  if (op.unit != instruction_family::fma)
    per_cycle = op.accumulator.part == f64 ? 120 : 4096.0 / bytes_of(op.inputs[0].kind.part);
  if (op.unit == instruction_family::wgmma) per_cycle *= 2;
  return greater(products / per_cycle, static_cast<double>(op.memory.needs.stage_bytes) / load_bytes_per_cycle);
}

// Of A, and of all B, in a stage.
ab<number> input_bytes(const operation_plan& op) {
  return {op.inputs[0].layout.bytes(), op.b_operands() * op.inputs[1].layout.bytes()};
}

struct candidate {
  mn<int> cluster;
  mn<long long> tiles;
  long long count = 0;  // of cluster tiles, in all batches
  int workers = 0;      // clusters
  long long whole = 0;
  int splits = 1;
  double cycles = 0;
};

// Only the last, partial wave of tiles is split.
void choose_splits(const schedule_request& request, int steps, candidate& c) {
  const double step = step_cycles(request.op);
  const double exchange = static_cast<double>(request.op.partial_bytes()) / partial_sum_bytes_per_cycle;
  const auto waves = [&](long long units) { return static_cast<double>(ceil_div(units, c.workers)); };
  c.whole = c.count;
  c.cycles = waves(c.count) * steps * step;
  if (!request.may_split) return;
  if (const pipeline_choices* chosen = request.choices) {
    c.splits = clamped(steps, 1, chosen->splits);
    if (c.splits > 1) c.whole = chosen->splits_every_tile ? 0 : c.count - c.count % c.workers;
    return;
  }
  if (const int asked = request.op.split_k; asked > 0) {
    c.splits = clamped(steps, 1, asked);
    c.whole = c.splits > 1 ? 0 : c.count;
    return;
  }
  const long long tail = c.count % c.workers;
  // A gain that is within the model's error is not worth a workspace.
  double best = 0.99 * c.cycles;
  for (int splits = 2; tail > 0 && splits <= lesser(steps / 2, max_suggested_splits); ++splits) {
    const double cycles = waves(c.count - tail) * steps * step + splits * exchange +
                          waves(tail * splits) * (ceil_div(steps, splits) * step + split_unit_cycles + exchange);
    if (cycles >= best) continue;
    best = c.cycles = cycles;
    c.splits = splits;
    c.whole = c.count - tail;
  }
}

status evaluate(const schedule_request& request, const pipeline_state& pipeline, mn<int> cluster, candidate& c) {
  const mnk<int> tile = request.op.tile;
  const matrix_view<char>& a = pipeline.inputs[0].given.view;
  const int size = cluster.m * cluster.n;
  int blocks = request.given_blocks;
  if (blocks == 0) {
    MATHDX_TRY(count_resident_blocks(request.kernel, static_cast<int>(request.shape.block.x),
                                     static_cast<number>(request.shape.shared_bytes), size, blocks));
  }
  if (blocks < size) return bad_launch("the device cannot run a cluster of ", size, " blocks of this kernel");
  c = {cluster,
       {ceil_div(a.rows, tile.m * cluster.m), ceil_div(pipeline.inputs[1].given.view.cols, tile.n * cluster.n)}};
  // Only the device knows the groups' sizes. Each may end in a tile that is not full.
  if (a.row_offsets != nullptr) c.tiles.m = lesser(c.tiles.m + a.group_count, a.rows);
  const double count =
      static_cast<double>(c.tiles.m) * static_cast<double>(c.tiles.n) * static_cast<double>(batches_of(pipeline));
  if (count * static_cast<double>(greater(request.op.split_k, 1)) > INT_MAX / 2) {
    return bad_argument("the product has ", count, " tiles, but may have ", INT_MAX / 2, "; use a larger tile");
  }
  c.count = static_cast<long long>(count);
  c.workers = blocks / size;
  choose_splits(request, pipeline.work.steps, c);
  return {};
}

// Blocks that share an operand load it once. That saves L2 traffic and power, unless pairing wastes a wave.
status choose_cluster(const schedule_request& request, const pipeline_state& pipeline, candidate& best) {
  if (request.choices != nullptr) return evaluate(request, pipeline, request.choices->cluster, best);
  if (request.may_cluster && request.op.cluster.m > 0) return evaluate(request, pipeline, request.op.cluster, best);
  MATHDX_TRY(evaluate(request, pipeline, {1, 1}, best));
  if (!request.may_cluster || request.given_blocks != 0 || request.op.unit != instruction_family::wgmma) return {};
  const candidate alone = best;
  const bool grouped = pipeline.inputs[0].given.view.row_offsets != nullptr;
  // Between equals, sharing A measured 2% faster, but with two rows of tiles a shared B is read only once.
  const ab<number> bytes = input_bytes(request.op);
  const bool prefers_b = bytes.b > bytes.a || (bytes.b == bytes.a && alone.tiles.m <= 2);
  for (const bool shares_b : {prefers_b, !prefers_b}) {
    candidate paired;
    if ((shares_b && grouped) || (shares_b ? alone.tiles.m : alone.tiles.n) < 2) continue;
    if (!evaluate(request, pipeline, shares_b ? mn<int>{2, 1} : mn<int>{1, 2}, paired).ok()) continue;
    // A tile that only fills up a pair still takes power and L2 traffic.
    const double padding = 2 * static_cast<double>(paired.count) / static_cast<double>(greater(alone.count, 1LL));
    if (paired.cycles * padding > 1.03 * alone.cycles) continue;
    best = paired;
    break;
  }
  return {};
}

// The tiles in flight form a square, which has the fewest rows of A and columns of B for its area.
int choose_raster_rows(const candidate& c, ab<number> bytes) {
  const double aspect = static_cast<double>(c.cluster.n * bytes.b) / static_cast<double>(c.cluster.m * bytes.a);
  const long long wanted = greater(1LL, std::llround(std::sqrt(c.workers * aspect)));
  const long long swaths = greater(1LL, (c.tiles.m + wanted / 2) / wanted);
  return static_cast<int>(greater(1LL, ceil_div(c.tiles.m, swaths)));
}

}  // namespace

status plan_work(const schedule_request& request, pipeline_state& pipeline, int& blocks) {
  work_order& work = pipeline.work;
  work = {.steps = static_cast<int>(ceil_div(pipeline.inputs[0].given.view.cols, request.op.stage.k))};
  candidate best;
  MATHDX_TRY(choose_cluster(request, pipeline, best));
  work.cluster = best.cluster;
  work.tiles = {static_cast<int>(best.tiles.m), static_cast<int>(best.tiles.n)};
  const matrix_view<char>& a = pipeline.inputs[0].given.view;
  work.batches = static_cast<int>(a.row_offsets != nullptr ? a.group_count : batches_of(pipeline));
  work.size = {static_cast<int>(a.rows), static_cast<int>(pipeline.inputs[1].given.view.cols)};
  work.row_offsets = a.row_offsets;
  work.raster_rows = choose_raster_rows(best, input_bytes(request.op));
  if (request.choices != nullptr && request.choices->raster_rows > 0) {
    work.raster_rows = clamped(work.tiles.m, 1, request.choices->raster_rows);
  }
  work.whole_units = static_cast<int>(best.whole);
  work.units = static_cast<int>(best.whole + (best.count - best.whole) * best.splits);
  work.splits = best.splits;
  work.split_tiles = static_cast<int>(best.count - best.whole);
  work.part_steps = work.steps / work.splits;
  blocks = clamped(work.units, 1, best.workers) * best.cluster.m * best.cluster.n;
  return {};
}

status reserve_partial_sums(const operation_plan& op, work_order& work, workspace& memory) {
  const auto parts = static_cast<std::size_t>(work.units - work.whole_units) * work.cluster.m * work.cluster.n;
  if (parts == 0) return {};
  const std::size_t sum_bytes = parts * static_cast<std::size_t>(op.partial_bytes());
  MATHDX_TRY(memory.take(sum_bytes + parts / work.splits * sizeof(*work.arrivals), work.partial_sums));
  work.arrivals = reinterpret_cast<unsigned long long*>(work.partial_sums + sum_bytes);
  // Whatever the memory held before matches a counter of this launch with a chance of 2^-48.
  static std::atomic<unsigned long long> tags = std::mt19937_64(std::random_device{}())() * launch_tag_step;
  work.launch_tag = tags += launch_tag_step;
  return {};
}

}  // namespace mathdx::detail
