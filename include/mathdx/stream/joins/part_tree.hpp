// Joins the parts of one result in a tree, in global memory.
#pragma once

#include <mathdx/stream/joins/parameter.hpp>
#include <mathdx/stream/joins/part_values.hpp>
#include <mathdx/stream/lease.hpp>

namespace mathdx::detail {

// A part stores its values and then marks its node. The last to do so merges the node's children in their order, and
// goes on as one part of the next level. So nobody waits, and the result does not depend on who is last.
template <class Threads, execution_scope Scope>
class part_tree {
  static constexpr unsigned fan_in = 8;
  static_assert(1U << fan_in <= launch_tag_step, "a node has a bit for each child");
  // For the values of children whose loads overlap: about 5/8 of what a thread can have.
  static constexpr int loading_registers = 160 * 256 / greater(Threads::block_threads, 256);

 public:
  MATHDX_DEVICE part_tree(const join_state& state, join_part own) : state_(state), own_(own) {}

  template <class Merge, class... Values>
  MATHDX_DEVICE bool join(Merge& merge, Values&... values) {
    if (!takes_barriers()) return false;
    check();
    if (own_.parts == 1) return true;
    const join_lease lease(state_.memory);
    if (lease.is_needed()) slot_ = from_leader(0, [&]() MATHDX_LAMBDA { return lease.take(); });
    // Parts that disagree about these would read what was never stored.
    unsigned shape = own_.parts;
    ((shape = shape * 0x9e3779b1 + part_values<Values>::edge(values)), ...);

    // A node's children lie `stride` parts apart, each in the place of its own first part.
    const auto parts = static_cast<unsigned>(own_.parts);
    unsigned nth = own_.part;
#pragma nounroll
    for (unsigned count = parts, stride = 1; count > 1;
         count = ceil_div(count, fan_in), stride *= fan_in, nth /= fan_in) {
      const unsigned child = nth % fan_in, first = nth - child, children = lesser(count - first, fan_in);
      if (children == 1) continue;
      // No other node has its second child there.
      unsigned long long* const node = arrivals_of((first + 1) * stride);
      const unsigned long long seen =
          leads() && !lease.is_needed() ? *static_cast<volatile unsigned long long*>(node) : tag();
      store(memory_of(nth * stride), shape, values...);
      // The workspace is not cleared, which would take a launch of its own.
      if (seen - tag() >= launch_tag_step) ptx::compare_and_swap(node, seen, tag());
      Threads::sync();
      if (from_leader(1, [&]() MATHDX_LAMBDA { return arrive(node, child, children); }) == 0) return false;
      gather(memory_of(first * stride), std::size_t{stride} * state_.part_bytes, children, shape, merge, values...);
      Threads::sync();
    }
    if (lease.is_needed() && leads()) lease.give_back(slot_, parts);
    return true;
  }

 private:
  static MATHDX_DEVICE bool leads() { return Threads::rank_or_beyond() == 0; }
  // Barriers count whole warps.
  static MATHDX_DEVICE bool takes_barriers() {
    return Threads::member() ||
           (Scope == per_block && Threads::thread() < round_up(Threads::block_threads, warp_threads));
  }

  // One thread calls `find`, and all get its answer. A barrier lies between two uses of one `word`.
  template <class Find>
  static MATHDX_DEVICE unsigned from_leader(int word, Find find) {
    if constexpr (Scope == per_thread) {
      return find();
    } else {
      unsigned& answer = answers()[2 * Threads::slice() + word];
      if (leads()) answer = find();
      Threads::sync();
      return answer;
    }
  }
  static MATHDX_DEVICE unsigned* answers() {
    __shared__ unsigned words[2 * Threads::count];
    return words;
  }

  MATHDX_DEVICE void check() const {
    // nvcc crashes if asked about a kernel parameter's first byte.
    const void* const inside = &state_.memory;
    if (!state_.is_prepared || __isLocal(inside) || __isShared(inside)) ptx::trap_join_not_prepared();
    const bool exists = own_.result >= 0 && own_.result < state_.results && own_.part >= 0 && own_.part < own_.parts &&
                        own_.parts <= state_.most_parts;
    if (!exists) ptx::trap_join_out_of_range();
  }

  MATHDX_DEVICE unsigned long long tag() const { return state_.memory.launch_tag; }
  MATHDX_DEVICE std::size_t index_of(unsigned part) const {
    return own_.result * static_cast<unsigned>(state_.most_parts) + part;
  }
  MATHDX_DEVICE char* memory_of(unsigned part) const {
    return state_.memory.results + (slot_ * state_.memory.slot_bytes + index_of(part) * state_.part_bytes);
  }
  MATHDX_DEVICE unsigned long long* arrivals_of(unsigned part) const {
    return state_.memory.arrivals + (slot_ * state_.memory.slot_bytes / sizeof(unsigned long long) + index_of(part));
  }

  // Whether the caller is the last.
  MATHDX_DEVICE unsigned arrive(unsigned long long* node, unsigned child, unsigned children) const {
    const unsigned own = 1U << child;
    const auto earlier = static_cast<unsigned>(ptx::add_in_order(node, own) - tag());
    if ((earlier & own) != 0) ptx::trap_parts_disagree();
    if (earlier + own != (1U << children) - 1) return 0;
    // A graph runs again with the same tag.
    *static_cast<volatile unsigned long long*>(node) = tag();
    return 1;
  }

  template <class... Values>
  static MATHDX_DEVICE void store(char* to, unsigned shape, const Values&... values) {
    if (leads()) store_aligned(to, shape);
    to += part_header_bytes;
    ((store_part(values, to), to += part_values<Values>::bytes), ...);
  }

  // Loads `Count` children from `nth` on, each into a copy of `values`, then calls `earlier`, and then use(nth,
  // copy...) for each in turn.
  template <int Count, class Load, class Use, class Earlier, class... Values>
  static MATHDX_DEVICE void load_together(unsigned nth, Load& load, Use& use, Earlier earlier, Values... values) {
    const unsigned shape = load(nth, values...);
    const auto so_far = [&]() MATHDX_LAMBDA {
      earlier();
      use(nth, shape, values...);
    };
    if constexpr (Count == 1) {
      so_far();
    } else {
      load_together<Count - 1>(nth + 1, load, use, so_far, values...);
    }
  }

  template <class Merge, class... Values>
  static MATHDX_DEVICE void gather(const char* first, std::size_t step, unsigned children, unsigned shape, Merge& merge,
                                   Values&... values) {
    constexpr int registers = ceil_div(((Values::size() * sizeof(typename Values::value_type)) + ...), 4);
    constexpr int rounds = ceil_div(fan_in - 1, clamped<int>(loading_registers / registers - 1, 1, fan_in - 1));
    constexpr int together = ceil_div(fan_in - 1, rounds);
    // The last child stands in for those beyond it, which spares each load a test.
    const auto load = [&](unsigned nth, Values&... into) MATHDX_LAMBDA {
      const char* from = first + lesser(nth, children - 1) * step;
      const auto stored = load_aligned<unsigned>(from);
      from += part_header_bytes;
      ((load_part(from, into), from += part_values<Values>::bytes), ...);
      return stored;
    };
    bool agree = load(0, values...) == shape;
    const auto use = [&](unsigned nth, unsigned stored, const Values&... others) MATHDX_LAMBDA {
      agree &= stored == shape;
      if (nth < children) merge(others...);
    };
#pragma nounroll
    for (unsigned nth = 1; nth < children; nth += together)
      load_together<together>(nth, load, use, []() MATHDX_LAMBDA {}, values...);
    if (!agree) ptx::trap_parts_disagree();
  }

  const join_state& state_;
  join_part own_;
  unsigned slot_ = 0;
};

}  // namespace mathdx::detail
