// Prints the status of one launch, which is the program's first call of CUDA.
#include <cstdio>

#include <mathdx/mathdx.hpp>

using namespace mathdx;

[[mathdx::matmul(mm, {.size = {8, 8, 8}, .precision = f32, .arrangement = {row_major, col_major, row_major}})]]
__global__ void kernel() {
  mm.sync();
}

int main() {
  const status result = launch<kernel>({});
  const char* name = result.ok() ? "ok" : "other";
  if (result.code() == status_code::no_device) name = "no_device";
  if (result.code() == status_code::no_code) name = "no_code";
  std::printf("%s: %s\n", name, result.message().c_str());
}
