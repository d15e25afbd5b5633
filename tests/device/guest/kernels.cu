#include "device/pipeline/gemm_kernel.hpp"
#include "kernels.hpp"

namespace guests {
namespace {

using pipelines::view_of;
using pipeline = device_pipeline<__half, __half, float>;

constexpr descriptor tile = pipelines::pipelined<descriptor{.size = {64, 64, 32}, .pipeline_depth = 3}>;
constexpr descriptor tile_of_queues{.size = {64, 64, 32},
                                    .precision = {f16, f16, f32},
                                    .arrangement = {row_major, col_major, row_major},
                                    .pipeline_depth = 2};

template <descriptor D>
[[mathdx::matmul(mm, D)]]
__global__ void product(pipeline p, const float* /*unused*/) {
  mm.for_each_tile(p, [](auto& acc, auto at) { acc.store(at.c()); });
}

[[mathdx::matmul(mm, tile, {.split_k = 4})]] __global__ void comparing(pipeline p, unsigned long long* counts) {
  mm.for_each_tile(p, [&](auto& acc, auto at) {
    acc.for_each(
        [&](float x, float right) {
          if (x != right) atomicAdd(counts, 1);
        },
        at.c());
    if (mm.thread_rank() == 0) atomicAdd(counts + 1, at.rows * at.cols);
  });
}

[[mathdx::matmul(one, tile)]] [[mathdx::matmul(two, tile)]]
__global__ void two_products(pipeline p, pipeline q) {
  one.for_each_tile(p, [](auto& acc, auto at) { acc.store(at.c()); });
  two.for_each_tile(q, [](auto& acc, auto at) { acc.store(at.c()); });
}

[[mathdx::matmul(mm, tile_of_queues)]]
__global__ void from_queues(a_source<tile_of_queues> a, b_source<tile_of_queues> b, matrix_view<float> c) {
  auto from_a = mm.queue_a(a);
  auto from_b = mm.queue_b(b);
  auto acc = mm.get_accumulator();
  for (int step = 0; step * mm.k < a.cols(); ++step) {
    from_a.push(0, step);
    from_b.push(step, 0);
    mm.execute(from_a.front(), from_b.front(), acc);
    from_a.pop();
    from_b.pop();
  }
  acc.store(get_tile(c, mm.c_dim, 0, 0));
}

pipeline pipeline_of(const gemm_matrices& on) { return pipelines::pipeline_of<__half, __half, float>(on); }

template <descriptor Keys>
constexpr kernel kernel_with() {
  return {[](const launch_config& config, const gemm_matrices& on) {
            return launch<product<merge(tile, Keys)>>(config, pipeline_of(on), nullptr);
          },
          [](const launch_config& config, const gemm_matrices& on) {
            return workspace_bytes<product<merge(tile, Keys)>>(config, pipeline_of(on), nullptr);
          }};
}

constexpr auto usual = product<merge(tile, descriptor{})>;

status launch_queued(const launch_config& config, const gemm_matrices& on) {
  return launch<from_queues>(config, view_of<const __half>(on.a), view_of<const __half>(on.b), view_of<float>(on.c));
}

std::size_t count_queued(const launch_config& config, const gemm_matrices& on) {
  return workspace_bytes<from_queues>(config, view_of<const __half>(on.a), view_of<const __half>(on.b),
                                      view_of<float>(on.c));
}

}  // namespace

kernel free_choice = kernel_with<descriptor{}>();
kernel many_stages = kernel_with<descriptor{.pipeline_depth = 16}>();
kernel split_in_two = kernel_with<descriptor{.split_k = 2}>();
kernel in_clusters = kernel_with<descriptor{.cluster = {2, 2}}>();
kernel queued{launch_queued, count_queued};

gemm_matrices matrices_for(const gemm_case& c) { return {tile, {f16, f16, f32}, c}; }

status launch_two(const launch_config& config, const gemm_matrices& first, const gemm_matrices& second) {
  return launch<two_products>(config, pipeline_of(first), pipeline_of(second));
}

std::size_t workspace_bytes_of_two(const gemm_matrices& first, const gemm_matrices& second) {
  return workspace_bytes<two_products>({}, pipeline_of(first), pipeline_of(second));
}

status launch_beside(const launch_config& config, const gemm_matrices& on, const float* unused) {
  return launch<usual>(config, pipeline_of(on), unused);
}

status launch_comparing(cudaStream_t stream, const gemm_matrices& on, unsigned long long* counts) {
  return launch<comparing>({.stream = stream}, pipeline_of(on), counts);
}

status prepare_and_launch(const launch_config& config, const gemm_matrices& on) {
  pipeline p = pipeline_of(on);
  status prepared = prepare<usual>(p, config);
  const float* unused = nullptr;
  void* arguments[] = {&p, static_cast<void*>(&unused)};
  if (prepared.ok()) {
    cudaLaunchKernel(reinterpret_cast<const void*>(usual), p.grid_dim(), p.block_dim(), arguments, p.shared_bytes(),
                     nullptr);
  }
  return prepared;
}

status launch_square(cudaStream_t stream, const void* input, int offset, support::index_t side,
                     const device_matrix& c) {
  const auto* const values = static_cast<const __half*>(input);
  return launch<usual>({.stream = stream},
                       make_pipeline(matrix(values + offset, side, side, row_major), matrix(values, side, 1, col_major),
                                     matrix(c.data<float>(), side, 1, row_major)),
                       nullptr);
}

std::size_t workspace_bytes_of_null(const gemm_case& c) {
  const __half* const input = nullptr;
  float* const output = nullptr;
  return workspace_bytes<usual>({},
                                make_pipeline(matrix(input, c.m, c.k, row_major), matrix(input, c.k, c.n, col_major),
                                              matrix(output, c.m, c.n, row_major)),
                                nullptr);
}

}  // namespace guests
