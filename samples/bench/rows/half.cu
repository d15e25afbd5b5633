// Large f16 and bf16 products.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "../family.hpp"

namespace bench {
namespace {

using namespace mathdx;

constexpr descriptor brain{.precision = bf16};
constexpr descriptor ieee{.precision = f16};
constexpr descriptor two_teams{.size = {128, 128, 64}, .schedule = ping_pong};

const registration rows([] {
  add_product<brain, two_teams>(
      {cube(8192), cube(4096), cube(2048), cube(4000), {4096, 14336, 4096}, {8192, 3072, 768}, {5120, 2304, 10240}});
  add_product<brain, {.size = {128, 256, 64}}>(
      {cube(8192), cube(4096), cube(2048), cube(4000), cube(4099), {4096, 14336, 4096}});
  add_product<ieee, two_teams>({cube(8192)});
  add_product<ieee, {.size = {128, 256, 64}}>({cube(8192)});
});

}  // namespace
}  // namespace bench
