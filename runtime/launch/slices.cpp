#include "slices.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include <mathdx/stream/pipeline.hpp>

#include "failure.hpp"
#include "validate.hpp"

namespace mathdx::detail {
namespace {

// Multiply-adds of one multiprocessor in a microsecond. Only the first GPU of a generation has fast f64.
double f64_rate(int capability) {
  return capability == 90 ? 2.1e5 : capability == 80 || capability == 100 ? 1e5 : 3.5e3;
}
double i8_rate(architecture sm) { return has(sm, capability::wgmma) ? 5.5e6 : 2e6; }

raw_matrix as_lines(raw_matrix matrix, bool are_columns) {
  matrix_view<char>& m = matrix.view;
  if (!is_batched(m)) m = m.batched(1, 0);
  if (!are_columns) return matrix;
  std::swap(m.rows, m.cols);
  m.arrangement = m.arrangement == row_major ? col_major : row_major;
  return matrix;
}

}  // namespace

sliced_launch::sliced_launch(const pipeline_state& pipeline, arrangement of_c, int mantissa_bits)
    : lines_{as_lines(pipeline.inputs[0].given, false), as_lines(pipeline.inputs[1].given, true)},
      batches_(batches_of(pipeline)),
      bits_(mantissa_bits),
      order_(of_c),
      is_empty_(detail::is_empty(lines_.a.view) || detail::is_empty(lines_.b.view) || batches_ == 0),
      has_groups_(lines_.a.view.row_offsets != nullptr) {
  if (has_groups_) lines_.b.view.batch_count = 1;
  if (order_ == col_major) std::swap(lines_.a, lines_.b);
  pairs_ = lesser(lines_.a.view.batch_count, lines_.b.view.batch_count);
}

double sliced_launch::microseconds(const device_facts& device, architecture sm, int most_blocks) const {
  constexpr double starts = 25, epilogue = 2, memory_share = 0.8, block_memory_rate = 4e4;
  const auto real = [](long long value) { return static_cast<double>(value); };
  const double multiprocessors = lesser(device.multiprocessors, most_blocks);
  const auto [m, n] = extents();
  const int moduli = products() - 1;
  const double tiles = real(pairs_) * real(ceil_div(m, slice_tile.m)) * real(ceil_div(n, slice_tile.n));
  const double waves = std::ceil(tiles / multiprocessors) + std::ceil(tiles * moduli / multiprocessors);
  const double wave = real(round_up(k(), slice_tile.k)) * slice_tile.m * slice_tile.n / i8_rate(sm) + epilogue;
  // An input is read twice. The residues and the values are written and read.
  const auto input_bytes = [&](const raw_matrix& lines) {
    return real(all_lines(lines)) * real(k()) * (2 * lines.kind.bytes() + moduli + 1);
  };
  const double bytes =
      input_bytes(lines_.a) + input_bytes(lines_.b) + real(pairs_) * real(m) * real(n) * 2 * (moduli + 8);
  return starts + waves * wave + bytes / lesser(memory_share * device.memory_rate, multiprocessors * block_memory_rate);
}

bool sliced_launch::is_faster(const device_facts& device, architecture sm, int most_blocks) const {
  double multiply_adds = 1;
  for (const long long each : {batches_, lines_.a.view.rows, lines_.b.view.rows, k()})
    multiply_adds *= static_cast<double>(each);
  const double rate = f64_rate(device.capability) * lesser(device.multiprocessors, most_blocks);
  return microseconds(device, sm, most_blocks) < multiply_adds / rate;
}

const char* sliced_launch::obstacle(architecture sm) const {
  if (has_groups_) return "they serve no groups";
  if (!has(sm, capability::cp_async)) return "they need code for sm_80 or newer";
  static_assert(longest_sliced_k == 2097024);
  if (k() > longest_sliced_k) return "they serve a k of at most 2097024";
  const double lines = static_cast<double>(greater(all_lines(lines_.a), all_lines(lines_.b)));
  const auto [m, n] = extents();
  const double padded =
      static_cast<double>(pairs_) * static_cast<double>(m + slice_tile.m) * static_cast<double>(n + slice_tile.n);
  return lines > 0x1p30 || padded > 0x1p40 ? "there are too many of them" : nullptr;
}

// Each byte of the workspace is written with one value only, so copies of a graph that run at once can share it.
class sliced_launch::steps {
 public:
  steps(const sliced_launch& product, const slice_kernels& kernels, int most_blocks, cudaStream_t stream)
      : product_(product),
        kernels_(kernels),
        numbers_(find_slice_numbers(product.bits_, product.k())),
        size_(product.extents()),
        tiles_{static_cast<int>(ceil_div(size_.m, slice_tile.m)), static_cast<int>(ceil_div(size_.n, slice_tile.n))},
        padded_k_(round_up(product.k(), slice_tile.k)),
        ld_(round_up(size_.n, cache_line_bytes)),
        parts_(static_cast<int>(ceil_div(padded_k_, slice_part_k))),
        most_blocks_(most_blocks),
        stream_(stream) {
    if (product.order_ == col_major) std::swap(kernels_.inputs.a, kernels_.inputs.b);
  }

  // Returns the bytes that it needs.
  std::size_t place(char* memory) {
    std::size_t used = 0;
    const auto take = [&]<class T>(T*& part, long long count) {
      part = reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(memory) + used);
      used += round_up(count * static_cast<long long>(sizeof(T)), static_cast<long long>(workspace::alignment));
    };
    const ab<long long> lines{all_lines(product_.lines_.a), all_lines(product_.lines_.b)};
    take(outcome_, 1);
    take(least_sums_, tile_count());
    take(scales_.a, lines.a);
    take(scales_.b, lines.b);
    take(slices_.a, (moduli() + 1) * lines.a * padded_k_);
    take(slices_.b, (moduli() + 1) * lines.b * padded_k_);
    take(residues_, lines.a * ld_ * moduli() * parts_);
    take(values_, lines.a * ld_);
    return used;
  }

  const sliced_product* outcome() const { return outcome_; }

  status queue() const {
    MATHDX_TRY(cut(product_.lines_.a, kernels_.inputs.a, scales_.a, slices_.a));
    MATHDX_TRY(cut(product_.lines_.b, kernels_.inputs.b, scales_.b, slices_.b));
    MATHDX_TRY(multiply(inputs(0, 1, 0, padded_k_), nullptr));
    MATHDX_TRY(give_verdict());
    for (int part = 0; part < parts_; ++part) MATHDX_TRY(multiply_residues(part));
    return join();
  }

 private:
  int moduli() const { return numbers_.moduli.count; }
  long long pairs() const { return product_.pairs_; }
  long long tile_count() const { return pairs() * tiles_.m * tiles_.n; }
  static divisor by(long long value) { return divisor(static_cast<unsigned>(value)); }

  // Under a limit on blocks they are as large as can be.
  dim3 block_of(unsigned along, unsigned usual_threads) const {
    return {along, (most_blocks_ == INT_MAX ? usual_threads : slice_block_threads) / along};
  }

  // For a kernel that any grid serves.
  status start(const void* kernel, mn<long long> blocks, dim3 block, void* job) const {
    constexpr int max_grid_y = 65535;
    dim3 grid(1, lesser<long long>(blocks.m, lesser(most_blocks_, max_grid_y)));
    grid.x = lesser<long long>(blocks.n, lesser<long long>(most_blocks_ / grid.y, max_grid_y));
    return from_cuda(cudaLaunchKernel(kernel, grid, block, &job, 0, stream_), "launch a kernel for i8 slices");
  }

  status cut(const raw_matrix& lines, slice_kernels::of_input kernels, int* scales, std::int8_t* slices) const {
    const matrix_view<char>& m = lines.view;
    cut_job job{.from = m.data,
                .line_stride = m.row_stride(),
                .step_stride = m.col_stride(),
                .batch_stride = m.batch_stride,
                .lines = static_cast<unsigned>(all_lines(lines)),
                .batch_lines = by(m.rows),
                .length = static_cast<int>(m.cols),
                .padded_length = static_cast<int>(padded_k_),
                .largest_norm = numbers_.largest_norm,
                .magnitude_gain = numbers_.magnitude_gain,
                .scales = scales,
                .slices = slices,
                .slice_bytes = all_lines(lines) * padded_k_,
                .moduli = numbers_.moduli};
    MATHDX_TRY(start(kernels.measure, {ceil_div(all_lines(lines), measured_lines), 1},
                     dim3(line_threads, measured_lines, measured_parts), &job));
    const dim3 block = block_of(line_threads, 128);
    return start(kernels.cut, {ceil_div(all_lines(lines), block.y), padded_k_ / slice_tile.k}, block, &job);
  }

  // Of `count` slices from the `first` on.
  device_pipeline<std::int8_t> inputs(int first, int count, long long first_k, long long k) const {
    const auto view = [&](std::int8_t* slices, long long lines, mn<long long> size, arrangement order) {
      const long long stride = lines * padded_k_;
      return to_raw(matrix(slices + first * pairs() * stride + first_k, size.m, size.n, order, padded_k_)
                        .batched(count * pairs(), stride));
    };
    device_pipeline<std::int8_t> made{};
    made.state.inputs[0].given = view(slices_.a, size_.m, {size_.m, k}, row_major);
    made.state.inputs[1].given = view(slices_.b, size_.n, {k, size_.n}, col_major);
    return made;
  }

  status multiply(device_pipeline<std::int8_t> pipeline, const sliced_product* outcome) const {
    slice_product_job job{outcome, least_sums_, tiles_, by(pairs()), numbers_.moduli};
    void* addresses[] = {&pipeline, &job};
    const argument described{.pipeline = &pipeline.state};
    const launch_config config{.stream = stream_, .multiprocessors = most_blocks_};
    return launch_kernel(kernels_.multiply, config, addresses, &described, 1);
  }

  status multiply_residues(int part) const {
    const long long first_k = static_cast<long long>(part) * slice_part_k;
    auto pipeline = inputs(1, moduli(), first_k, lesser<long long>(padded_k_ - first_k, slice_part_k));
    const long long batches = moduli() * pairs(), stride = size_.m * ld_;
    pipeline.state.c =
        to_raw(matrix(residues_ + part * batches * stride, size_.m, size_.n, row_major, ld_).batched(batches, stride));
    pipeline.state.has_c = true;
    return multiply(pipeline, outcome_);
  }

  // As the pipeline's kernel sees them.
  matrix_view<const double> values() const {
    const matrix_view<char>&outer = product_.lines_.a.view, &inner = product_.lines_.b.view;
    const bool by_rows = product_.order_ == row_major;
    return {values_,
            by_rows ? outer.rows : inner.rows,
            by_rows ? inner.rows : outer.rows,
            product_.order_,
            ld_,
            greater(outer.batch_count, inner.batch_count),
            outer.batch_count > 1 ? outer.rows * ld_ : inner.rows};
  }

  status give_verdict() const {
    const auto span = [](const int* first, long long count) { return int_span{first, static_cast<unsigned>(count)}; };
    verdict_job job{.least_sums = span(least_sums_, tile_count()),
                    .row_scales = span(scales_.a, pairs() * size_.m),
                    .col_scales = span(scales_.b, pairs() * size_.n),
                    .needed_sum = numbers_.needed_sum,
                    .needed_scale = numbers_.needed_scale,
                    .values = values(),
                    .outcome = outcome_};
    return start(kernels_.verdict, {1, 1}, max_block_threads, &job);
  }

  status join() const {
    join_job job{.outcome = outcome_,
                 .residues = residues_,
                 .slice_bytes = pairs() * size_.m * ld_,
                 .row_scales = scales_.a,
                 .col_scales = scales_.b,
                 .values = values_,
                 .rows = static_cast<unsigned>(pairs() * size_.m),
                 .pair_rows = by(size_.m),
                 .cols = static_cast<int>(size_.n),
                 .ld = static_cast<int>(ld_),
                 .parts = parts_,
                 .moduli = numbers_.moduli,
                 .range = numbers_.range,
                 .range_reciprocal = numbers_.range_reciprocal};
    std::ranges::copy(numbers_.weights, job.weights);
    const dim3 block = block_of(4 * warp_threads, 256);
    return start(kernels_.join, {ceil_div(pairs() * size_.m, block.y), ceil_div(size_.n, block.x * joined_run)}, block,
                 &job);
  }

  const sliced_launch& product_;
  slice_kernels kernels_;
  slice_numbers numbers_;
  mn<long long> size_;
  mn<int> tiles_;
  long long padded_k_, ld_;
  int parts_;
  int most_blocks_;
  cudaStream_t stream_;

  sliced_product* outcome_ = nullptr;
  int* least_sums_ = nullptr;
  ab<int*> scales_{};
  ab<std::int8_t*> slices_{};
  std::int8_t* residues_ = nullptr;
  double* values_ = nullptr;
};

status sliced_launch::queue(const slice_kernels& kernels, int most_blocks, workspace& memory,
                            const sliced_product*& outcome) const {
  const auto bits = [](const void* pointer) { return reinterpret_cast<std::int64_t>(pointer); };
  // No other key begins with a negative word.
  memory_key key{-bits_, static_cast<int>(order_)};
  auto word = key.begin() + 2;
  for (const raw_matrix& lines : {lines_.a, lines_.b}) {
    const matrix_view<char>& m = lines.view;
    const std::int64_t facts[] = {
        bits(m.data),  static_cast<int>(lines.kind.part), m.rows, m.cols, m.row_stride(), m.col_stride(), m.batch_count,
        m.batch_stride};
    word = std::ranges::copy(facts, word).out;
  }
  steps all(*this, kernels, most_blocks, memory.stream());
  char* taken = nullptr;
  MATHDX_TRY(memory.take(all.place(nullptr), key, fallback::no_slices, taken));
  if (memory.counts_only()) return {};
  all.place(taken);
  MATHDX_TRY(all.queue());
  outcome = all.outcome();
  return {};
}

}  // namespace mathdx::detail
