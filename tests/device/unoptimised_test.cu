// Built with -O0 -g, where nothing is inlined or unrolled unless the product insists.
#include "device/harness/product.hpp"

namespace {

using namespace harness;

DEVICE_TEST(unoptimised, tensor_cores) {
  check_product<descriptor{
      .size = {64, 16, 32}, .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}}>();
}

DEVICE_TEST(unoptimised, fma) {
  check_product<descriptor{.size = {5, 6, 7}, .precision = f32, .arrangement = {col_major, col_major, col_major}},
                recipe{form::tensors}>();
}

}  // namespace
