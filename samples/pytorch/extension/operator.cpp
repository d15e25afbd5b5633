// Registers torch.ops.mathdx_sample.linear_relu, which runs on PyTorch's tensors and current stream.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include "linear_relu.hpp"

namespace {

// The kernel takes any distance between rows, so a slice of columns needs no copy.
at::Tensor with_contiguous_rows(const at::Tensor& t) {
  return t.stride(1) == 1 && t.stride(0) >= t.size(1) ? t : t.clone(at::MemoryFormat::Contiguous);
}

at::Tensor linear_relu(const at::Tensor& input, const at::Tensor& weight, const at::Tensor& bias) {
  TORCH_CHECK(input.dim() == 2 && weight.dim() == 2, "input and weight must be matrices");
  TORCH_CHECK(input.size(1) == weight.size(1), "input has ", input.size(1), " features, but weight ", weight.size(1));
  TORCH_CHECK(bias.dim() == 1 && bias.size(0) == weight.size(0), "bias must have a value for each row of weight");
  TORCH_CHECK(input.scalar_type() == at::kBFloat16 && weight.scalar_type() == at::kBFloat16,
              "input and weight must be bfloat16");
  TORCH_CHECK(weight.device() == input.device() && bias.device() == input.device(), "the devices differ");

  const c10::cuda::CUDAGuard guard(input.device());
  const at::Tensor x = with_contiguous_rows(input);
  const at::Tensor w = with_contiguous_rows(weight);
  const at::Tensor b = bias.to(at::kFloat).contiguous();
  at::Tensor y = at::empty({x.size(0), w.size(0)}, x.options());
  const std::string fault = launch_linear_relu({x.data_ptr(), w.data_ptr(), b.data_ptr<float>(), y.data_ptr(),
                                                x.size(0), w.size(0), x.size(1), x.stride(0), w.stride(0)},
                                               c10::cuda::getCurrentCUDAStream());
  TORCH_CHECK(fault.empty(), fault);
  return y;
}

}  // namespace

TORCH_LIBRARY(mathdx_sample, library) {
  library.def("linear_relu(Tensor input, Tensor weight, Tensor bias) -> Tensor");
}
TORCH_LIBRARY_IMPL(mathdx_sample, CUDA, library) { library.impl("linear_relu", linear_relu); }
