// The parts of <mathdx/nvshmem.hpp> that the sample does not use, with one PE. It needs a GPU.
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <mathdx/nvshmem.hpp>
#include <optional>

namespace {

using mathdx::nvshmem_error;
using mathdx::nvshmem_session;

TEST(nvshmem, session_buffers_and_errors) {
  setenv("NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME", "lo", 1);
  setenv("NVSHMEM_REMOTE_TRANSPORT", "none", 1);
  ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
  const nvshmemx_uniqueid_t id = nvshmem_session::make_unique_id();
  EXPECT_THROW(nvshmem_session(id, 1, 1), nvshmem_error);
  std::optional<nvshmem_session> session(std::in_place, id, 0, 1);
  EXPECT_THROW(nvshmem_session(id, 0, 1), nvshmem_error);
  EXPECT_EQ(session->pe_count(NVSHMEMX_TEAM_NODE), 1);
  EXPECT_EQ(session->translate_pe(NVSHMEM_TEAM_WORLD, 0, NVSHMEMX_TEAM_NODE), 0);
  EXPECT_FALSE(session->shares_gpu());
  session->barrier(nullptr, NVSHMEMX_TEAM_NODE);
  session->sync(nullptr, NVSHMEMX_TEAM_NODE);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_THROW(session->barrier(nullptr, NVSHMEM_TEAM_INVALID), nvshmem_error);
  EXPECT_THROW(session->aligned<int>(24, 1), nvshmem_error);
  EXPECT_THROW(session->malloc<int>(SIZE_MAX), nvshmem_error);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(session->aligned<int>(1 << 16, 0).data()) % (1 << 16), 0U);
  {
    const auto zeros = session->calloc<int>(6);
    session.reset();
    std::vector<int> values(6, 1);
    cudaMemcpy(values.data(), zeros.matrix(0, 2, 3, mathdx::row_major).data, 6 * sizeof(int), cudaMemcpyDefault);
    EXPECT_EQ(values, std::vector<int>(6));
    EXPECT_THROW(zeros.matrix(0, 7, 1, mathdx::row_major), nvshmem_error);
    EXPECT_THROW(zeros.data(1), nvshmem_error);
    EXPECT_TRUE(nvshmem_session::is_running());
  }
  EXPECT_FALSE(nvshmem_session::is_running());
}

}  // namespace
