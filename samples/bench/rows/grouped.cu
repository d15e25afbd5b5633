// The mixture of experts, beside a loop of cuBLAS calls that knows the groups on the host.
#include <cublas_v2.h>

#include "../grouped_layer.hpp"
#include "fused.hpp"

namespace bench {
namespace {

using brain = __nv_bfloat16;

constexpr int experts = 64;
constexpr int full_width = 2048;

// Every eighth group is empty, and the others have up to `most` rows.
std::vector<int> uneven_offsets(int most) {
  std::vector<int> offsets{0};
  for (int g = 0; g < experts; ++g) offsets.push_back(offsets.back() + (g % 8 == 3 ? 0 : 1 + g * g * 389 % most));
  return offsets;
}

struct expert_value {
  const brain* x;
  const brain* weights;
  const int* offsets;
  int width;

  __device__ double operator()(std::size_t row, std::size_t col) const {
    std::size_t expert = 0;
    for (int jump = experts / 2; jump > 0; jump /= 2) {
      if (offsets[expert + jump] <= static_cast<int>(row)) expert += jump;
    }
    return warp_dot(x + row * width, weights + (expert * width + col) * width, width);
  }
};

void require_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusName(status));
}

// The library is column-major, so it computes each group's transpose.
void loop_of_calls(const operands& on, const brain* weights, const std::vector<int>& offsets, std::size_t width) {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) require_blas(cublasCreate(&handle));
  const float one = 1;
  const float zero = 0;
  const auto side = static_cast<int>(width);
  for (std::size_t g = 0; g < experts; ++g) {
    if (offsets[g] == offsets[g + 1]) continue;
    require_blas(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, side, offsets[g + 1] - offsets[g], side, &one,
                              weights + g * width * width, CUDA_R_16BF, side, on.a.get<brain>() + offsets[g] * width,
                              CUDA_R_16BF, side, &zero, on.c.get<brain>() + offsets[g] * width, CUDA_R_16BF, side,
                              CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  }
}

template <mathdx::descriptor Layer>
outcome measure_grouped(effort level) {
  const int width = level == effort::smoke ? 8 : full_width;
  const std::vector<int> offsets = uneven_offsets(level == effort::smoke ? 2 : 1201);
  const buffer on_device(sizeof(int) * offsets.size());
  require(cudaMemcpy(on_device.get(), offsets.data(), on_device.bytes(), cudaMemcpyHostToDevice));
  const problem task{{offsets.back(), width, width}, format::bf16, format::bf16};
  // The weights are the A of this.
  const problem stacked{{experts * width, 1, width}, format::bf16, format::bf16};
  const auto ours_with = [&](const operands& weights) -> runner {
    return [&](const operands& on) {
      using namespace mathdx;
      const auto in_groups = [&](brain* rows) {
        return matrix(rows, task.size.m, width, row_major).grouped(experts, on_device.get<int>());
      };
      const auto b = matrix(weights.a.get<brain>(), width, width, col_major).batched(experts, 1LL * width * width);
      require(launch<grouped_layer<Layer>>(
          {}, make_pipeline(in_groups(on.a.get<brain>()), b, in_groups(on.c.get<brain>()))));
    };
  };
  const operands exact(task, data::small_integers, 0);
  const operands exact_weights(stacked, data::small_integers, 1);
  check_layer(ours_with(exact_weights), exact, task.size,
              expert_value{exact.a.get<brain>(), exact_weights.a.get<brain>(), on_device.get<int>(), width});
  if (level == effort::smoke) return {};

  const operands weights(stacked, data::uniform, 1);
  const runner loop = [&](const operands& on) { loop_of_calls(on, weights.a.get<brain>(), offsets, width); };
  stopwatch watch(task);
  return time_beside(task.operations(), watch, ours_with(weights), loop, "a loop of cublasGemmEx", level);
}

template <mathdx::descriptor Layer>
void add_grouped() {
  all_rows().push_back({"64 groups bf16 " + to_string(shape{uneven_offsets(1201).back(), full_width, full_width}),
                        kernel_name(Layer), measure_grouped<Layer>});
}

const registration rows([] { add_grouped<expert_layer>(); });

}  // namespace
}  // namespace bench
