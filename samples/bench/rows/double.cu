// f64 and complex f64 products.
#include "../family.hpp"

namespace bench {
namespace {

using namespace mathdx;

constexpr descriptor real_double{.precision = f64};
constexpr descriptor complex_double{.precision = f64, .data_type = data_type::complex};

const registration rows([] {
  add_product<real_double, {.size = {128, 128, 32}}>({cube(4096)});
  add_product<complex_double, {.size = {128, 64, 16}}>({cube(4096)});
});

}  // namespace
}  // namespace bench
