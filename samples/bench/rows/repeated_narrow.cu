// Tiles of 8- and 16-bit values that stay in shared memory.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "../shared_tiles.hpp"

namespace bench {
namespace {

using namespace mathdx;

const registration rows([] {
  add_shared_tiles<{.size = {128, 128, 64}, .precision = {f16, f16, f32}}>(512);
  add_shared_tiles<{.size = {128, 128, 64}, .precision = {bf16, bf16, f32}}>(512);
  add_shared_tiles<{.size = {128, 128, 128}, .precision = {e4m3, e4m3, f32}}>(512);
  add_shared_tiles<{.size = {128, 128, 128}, .precision = {i8, i8, i32}}>(512);
});

}  // namespace
}  // namespace bench
