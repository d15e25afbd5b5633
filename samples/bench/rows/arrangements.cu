// bf16 products in the other three arrangements of A and B.
#include <cuda_bf16.h>

#include "../family.hpp"

namespace bench {
namespace {

using namespace mathdx;

constexpr descriptor brain{.size = {128, 256, 64}, .precision = bf16};

const registration rows([] {
  add_product<brain, {.arrangement = {row_major, row_major, row_major}}>({cube(4096)});
  add_product<brain, {.arrangement = {col_major, col_major, row_major}}>({cube(4096)});
  add_product<brain, {.arrangement = {col_major, row_major, row_major}}>({cube(4096)});
});

}  // namespace
}  // namespace bench
