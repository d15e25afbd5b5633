#include "shape_set.hpp"

#include <cmath>
#include <random>

namespace bench {
namespace {

struct model {
  int hidden, qkv, mlp;
};

// BERT base and large, GPT-2 XL, Qwen2.5 0.5B, 1.5B, 7B and 32B, Llama 3.2 1B and 3B, Llama 2 7B and 13B, Llama 3 8B
// and 70B, Gemma 2 9B, Phi-3 mini, and an expert of DeepSeek-V3.
constexpr model models[] = {{768, 2304, 3072},    {1024, 3072, 4096},   {1600, 4800, 6400},   {896, 1152, 4864},
                            {1536, 2048, 8960},   {3584, 4608, 18944},  {5120, 7168, 27648},  {2048, 3072, 8192},
                            {3072, 5120, 8192},   {4096, 12288, 11008}, {5120, 15360, 13824}, {4096, 6144, 14336},
                            {8192, 10240, 28672}, {3584, 8192, 14336},  {3072, 9216, 8192},   {7168, 1536, 2048}};

constexpr int count_of_each_source = 160;
constexpr int eight_bit_count = 50;  // in each half

// The engine's output is the same in every standard library, which that of the distributions is not.
class draws {
 public:
  explicit draws(std::uint64_t seed) : engine_(seed) {}

  int below(int end) { return static_cast<int>(engine_() % end); }
  int log_uniform(int least, int most) {
    const double unit = static_cast<double>(engine_() >> 11) * 0x1p-53;
    return static_cast<int>(std::lround(least * std::pow(static_cast<double>(most) / least, unit)));
  }

 private:
  std::mt19937_64 engine_;
};

int rounded_up(int value, int unit) { return (value + unit - 1) / unit * unit; }

shape draw_layer(draws& random) {
  const model& of = models[random.below(std::size(models))];
  const int tokens = 1 << random.below(15);
  const shape layers[] = {{tokens, of.qkv, of.hidden},
                          {tokens, of.hidden, of.hidden},
                          {tokens, of.mlp, of.hidden},
                          {tokens, of.hidden, of.mlp}};
  return layers[random.below(std::size(layers))];
}

shape draw_any(draws& random) {
  return {random.log_uniform(1, 65536), rounded_up(random.log_uniform(64, 32768), 8),
          rounded_up(random.log_uniform(64, 32768), 8)};
}

problem in_bf16(shape size, int orders = 0) {
  problem task{size, format::bf16, format::bf16, false, orders % 2 == 0, orders / 2 == 1};
  if (!task.a_row_major) task.size.m = rounded_up(size.m, 8);
  return task;
}

}  // namespace

const char* name_of(purpose of) {
  return of == purpose::fitted ? "fitted" : of == purpose::held_out ? "held_out" : "named";
}

std::vector<set_member> shape_set(std::uint64_t seed) {
  draws random(seed);
  std::vector<set_member> all;
  for (int i = 0; i < 2 * count_of_each_source; ++i) {
    const shape size = i / 8 % 2 == 0 ? draw_layer(random) : draw_any(random);
    all.push_back({in_bf16(size, i / 2 % 4), i % 2 == 0 ? purpose::fitted : purpose::held_out});
  }
  // cuBLASLt takes these types only with k contiguous.
  for (const auto& [input, output] : {std::pair{format::e4m3, format::bf16}, std::pair{format::i8, format::i32}}) {
    for (int i = 0; i < 2 * eight_bit_count; ++i) {
      const auto [m, n, k] = all[i].task.size;
      all.push_back({{{m, rounded_up(n, 16), rounded_up(k, 16)}, input, output}, all[i].purpose});
    }
  }
  for (const shape size : {cube(1280), cube(1536), cube(2560), cube(4000), cube(4096), cube(4099), cube(8192),
                           shape{768, 768, 8192}, shape{1, 4096, 4096}}) {
    all.push_back({in_bf16(size), purpose::named});
  }
  return all;
}

}  // namespace bench
