// A linear layer whose weights are cut by columns among two processes. Each computes its columns of the output, and its
// epilogue stores every tile into both processes' copies, so no all-gather follows.
#include <cuda_bf16.h>
#include <sys/wait.h>
#include <unistd.h>

#include <mathdx/nvshmem.hpp>

#include "../self_check.hpp"

using namespace mathdx;

constexpr int processes = 2;
constexpr int m = 300, n = 2 * 264, k = 200;
constexpr int own_cols = n / processes;

struct outputs {
  matrix_view<float> of_pe[processes];
};

[[mathdx::matmul(mm, {.size = {128, 128, 64},
                      .precision = {bf16, bf16, f32},
                      .arrangement = {row_major, col_major, row_major},
                      .with_pipeline = true})]]
__global__ void linear_to_all(device_pipeline<__nv_bfloat16, __nv_bfloat16, void> p, outputs y) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    for (const auto& copy : y.of_pe) acc.store(tile.of(copy));
  });
}

int run(const nvshmemx_uniqueid_t& id, int pe) {
  int devices = 0;
  sample::require(cudaGetDeviceCount(&devices));
  sample::require(cudaSetDevice(pe % devices));
  const nvshmem_session session(id, pe, processes);

  // Both processes draw the same values, so each can check all of the output.
  const sample::device_array<__nv_bfloat16> x(m * k);
  const sample::device_array<__nv_bfloat16> w(k * n);
  const symmetric_buffer<float> y = session.malloc<float>(m * n);
  cudaStream_t stream = nullptr;
  sample::require(cudaStreamCreate(&stream));
  sample::require(cudaMemsetAsync(y.data(), 0xff, y.size() * sizeof(float), stream));
  // Nobody may store into a copy before its owner has filled it with NaNs.
  session.sync(stream);

  const int first_col = session.pe() * own_cols;
  outputs own_columns;
  for (int peer = 0; peer < session.pe_count(); ++peer) {
    const matrix_view<float> whole = y.matrix(peer, m, n, row_major);
    own_columns.of_pe[peer] = matrix(&whole(0, first_col), m, own_cols, row_major, whole.ld);
  }
  const auto p =
      make_pipeline(matrix(x.data(), m, k, row_major), matrix(w.data() + first_col * k, k, own_cols, col_major));
  sample::require(launch<linear_to_all>({.stream = stream}, p, own_columns));
  session.barrier(stream);

  std::vector<float> result(y.size());
  sample::require(cudaMemcpyAsync(result.data(), y.data(), y.size() * sizeof(float), cudaMemcpyDefault, stream));
  sample::require(cudaStreamSynchronize(stream));
  int wrong = 0;
  for (int i = 0; i < m * n; ++i) wrong += result[i] == sample::dot(x, i / n, w, i % n, k) ? 0 : 1;
  std::printf("PE %d: %d of %d elements are wrong\n", pe, wrong, m * n);
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main() try {
  // Both processes are on this machine.
  setenv("NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME", "lo", 0);
  setenv("NVSHMEM_REMOTE_TRANSPORT", "none", 0);

  // CUDA does not survive a fork, so that comes first.
  int ends[2];
  const pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0) sample::fail("cannot start the second process");
  close(ends[child == 0 ? 1 : 0]);
  nvshmemx_uniqueid_t id;
  if (child == 0) return read(ends[0], &id, sizeof(id)) == sizeof(id) ? run(id, 1) : EXIT_FAILURE;

  id = nvshmem_session::make_unique_id();
  if (write(ends[1], &id, sizeof(id)) != sizeof(id)) sample::fail("cannot send the unique id");
  const int own = run(id, 0);
  int others = 0;
  return waitpid(child, &others, 0) == child && others == 0 ? own : EXIT_FAILURE;
} catch (const nvshmem_error& error) {
  sample::fail(error.what());
}
