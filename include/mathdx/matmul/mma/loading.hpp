// Chooses how lanes read the operands of mma.sync, so that they meet in the fewest banks.
#pragma once

#include <mathdx/layout/banks.hpp>
#include <mathdx/matmul/operand.hpp>

namespace mathdx::detail {

// A sum may take k in any order that A and B share. Where a register holds one value, four lanes read a quad of them at
// a time. These are the distances along k for the two bits of a lane and of a quad, which combine by exclusive or.
struct k_order {
  int lane_low = 1, lane_high = 2, quad_low = 4, quad_high = 8;

  // It permutes this many values among themselves.
  constexpr int span() const { return quad_high != 8 ? 16 : quad_low != 4 ? 8 : 4; }
  constexpr bool is_additive() const { return ((lane_low | lane_high) & (quad_low | quad_high)) == 0; }
  constexpr int at(int quad, int lane) const {
    const int of_lane = lane % 2 * lane_low + lane / 2 * lane_high;
    const int of_quad = quad % 2 * quad_low + quad / 2 * quad_high;
    return is_additive() ? of_lane + of_quad : of_lane ^ of_quad;
  }
};

// As an accumulator's columns lie.
inline constexpr k_order paired_order{2, 4, 1, 8};
// The last suits swizzled panels of 128 bytes.
inline constexpr k_order k_orders[] = {{}, paired_order, {1, 4, 2, 8}, {4, 8, 1, 2}, {1, 8, 2, 4}, {3, 12, 1, 4}};

// A `half` or `partial` step runs past the end of k, where it takes zeros.
enum class mma_loads : std::uint8_t { fastest, by_value, half, partial };

struct mma_loading {
  mma_loads mode = mma_loads::by_value;
  // Half of the lanes read two registers in the opposite order, and then exchange them. They are neighbours along the
  // operand's contiguous direction, so this halves the conflicts of a packed tile.
  ab<bool> skews{};
  k_order order{};
};

constexpr bool is_skewed_lane(bool k_major, unsigned lane) { return (lane & (k_major ? 4 : 2)) != 0; }

template <class Operand>
constexpr bool may_use_ldmatrix() {
  if constexpr (Operand::in_registers) {
    return false;
  } else {
    using layout = typename Operand::layout;
    constexpr int bytes = Operand::kind.bytes();
    return Operand::verbatim && !Operand::is_split && !Operand::kind.complex && bytes <= 4 &&
           layout::may_have_runs(max_vector_bytes / bytes) && !layout::global &&
           (Operand::k_major || (bytes == 2 && Operand::rows % 8 == 0));
  }
}

// How many of its values one access should move.
template <class Operand>
constexpr int wanted_run(int along_k, k_order order, bool skews) {
  if constexpr (Operand::in_registers) {
    return 1;
  } else {
    const int per_word = values_per_register(Operand::kind.part);
    if (may_use_ldmatrix<Operand>()) return max_vector_bytes / Operand::kind.bytes();
    if (!Operand::k_major) return 1;
    const bool takes_pairs = per_word == 1 && along_k == 2 && order.quad_low == 1 && order.is_additive() && !skews;
    return Operand::possible_run(takes_pairs ? 2 : per_word);
  }
}

// For two groups of eight rows and two registers along k; zero if the compiler cannot know.
template <class Operand>
constexpr int passes_of_step(int along_k, k_order order, bool skews) {
  if constexpr (Operand::in_registers) {
    return 0;
  } else if constexpr (!std::is_empty_v<typename Operand::layout> || Operand::layout::global || Operand::is_split) {
    return 0;
  } else {
    constexpr int bytes = format_stored<typename Operand::tensor_type>.bytes();
    constexpr bool k_major = Operand::k_major;
    const auto offset = [](int row, int k) { return typename Operand::layout()(row, k) * bytes; };
    if (may_use_ldmatrix<Operand>()) {
      return bank_passes(max_vector_bytes, [&](int nth) {
        const int chunk = skews && (nth & (k_major ? 1 : 4)) != 0 ? max_vector_bytes / bytes : 0;
        return k_major ? offset(nth, chunk) : offset(chunk, nth);
      });
    }
    if (values_per_register(Operand::kind.part) > 1) return 0;
    const int length = wanted_run<Operand>(along_k, order, skews);
    return 4 / length * bank_passes(length * bytes, [&](int lane) {
             const int other = skews && is_skewed_lane(k_major, lane) ? 1 : 0;
             return offset(lane / 4 + (k_major ? 0 : 8 * other), order.at(k_major ? other : 0, lane % 4));
           });
  }
}

struct priced_loads {
  int cost;
  bool skews;
};

// In half passes. The exchange takes two selections for each word, on another unit.
template <class Operand>
constexpr priced_loads price_loads(int along_k, k_order order) {
  const int plain = 2 * passes_of_step<Operand>(along_k, order, false);
  const int word_count = Operand::kind.bytes() <= 4 ? 4 : Operand::kind.bytes();
  if (plain <= 2 * word_count || along_k != 2) return {plain, false};
  const int skewed = 2 * passes_of_step<Operand>(along_k, order, true) + word_count;
  return {lesser(plain, skewed), skewed < plain};
}

// For `count` values of k. A warp loads `blocks` blocks of each operand.
template <class A, class B>
constexpr mma_loading best_loading(int along_k, int count, mn<int> blocks) {
  const bool is_narrow = values_per_register(B::kind.part) > 1;
  if (A::in_registers && !is_narrow) return {mma_loads::by_value, {}, paired_order};
  mma_loading best{mma_loads::fastest};
  int least = INT32_MAX;
  int natural = 0;
  for (const k_order order : k_orders) {
    const priced_loads a = price_loads<A>(along_k, order);
    const priced_loads b = price_loads<B>(along_k, order);
    const int each = 2 * blocks.m * a.cost + blocks.n * b.cost;
    if (order.span() == 4) natural = each;
    // What is left over goes in the natural order.
    const int cost = count / order.span() * order.span() * each + count % order.span() * natural;
    if (cost < least && (order.is_additive() || (each < natural / 2 + natural / 4))) {
      least = cost;
      best = {mma_loads::fastest, {a.skews, b.skews}, order};
    }
    if (is_narrow || may_use_ldmatrix<A>() || may_use_ldmatrix<B>()) break;
  }
  return best;
}

}  // namespace mathdx::detail
