// The scaled fp8 layer, beside cuBLASLt's plain product.
#include "../../scaled_fp8.hpp"

#include "fused.hpp"

namespace bench {
namespace {

using namespace mathdx;
using brain = __nv_bfloat16;
using fp8 = __nv_fp8_e4m3;

constexpr shape full_size = cube(4096);

// Eighths from 1/8 to 7/8, in no pattern that a tile repeats.
__global__ void draw_scales(float* scales, std::size_t count) {
  for (std::size_t i = sweep_start(); i < count; i += sweep_step())
    scales[i] = static_cast<float>(i * i / 5 % 7 + 1) / 8;
}

struct layer_data {
  explicit layer_data(const problem& task)
      : size(task.size),
        exact(task, data::small_integers, 0),
        residual({{size.m, 1, size.n}, format::bf16, format::bf16}, data::uniform, 1),
        scales(sizeof(float) * (size.m + size.n)) {
    draw_scales<<<sweep_blocks(), sweep_threads>>>(scales.get<float>(), scales.bytes() / sizeof(float));
  }
  const float* x_scales() const { return scales.get<float>() + size.n; }
  const float* w_scales() const { return scales.get<float>(); }
  sample::layer_terms terms() const {
    return {x_scales(), w_scales(), exact.bias.get<float>(),
            matrix(residual.a.get<brain>(), size.m, size.n, row_major)};
  }

  shape size;
  operands exact;
  operands residual;  // its A
  buffer scales;
};

struct layer_value {
  const fp8* x;
  const fp8* w;
  shape size;
  sample::layer_terms terms;

  __device__ double operator()(std::size_t row, std::size_t col) const {
    const double sum = warp_dot(x + row * size.k, w + col * size.k, size.k);
    const double v = sum * terms.row_scales[row] * terms.col_scales[col] + terms.bias[col];
    return v / 2 * (1 + tanh(0.7978845608 * (v + 0.044715 * v * v * v))) + __bfloat162float(terms.residual(row, col));
  }
};

template <descriptor Layer>
outcome measure_layer(effort level) {
  const problem task{.size = level == effort::smoke ? shape{20, 24, 256} : full_size,
                     .input = format::e4m3,
                     .output = format::bf16,
                     .fast_accumulation = Layer.fast_accumulation.value};
  const layer_data layer(task);
  const runner ours = [&](const operands& on) {
    require(launch<sample::scaled<Layer>>({}, pipeline_of<fp8, brain>(task, on), layer.terms()));
  };
  const layer_value expected{layer.exact.a.get<fp8>(), layer.exact.b.get<fp8>(), task.size, layer.terms()};
  check_layer(ours, layer.exact, task.size, expected, 0x1p-9);
  if (level == effort::smoke) return {};

  stopwatch watch(task);
  const baseline plain = fastest_baseline(task, watch);
  return time_beside(task.operations(), watch, ours, plain.run(), plain.name + " with no scales or epilogue", level);
}

template <descriptor Layer>
void add_layer() {
  all_rows().push_back({"scaled-gelu e4m3 " + to_string(full_size), kernel_name(Layer), measure_layer<Layer>});
}

const registration rows([] { add_layer<sample::scaled_layer>(); });

}  // namespace
}  // namespace bench
