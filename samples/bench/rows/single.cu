// tf32, f32 and complex f32 products.
#include "../family.hpp"

namespace bench {
namespace {

using namespace mathdx;

constexpr descriptor rounded{.precision = {tf32, tf32, f32}};
constexpr descriptor real_single{.precision = f32};
constexpr descriptor complex_single{.precision = f32, .data_type = data_type::complex};

const registration rows([] {
  add_product<rounded, {.size = {128, 256, 32}}>({cube(4096)});
  add_product<real_single, {.size = {128, 128, 64}}>({cube(4096)});
  add_product<complex_single, {.size = {128, 64, 32}}>({cube(4096)});
});

}  // namespace
}  // namespace bench
