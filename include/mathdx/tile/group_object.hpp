// The traits and calls that a solver and an FFT have as a product does.
#pragma once

#include <cstddef>

#include <mathdx/kernel/block_extents.hpp>
#include <mathdx/kernel/common_keys.hpp>
#include <mathdx/kernel/enter.hpp>
#include <mathdx/kernel/shared_memory.hpp>
#include <mathdx/tile/copy.hpp>
#include <mathdx/tile/store.hpp>

namespace mathdx::detail {

// `Object` derives from it. `Plans` has its `description`, `grouping`, `block`, `slot` and `kind`.
template <class Object, class Plans>
struct group_object {  // NOLINT(bugprone-crtp-constructor-accessibility): it has no state, and stays an aggregate
  using threads = group<Plans::grouping>;

  static constexpr auto description = Plans::description;
  static constexpr mathdx::precision precision = Plans::kind.part;
  static constexpr mathdx::data_type data_type =
      Plans::kind.complex ? mathdx::data_type::complex : mathdx::data_type::real;
  static constexpr execution_scope execution = description.execution.value;
  static constexpr architecture sm = description.sm.given() ? description.sm.value : target;
  static constexpr block_extents block_dim = to_block_extents(Plans::block.dim);
  static constexpr int block_size = Plans::block.threads;
  static constexpr bool static_block_dim = Plans::block.is_exact;
  static constexpr std::size_t shared_bytes = Plans::slot.needs.fixed_bytes;

  template <class T = void>
  MATHDX_OPERATION("product.extra_shared")
  static MATHDX_DEVICE T* extra_shared() { return reinterpret_cast<T*>(dynamic_shared_memory()); }
  MATHDX_OPERATION("product.thread_rank")
  static MATHDX_DEVICE int thread_rank() { return static_cast<int>(threads::rank_or_beyond()); }
  MATHDX_OPERATION("product.sync")
  static MATHDX_DEVICE void sync() { threads::sync(); }
  MATHDX_OPERATION("product.copy_wait")
  static MATHDX_DEVICE void copy_wait() { wait_for_copies<threads>(); }
  template <class From, class To>
  MATHDX_OPERATION("product.copy")
  static MATHDX_DEVICE void copy(const From& from, const To& to, int alignment = 1) {
    copy_by<threads>(from, to, alignment);
  }
};

// A group's share of an operation's dynamic shared memory.
template <class Plans>
MATHDX_DEVICE char* memory_of_group(unsigned index = group<Plans::grouping>::memory_index()) {
  constexpr auto from_end = static_cast<unsigned>(Plans::slot.from_end);
  constexpr auto bytes =
      static_cast<unsigned>(Plans::slot.needs.fixed_bytes / Plans::grouping.count / Plans::grouping.consumers);
  return static_cast<char*>(__builtin_assume_aligned(placed_memory(from_end) + index * bytes, max_vector_bytes));
}

// What the group has written or copied so far may be read after this, and what it has read may be overwritten.
template <class Threads>
MATHDX_DEVICE void settle_memory() {
  if constexpr (target_has<capability::cp_async>) ptx::cp_async_wait_all();
  Threads::require_threads();
  Threads::sync();
}

template <text Role, class T, extents Shape, format Kind, group_plan Group>
constexpr bool check_source_registers() {
  using from = typename T::register_layout;
  if constexpr (from::rows != Shape.rows || from::cols != Shape.cols) {
    misuse<"shape", "%0 is %1x%2, but must be %3x%4", words<Role>, value<from::rows>, value<from::cols>,
           value<Shape.rows>, value<Shape.cols>>{};
  } else if constexpr (!storable<typename T::value_type>) {
    misuse<"value-type", "%0 holds %1, which is no number; map it to one first", words<Role>, typename T::value_type>{};
  } else if constexpr (format_in<typename T::value_type>.complex && !Kind.complex) {
    misuse<"value-type", "%0 holds %1, but must hold real values", words<Role>, typename T::value_type>{};
  } else if constexpr (from::grouping.threads != Group.threads) {
    misuse<"fragment",
           "%0 belongs to a group of %1 threads, not of %2; give both attributes the same 'execution' and as many "
           "groups in a block, or go through shared memory",
           words<Role>, value<from::grouping.threads>, value<Group.threads>>{};
  } else {
    return true;
  }
  return false;
}

// Whether a tensor, an accumulator or a fragment can be read as a `Shape` of values in `Kind`, by such a group.
template <text Role, class T, extents Shape, format Kind, group_plan Group>
constexpr bool check_source() {
  if constexpr (any_fragment<T>) {
    return check_source_registers<Role, T, Shape, Kind, Group>();
  } else if constexpr (check_tensor<Role, T>()) {
    return check_tile<Role, T, Shape, format{Kind.part, Kind.complex && format_stored<T>.complex}>();
  }
  return false;
}

// The part of it that lies inside its matrix.
template <class Source>
MATHDX_DEVICE extents inside_of(const Source& source) {
  if constexpr (any_accumulator<Source>) {
    return place_of(source).covered().valid();
  } else if constexpr (any_fragment<Source>) {
    return {Source::register_layout::rows, Source::register_layout::cols};
  } else {
    return edge_of(source).inside({Source::rows, Source::cols});
  }
}

// A store of registers that also makes real values complex.
template <class Source, class Tensor>
MATHDX_DEVICE void store_converted(const Source& source, const Tensor& to) {
  using layout = typename Source::register_layout;
  const auto& placed = placed_like(source, to);
  if (!begin_store<layout>(placed)) return;
  write_values<layout>(placed, [&](int i) MATHDX_LAMBDA { return fragment_of(source)[i]; });
}

}  // namespace mathdx::detail
