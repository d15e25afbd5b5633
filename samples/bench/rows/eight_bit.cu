// fp8 and i8 products.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include "../family.hpp"

namespace bench {
namespace {

using namespace mathdx;

constexpr descriptor promoted{.precision = {e4m3, e4m3, bf16}};
constexpr descriptor unpromoted{.precision = {e4m3, e4m3, bf16}, .fast_accumulation = true};
constexpr descriptor bytes{.precision = {i8, i8, i32}};

const registration rows([] {
  add_product<promoted, {.size = {128, 256, 128}}>({cube(4096)});
  add_product<unpromoted, {.size = {128, 128, 128}, .schedule = ping_pong}>({cube(4096)});
  add_product<bytes, {.size = {128, 128, 128}, .schedule = ping_pong}>({cube(4096)});
});

}  // namespace
}  // namespace bench
