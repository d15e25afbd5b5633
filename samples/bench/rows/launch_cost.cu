// The host's time for one `launch`, beside a bare cudaLaunchKernel of a kernel with one pointer parameter.
#include <cuda_bf16.h>

#include <chrono>

#include "../family.hpp"
#include "../harness/timing.hpp"

namespace bench {
namespace {

using namespace mathdx;

constexpr descriptor product = merge(pipelined, descriptor{.precision = bf16});
constexpr problem task = problem_of(product, {256, 128, 64});

// Not a template: the driver's cost grows with the length of a kernel's name, which would spell out the descriptor.
[[mathdx::matmul(mm, product)]] __global__ void kernel(device_pipeline<__nv_bfloat16> p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

__global__ void nothing(void* /*unused*/) {}

template <class Launch>
double host_seconds(const Launch& launch_once) {
  constexpr int launches = 100;  // few enough that the queue never fills
  require(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i) launch_once();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / launches;
}

// `bind` turns operands into a function that launches on them.
template <class Bind>
void add_launch(const char* name, Bind bind) {
  const auto measure = [=](effort level) -> outcome {
    check(task, [&](const operands& on) { bind(on)(); });
    if (level == effort::smoke) return {};
    const operands on(task, data::uniform, 0);
    const auto launch_ours = bind(on);
    void* parameter = on.c.get();
    void* parameters[] = {static_cast<void*>(&parameter)};
    const auto launch_bare = [&] { require(cudaLaunchKernel(nothing, 1, 128, parameters)); };
    std::vector<double> ours;
    std::vector<double> bare;
    for (int round = 0; round < 51; ++round) {
      ours.push_back(host_seconds(launch_ours));
      bare.push_back(host_seconds(launch_bare));
    }
    return {.seconds = median(ours), .baseline_seconds = median(bare), .baseline = "cudaLaunchKernel"};
  };
  all_rows().push_back({"host cost", name, measure});
}

const registration rows([] {
  add_launch("make_pipeline and launch", [](const operands& on) {
    return [&on] { require(launch<kernel>({}, pipeline_of<__nv_bfloat16, __nv_bfloat16>(task, on))); };
  });
  add_launch("<<<>>> of a prepared pipeline", [](const operands& on) {
    auto pipeline = pipeline_of<__nv_bfloat16, __nv_bfloat16>(task, on);
    require(prepare<kernel>(pipeline, {}));
    return [pipeline] { kernel<<<pipeline.grid_dim(), pipeline.block_dim(), pipeline.shared_bytes()>>>(pipeline); };
  });
});

}  // namespace
}  // namespace bench
