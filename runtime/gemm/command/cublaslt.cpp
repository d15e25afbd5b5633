#include "cublaslt.hpp"

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
#include <dlfcn.h>

// Calls a function of the loaded library, and throws if it fails.
#define MATHDX_CUBLASLT(function, ...) call_cublaslt<decltype(function)>(#function, __VA_ARGS__)

namespace command {
namespace {

void* cublaslt_library() {
  static void* const library = dlopen("libcublasLt.so.13", RTLD_LAZY);
  return library;
}

template <class Function, class... Args>
void call_cublaslt(const char* name, Args... args) {
  // mathdx-sim counts a call of it as an escape.
  if (std::getenv("MATHDX_SIM") != nullptr) throw std::runtime_error("it needs a GPU");
  void* const library = cublaslt_library();
  auto* const function = reinterpret_cast<Function*>(library != nullptr ? dlsym(library, name) : nullptr);
  if (function == nullptr) throw std::runtime_error("libcublasLt.so.13 was not found");
  const cublasStatus_t status = function(args...);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) throw std::runtime_error("it does not support this problem");
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(gemm::concat(name, " returned ", status));
}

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
      CUBLAS_COMPUTE_32I,           CUBLAS_COMPUTE_32I_PEDANTIC};
  return table[choice - 1];
}

const void* one_as(std::int64_t type) {
  static constexpr std::uint16_t half[2] = {0x3c00};
  static constexpr float single[2] = {1};
  static constexpr double wide[2] = {1};
  static constexpr std::int32_t whole = 1;
  switch (type) {
    case MATHDX_GEMM_F16:
    case MATHDX_GEMM_COMPLEX_F16: return half;
    case MATHDX_GEMM_F64:
    case MATHDX_GEMM_COMPLEX_F64: return wide;
    case MATHDX_GEMM_I32: return &whole;
    default: return single;
  }
}

// It is column-major, so where D is row-major it computes D's transpose.
class cublaslt_product {
 public:
  cublaslt_product(const request& asked, const mathdx::gemm_plan& plan, const operands& on)
      : on_(on), swaps_(on.d.row_major), one_(one_as(plan.integer("scale_type"))) {
    MATHDX_CUBLASLT(cublasLtCreate, &handle_);
    MATHDX_CUBLASLT(cublasLtMatmulDescInit_internal, &operation_, sizeof(operation_),
                    cublas_compute(plan.integer("compute_type")), cuda_type(plan.integer("scale_type")));
    set(CUBLASLT_MATMUL_DESC_TRANSA, describe(swaps_ ? on.b : on.a, left_));
    set(CUBLASLT_MATMUL_DESC_TRANSB, describe(swaps_ ? on.a : on.b, right_));
    describe(on.d, output_);
    if (asked.operation.integer("fast_accumulation") != 0) set(CUBLASLT_MATMUL_DESC_FAST_ACCUM, std::int8_t{1});
    set_epilogue(asked.operation, plan);

    cublasLtMatmulPreferenceOpaque_t wishes{};
    MATHDX_CUBLASLT(cublasLtMatmulPreferenceInit_internal, &wishes, sizeof(wishes));
    MATHDX_CUBLASLT(cublasLtMatmulPreferenceSetAttribute, &wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                    &workspace_bytes, sizeof(workspace_bytes));
    int count = 0;
    MATHDX_CUBLASLT(cublasLtMatmulAlgoGetHeuristic, handle_, &operation_, &left_, &right_, &output_, &output_, &wishes,
                    1, &choice_, &count);
    if (count == 0) throw std::runtime_error("it has no algorithm for this problem");
  }

  void run(int set, cudaStream_t stream) {
    static constexpr double zero[2] = {};  // in every type
    const mathdx::gemm_arguments& with = on_.sets[set];
    MATHDX_CUBLASLT(cublasLtMatmul, handle_, &operation_, one_, swaps_ ? with.b : with.a, &left_,
                    swaps_ ? with.a : with.b, &right_, zero, with.d, &output_, with.d, &output_, &choice_.algo,
                    workspace_.get(), workspace_bytes, stream);
  }

 private:
  static constexpr std::uint64_t workspace_bytes = std::uint64_t{128} << 20;

  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, T value) {
    MATHDX_CUBLASLT(cublasLtMatmulDescSetAttribute, &operation_, attribute, static_cast<const void*>(&value),
                    sizeof(T));
  }

  cublasOperation_t describe(const operand& matrix, cublasLtMatrixLayoutOpaque_t& layout) const {
    const auto batches = static_cast<std::int32_t>(on_.d.batches);
    MATHDX_CUBLASLT(cublasLtMatrixLayoutInit_internal, &layout, sizeof(layout), cuda_type(matrix.type),
                    matrix.row_major ? matrix.cols : matrix.rows, matrix.row_major ? matrix.rows : matrix.cols,
                    matrix.ld);
    const auto set_in_layout = [&](cublasLtMatrixLayoutAttribute_t attribute, const void* value, std::size_t bytes) {
      MATHDX_CUBLASLT(cublasLtMatrixLayoutSetAttribute, &layout, attribute, value, bytes);
    };
    set_in_layout(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batches, sizeof(batches));
    set_in_layout(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &matrix.batch_stride, sizeof(matrix.batch_stride));
    if (matrix.row_major != swaps_) return matrix.conjugated ? CUBLAS_OP_C : CUBLAS_OP_T;
    if (matrix.conjugated) throw std::runtime_error("it conjugates only what it transposes");
    return CUBLAS_OP_N;
  }

  void set_epilogue(const mathdx::gemm_operation& op, const mathdx::gemm_plan& plan) {
    std::uint32_t steps = 0;
    if (op.text("activation") != "none")
      steps = op.text("activation") == "relu" ? CUBLASLT_EPILOGUE_RELU : CUBLASLT_EPILOGUE_GELU;
    if (on_.bias != nullptr) {
      if ((op.text("bias") == "per_column") != swaps_) throw std::runtime_error("its bias runs along the other axis");
      steps |= CUBLASLT_EPILOGUE_BIAS;
      set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, on_.bias.get());
      set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, cuda_type(plan.integer("bias_type")));
    }
    if (steps != 0) set(CUBLASLT_MATMUL_DESC_EPILOGUE, steps);
  }

  const operands& on_;
  bool swaps_;
  const void* one_;
  device_memory workspace_ = allocate(workspace_bytes);
  cublasLtHandle_t handle_{};  // lives until the command ends
  cublasLtMatmulDescOpaque_t operation_{};
  cublasLtMatrixLayoutOpaque_t left_{}, right_{}, output_{};
  cublasLtMatmulHeuristicResult_t choice_{};
};

}  // namespace

gemm::stopwatch::contestant cublaslt_contestant(const request& asked, const mathdx::gemm_plan& plan,
                                                const operands& on) {
  const auto product = std::make_shared<cublaslt_product>(asked, plan, on);
  return [product](int set, cudaStream_t stream) { product->run(set, stream); };
}

}  // namespace command

#else

command::gemm::stopwatch::contestant command::cublaslt_contestant(const request& /*asked*/,
                                                                  const mathdx::gemm_plan& /*plan*/,
                                                                  const operands& /*on*/) {
  throw std::runtime_error("this command was built without cublasLt.h");
}

#endif
