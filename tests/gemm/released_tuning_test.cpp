// A tuning file that names every kernel of the first release.
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <deque>
#include <fstream>
#include <sstream>

#include "product_case.hpp"

namespace gemm_tests {
namespace {

struct released_kernel {
  std::string id;
  mnk<int64_t> tile;
  product_spec spec;  // of a problem that it served
  bool swaps = false;
};

std::vector<released_kernel> released_kernels(bool on_sm90) {
  std::vector<released_kernel> all;
  const auto add = [&](const std::string& name, mnk<int64_t> tile, const product_spec& spec, const char* suffix = "") {
    const auto id = (std::ostringstream() << (on_sm90 ? "sm_90a-" : "sm_80-") << name << '-' << tile.m << 'x' << tile.n
                                          << 'x' << tile.k << suffix);
    all.push_back({id.str(), tile, spec, name.ends_with("rcc") != (spec.orders.c == col_major)});
  };
  for (const auto& [type, inputs, same] :
       {std::tuple<mathdx_gemm_type, std::string, std::string>{MATHDX_GEMM_BF16, "bf16-bf16-", "bf16-bf16-bf16-"},
        {MATHDX_GEMM_F16, "f16-f16-", "f16-f16-f16-"}}) {
    // With f16 the problems have other orders than the kernels, so that B is repacked and D is transposed.
    const product_spec spec{
        .a = type,
        .orders = type == MATHDX_GEMM_F16 ? abc<arrangement>{row_major, row_major, col_major} : product_spec{}.orders};
    add(inputs + "f32-rcr", {128, on_sm90 ? 128 : 64, 64}, {.a = type, .d = MATHDX_GEMM_F32});
    add(same + "rcr", {128, 128, 64}, spec, on_sm90 ? "-ping_pong" : "");
    add(same + "rcc", {64, 16, on_sm90 ? 256 : 128}, spec);
    if (!on_sm90) continue;
    for (const int n : {256, 192, 160, 96}) add(same + "rcr", {128, n, 64}, spec);
    for (const int n : {128, 96, 64}) add(same + "rcr", {64, n, 128}, spec);
    add(same + "rcc", {64, 8, 256}, spec);
    add(same + "rcc", {64, 32, 128}, spec);
    add(same + "rrr", {128, 128, 64}, spec, "-ping_pong");
    add(same + "crr", {128, 128, 64}, spec, "-ping_pong");
  }
  const int64_t half = on_sm90 ? 1 : 2;
  add("i8-i8-i32-rcr", {128, 128 / half, 128}, {.a = MATHDX_GEMM_I8, .d = MATHDX_GEMM_I32});
  add("tf32-tf32-f32-rcr", {128, 128 / half, 32}, {.a = MATHDX_GEMM_F32, .compute_type = "f32_fast_tf32"});
  add("f32-f32-f32-rcr", {128, 128 / half, 32 / half}, {.a = MATHDX_GEMM_F32});
  add("f64-f64-f64-rcr", {128 / half, 64, 16}, {.a = MATHDX_GEMM_F64});
  add("complex-f16-f16-f16-rcr", {128 / half, 64, 32}, {.a = MATHDX_GEMM_COMPLEX_F16});
  add("complex-f32-f32-f32-rcr", {128 / half, 64, 16}, {.a = MATHDX_GEMM_COMPLEX_F32});
  add("complex-f64-f64-f64-rcr", {64, 64 / half, 16}, {.a = MATHDX_GEMM_COMPLEX_F64});
  if (!on_sm90) return all;

  constexpr mnk<int64_t> tile{128, 128, 128};
  constexpr mathdx_gemm_type fp8 = MATHDX_GEMM_E4M3;
  add("e4m3-e4m3-bf16-rcr", tile, {.a = fp8, .d = MATHDX_GEMM_BF16});
  add("e4m3-e4m3-f16-rcr", tile, {.a = fp8, .d = MATHDX_GEMM_F16});
  add("e4m3-e4m3-f32-rcr", tile, {.a = fp8, .d = MATHDX_GEMM_F32});
  add("e4m3-e4m3-e4m3-rcr", tile, {.a = fp8});
  add("e4m3-e5m2-bf16-rcr", tile, {.a = fp8, .b = MATHDX_GEMM_E5M2, .d = MATHDX_GEMM_BF16});
  add("e5m2-e4m3-bf16-rcr", tile, {.a = MATHDX_GEMM_E5M2, .b = fp8, .d = MATHDX_GEMM_BF16});
  add("e4m3-e4m3-bf16-rcr", tile, {.a = fp8, .d = MATHDX_GEMM_BF16, .fast_accumulation = true}, "-ping_pong-fast");
  // This pair had no kernel of its own.
  add("bf16-bf16-bf16-rcr", {128, 256, 64}, {.a = MATHDX_GEMM_E5M2, .d = MATHDX_GEMM_BF16});
  return all;
}

std::string gpu_and_problem(const product_case& product) {
  cudaDeviceProp device{};
  cudaGetDeviceProperties(&device, 0);
  std::ostringstream line;
  line << device.name << ", sm_" << 10 * device.major + device.minor << ", " << device.multiProcessorCount
       << " multiprocessors\tsize=" << product.spec.m << 'x' << product.spec.n << 'x' << product.spec.k << " batches=1";
  for (const auto& [name, matrix] :
       {std::pair{'a', &product.a}, {'b', &product.b}, {'c', &product.c}, {'d', &product.d}}) {
    const gemm_layout stored = layout_of(*matrix);
    line << ' ' << name << '=' << stored.text("type") << ',' << stored.text("order") << ',' << stored.integer("ld")
         << ",0";
  }
  const gemm_plan plan = product.plan();
  line << " compute_type=" << plan.text("compute_type") << " scale_type=" << plan.text("scale_type")
       << (product.spec.fast_accumulation ? " fast_accumulation=1" : "");
  return line.str();
}

class released_tuning : public testing::Test {
 protected:
  ~released_tuning() override {
    mathdx_gemm_clear_tuning();
    std::remove(path_.c_str());
  }

  void load(const std::string& lines) const {
    std::ofstream(path_) << "mathdx-gemm-tuning 1\n" << lines;
    gemm_check(mathdx_gemm_load_tuning(path_.c_str()));
    EXPECT_STREQ(mathdx_gemm_message(), "");
  }

  const bool on_sm90 = support::compute_capability() == 90;

 private:
  std::string path_ = testing::TempDir() + "released-" + std::to_string(getpid()) + ".tuning";
};

TEST_F(released_tuning, applies_exactly) {
  const std::vector<released_kernel> kernels = released_kernels(on_sm90);
  const auto scheme_at = [](std::size_t i) { return i % 2 == 0 ? "every_tile" : "last_wave"; };
  const auto cluster_at = [&](std::size_t i) {
    const std::vector<int64_t> shapes[] = {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}, {1, 1}};
    return shapes[on_sm90 ? i % std::size(shapes) : 0];
  };
  std::deque<product_case> products;
  std::ostringstream lines;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    product_spec spec = kernels[i].spec;
    spec.m = 9 + static_cast<index_t>(i);
    spec.n = 16;
    spec.k = kernels[i].tile.k + 16;
    lines << gpu_and_problem(products.emplace_back(spec)) << "\tid=" << kernels[i].id
          << " split_k=2 reduction_scheme=" << scheme_at(i) << " cta_swizzling=3 cluster_shape=" << cluster_at(i)[0]
          << 'x' << cluster_at(i)[1] << '\n';
  }
  load(lines.str());
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const auto& [id, tile, spec, swaps] = kernels[i];
    SCOPED_TRACE(id);
    const gemm_plan plan = products[i].plan();
    const gemm_algorithm first = plan.algorithm(0);
    EXPECT_EQ(plan.integer("tuned"), 1) << plan.text("note");
    EXPECT_EQ(first.text("id"), id);
    EXPECT_EQ(first.integers("tile"), (std::vector{tile.m, tile.n, tile.k}));
    EXPECT_EQ(first.integer("swaps_operands"), swaps ? 1 : 0);
    EXPECT_EQ(first.integer("custom_option"), id.find("ping_pong") != std::string::npos ? 1 : 0);
    EXPECT_EQ(first.integer("split_k"), 2);
    EXPECT_EQ(first.text("reduction_scheme"), scheme_at(i));
    EXPECT_EQ(first.integer("cta_swizzling"), 3);
    EXPECT_EQ(first.integers("cluster_shape"), cluster_at(i));
    products[i].expect_right(plan);
  }
}

TEST_F(released_tuning, takes_the_later_schemes_where_they_are_possible) {
  product_case product({.m = 8, .n = 8, .k = 4096});
  const std::string start = gpu_and_problem(product) + "\ttile=128x128x64 split_k=2 reduction_scheme=";
  load(start + "stream_k\n");
  EXPECT_EQ(product.plan().algorithm(0).text("reduction_scheme"), "stream_k") << product.plan().text("note");
  load(start + "cluster\n");
  const gemm_plan plan = product.plan();
  EXPECT_EQ(plan.algorithm(0).text("reduction_scheme") == "cluster", on_sm90);
  EXPECT_EQ(plan.text("note").find("have no clusters") == std::string::npos, on_sm90);
}

}  // namespace
}  // namespace gemm_tests
