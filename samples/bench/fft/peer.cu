// cuFFTDx's block FFT at its suggested settings, between a load and a store. build_peers.py defines the macros.

#include <cufftdx.hpp>

#include <utility>

namespace {

using namespace cufftdx;

constexpr bool is_convolution = CONVOLUTION;

template <unsigned N>
struct Transforms {
  using Base = decltype(Block() + Size<N>() + Type<fft_type::c2c>() + Precision<REAL>() + SM<900>());
  using Suggested = decltype(Base() + Direction<fft_direction::forward>());
  using Tuned = decltype(Base() + ElementsPerThread<Suggested::elements_per_thread>() +
                         FFTsPerBlock<Suggested::suggested_ffts_per_block>());
  using Forward = decltype(Tuned() + Direction<fft_direction::forward>());
  using Inverse = decltype(Tuned() + Direction<fft_direction::inverse>());
};

template <class Forward, class Inverse, class Value = typename Forward::value_type>
__global__ void __launch_bounds__(Forward::max_threads_per_block)
    transform(const Value* __restrict__ input, Value* __restrict__ output, const Value* __restrict__ filter,
              typename Forward::workspace_type workspace) {
  extern __shared__ __align__(16) unsigned char scratch[];
  constexpr unsigned n = size_of<Forward>::value;
  const size_t signal = (size_t{blockIdx.x} * Forward::ffts_per_block + threadIdx.y) * n;
  const auto for_each_element = [](auto visit) {
#pragma unroll
    for (unsigned i = 0; i < Forward::elements_per_thread; ++i) {
      const unsigned index = i * Forward::stride + threadIdx.x;
      if ((i + 1) * Forward::stride <= n || index < n) visit(i, index);
    }
  };

  Value values[Forward::storage_size];
  for_each_element([&](unsigned i, unsigned index) { values[i] = input[signal + index]; });
  Forward().execute(values, scratch, workspace);
  if constexpr (is_convolution) {
    for_each_element([&](unsigned i, unsigned index) { values[i] *= Value(filter[index]); });
    Inverse().execute(values, scratch);
  }
  for_each_element([&](unsigned i, unsigned index) { output[signal + index] = values[i]; });
}

template <unsigned N>
cudaError_t launch_size(void* input, void* output, void* filter, long long count, cudaStream_t stream) {
  using Forward = typename Transforms<N>::Forward;
  using Value = typename Forward::value_type;
  const auto kernel = transform<Forward, typename Transforms<N>::Inverse>;
  static cudaError_t made = cudaSuccess;
  // It is never freed, since CUDA may have shut down before the destructors run.
  static const auto* workspace = new auto(make_workspace<Forward>(made, stream));
  static const cudaError_t allowed =
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, Forward::shared_memory_size);
  if (made != cudaSuccess) return made;
  if (allowed != cudaSuccess) return allowed;
  kernel<<<count / Forward::ffts_per_block, Forward::block_dim, Forward::shared_memory_size, stream>>>(
      static_cast<Value*>(input), static_cast<Value*>(output), static_cast<Value*>(filter), *workspace);
  return cudaGetLastError();
}

template <class Visit, unsigned... N>
void with_size(unsigned n, std::integer_sequence<unsigned, N...>, Visit visit) {
  ((n == N ? visit(std::integral_constant<unsigned, N>()) : void()), ...);
}

constexpr std::integer_sequence<unsigned, SIZES> sizes;

}  // namespace

extern "C" int version() { return CUFFTDX_VERSION; }

// The count of signals must be a multiple of this.
extern "C" int signals_per_block(unsigned n) {
  int signals = 0;
  with_size(n, sizes, [&](auto size) { signals = Transforms<decltype(size)::value>::Forward::ffts_per_block; });
  return signals;
}

// Returns null, or the error.
extern "C" const char* launch(unsigned n, void* input, void* output, void* filter, long long count,
                              cudaStream_t stream) {
  cudaError_t error = cudaErrorInvalidValue;
  with_size(n, sizes,
            [&](auto size) { error = launch_size<decltype(size)::value>(input, output, filter, count, stream); });
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
