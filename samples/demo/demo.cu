// The demo: the linear sample's choice of tile, its error and, on a GPU, its speed beside cuBLAS.
#include <cstdio>
#include <cstdlib>

#include "../bench/linear_layer.hpp"

namespace bench {
namespace {

// Tells `./run demo` that the simulator would do.
constexpr int exit_without_gpu = 69;

// As the first call of CUDA, this names what the device or its driver lacks.
mathdx::status prepare_nothing() {
  const auto none = [](mathdx::arrangement order) { return mathdx::matrix<__nv_bfloat16>(nullptr, 0, 0, order); };
  auto empty = mathdx::make_pipeline(none(mathdx::row_major), none(mathdx::col_major), none(mathdx::row_major));
  return mathdx::prepare<sample::linear>(empty);
}

void demonstrate() {
  const bool simulated = std::getenv("MATHDX_SIM") != nullptr;
  const problem task = linear_problem(simulated ? shape{200, 328, 136} : cube(4096));
  const runner layer = [&](const operands& on) { launch_linear(task, on); };
  std::string choice;
  const verdict result = check(task, [&](const operands& on) {
    choice = mathdx::describe_launch<sample::linear>({}, pipeline_of<__nv_bfloat16, __nv_bfloat16>(task, on),
                                                     on.bias.get<const float>())
                 .text;
    layer(on);
  });
  cudaDeviceProp device{};
  require(cudaGetDeviceProperties(&device, 0));

  std::printf("kernel  y = relu(x w + bias) in bf16, from samples/linear.hpp\n");
  std::printf("size    %s\n", to_string(task.size).c_str());
  std::printf("device  %s\n", device.name);
  std::printf("choice  %s\n", choice.c_str());
  std::printf("error   at most %.3g against an f64 reference, on values up to %.3g; every element within its bound\n",
              result.largest_error, result.largest_value);
  if (simulated) {
    std::printf("speed   needs a GPU\n");
    return;
  }
  const outcome speed = measure_beside_baselines(task, layer, effort::full);
  std::printf("speed   %.0f TFLOP/s with the epilogue; cuBLAS's best, without it, %.0f TFLOP/s\n",
              speed.operations / speed.seconds / 1e12, speed.operations / speed.baseline_seconds / 1e12);
}

}  // namespace
}  // namespace bench

int main() {
  if (const mathdx::status ready = bench::prepare_nothing(); !ready.ok()) {
    std::fprintf(stderr, "mathdx-demo: %s\n", ready.message().c_str());
    const bool lacks_gpu =
        ready.code() == mathdx::status_code::no_device || ready.code() == mathdx::status_code::no_code;
    return lacks_gpu ? bench::exit_without_gpu : 1;
  }
  try {
    bench::demonstrate();
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "mathdx-demo: %s\n", fault.what());
    return 1;
  }
}
