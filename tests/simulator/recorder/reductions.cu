// Reductions into memory, by threads and by TMA: rounding, subnormals, zeros and NaN.
#include <cuda.h>

#include <array>

#include "recorder.hpp"

namespace recorder {
namespace {

constexpr int threads = 256;
constexpr int words = 4 * threads;
constexpr int row_words = 32;

// Each thread has four words.
#define EACH_RED(F)                                              \
  F(0, f32, global, "add.f32", "%1")                             \
  F(1, f32, shared, "add.f32", "%1")                             \
  F(2, f32, global, "add.v2.f32", "{%1, %2}")                    \
  F(3, f32, global, "add.v4.f32", "{%1, %2, %3, %4}")            \
  F(4, f64, global, "add.f64", "%7")                             \
  F(5, f64, shared, "add.f64", "%7")                             \
  F(6, f16, global, "add.noftz.f16", "%5")                       \
  F(7, f16, shared, "add.noftz.f16", "%5")                       \
  F(8, f16, global, "add.noftz.f16x2", "%1")                     \
  F(9, f16, global, "add.noftz.v4.f16x2", "{%1, %2, %3, %4}")    \
  F(10, f16, global, "max.noftz.v2.f16", "{%5, %6}")             \
  F(11, f16, global, "max.noftz.v4.f16x2", "{%1, %2, %3, %4}")   \
  F(12, f16, global, "min.noftz.v2.f16x2", "{%1, %2}")           \
  F(13, bf16, global, "add.noftz.bf16", "%5")                    \
  F(14, bf16, shared, "add.noftz.bf16", "%5")                    \
  F(15, bf16, global, "add.noftz.bf16x2", "%1")                  \
  F(16, bf16, global, "add.noftz.v4.bf16x2", "{%1, %2, %3, %4}") \
  F(17, bf16, global, "min.noftz.v2.bf16", "{%5, %6}")           \
  F(18, bf16, global, "max.noftz.v2.bf16x2", "{%1, %2}")         \
  F(19, bf16, global, "min.noftz.v4.bf16x2", "{%1, %2, %3, %4}")

__global__ void by_threads(int which, bool in_shared, u32* target, const u32* source) {
  __shared__ uint4 copies[threads];
  auto* const own = reinterpret_cast<uint4*>(target) + threadIdx.x;
  const uint4 x = reinterpret_cast<const uint4*>(source)[threadIdx.x];
  copies[threadIdx.x] = *own;
  const u64 address = in_shared ? __cvta_generic_to_shared(copies + threadIdx.x) : __cvta_generic_to_global(own);
#define RUN(number, type, space, instruction, values)                                                             \
  if (which == (number))                                                                                          \
    asm volatile("red." #space "." instruction " [%0], " values ";" ::"l"(address), "r"(x.x), "r"(x.y), "r"(x.z), \
                 "r"(x.w), "h"(static_cast<std::uint16_t>(x.x)), "h"(static_cast<std::uint16_t>(x.x >> 16)),      \
                 "l"(u64{x.y} << 32 | x.x)                                                                        \
                 : "memory");
  EACH_RED(RUN)
  if (in_shared) *own = copies[threadIdx.x];
}

constexpr std::array operations{"add", "max", "min"};

__global__ void by_tma(const __grid_constant__ CUtensorMap map, int operation, const u32* source) {
  __shared__ __align__(128) u32 tile[words];
  for (int i = 0; i < words; ++i) tile[i] = source[i];
#define REDUCE(name)                                                                                           \
  asm volatile(                                                                                                \
      "fence.proxy.async; cp.reduce.async.bulk.tensor.2d.global.shared::cta." name                             \
      ".bulk_group [%0, {%2, %2}], [%1]; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(&map), \
      "r"(static_cast<u32>(__cvta_generic_to_shared(tile))), "r"(0)                                            \
      : "memory")
  if (operation == 0) REDUCE("add");
  if (operation == 1) REDUCE("max");
  if (operation == 2) REDUCE("min");
}

struct mapped_type {
  const char* name;
  CUtensorMapDataType type;
  format values;
  int first_operation, end_operation;
};

constexpr format s64{64, 0};
constexpr std::array<mapped_type, 7> mapped_types{{
    {"f16", CU_TENSOR_MAP_DATA_TYPE_FLOAT16, f16, 0, 3},
    {"bf16", CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, bf16, 0, 3},
    {"f32", CU_TENSOR_MAP_DATA_TYPE_FLOAT32, f32, 0, 1},
    {"s32", CU_TENSOR_MAP_DATA_TYPE_INT32, s32, 0, 3},
    {"u32", CU_TENSOR_MAP_DATA_TYPE_UINT32, s32, 0, 3},
    {"s64", CU_TENSOR_MAP_DATA_TYPE_INT64, s64, 1, 3},
    {"u64", CU_TENSOR_MAP_DATA_TYPE_UINT64, s64, 0, 3},
}};

CUtensorMap encode(const mapped_type& given, u32* tensor) {
  void* function = nullptr;
  require(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, 0) == cudaSuccess, "a look-up");
  const std::array<cuuint32_t, 2> box{static_cast<u32>(row_words * 32 / given.values.bits), words / row_words};
  const std::array<cuuint64_t, 2> sizes{box[0], box[1]};
  const cuuint64_t pitch = row_words * sizeof(u32);
  const std::array<cuuint32_t, 2> steps{1, 1};
  CUtensorMap map;
  const CUresult result = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function)(
      &map, given.type, 2, tensor, sizes.data(), &pitch, box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
      CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  require(result == CUDA_SUCCESS, given.name);
  return map;
}

// Random values seldom meet in such pairs, so the first of every thread's four words go through all of them.
void pair_extremes(std::span<u32> target, std::span<u32> source, format type) {
  const u64 sign = u64{1} << (type.bits - 1);
  const u64 least_normal = u64{1} << (type.bits - 1 - type.exponent_bits);
  const u64 infinity = sign - least_normal;
  const std::array<u64, 6> extremes{0, 1, least_normal, least_normal + 1, infinity, infinity + (least_normal / 2) + 1};
  const auto set = [&](std::span<u32> to, std::size_t pair, std::size_t nth) {
    const u64 bits = with_one_nan(extremes[nth / 2] | (nth % 2 * sign), type);
    to[4 * pair] = bits;
    to[(4 * pair) + 1] = bits >> 32;
  };
  constexpr std::size_t count = 2 * extremes.size();
  for (std::size_t pair = 0; pair < count * count; ++pair) {
    set(target, pair, pair / count);
    set(source, pair, pair % count);
  }
}

}  // namespace

void record_reductions() {
  const std::span<u32> target = device_words(words);
  const std::span<u32> source = device_words(words);
  const auto run = [&](const std::string& instruction, format type, auto launch) {
    for (const pattern values : {pattern::wide, pattern::special}) {
      const std::string name = instruction + " " + name_of(values);
      generator random(name);
      random.fill(target, type, values);
      random.fill(source, type, values);
      if (values == pattern::special && type.exponent_bits != 0) pair_extremes(target, source, type);
      launch();
      record(name, target);
    }
  };
#define RECORD(number, type, space, instruction, values) \
  run("red." #space "." instruction, type,               \
      [&] { by_threads<<<1, threads>>>(number, std::string(#space) == "shared", target.data(), source.data()); });
  EACH_RED(RECORD)
  for (const mapped_type& each : mapped_types) {
    for (int operation = each.first_operation; operation < each.end_operation; ++operation) {
      run(std::string("tensor ") + operations[operation] + " " + each.name, each.values,
          [&] { by_tma<<<1, 1>>>(encode(each, target.data()), operation, source.data()); });
    }
  }
}

}  // namespace recorder
