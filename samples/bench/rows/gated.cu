// The gated layer, beside the libraries' product with both weight matrices and a kernel for the gate.
#include "../../gated.hpp"

#include "fused.hpp"

namespace bench {
namespace {

using namespace mathdx;
using brain = __nv_bfloat16;

constexpr shape full_size{4096, 14336, 4096};

struct alignas(16) eight {
  brain values[8];
};

// A row of `both` holds a row of gates and then a row of values, each of `width` eights.
__global__ void apply_gate(const eight* both, eight* out, unsigned width) {
  const unsigned col = blockIdx.x * blockDim.x + threadIdx.x;
  if (col >= width) return;
  const eight gate = both[2 * blockIdx.y * width + col];
  eight up = both[(2 * blockIdx.y + 1) * width + col];
  for (int i = 0; i < 8; ++i) {
    const float g = __bfloat162float(gate.values[i]);
    up.values[i] = __float2bfloat16(__bfloat162float(up.values[i]) * __fdividef(g, 1 + __expf(-g)));
  }
  out[blockIdx.y * width + col] = up;
}

struct gated_value {
  const brain* x;
  const brain* weights;
  shape size;

  __device__ double operator()(std::size_t row, std::size_t col) const {
    const double g = warp_dot(x + row * size.k, weights + col * size.k, size.k);
    return warp_dot(x + row * size.k, weights + (size.n + col) * size.k, size.k) * g / (1 + exp(-g));
  }
};

template <descriptor Layer>
outcome measure_gated(effort level) {
  const shape size = level == effort::smoke ? shape{20, 24, 72} : full_size;
  // The problem's B is both weight matrices, and our result takes the first half of its C.
  const problem both{{size.m, 2 * size.n, size.k}, format::bf16, format::bf16};
  const runner ours = [&](const operands& on) {
    const auto weights = matrix(on.b.get<brain>(), size.k, size.n, col_major).batched(2, 1LL * size.k * size.n);
    require(launch<sample::gated<Layer>>(
        {}, make_pipeline(matrix(on.a.get<brain>(), size.m, size.k, row_major), weights.batch(0), weights.batch(1),
                          matrix(on.c.get<brain>(), size.m, size.n, row_major))));
  };
  const operands exact(both, data::small_integers, 0);
  check_layer(ours, exact, size, gated_value{exact.a.get<brain>(), exact.b.get<brain>(), size}, 1e-20);
  if (level == effort::smoke) return {};

  stopwatch watch(both);
  const baseline product = fastest_baseline(both, watch);
  const auto width = static_cast<unsigned>(size.n / 8);
  const runner unfused = [&](const operands& on) {
    product.run()(on);
    apply_gate<<<dim3((width + 255) / 256, size.m), 256>>>(on.c.get<eight>(), exact.c.get<eight>(), width);
  };
  return time_beside(both.operations(), watch, ours, unfused, product.name + " and a gate kernel", level);
}

template <descriptor Layer>
void add_gated() {
  all_rows().push_back({"gated bf16 " + to_string(full_size), kernel_name(Layer), measure_gated<Layer>});
}

const registration rows([] { add_gated<sample::gated_layer>(); });

}  // namespace
}  // namespace bench
