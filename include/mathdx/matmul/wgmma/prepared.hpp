// acc += A B by WGMMA, where threads prepare A in registers: for complex values, and for tf32x3.
#pragma once

#include <mathdx/matmul/wgmma/multiply.hpp>

namespace mathdx::detail {

// WGMMA takes a complex B as a real one with twice the k. Against its (real, imaginary), A's (real, -imaginary) give
// the real part of the product, and (imaginary, real) the other. This says how the bytes of A's values make such a
// register.
struct part_recipe {
  unsigned selector = 0;  // of __byte_perm
  unsigned flipped = 0;   // the bits that negate. Of an integer x that leaves -x - 1

  // For `part` of the product. The register's first value meets part `first` of B.
  template <class A, class B>
  static constexpr part_recipe of(int part, int first) {
    constexpr int bytes = bytes_of(A::kind.part);
    constexpr int of_b = B::kind.complex ? 2 : 1;
    part_recipe made;
    for (int slot = 0; slot < 4 / bytes; ++slot) {
      const int b_part = (first + slot) % of_b;
      const int a_part = A::kind.complex ? part ^ b_part : 0;
      const int source = slot / of_b * A::kind.bytes() + a_part * bytes;
      for (int i = 0; i < bytes; ++i) made.selector |= (source + i) << 4 * (slot * bytes + i);
      const int signs = a_part * b_part + (A::owes_conjugate ? a_part : 0) + (B::is_conjugated ? b_part : 0);
      const unsigned sign = is_floating(A::kind.part) ? 1U << (8 * bytes - 1) : 0xff;
      if (signs % 2 != 0) made.flipped |= sign << 8 * slot * bytes;
    }
    return made;
  }
};

// A thread's registers of A for one instruction.
struct prepared_step {
  unsigned words[4];
};

template <math_plan Math, class A, class B>
class prepared_product {
 public:
  MATHDX_DEVICE prepared_product(const A& a, const B& b, unsigned lane) : a_(a), b_(b), lane_(lane) {}

  // Returns when the operands have been read. `warp` is the rank of the warp's first thread.
  template <class Accumulated>
  MATHDX_DEVICE void add_to(Accumulated* acc, unsigned warp) const {
    const position first = tiling(Math.tiles).warp_origin(warp);
    const place at{first.row + static_cast<int>(lane_ / 4), matrix_descriptor<B>(b_, first.col)};
    MATHDX_UNROLL
    for (int block = 0; block < Math.tiles.rows.blocks; ++block) {
      if constexpr (Math.promote) {
        MATHDX_UNROLL
        for (int step = 0; step < steps; step += steps_together) {
          add_promoted<0>(acc + block * per_block, at, block, step);
          if constexpr (parts == 2) add_promoted<1>(acc + block * per_block, at, block, step);
        }
      } else {
        add_directly(acc + block * per_block, at, block);
      }
    }
  }

 private:
  using real = real_type<instructions[Math.wgmma].sum>;
  static constexpr int parts = Math.accumulator.complex ? 2 : 1;
  static constexpr int step_k = instructions[Math.wgmma].k / (B::kind.complex ? 2 : 1);
  static constexpr int steps = wgmma_k_end<Math> / step_k;
  static constexpr int steps_together = 4;
  static constexpr int per_block = 4 * Math.tiles.cols.blocks;
  // Neighbouring lanes read one value, for the two parts of B.
  static constexpr bool shares_values = step_k == 4;

  struct place {
    int row;
    matrix_descriptor<B> of_b;
  };

  template <int Part>
  MATHDX_DEVICE prepared_step prepare(const place& at, int block, int step) const {
    constexpr int count = greater(step_k / 8, 1);
    constexpr part_recipe even = part_recipe::of<A, B>(Part, 0);
    constexpr part_recipe odd = part_recipe::of<A, B>(Part, shares_values ? 1 : 0);
    const bool is_odd = shares_values && lane_ % 2 != 0;
    const auto own_k = static_cast<int>(shares_values ? lane_ % 4 / 2 : lane_ % 4 * count);
    prepared_step made;
    MATHDX_UNROLL
    for (int i = 0; i < 4; ++i) {
      const auto values = a_.template read<count, true>(
          {at.row, own_k}, {block * Math.tiles.rows.block_stride + i % 2 * 8, step * step_k + i / 2 * (step_k / 2)});
      const auto source = same_bits<run<format{u32}, sizeof(values) / 4>>(values);
      const unsigned low = source.values[0].parts[0];
      const unsigned high = source.values[sizeof(values) / 4 - 1].parts[0];
      made.words[i] = (is_odd ? picked<odd.selector>(low, high) : picked<even.selector>(low, high)) ^
                      (is_odd ? odd.flipped : even.flipped);
    }
    return made;
  }

  template <unsigned Selector>
  static MATHDX_DEVICE unsigned picked(unsigned low, unsigned high) {
    return Selector == 0x3210 ? low : Selector == 0x7654 ? high : __byte_perm(low, high, Selector);
  }

  static MATHDX_DEVICE void issue(real* sums, const prepared_step& a, std::uint64_t b, bool adds) {
    ptx::wgmma_from_registers<Math.wgmma, Math.wgmma_n, !B::k_major>(sums, a.words, b, adds);
  }

  template <int Part>
  static constexpr bool needs_correction = !is_floating(A::kind.part) && part_recipe::of<A, B>(Part, 0).flipped != 0;

  // Ones, which add what the complements of integers left out. As all of A, they must be ready before the fence.
  template <int Part>
  static MATHDX_DEVICE prepared_step correction() {
    unsigned word = 0;
    if constexpr (needs_correction<Part>) {
      constexpr unsigned flipped = part_recipe::of<A, B>(Part, 0).flipped;
      word = opaque_ones() & flipped & 0x01010101;
      ptx::pin(word);
    }
    return {{word, word, word, word}};
  }

  // LLVM keeps two integers in one 64-bit value, and so in neighbouring registers, unless one is read as a float.
  static MATHDX_DEVICE real apart(real part) {
    auto opaque = __builtin_bit_cast(float, part);
    ptx::pin(opaque);
    return __builtin_bit_cast(real, opaque);
  }

  // Only complex products do without partial results.
  template <class Accumulated>
  MATHDX_DEVICE void add_directly(Accumulated* acc, const place& at, int block) const {
    real real_parts[per_block];
    real imaginary_parts[per_block];
    MATHDX_UNROLL
    for (int i = 0; i < per_block; ++i) {
      real_parts[i] = apart(acc[i].real());
      imaginary_parts[i] = apart(acc[i].imag());
    }
    pin_values(real_parts);
    pin_values(imaginary_parts);
    const prepared_step corrections[] = {correction<0>(), correction<1>()};
    MATHDX_UNROLL
    for (int step = 0; step < steps; ++step) {
      if (step >= steps_together) ptx::wgmma_wait<steps_together - 1>();
      prepared_step for_real = prepare<0>(at, block, step);
      prepared_step for_imaginary = prepare<1>(at, block, step);
      pin_values(for_real.words);
      pin_values(for_imaginary.words);
      const std::uint64_t from_b = at.of_b.at(0, step * step_k);
      ptx::wgmma_fence();
      issue(real_parts, for_real, from_b, true);
      issue(imaginary_parts, for_imaginary, from_b, true);
      if constexpr (needs_correction<0>) issue(real_parts, corrections[0], from_b, true);
      if constexpr (needs_correction<1>) issue(imaginary_parts, corrections[1], from_b, true);
      ptx::wgmma_commit();
    }
    ptx::wgmma_wait<0>();
    renew_values(real_parts);
    renew_values(imaginary_parts);
    MATHDX_UNROLL
    for (int i = 0; i < per_block; ++i) acc[i] = {real_parts[i], imaginary_parts[i]};
  }

  template <int Count>
  static MATHDX_DEVICE void finish(float (&partial)[Count]) {
    ptx::wgmma_commit();
    ptx::wgmma_wait<0>();
    renew_values(partial);
  }

  static MATHDX_DEVICE void split(prepared_step& high, prepared_step& low) {
    MATHDX_UNROLL
    for (int i = 0; i < 4; ++i) {
      const tf32_halves halves = halves_of(high.words[i]);
      high.words[i] = halves.high;
      low.words[i] = halves.low;
    }
    pin_values(low.words);
  }

  // Tensor cores truncate their sums, so those are short. The two small terms of tf32x3 come first, in their own scale.
  template <int Part, class Accumulated>
  MATHDX_DEVICE void add_promoted(Accumulated* acc, const place& at, int block, int first) const {
    constexpr int piece = Math.wgmma_n / 2;
    prepared_step high[steps_together];
    prepared_step low[steps_together];
    MATHDX_UNROLL
    for (int index = 0; index < per_block; index += piece) {
      const auto from_b = [&](int i, int further = 0)
                              MATHDX_LAMBDA { return at.of_b.at(2 * index, (first + i) * step_k + further); };
      float partial[piece]{};
      pin_values(partial);
      MATHDX_UNROLL
      for (int i = 0; i < steps_together; ++i) {
        if (first + i >= steps) continue;
        if (index == 0) {
          high[i] = prepare<Part>(at, block, first + i);
          if constexpr (Math.splits) split(high[i], low[i]);
          pin_values(high[i].words);
        }
        ptx::wgmma_fence();
        issue(partial, Math.splits ? low[i] : high[i], from_b(i), i > 0);
        if constexpr (Math.splits) issue(partial, high[i], from_b(i, step_k / 2), true);
      }
      finish(partial);
      if constexpr (Math.splits) {
        MATHDX_UNROLL
        for (int i = 0; i < piece; ++i) partial[i] = made_finite(partial[i]) / low_half_scale;
        pin_values(partial);
        ptx::wgmma_fence();
        MATHDX_UNROLL
        for (int i = 0; i < steps_together; ++i) {
          if (first + i < steps) issue(partial, high[i], from_b(i), true);
        }
        finish(partial);
      }
      MATHDX_UNROLL
      for (int i = 0; i < piece; ++i) {
        Accumulated& sum = acc[index + i];
        if constexpr (parts == 1) {
          sum += partial[i];
        } else {
          Part == 0 ? sum.real(sum.real() + partial[i]) : sum.imag(sum.imag() + partial[i]);
        }
      }
    }
  }

  const A& a_;
  const B& b_;
  unsigned lane_;
};

}  // namespace mathdx::detail
