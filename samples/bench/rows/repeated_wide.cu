// Tiles of 32- and 64-bit values that stay in shared memory.
#include "../shared_tiles.hpp"

namespace bench {
namespace {

using namespace mathdx;

const registration rows([] {
  add_shared_tiles<{.size = {128, 128, 32}, .precision = {tf32, tf32, f32}}>(512);
  add_shared_tiles<{.size = {128, 128, 32}, .precision = f32}>(128);
  add_shared_tiles<{.size = {64, 64, 32}, .precision = f64, .block_size = 128}>(512);
  add_shared_tiles<{.size = {64, 32, 32}, .precision = f64, .data_type = data_type::complex}>(128);
});

}  // namespace
}  // namespace bench
