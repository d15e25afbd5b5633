// Translates a problem into calls of cuBLAS and cuBLASLt.
#include "baselines.hpp"

#include <cublasLt.h>
#include <cublas_v2.h>

#include <memory>

namespace bench {
namespace {

constexpr int heuristic_choices = 8;

void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusName(status));
}

struct libraries {
  libraries() {
    require(cublasCreate(&blas));
    require(cublasLtCreate(&light));
    require(cublasSetWorkspace(blas, workspace.get(), workspace.bytes()));
  }

  cublasHandle_t blas{};
  cublasLtHandle_t light{};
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

// The libraries are column-major, so they compute the transpose of C, as B's transpose times A's.
struct call {
  explicit call(const problem& task)
      : size(task.size),
        b_operation(task.b_row_major ? CUBLAS_OP_N : CUBLAS_OP_T),
        a_operation(task.a_row_major ? CUBLAS_OP_N : CUBLAS_OP_T),
        ldb(task.b_row_major ? size.n : size.k),
        lda(task.a_row_major ? size.k : size.m),
        input(type_of(task.input, task.complex)),
        output(type_of(task.output, task.complex)),
        scale(type_of(format::f32, task.complex)) {
    static constexpr double f64_one[2] = {1, 0};
    static constexpr float f32_one[2] = {1, 0};
    static constexpr int i32_one = 1;
    one = f32_one;
    if (task.input == format::tf32) compute = CUBLAS_COMPUTE_32F_FAST_TF32;
    if (task.input == format::f64) {
      compute = CUBLAS_COMPUTE_64F;
      scale = input;
      one = f64_one;
    } else if (task.input == format::i8) {
      compute = CUBLAS_COMPUTE_32I;
      scale = CUDA_R_32I;
      one = &i32_one;
    }
  }

  static constexpr double zero[2] = {};  // in every type
  shape size;
  cublasOperation_t b_operation, a_operation;
  int ldb, lda;
  cudaDataType input, output, scale;
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  const void* one = nullptr;
};

void run_gemm_ex(const call& with, const operands& on) {
  require(cublasGemmEx(handles().blas, with.b_operation, with.a_operation, with.size.n, with.size.m, with.size.k,
                       with.one, on.b.get(), with.input, with.ldb, on.a.get(), with.input, with.lda, call::zero,
                       on.c.get(), with.output, with.size.n, with.compute, CUBLAS_GEMM_DEFAULT));
}

class light_call {
 public:
  explicit light_call(const problem& task) : with_(task), biased_(task.epilogue == epilogue::bias_gelu) {
    const auto [m, n, k] = task.size;
    require(cublasLtMatmulDescInit(&operation_, with_.compute, with_.scale));
    set(CUBLASLT_MATMUL_DESC_TRANSA, with_.b_operation);
    set(CUBLASLT_MATMUL_DESC_TRANSB, with_.a_operation);
    if (task.input == format::e4m3) set(CUBLASLT_MATMUL_DESC_FAST_ACCUM, std::int8_t{task.fast_accumulation});
    if (biased_) set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU_BIAS);
    require(cublasLtMatrixLayoutInit(&b_, with_.input, with_.ldb, task.b_row_major ? k : n, with_.ldb));
    require(cublasLtMatrixLayoutInit(&a_, with_.input, with_.lda, task.a_row_major ? m : k, with_.lda));
    require(cublasLtMatrixLayoutInit(&c_, with_.output, n, m, n));
  }

  std::vector<cublasLtMatmulHeuristicResult_t> choices() {
    // The heuristic looks at the bias pointer's alignment only.
    if (biased_) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, handles().workspace.get());
    cublasLtMatmulPreferenceOpaque_t preference{};
    const std::uint64_t workspace_bytes = handles().workspace.bytes();
    require(cublasLtMatmulPreferenceInit(&preference));
    require(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                 &workspace_bytes, sizeof(workspace_bytes)));
    std::vector<cublasLtMatmulHeuristicResult_t> found(heuristic_choices);
    int count = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(handles().light, &operation_, &b_, &a_, &c_, &c_,
                                                                 &preference, heuristic_choices, found.data(), &count);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) require(status);
    found.resize(count);
    return found;
  }

  void run(const cublasLtMatmulAlgo_t& algorithm, const operands& on) {
    if (biased_) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, on.narrow_bias.get());
    require(cublasLtMatmul(handles().light, &operation_, with_.one, on.b.get(), &b_, on.a.get(), &a_, call::zero,
                           on.c.get(), &c_, on.c.get(), &c_, &algorithm, handles().workspace.get(),
                           handles().workspace.bytes(), nullptr));
  }

 private:
  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, T value) {
    require(cublasLtMatmulDescSetAttribute(&operation_, attribute, static_cast<const void*>(&value), sizeof(T)));
  }

  call with_;
  bool biased_;
  cublasLtMatmulDescOpaque_t operation_{};
  cublasLtMatrixLayoutOpaque_t b_{}, a_{}, c_{};
};

}  // namespace

std::vector<baseline> find_baselines(const problem& task) {
  std::vector<baseline> baselines;
  if (task.input != format::e4m3 && task.epilogue != epilogue::bias_gelu) {
    baselines.push_back({"cublasGemmEx", [with = call(task)](const operands& on) { run_gemm_ex(with, on); }});
  }
  const auto light = std::make_shared<light_call>(task);
  int rank = 0;
  for (const auto& choice : light->choices()) {
    baselines.push_back({"cuBLASLt choice " + std::to_string(++rank),
                         [light, algorithm = choice.algo](const operands& on) { light->run(algorithm, on); }});
  }
  if (baselines.empty()) throw std::runtime_error("cuBLASLt has no algorithm for this problem");
  return baselines;
}

}  // namespace bench
