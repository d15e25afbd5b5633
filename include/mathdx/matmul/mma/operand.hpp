// Loads the registers that mma.sync takes: by ldmatrix where the layout allows, and else value by value.
#pragma once

#include <mathdx/matmul/operand.hpp>

namespace mathdx::detail {

// One step along k of one or two groups of eight rows, with real and imaginary parts apart.
template <int Row, format Kind>
struct mma_registers {
  using word = std::conditional_t<Kind.part == f64, double, unsigned>;
  static constexpr int along_k = registers_along_k(instructions[Row]);
  word at[Kind.complex ? 2 : 1][2][along_k];
};

template <class Operand>
constexpr bool may_use_ldmatrix() {
  if constexpr (Operand::in_registers) {
    return false;
  } else {
    constexpr int bytes = Operand::kind.bytes();
    return Operand::verbatim && bytes <= 4 && Operand::layout::may_have_runs(max_vector_bytes / bytes) &&
           !Operand::layout::global && (Operand::k_major || (bytes == 2 && Operand::rows % 8 == 0));
  }
}

template <class Operand>
MATHDX_DEVICE bool allows_ldmatrix(const Operand& from) {
  if constexpr (may_use_ldmatrix<Operand>()) {
    return Operand::layout::swizzled ||
           (__isShared(from.t.data()) && has_runs<max_vector_bytes / Operand::kind.bytes()>(from.t));
  }
  return true;
}

// The matrices come in the order in which the instruction takes its registers, which differs between A and B.
// With `Half`, k ends in the middle of the step, and the rest is zeros.
template <int Row, int Groups, bool IsA, bool Overhangs, bool Half, class Operand>
MATHDX_DEVICE auto load_by_ldmatrix(const Operand& from, int row, int further, int k, unsigned lane) {
  mma_registers<Row, Operand::kind> out{};
  constexpr int along_k = Half ? 1 : out.along_k;
  constexpr int bytes = Operand::kind.bytes();
  const auto group_of = [](int matrix) { return IsA ? matrix % Groups : matrix / along_k; };
  const auto register_of = [](int matrix) { return IsA ? matrix / Groups : matrix % along_k; };

  const int own = static_cast<int>(lane / 8 % (Groups * along_k));
  const int within = static_cast<int>(lane % 8);
  const int skipped = Overhangs ? 0 : Operand::whole_periods(further);
  row += further - skipped + 8 * group_of(own) + (Operand::k_major ? within : 0);
  k += max_vector_bytes / bytes * register_of(own) + (Operand::k_major ? 0 : within);
  if (Overhangs) row = lesser(row, Operand::rows - (Operand::k_major ? 1 : 8));

  unsigned words[Groups * along_k];
  const auto offset = static_cast<unsigned>(from.t.layout()(row, k)) * bytes;
  const auto distance = static_cast<unsigned>(from.t.layout().distance(skipped, 0)) * bytes;
  ptx::ldmatrix<Groups * along_k, !Operand::k_major>(words, shared_address(from.t.data()) + offset + distance);
  MATHDX_UNROLL
  for (int i = 0; i < Groups * along_k; ++i) out.at[0][group_of(i)][register_of(i)] = words[i];
  return out;
}

// A sum may take k in any order that A and B share. In swizzled tiles of 8- or 16-byte values, four lanes that read
// neighbouring k meet in the banks, so within each 128 bytes they take these instead. `quad` counts k in fours.
template <int Bytes>
constexpr int spread_k(int quad, int lane) {
  if constexpr (Bytes == 8) {
    return quad / 4 * 16 + ((lane % 2 * 3 + lane / 2 * 12) ^ (quad % 2 + quad / 2 % 2 * 4));
  } else {
    return quad / 2 * 8 + 2 * lane + quad % 2;
  }
}

template <class A, class B>
constexpr bool spreads_k(int k) {
  if constexpr (A::in_registers) {
    return false;
  } else {
    const int bytes = A::kind.bytes();
    return bytes_of(A::kind.part) >= 4 && bytes >= 8 && k * bytes % 128 == 0 && A::layout::swizzled &&
           B::layout::swizzled;
  }
}

// A `half` or `partial` step runs past the end of k, where it takes zeros.
enum class mma_loads : std::uint8_t { fastest, by_value, spread, half, partial };

template <int Row, int Groups, bool Overhangs, mma_loads Loads, class Operand>
MATHDX_DEVICE auto load_by_value(const Operand& from, int row, int further, int k, unsigned lane) {
  constexpr format kind = Operand::kind;
  constexpr int count = values_per_register(kind.part);
  mma_registers<Row, kind> out;
  MATHDX_UNROLL
  for (int i = 0; i < Groups * out.along_k; ++i) {
    const int first = row + static_cast<int>(lane / 4);
    const int distance = further + 8 * (i / out.along_k);
    const int own_row = Overhangs ? lesser(first + distance, Operand::rows - 1) : first;
    const int own_further = Overhangs ? 0 : distance;
    const auto in_quad = static_cast<int>(lane % 4);
    const int own_k = Loads == mma_loads::spread ? spread_k<kind.bytes()>(k / 4 + i % out.along_k, in_quad)
                                                 : k + count * (4 * (i % out.along_k) + in_quad);
    run<kind, count> read{};
    if constexpr (Loads >= mma_loads::half) {
      MATHDX_UNROLL
      for (int j = 0; j < count; ++j) {
        if (own_k + j >= Operand::tensor_type::cols) continue;
        read.values[j] = from.template read<1, true>(own_row, own_k + j, own_further).values[0];
      }
    } else {
      read = from.template read<count, true>(own_row, own_k, own_further);
    }
    MATHDX_UNROLL
    for (int part = 0; part < (kind.complex ? 2 : 1); ++part) {
      bits<bytes_of(kind.part)> packed[count];
      MATHDX_UNROLL
      for (int j = 0; j < count; ++j) packed[j] = read.values[j].parts[part];
      out.at[part][i / out.along_k][i % out.along_k] = same_bits<typename decltype(out)::word>(packed);
    }
  }
  return out;
}

template <int Row, class Operand>
MATHDX_DEVICE auto load_from_registers(const Operand& from, int block, int k) {
  mma_registers<Row, Operand::kind> out;
  MATHDX_UNROLL
  for (int i = 0; i < 2 * out.along_k; ++i) out.at[0][i % 2][i / 2] = from.words[block][k / 16][k % 16 / 4 + i];
  return out;
}

}  // namespace mathdx::detail
