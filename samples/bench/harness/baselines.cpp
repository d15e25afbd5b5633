// Translates a problem into calls of cuBLAS and cuBLASLt.
#include "baselines.hpp"

#include <cublas_v2.h>

#include <memory>
#include <utility>

#include "cublaslt.hpp"

namespace bench {
namespace {

constexpr int heuristic_choices = 8;

void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusName(status));
}

struct libraries {
  libraries() {
    require(cublasCreate(&blas));
    require(cublasSetWorkspace(blas, workspace.get(), workspace.bytes()));
  }

  cublasHandle_t blas{};
  buffer workspace{std::size_t{128} << 20};
};

const libraries& handles() {
  static const libraries instance;
  return instance;
}

cudaDataType type_of(format type, bool complex) {
  switch (type) {
    case format::e4m3: return CUDA_R_8F_E4M3;
    case format::f16: return complex ? CUDA_C_16F : CUDA_R_16F;
    case format::bf16: return complex ? CUDA_C_16BF : CUDA_R_16BF;
    case format::tf32:
    case format::f32: return complex ? CUDA_C_32F : CUDA_R_32F;
    case format::f64: return complex ? CUDA_C_64F : CUDA_R_64F;
    case format::i8: return CUDA_R_8I;
    case format::i32: return CUDA_R_32I;
  }
  __builtin_unreachable();
}

cublaslt::problem describe(const problem& task) {
  const auto [m, n, k] = task.size;
  const auto packed = [&](format type, int rows, int cols, bool row_major) {
    return cublaslt::matrix{type_of(type, task.complex), rows, cols, row_major ? cols : rows, row_major};
  };
  cublaslt::problem call{.a = packed(task.input, m, k, task.a_row_major),
                         .b = packed(task.input, k, n, task.b_row_major),
                         .d = packed(task.output, m, n, true),
                         .compute = CUBLAS_COMPUTE_32F,
                         .scale = type_of(format::f32, task.complex),
                         .fast_accumulation = task.input == format::e4m3 && task.fast_accumulation};
  if (task.epilogue == epilogue::bias_gelu) call.epilogue = CUBLASLT_EPILOGUE_GELU_BIAS;
  if (task.input == format::tf32) call.compute = CUBLAS_COMPUTE_32F_FAST_TF32;
  if (task.input == format::f64) {
    call.compute = CUBLAS_COMPUTE_64F;
    call.scale = call.a.type;
  } else if (task.input == format::i8) {
    call.compute = CUBLAS_COMPUTE_32I;
    call.scale = CUDA_R_32I;
  }
  return call;
}

// cuBLAS is column-major, so it computes the transpose of C, as B's transpose times A's.
void run_gemm_ex(const cublaslt::problem& call, const pointers& on, cudaStream_t stream) {
  // A new stream takes the handle's workspace away.
  static cudaStream_t current = nullptr;
  if (std::exchange(current, stream) != stream) {
    require(cublasSetStream(handles().blas, stream));
    require(cublasSetWorkspace(handles().blas, handles().workspace.get(), handles().workspace.bytes()));
  }
  const auto op = [](const cublaslt::matrix& given) { return given.row_major ? CUBLAS_OP_N : CUBLAS_OP_T; };
  require(cublasGemmEx(handles().blas, op(call.b), op(call.a), call.d.cols, call.d.rows, call.a.cols,
                       cublaslt::one_as(call.scale), on.b, call.b.type, call.b.ld, on.a, call.a.type, call.a.ld,
                       cublaslt::zero, on.c, call.d.type, call.d.ld, call.compute, CUBLAS_GEMM_DEFAULT));
}

}  // namespace

std::vector<baseline> find_baselines(const problem& task) {
  const cublaslt::problem call = describe(task);
  std::vector<baseline> baselines;
  if (task.input != format::e4m3 && task.epilogue != epilogue::bias_gelu) {
    baselines.push_back(
        {"cublasGemmEx", [call](const pointers& on, cudaStream_t stream) { run_gemm_ex(call, on, stream); }});
  }
  const buffer& workspace = handles().workspace;
  const auto light =
      std::make_shared<cublaslt::product>(call, std::span{workspace.get<std::byte>(), workspace.bytes()});
  int rank = 0;
  for (const cublasLtMatmulAlgo_t& algorithm : light->choices(heuristic_choices)) {
    baselines.push_back(
        {"cuBLASLt choice " + std::to_string(++rank), [light, algorithm](const pointers& on, cudaStream_t stream) {
           light->run(algorithm, {on.a, on.b, on.c, on.bias}, stream);
         }});
  }
  if (baselines.empty()) throw std::runtime_error("cuBLASLt has no algorithm for this problem");
  return baselines;
}

}  // namespace bench
