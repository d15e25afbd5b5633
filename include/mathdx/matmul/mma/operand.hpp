// Loads the registers that mma.sync takes: by ldmatrix where the layout allows, and else value by value.
#pragma once

#include <mathdx/matmul/mma/loading.hpp>

namespace mathdx::detail {

// One step along k of one or two groups of eight rows, with real and imaginary parts apart.
template <int Row, format Kind>
struct mma_registers {
  using word = operand_word<Kind.part>;
  static constexpr int parts = Kind.complex ? 2 : 1;
  static constexpr int along_k = registers_along_k(instructions[Row]);
  word at[parts][2][along_k];
};

// Where a warp's groups of rows start. `further` and `within` are constants, and `k` is a multiple of the order's span.
struct mma_place {
  int row, further;
  int k, within;
  unsigned lane;
};

// Undoes a skew.
template <bool KMajor, int Groups, class Registers>
MATHDX_DEVICE void exchange_skewed(Registers& out, unsigned lane) {
  const bool is_skewed = is_skewed_lane(KMajor, lane);
  MATHDX_UNROLL
  for (int i = 0; i < out.parts * (KMajor ? Groups : out.along_k); ++i) {
    auto& part = out.at[i % out.parts];
    auto& first = KMajor ? part[i / out.parts][0] : part[0][i / out.parts];
    auto& second = KMajor ? part[i / out.parts][out.along_k - 1] : part[1][i / out.parts];
    const auto x = first;
    const auto y = second;
    first = is_skewed ? y : x;
    second = is_skewed ? x : y;
  }
}

// The matrices come in the order in which the instruction takes its registers, which differs between A and B.
// With `Half`, k ends in the middle of the step, and the rest is zeros. No warp starts after row `LastRow`.
template <int Row, int Groups, bool IsA, int LastRow, bool Half, bool Skews, class Operand>
MATHDX_DEVICE auto load_by_ldmatrix(const Operand& from, mma_place at) {
  mma_registers<Row, Operand::kind> out{};
  constexpr int along_k = Half ? 1 : out.along_k;
  constexpr int bytes = Operand::kind.bytes();
  constexpr bool k_major = Operand::k_major;
  const auto group_of = [](int matrix) { return IsA ? matrix % Groups : matrix / along_k; };
  const auto register_of = [](int matrix) { return IsA ? matrix / Groups : matrix % along_k; };
  const int own = static_cast<int>(at.lane / 8 % (Groups * along_k));
  const int within = static_cast<int>(at.lane % 8);
  const int flip = Skews && (within & (k_major ? 1 : 4)) != 0 ? 1 : 0;
  const bool overhangs = LastRow + at.further + 8 * Groups > Operand::rows;
  const int row = at.row + 8 * (group_of(own) ^ (k_major ? 0 : flip)) + (k_major ? within : 0);
  position first{overhangs ? lesser(row + at.further, Operand::rows - (k_major ? 1 : 8)) : row,
                 max_vector_bytes / bytes * (register_of(own) ^ (k_major ? flip : 0)) + (k_major ? 0 : within)};
  const position further{overhangs ? 0 : at.further, at.k + at.within};
  const position skipped = Operand::whole_periods(further);
  first = {first.row + (further.row - skipped.row), first.col + (further.col - skipped.col)};

  unsigned words[Groups * along_k];
  const auto offset = static_cast<unsigned>(from.t.layout()(first.row, first.col)) * bytes;
  const auto distance = static_cast<unsigned>(from.t.layout().distance(skipped.row, skipped.col)) * bytes;
  ptx::ldmatrix<Groups * along_k, !k_major>(words, shared_address(from.t.data()) + offset + distance);
  MATHDX_UNROLL
  for (int i = 0; i < Groups * along_k; ++i) out.at[0][group_of(i)][register_of(i)] = words[i];
  if constexpr (Skews) exchange_skewed<k_major, Groups>(out, at.lane);
  return out;
}

// Calls take(group, register, own, further) on each `Length` registers that the caller holds.
template <int Row, int Groups, int LastRow, mma_loading Loading, bool Skews, int Length, class Operand, class Take>
MATHDX_DEVICE void for_each_register(mma_place at, Take take) {
  constexpr int along_k = registers_along_k(instructions[Row]);
  constexpr int count = values_per_register(Operand::kind.part);
  const int flip = Skews && is_skewed_lane(Operand::k_major, at.lane) ? 1 : 0;
  const auto in_quad = static_cast<int>(at.lane % 4);
  MATHDX_UNROLL
  for (int i = 0; i < Groups * along_k; i += Length) {
    const int group = i / along_k;
    const int nth = i % along_k;
    constexpr bool skews_rows = Skews && !Operand::k_major;
    const int first = at.row + static_cast<int>(at.lane / 4) + (skews_rows ? 8 * (group ^ flip) : 0);
    const int distance = at.further + (skews_rows ? 0 : 8 * group);
    // Values beyond the tile are dropped, so any row will do for them.
    const bool overhangs = LastRow + distance + (skews_rows ? 16 : 8) > Operand::rows;
    constexpr k_order order = Loading.order;
    const int quad = at.within / (4 * count);
    constexpr bool is_own = !order.is_additive() || (Skews && Operand::k_major);
    const int own_k = order.at(is_own ? quad + (nth ^ (Operand::k_major ? flip : 0)) : 0, in_quad);
    take(group, nth, position{overhangs ? lesser(first + distance, Operand::rows - 1) : first, count * own_k},
         position{overhangs ? 0 : distance, at.k + (is_own ? 0 : count * order.at(quad + nth, 0))});
  }
}

template <int Row, int Groups, int LastRow, mma_loading Loading, bool Skews, class Operand>
MATHDX_DEVICE auto load_by_value(const Operand& from, mma_place at) {
  constexpr format kind = Operand::kind;
  constexpr int count = values_per_register(kind.part);
  mma_registers<Row, kind> out;
  constexpr bool is_whole = Loading.mode < mma_loads::half;
  constexpr int length = is_whole && count == 1 && !may_use_ldmatrix<Operand>()
                             ? wanted_run<Operand>(out.along_k, Loading.order, Skews)
                             : 1;
  for_each_register<Row, Groups, LastRow, Loading, Skews, length, Operand>(
      at, [&](int group, int nth, position own, position further) MATHDX_LAMBDA {
        run<kind, length * count> read{};
        if constexpr (is_whole) {
          read = from.template read<length * count, true>(own, further);
        } else {
          MATHDX_UNROLL
          for (int j = 0; j < count; ++j) {
            if (own.col < Operand::tensor_type::cols - further.col - j)
              read.values[j] = from.template read<1, true>(own, {further.row, further.col + j}).values[0];
          }
        }
        MATHDX_UNROLL
        for (int i = 0; i < length * out.parts; ++i) {
          bits<bytes_of(kind.part)> packed[count];
          MATHDX_UNROLL
          for (int j = 0; j < count; ++j) packed[j] = read.values[i / out.parts * count + j].parts[i % out.parts];
          out.at[i % out.parts][group][nth + i / out.parts] = same_bits<typename decltype(out)::word>(packed);
        }
      });
  if constexpr (Skews) exchange_skewed<Operand::k_major, Groups>(out, at.lane);
  return out;
}

template <int Row, class Operand>
MATHDX_DEVICE auto load_from_registers(const Operand& from, int block, int k) {
  mma_registers<Row, Operand::kind> out;
  MATHDX_UNROLL
  for (int i = 0; i < 2 * out.along_k; ++i)
    out.at[0][i % 2][i / 2] = from.words[block][k / from.step][k % from.step / (from.step / 4) + i];
  return out;
}

// Of tf32x3.
template <class Registers>
struct split_registers {
  Registers high, low;
};

template <int Groups, class Registers>
MATHDX_DEVICE split_registers<Registers> split(const Registers& whole) {
  split_registers<Registers> out;
  MATHDX_UNROLL
  for (int i = 0; i < whole.parts * Groups * whole.along_k; ++i) {
    const int part = i % whole.parts;
    const int group = i / whole.parts % Groups;
    const int nth = i / whole.parts / Groups;
    const tf32_halves halves = halves_of(whole.at[part][group][nth]);
    out.high.at[part][group][nth] = halves.high;
    out.low.at[part][group][nth] = halves.low;
  }
  return out;
}

// From a stage, which is never partial.
template <int Row, int Groups, int LastRow, mma_loading Loading, class Operand>
MATHDX_DEVICE auto load_halves(const Operand& from, mma_place at) {
  split_registers<mma_registers<Row, Operand::kind>> out;
  for_each_register<Row, Groups, LastRow, Loading, false, 1, Operand>(
      at, [&](int group, int nth, position own, position further) MATHDX_LAMBDA {
        const auto stage = from.moved(own, further);
        MATHDX_UNROLL
        for (int part = 0; part < out.high.parts; ++part) {
          const tf32_halves halves = read_halves(stage, own.row, own.col, part);
          const std::uint32_t sign = part == 1 && Operand::is_conjugated ? ~float_magnitude : 0;
          out.high.at[part][group][nth] = halves.high ^ sign;
          out.low.at[part][group][nth] = halves.low ^ sign;
        }
      });
  return out;
}

// `Groups` groups of eight rows of A, or of columns of B, as the instruction of `Row` takes them.
template <math_plan Math, int Row, mma_loading Loading, int Groups, bool IsA, class Operand>
MATHDX_DEVICE auto load_rows(const Operand& from, mma_place at) {
  constexpr axis along = IsA ? Math.tiles.rows : Math.tiles.cols;
  constexpr int last_row = (along.warps - 1) * along.warp_stride;
  if constexpr (Operand::is_split) {
    return load_halves<Row, Groups, last_row, Loading>(from, at);
  } else {
    const auto whole = [&]() MATHDX_LAMBDA {
      if constexpr (Operand::in_registers) {
        return load_from_registers<Row>(from, at.further / along.block_stride, at.k + at.within);
      } else {
        constexpr bool skews = (IsA ? Loading.skews.a : Loading.skews.b) && (Operand::k_major || Groups == 2);
        constexpr bool is_half = Loading.mode == mma_loads::half;
        if constexpr ((Loading.mode == mma_loads::fastest || is_half) && may_use_ldmatrix<Operand>()) {
          return load_by_ldmatrix<Row, Groups, IsA, last_row, is_half, skews>(from, at);
        } else {
          return load_by_value<Row, Groups, last_row, Loading, skews>(from, at);
        }
      }
    }();
    if constexpr (Math.splits) {
      return split<Groups>(whole);
    } else {
      return whole;
    }
  }
}

}  // namespace mathdx::detail
