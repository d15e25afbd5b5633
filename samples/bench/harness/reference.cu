// The reference product and the error bound.
#include "reference.hpp"

#include "values.hpp"

namespace bench {
namespace {

// The real or the imaginary part of A or B. `outer` counts A's rows or B's columns.
struct plane {
  format type;
  const void* values;
  int outer_extent;
  std::size_t offset, outer_stride, k_stride;
};

plane plane_of(const problem& task, const buffer& values, int outer_extent, bool k_contiguous, int part) {
  const std::size_t parts = task.parts();
  return {task.input,
          values.get(),
          outer_extent,
          static_cast<std::size_t>(part),
          k_contiguous ? parts * task.size.k : parts,
          k_contiguous ? parts : parts * outer_extent};
}

constexpr int side = 16;       // a block has side x side threads
constexpr int per_thread = 4;  // each of which owns per_thread x per_thread sums
constexpr int tile = side * per_thread;
constexpr int depth = 16;

struct staged {
  double values[depth][tile + 1];
  float magnitudes[depth][tile + 1];
};

__device__ void stage(const plane& from, int outer0, int k0, int k_extent, staged& to) {
  for (int i = threadIdx.x; i < tile * depth; i += side * side) {
    const int outer = outer0 + i / depth;
    const int k = k0 + i % depth;
    const bool inside = outer < from.outer_extent && k < k_extent;
    const std::size_t index = from.offset + outer * from.outer_stride + k * from.k_stride;
    const double value = inside ? load(from.type, from.values, index) : 0;
    to.values[i % depth][i / depth] = value;
    to.magnitudes[i % depth][i / depth] = fabsf(static_cast<float>(value));
  }
}

// Adds factor A B to every `parts`-th element of `sums`.
__global__ void accumulate(plane a, plane b, int k_extent, double factor, int parts, double* sums, float* magnitudes) {
  __shared__ staged left;
  __shared__ staged right;
  const int y = threadIdx.x / side;
  const int x = threadIdx.x % side;
  double sum[per_thread][per_thread] = {};
  float magnitude[per_thread][per_thread] = {};
  for (int k0 = 0; k0 < k_extent; k0 += depth) {
    stage(a, blockIdx.y * tile, k0, k_extent, left);
    stage(b, blockIdx.x * tile, k0, k_extent, right);
    __syncthreads();
    for (int k = 0; k < depth; ++k) {
#pragma unroll
      for (int e = 0; e < per_thread * per_thread; ++e) {
        const int i = e / per_thread;
        const int j = e % per_thread;
        sum[i][j] += left.values[k][y + i * side] * right.values[k][x + j * side];
        magnitude[i][j] += left.magnitudes[k][y + i * side] * right.magnitudes[k][x + j * side];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int e = 0; e < per_thread * per_thread; ++e) {
    const int i = e / per_thread;
    const int j = e % per_thread;
    const std::size_t row = blockIdx.y * tile + y + i * side;
    const int col = blockIdx.x * tile + x + j * side;
    if (row >= static_cast<std::size_t>(a.outer_extent) || col >= b.outer_extent) continue;
    const std::size_t index = (row * b.outer_extent + col) * parts;
    sums[index] += factor * sum[i][j];
    magnitudes[index] += fabs(factor) * magnitude[i][j];
  }
}

// The error that a sum may have, as a fraction of the sum of its terms' magnitudes.
double sum_tolerance(const problem& task, data kind) {
  if (kind == data::small_integers || task.input == format::i8) return 0;
  const double terms = static_cast<double>(task.size.k) * task.parts() * task.repeats;
  // Twice the roundoff for each term: tensor cores truncate, and in f64 the reference errs as much as the kernel.
  double tolerance = 2 * terms * facts(task.input == format::f64 ? format::f64 : format::f32).roundoff;
  if (task.input == format::tf32) tolerance += 2 * facts(format::tf32).roundoff;
  // An fp8 instruction sums 32 terms and keeps 13 bits. Promotion moves the sum to f32 at least every 256 terms.
  if (task.input == format::e4m3) tolerance += (32 + (task.fast_accumulation ? terms : 256) / 32) * 0x1p-13;
  return tolerance;
}

struct expectation {
  const double* sums;
  const float* magnitudes;
  const float* bias;
  double sum_tolerance, output_roundoff;
};

__global__ void compare(problem task, expectation expected, const void* c, std::size_t count, verdict* result) {
  double largest_error = 0;
  double largest_value = 0;
  unsigned long long wrong = 0;
  for (std::size_t i = sweep_start(); i < count; i += sweep_step()) {
    double value = expected.sums[i];
    double bound = expected.sum_tolerance * expected.magnitudes[i];
    if (task.epilogue != epilogue::none) {
      value += expected.bias[i % task.size.n];
      bound += fabs(value) * 0x1p-24;
    }
    if (task.epilogue == epilogue::bias_relu) value = fmax(value, 0.0);
    if (task.epilogue == epilogue::bias_gelu) {
      // GELU's slope is under 1.13, and the hardware's tanh is good to 11 bits.
      bound = 1.13 * bound + fabs(value) * 0x1p-11;
      value *= (1 + tanh(0.7978845608028654 * (value + 0.044715 * value * value * value))) / 2;
    }
    bound += expected.output_roundoff * (fabs(value) + bound);
    const double error = fabs(load(task.output, c, i) - value);
    if (!(error <= bound) && wrong++ == 0) atomicMin(&result->first_wrong, i);
    largest_error = fmax(largest_error, error);
    largest_value = fmax(largest_value, fabs(value));
  }
  if (wrong != 0) atomicAdd(&result->wrong, wrong);
  // Doubles that are not negative are ordered as their bits are.
  atomicMax(reinterpret_cast<long long*>(&result->largest_error), __double_as_longlong(largest_error));
  atomicMax(reinterpret_cast<long long*>(&result->largest_value), __double_as_longlong(largest_value));
}

std::size_t output_values(const problem& task) { return std::size_t{1} * task.size.m * task.size.n * task.parts(); }

}  // namespace

reference::reference(const problem& task, data kind)
    : task_(task),
      kind_(kind),
      operands_(task, kind, 0),
      sums_(output_values(task) * sizeof(double)),
      magnitudes_(output_values(task) * sizeof(float)) {
  sums_.set_bytes(0);
  magnitudes_.set_bytes(0);
  const dim3 grid((task.size.n + tile - 1) / tile, (task.size.m + tile - 1) / tile);
  for (int a_part = 0; a_part < task.parts(); ++a_part) {
    for (int b_part = 0; b_part < task.parts(); ++b_part) {
      const int c_part = a_part ^ b_part;
      const double sign = a_part == 1 && b_part == 1 ? -1 : 1;
      accumulate<<<grid, side * side>>>(plane_of(task, operands_.a, task.size.m, task.a_row_major, a_part),
                                        plane_of(task, operands_.b, task.size.n, !task.b_row_major, b_part),
                                        task.size.k, sign * task.repeats, task.parts(), sums_.get<double>() + c_part,
                                        magnitudes_.get<float>() + c_part);
      require(cudaGetLastError());
    }
  }
}

verdict reference::judge(const runner& run) const {
  // NaN in every floating format, and in i32 a value that no sum reaches.
  operands_.c.set_bytes(task_.output == format::i32 ? 0x7f : 0xff);
  run(operands_);

  verdict result{.wrong = 0, .first_wrong = ~0ULL, .largest_error = 0, .largest_value = 0};
  const buffer on_device(sizeof(result));
  require(cudaMemcpy(on_device.get(), &result, sizeof(result), cudaMemcpyHostToDevice));
  const expectation expected{sums_.get<double>(), magnitudes_.get<float>(), operands_.bias.get<float>(),
                             sum_tolerance(task_, kind_), facts(task_.output).roundoff};
  compare<<<sweep_blocks(), sweep_threads>>>(task_, expected, operands_.c.get(), output_values(task_),
                                             on_device.get<verdict>());
  require(cudaGetLastError());
  require(cudaMemcpy(&result, on_device.get(), sizeof(result), cudaMemcpyDeviceToHost));
  return result;
}

verdict reference::check(const runner& run) const {
  const verdict result = judge(run);
  if (result.wrong == 0) return result;
  const auto element = result.first_wrong / task_.parts();
  throw std::runtime_error(std::to_string(result.wrong) + " of " + std::to_string(output_values(task_)) +
                           " values are wrong on " + (kind_ == data::uniform ? "uniform data" : "small integers") +
                           "; the first is in row " + std::to_string(element / task_.size.n) + " and column " +
                           std::to_string(element % task_.size.n));
}

}  // namespace bench
