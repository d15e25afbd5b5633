// mma, wgmma and the matrix moves, on raw registers: no fragment map is assumed.
#include <array>

#include "recorder.hpp"

namespace recorder {
namespace {

constexpr int lanes = 32;
constexpr int mma_warps = 8;
constexpr int mma_words = 8;  // of each operand, for each lane
constexpr int warpgroup = 128;
constexpr int wgmma_sums = 64;
constexpr int operand_words = 8192;

// clang-format off
// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): PTX types are pasted into macro names
// The registers of A and B, then those of the sums.
#define MMA_FORMS(F) \
  F(m16n8k16, f32, f16, f16, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1,%2,%3}", "") \
  F(m16n8k16, f16, f16, f16, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1}", "") \
  F(m16n8k8, f32, f16, f16, "{%4,%5}, {%8}", "{%0,%1,%2,%3}", "") \
  F(m16n8k8, f16, f16, f16, "{%4,%5}, {%8}", "{%0,%1}", "") \
  F(m16n8k16, f32, bf16, bf16, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1,%2,%3}", "") \
  F(m16n8k8, f32, bf16, bf16, "{%4,%5}, {%8}", "{%0,%1,%2,%3}", "") \
  F(m16n8k8, f32, tf32, tf32, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1,%2,%3}", "") \
  F(m16n8k4, f32, tf32, tf32, "{%4,%5}, {%8}", "{%0,%1,%2,%3}", "") \
  F(m16n8k32, f32, e4m3, e4m3, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1,%2,%3}", "") \
  F(m16n8k32, f32, e4m3, e5m2, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1,%2,%3}", "") \
  F(m16n8k32, f32, e5m2, e4m3, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1,%2,%3}", "") \
  F(m16n8k32, f32, e5m2, e5m2, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1,%2,%3}", "") \
  F(m16n8k32, s32, s8, s8, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1,%2,%3}", "") \
  F(m16n8k32, s32, s8, u8, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1,%2,%3}", "") \
  F(m16n8k32, s32, u8, s8, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1,%2,%3}", "") \
  F(m16n8k32, s32, u8, u8, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1,%2,%3}", "") \
  F(m16n8k16, s32, s8, s8, "{%4,%5}, {%8}", "{%0,%1,%2,%3}", ".satfinite") \
  F(m8n8k16, s32, s8, u8, "{%4}, {%8}", "{%0,%1}", "") \
  F(m8n8k4, f64, f64, f64, "{%4}, {%8}", "{%0,%1}", "") \
  F(m16n8k4, f64, f64, f64, "{%4,%5}, {%8}", "{%0,%1,%2,%3}", "") \
  F(m16n8k8, f64, f64, f64, "{%4,%5,%6,%7}, {%8,%9}", "{%0,%1,%2,%3}", "")

#define FIRST_32 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26," \
                 "%27,%28,%29,%30,%31"
#define ALL_64 FIRST_32 ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53," \
               "%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define EIGHT(c, i) "+r"((c)[(i)]), "+r"((c)[(i) + 1]), "+r"((c)[(i) + 2]), "+r"((c)[(i) + 3]), \
                    "+r"((c)[(i) + 4]), "+r"((c)[(i) + 5]), "+r"((c)[(i) + 6]), "+r"((c)[(i) + 7])

// A variant's name, the sums, then A, B, scale-d, the signs and the transposes.
#define WGMMA_FORMS(F) \
  F(k16, f32, f16, f16, "", ALL_64, "%64, %65, 1, 1, 1, 0, 0") \
  F(k16, f16, f16, f16, "", FIRST_32, "%64, %65, 1, 1, 1, 0, 0") \
  F(k16, f32, bf16, bf16, "", ALL_64, "%64, %65, 1, 1, 1, 0, 0") \
  F(k8, f32, tf32, tf32, "", ALL_64, "%64, %65, 1, 1, 1") \
  F(k32, f32, e4m3, e4m3, "", ALL_64, "%64, %65, 1, 1, 1") \
  F(k32, f32, e4m3, e5m2, "", ALL_64, "%64, %65, 1, 1, 1") \
  F(k32, f32, e5m2, e4m3, "", ALL_64, "%64, %65, 1, 1, 1") \
  F(k32, f32, e5m2, e5m2, "", ALL_64, "%64, %65, 1, 1, 1") \
  F(k32, s32, s8, s8, "", ALL_64, "%64, %65, 1") \
  F(k32, s32, s8, u8, "", ALL_64, "%64, %65, 1") \
  F(k32, s32, u8, s8, "", ALL_64, "%64, %65, 1") \
  F(k32, s32, u8, u8, "", ALL_64, "%64, %65, 1") \
  F(k16, f32, f16, f16, " fresh, -A", ALL_64, "%64, %65, 0, -1, 1, 0, 0") \
  F(k16, f32, f16, f16, " transposed A", ALL_64, "%64, %65, 1, 1, 1, 1, 0") \
  F(k16, f32, f16, f16, " transposed B", ALL_64, "%64, %65, 1, 1, 1, 0, 1") \
  F(k16, f32, bf16, bf16, " A in registers, transposed -B", ALL_64, "{%66,%67,%68,%69}, %65, 1, 1, -1, 1") \
  F(k8, f32, tf32, tf32, " A in registers", ALL_64, "{%66,%67,%68,%69}, %65, 1, 1, 1") \
  F(k32, s32, s8, s8, " A in registers", ALL_64, "{%66,%67,%68,%69}, %65, 1")

#define MMA_NAME(shape, d, a, b, mode) "mma.sync.aligned." #shape ".row.col" mode "." #d "." #a "." #b "." #d
#define MMA_WITH(Word, constraint, text) { \
    auto* s = reinterpret_cast<Word*>(c); \
    const auto* x = reinterpret_cast<const Word*>(a); \
    const auto* y = reinterpret_cast<const Word*>(b); \
    asm volatile(text : "+" constraint(s[0]), "+" constraint(s[1]), "+" constraint(s[2]), "+" constraint(s[3]) \
                 : constraint(x[0]), constraint(x[1]), constraint(x[2]), constraint(x[3]), constraint(y[0]), \
                   constraint(y[1])); \
  }
#define MMA_f64(text) MMA_WITH(u64, "l", text)
#define MMA_f32(text) MMA_WITH(u32, "r", text)
#define MMA_f16 MMA_f32
#define MMA_s32 MMA_f32
#define RUN_MMA(shape, d, a, b, inputs, sums, mode) \
  if (form-- == 0) MMA_##d(MMA_NAME(shape, d, a, b, mode) " " sums ", " inputs ", " sums ";")
#define DESCRIBE_MMA(shape, d, a, b, inputs, sums, mode) {MMA_NAME(shape, d, a, b, mode), a, b, d},

#define WGMMA_NAME(k, d, a, b) "wgmma.mma_async.sync.aligned.m64n128" #k "." #d "." #a "." #b
#define RUN_WGMMA(k, d, a_type, b_type, variant, sums, rest) \
  if (form-- == 0) \
    asm volatile("wgmma.fence.sync.aligned; " WGMMA_NAME(k, d, a_type, b_type) " {" sums "}, " rest ";" \
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" \
                 : EIGHT(s, 0), EIGHT(s, 8), EIGHT(s, 16), EIGHT(s, 24), EIGHT(s, 32), EIGHT(s, 40), EIGHT(s, 48), \
                   EIGHT(s, 56) \
                 : "l"(a_descriptor), "l"(b_descriptor), "r"(own[0]), "r"(own[1]), "r"(own[2]), "r"(own[3]) : "memory");
#define DESCRIBE_WGMMA(k, d, a, b, variant, sums, rest) {WGMMA_NAME(k, d, a, b) variant, a, b, d},

#define MOVE_FORMS(F) \
  F("ldmatrix.sync.aligned.m8n8.x1.shared.b16", "{%0}, [%4]") \
  F("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16", "{%0,%1}, [%4]") \
  F("ldmatrix.sync.aligned.m8n8.x4.shared.b16", "{%0,%1,%2,%3}, [%4]") \
  F("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16", "{%0,%1,%2,%3}, [%4]") \
  F("stmatrix.sync.aligned.m8n8.x2.shared.b16", "[%4], {%0,%1}") \
  F("stmatrix.sync.aligned.m8n8.x4.shared.b16", "[%4], {%0,%1,%2,%3}") \
  F("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16", "[%4], {%0,%1,%2,%3}") \
  F("movmatrix.sync.aligned.m8n8.trans.b16", "%0, %1")
#define RUN_MOVE(name, operands) \
  if (form-- == 0) asm volatile(name " " operands ";" : "+r"(r.x), "+r"(r.y), "+r"(r.z), "+r"(r.w) : "r"(row) : "memory");
#define DESCRIBE_MOVE(name, operands) name,
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)
// clang-format on

struct product {
  const char* name;
  format a, b, sum;
};

__global__ void run_mma(int form, const u32* a, const u32* b, u32* c) {
  a += threadIdx.x * mma_words;
  b += threadIdx.x * mma_words;
  c += threadIdx.x * mma_words;
  MMA_FORMS(RUN_MMA)
}

// The descriptors' addresses are relative to each operand's copy in shared memory.
__global__ void run_wgmma(int form, const u32* a, const u32* b, u32* c, u64 descriptor) {
  extern __shared__ __align__(1024) u32 shared[];
  for (int i = threadIdx.x; i < operand_words; i += warpgroup) {
    shared[i] = a[i];
    shared[operand_words + i] = b[i];
  }
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const u64 a_descriptor = descriptor + (__cvta_generic_to_shared(shared) / 16);
  const u64 b_descriptor = a_descriptor + (operand_words / 4);
  const u32* own = a + (4 * threadIdx.x);
  u32* s = c + (threadIdx.x * wgmma_sums);
  WGMMA_FORMS(RUN_WGMMA)
}

__global__ void run_move(int form, uint4* words) {
  __shared__ uint4 rows[lanes];
  rows[threadIdx.x] = words[lanes + threadIdx.x];
  uint4 r = words[threadIdx.x];
  const u32 row = __cvta_generic_to_shared(&rows[threadIdx.x * 5 % lanes]);
  __syncwarp();
  MOVE_FORMS(RUN_MOVE)
  __syncwarp();
  words[threadIdx.x] = r;
  words[lanes + threadIdx.x] = rows[threadIdx.x];
}

struct operands {
  std::span<u32> a, b, c;

  void fill(const std::string& name, const product& form, pattern values) const {
    generator random(name);
    random.fill(a, form.a, values);
    random.fill(b, form.b, values);
    random.fill(c, form.sum, values);
  }
};

void record_mma() {
  constexpr int words = mma_warps * lanes * mma_words;
  const operands given{device_words(words), device_words(words), device_words(words)};
  int index = 0;
  for (const product& form : std::initializer_list<product>{MMA_FORMS(DESCRIBE_MMA)}) {
    for (const pattern values : patterns_for(form.a)) {
      const std::string name = std::string(form.name) + " " + name_of(values);
      given.fill(name, form, values);
      run_mma<<<1, mma_warps * lanes>>>(index, given.a.data(), given.b.data(), given.c.data());
      record(name, given.c);
    }
    ++index;
  }
}

struct shared_layout {
  const char* name;
  u64 mode, start, leading, stride;

  u64 descriptor() const { return (mode << 62) | (stride / 16 << 32) | (leading / 16 << 16) | (start / 16); }
};

void record_wgmma() {
  constexpr std::array<shared_layout, 6> layouts{{{"128B", 1, 0, 4096, 1024},
                                                  {"128B from 96", 1, 96, 2048, 1024},
                                                  {"64B", 2, 0, 2048, 512},
                                                  {"64B from 32", 2, 32, 512, 1536},
                                                  {"32B", 3, 0, 768, 256},
                                                  {"unswizzled", 0, 16, 128, 384}}};
  constexpr int bytes = 2 * operand_words * sizeof(u32);
  require(cudaFuncSetAttribute(run_wgmma, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes) == cudaSuccess, "opt-in");
  const operands given{device_words(operand_words), device_words(operand_words), device_words(warpgroup * wgmma_sums)};
  int index = 0;
  for (const product& form : std::initializer_list<product>{WGMMA_FORMS(DESCRIBE_WGMMA)}) {
    const auto run = [&](pattern values, const shared_layout& layout) {
      const std::string name = std::string(form.name) + " " + layout.name + " " + name_of(values);
      given.fill(name, form, values);
      run_wgmma<<<1, warpgroup, bytes>>>(index, given.a.data(), given.b.data(), given.c.data(), layout.descriptor());
      record(name, given.c);
    };
    const std::string_view name = form.name;
    if (name.find(' ') == std::string_view::npos) {
      for (const pattern values : patterns_for(form.a)) run(values, layouts[0]);
    } else {
      for (const shared_layout& layout : layouts) {
        // A start inside a line only moves along k.
        if (layout.mode == 0 || layout.start == 0 || name.find("transposed") == std::string_view::npos) {
          run(patterns_for(form.a)[0], layout);
        }
      }
    }
    ++index;
  }
}

void record_moves() {
  const std::span<u32> words = device_words(8 * lanes);
  int index = 0;
  for (const char* name : {MOVE_FORMS(DESCRIBE_MOVE)}) {
    generator(name).fill(words, f16, pattern::wide);
    run_move<<<1, lanes>>>(index++, reinterpret_cast<uint4*>(words.data()));
    record(name, words);
  }
}

}  // namespace

void record_matrix_instructions() {
  record_mma();
  record_moves();
  record_wgmma();
}

}  // namespace recorder
