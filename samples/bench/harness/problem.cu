// Names problems, and draws their inputs on the device.
#include "problem.hpp"

#include "values.hpp"

namespace bench {
namespace {

// A counter-based generator, so that no thread needs state.
__device__ std::uint64_t scramble(std::uint64_t bits) {
  for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 29)) * 0x9e3779b97f4a7c15;
  return bits;
}

__global__ void draw(format type, void* values, std::size_t count, data kind, std::uint64_t seed) {
  for (std::size_t i = sweep_start(); i < count; i += sweep_step()) {
    const double unit = static_cast<double>(scramble((seed << 40) + i) >> 11) * 0x1p-53;
    double value = type == format::i8 ? floor(256 * unit) - 128 : 2 * unit - 1;
    if (kind == data::small_integers) value = floor(5 * unit) - 2;
    store(type, values, i, value);
  }
}

std::size_t matrix_bytes(const problem& task, format type, int rows, int cols) {
  return facts(type).bytes * task.parts() * rows * cols;
}

}  // namespace

void fill(const buffer& values, format type, data kind, unsigned seed) {
  draw<<<sweep_blocks(), sweep_threads>>>(type, values.get(), values.bytes() / facts(type).bytes, kind, seed);
  require(cudaGetLastError());
}

operands::operands(const problem& task, data kind, unsigned seed)
    : a(matrix_bytes(task, task.input, task.size.m, task.size.k)),
      b(matrix_bytes(task, task.input, task.size.k, task.size.n)),
      c(matrix_bytes(task, task.output, task.size.m, task.size.n)),
      bias(sizeof(float) * task.size.n),
      narrow_bias(facts(task.output).bytes * task.size.n) {
  fill(a, task.input, kind, 3 * seed + 1);
  fill(b, task.input, kind, 3 * seed + 2);
  fill(bias, format::f32, data::small_integers, 3 * seed + 3);
  fill(narrow_bias, task.output, data::small_integers, 3 * seed + 3);
}

std::string to_string(const shape& size) {
  return std::to_string(size.m) + "x" + std::to_string(size.n) + "x" + std::to_string(size.k);
}

std::string to_string(const problem& task) {
  std::string name = task.complex ? "complex " : "";
  name += facts(task.input).name;
  name += " " + to_string(task.size);
  if (!task.a_row_major) name += " A-col";
  if (task.b_row_major) name += " B-row";
  if (task.fast_accumulation) name += " fast";
  if (task.epilogue == epilogue::bias_relu) name += " bias-relu";
  if (task.epilogue == epilogue::bias_gelu) name += " bias-gelu";
  return name;
}

}  // namespace bench
