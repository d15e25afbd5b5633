// Every combination that the manual allows. Some axes are crossed in full, and the others are drawn for each case.
// MATHDX_GEMM_CROSS names the axes to cross, as in "d,c,bias,activation", or is "all".
#include <atomic>
#include <random>
#include <sstream>
#include <thread>

#include "product_case.hpp"

namespace gemm_tests {
namespace {

using type_list = std::vector<mathdx_gemm_type>;

// A row of the manual's table of types, with one compute type and one scale type.
struct input_types {
  mathdx_gemm_type a, b;
  const char* compute;
  std::string scale;
  type_list outputs;
};

std::vector<input_types> allowed_inputs() {
  const type_list floats{MATHDX_GEMM_E4M3, MATHDX_GEMM_E5M2, MATHDX_GEMM_F16, MATHDX_GEMM_BF16, MATHDX_GEMM_F32};
  const type_list pairs{MATHDX_GEMM_COMPLEX_F16, MATHDX_GEMM_COMPLEX_F32};
  using names = std::vector<const char*>;
  const names plain{"f32", "f32_pedantic"};
  const names half{"f16", "f16_pedantic"};
  const names single{"f32", "f32_pedantic", "f32_fast_f16", "f32_fast_bf16", "f32_fast_tf32", "f32_tf32x3"};
  const names wide{"f64", "f64_pedantic"};
  const names whole{"i32", "i32_pedantic"};
  std::vector<input_types> all;
  const auto add = [&](const type_list& inputs, const names& computes, const names& scales, const type_list& outputs) {
    for (const mathdx_gemm_type a : inputs) {
      for (const mathdx_gemm_type b : inputs) {
        for (const char* compute : computes) {
          for (const char* scale : scales) all.push_back({a, b, compute, scale, outputs});
        }
      }
    }
  };
  add({MATHDX_GEMM_E4M3, MATHDX_GEMM_E5M2}, plain, {"f32"}, floats);
  add({MATHDX_GEMM_BF16}, plain, {"f32"}, floats);
  add({MATHDX_GEMM_F16}, plain, {"f32"}, floats);
  add({MATHDX_GEMM_F16}, half, {"f32", "f16"}, floats);
  add({MATHDX_GEMM_F32}, single, {"f32"}, floats);
  add({MATHDX_GEMM_F64}, wide, {"f64"}, {MATHDX_GEMM_F64});
  add({MATHDX_GEMM_COMPLEX_F16}, plain, {"complex_f32", "f32"}, pairs);
  add({MATHDX_GEMM_COMPLEX_F16}, half, {"complex_f32", "f32", "complex_f16"}, pairs);
  add({MATHDX_GEMM_COMPLEX_F32}, single, {"complex_f32", "f32"}, pairs);
  add({MATHDX_GEMM_COMPLEX_F64}, wide, {"complex_f64", "f64"}, {MATHDX_GEMM_COMPLEX_F64});
  add({MATHDX_GEMM_I8}, whole, {"i32"}, {MATHDX_GEMM_I32, MATHDX_GEMM_I8});
  add({MATHDX_GEMM_I8}, whole, {"f32"},
      {MATHDX_GEMM_I32, MATHDX_GEMM_I8, MATHDX_GEMM_F16, MATHDX_GEMM_BF16, MATHDX_GEMM_F32});
  return all;
}

// Walks through the combinations of the crossed axes, as an odometer does.
class chooser {
 public:
  chooser(const std::string& crossed, unsigned seed) : crossed_("," + crossed + ","), random_(seed) {}

  int below(const std::string& axis, std::size_t count) {
    if (crossed_ != ",all," && crossed_.find("," + axis + ",") == std::string::npos) return draw(axis, count);
    if (next_ == wheels_.size()) wheels_.push_back({0, count});
    return noted(axis, wheels_[next_++].place);
  }
  int draw(const std::string& axis, std::size_t count) { return noted(axis, random_() % count); }

  // False after the last combination.
  bool advance() {
    while (!wheels_.empty() && ++wheels_.back().place == wheels_.back().count) wheels_.pop_back();
    next_ = 0;
    choices.clear();
    return !wheels_.empty();
  }

  std::string choices;

 private:
  int noted(const std::string& axis, std::size_t place) {
    choices += " " + axis + "=" + std::to_string(place);
    return static_cast<int>(place);
  }

  struct wheel {
    std::size_t place, count;
  };
  std::string crossed_;
  std::mt19937 random_;
  std::vector<wheel> wheels_;
  std::size_t next_ = 0;
};

void choose_epilogue(const input_types& types, chooser& choose, product_spec& spec) {
  const bool is_complex = types.a >= MATHDX_GEMM_COMPLEX_F16 && types.a <= MATHDX_GEMM_COMPLEX_F64;
  if (!is_complex && types.scale != "i32") {
    const type_list bias_types = types.a == MATHDX_GEMM_F64
                                     ? type_list{MATHDX_GEMM_F64}
                                     : type_list{MATHDX_GEMM_F16, MATHDX_GEMM_BF16, MATHDX_GEMM_F32};
    const int axis = choose.below("bias", 3);
    spec.bias = std::array{"none", "per_row", "per_column"}[axis];
    if (axis != 0) spec.bias_type = bias_types[choose.below("bias", bias_types.size())];
    spec.activation = std::array{"none", "relu", "gelu"}[choose.below("activation", 3)];
  }
  const int factors = choose.below("factors", 3);
  if (factors == 0) return;
  const support::real imaginary = types.scale.starts_with("complex") ? 1 : 0;
  spec.alpha = {types.scale == "i32" ? 3 : 0.25L, -imaginary};
  spec.beta = {-2, imaginary};
  spec.in_place = factors == 2 && spec.c == spec.d && spec.c_order == spec.orders.c;
  const mathdx_gemm_type scaled[] = {spec.a, spec.b, spec.c, spec.d};
  for (int i = 0; i < 4 && factors == 2 && types.scale == "f32"; ++i) {
    if (scaled[i] <= MATHDX_GEMM_E5M2 || scaled[i] == MATHDX_GEMM_I8)
      spec.scales[i] = std::array{4.F, .5F, 2.F, .25F}[i];
  }
}

product_spec choose_product(const input_types& types, chooser& choose) {
  const auto order = [&](const char* axis) { return choose.below(axis, 2) == 0 ? row_major : col_major; };
  product_spec spec{.a = types.a, .b = types.b, .compute_type = types.compute, .scale_type = types.scale.c_str()};
  spec.d = types.outputs[choose.below("d", types.outputs.size())];
  spec.c = types.outputs[choose.below("c", types.outputs.size())];
  spec.orders = {order("input_orders"), order("input_orders"), order("output_orders")};
  spec.c_order = order("output_orders");
  spec.op_a = choose.below("ops", 4);
  spec.op_b = choose.below("ops", 4);
  const int batching = choose.below("batches", 3);
  spec.batches = batching == 0 ? 1 : 2;
  spec.shares_b = batching == 2;
  // Every leading dimension is 16 elements, or else none is aligned, and the inputs are repacked.
  const bool is_aligned = choose.below("alignment", 2) == 0;
  spec.m = is_aligned ? 16 : 5;
  spec.n = is_aligned ? 16 : 3;
  spec.k = is_aligned ? 16 : 7;
  spec.offset = is_aligned ? 0 : 1;
  spec.fast_accumulation = types.a <= MATHDX_GEMM_E5M2 && choose.below("fast_accumulation", 2) == 1;
  choose_epilogue(types, choose, spec);
  return spec;
}

TEST(cross_product, is_right_in_every_element) {
  const char* const asked = std::getenv("MATHDX_GEMM_CROSS");
  const std::vector<input_types> all = allowed_inputs();
  std::atomic<std::size_t> next = 0;
  std::atomic<long long> cases = 0;
  const auto work = [&] {
    for (std::size_t row = next++; row < all.size(); row = next++) {
      const input_types& types = all[row];
      chooser choose(asked != nullptr ? asked : "d,c,output_orders", row);
      do {
        const product_spec spec = choose_product(types, choose);
        SCOPED_TRACE((std::ostringstream() << "a=" << types.a << " b=" << types.b << " " << types.compute << " "
                                           << types.scale << choose.choices)
                         .str());
        try {
          product_case product(spec);
          const gemm_plan plan = product.plan();
          product.expect_right(plan.algorithm(choose.draw("rank", plan.algorithm_count())));
        } catch (const gemm_error& error) {
          ADD_FAILURE() << error.what();
        }
        ++cases;
      } while (choose.advance() && !HasFailure());
    }
  };
  // The simulator runs one call at a time.
  std::vector<std::jthread> threads(support::on_simulator() ? 1 : 4);
  for (std::jthread& each : threads) each = std::jthread(work);
  threads.clear();
  std::printf("%lld cases\n", cases.load());
}

}  // namespace
}  // namespace gemm_tests
