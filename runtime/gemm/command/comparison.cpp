#include "comparison.hpp"

#include "cublaslt.hpp"

namespace command {
namespace {

cudaDataType cuda_type(std::int64_t type) {
  // By mathdx_gemm_type, from 1 on.
  static constexpr cudaDataType table[] = {CUDA_R_8F_E4M3, CUDA_R_8F_E5M2, CUDA_R_16F, CUDA_R_16BF,
                                           CUDA_R_32F,     CUDA_R_64F,     CUDA_C_16F, CUDA_C_32F,
                                           CUDA_C_64F,     CUDA_R_8I,      CUDA_R_32I};
  return table[type - 1];
}

cublasComputeType_t cublas_compute(std::int64_t choice) {
  // By the choices of compute_type, from 1 on.
  static constexpr cublasComputeType_t table[] = {
      CUBLAS_COMPUTE_16F,           CUBLAS_COMPUTE_16F_PEDANTIC, CUBLAS_COMPUTE_32F,
      CUBLAS_COMPUTE_32F_PEDANTIC,  CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF,
      CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_64F,          CUBLAS_COMPUTE_64F_PEDANTIC,
      CUBLAS_COMPUTE_32I,           CUBLAS_COMPUTE_32I_PEDANTIC, CUBLAS_COMPUTE_32F};
  return table[choice - 1];
}

cublaslt::matrix matrix_of(const operand& given) {
  return {cuda_type(given.type), given.rows,       given.cols,        given.ld,
          given.row_major,       given.conjugated, given.batch_stride};
}

cublaslt::problem problem_of(const mathdx::gemm_operation& op, const mathdx::gemm_plan& plan, const operands& on) {
  cublaslt::problem task{.a = matrix_of(on.a),
                         .b = matrix_of(on.b),
                         .d = matrix_of(on.d),
                         .compute = cublas_compute(plan.integer("compute_type")),
                         .scale = cuda_type(plan.integer("scale_type")),
                         .batches = static_cast<std::int32_t>(on.d.batches),
                         .fast_accumulation = op.integer("fast_accumulation") != 0};
  const bool biased = on.bias != nullptr;
  if (biased) {
    if ((op.text("bias") == "per_column") != on.d.row_major)
      throw std::runtime_error("its bias runs along the other axis");
    task.epilogue = CUBLASLT_EPILOGUE_BIAS;
    task.bias_type = cuda_type(plan.integer("bias_type"));
  }
  if (op.text("activation") == "relu") task.epilogue = biased ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
  if (op.text("activation") == "gelu") task.epilogue = biased ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
  return task;
}

}  // namespace

stopwatch::contestant cublaslt_contestant(const request& asked, const mathdx::gemm_plan& plan, const operands& on) {
  constexpr std::size_t workspace_bytes = std::size_t{128} << 20;
  const std::shared_ptr<void> workspace = allocate(workspace_bytes);
  const auto product = std::make_shared<cublaslt::product>(
      problem_of(asked.operation, plan, on), std::span{static_cast<std::byte*>(workspace.get()), workspace_bytes});
  const std::vector<cublasLtMatmulAlgo_t> first = product->choices(1);
  if (first.empty()) throw std::runtime_error("it has no algorithm for this problem");
  return [&on, workspace, product, algorithm = first[0]](int set, cudaStream_t stream) {
    const mathdx::gemm_arguments& with = on.sets[set];
    product->run(algorithm, {with.a, with.b, with.d, on.bias.get()}, stream);
  };
}

}  // namespace command
