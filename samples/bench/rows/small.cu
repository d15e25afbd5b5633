// bf16 products with too few large tiles to fill the GPU.
#include <cuda_bf16.h>

#include "../family.hpp"

namespace bench {
namespace {

using namespace mathdx;

constexpr descriptor brain{.precision = bf16};

const registration rows([] {
  add_product<brain, {.size = {64, 128, 128}}>({{128, 8192, 8192}, cube(1024), {512, 512, 16384}});
  add_product<brain, {.size = {128, 144, 64}}>({cube(1536)});
  add_product<brain, {.size = {128, 128, 64}}>({{512, 4096, 4096}});
});

}  // namespace
}  // namespace bench
