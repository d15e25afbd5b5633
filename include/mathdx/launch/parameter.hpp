// Where a kernel's parameter may hold pointers, so that `tune` can point them at copies.
#pragma once

#include <mathdx/launch/probe.hpp>
#include <mathdx/launch/tuning_runtime.hpp>
#include <mathdx/stream/queues/source.hpp>

namespace mathdx::detail {

#if defined(__clang__) && !defined(__NVCC__)
// Clang cannot clear padding, but it can list the fields of any class.
struct field_copier {
  const char *from, *end;
  char* to;

  template <class Field>
  void copy(const Field& field) const {
    const auto* const start = static_cast<const char*>(
        const_cast<const void*>(static_cast<const volatile void*>(__builtin_addressof(field))));
    // Names and the copies of bit-fields lie elsewhere.
    if (start < from || start >= end) return;
    if constexpr (std::is_array_v<Field>) {
      for (const auto& each : field) copy(each);
    } else if constexpr (std::is_class_v<Field> || std::is_union_v<Field>) {
      __builtin_dump_struct(__builtin_addressof(field), *this);
    } else if constexpr (sizeof(Field) == 1 || sizeof(Field) >= sizeof(void*)) {
      __builtin_memcpy(to + (start - from), start, sizeof(Field));
    }
  }

  // A field that printf could not print comes as its address.
  template <class Part>
  void take(Part&& part) const {
    if constexpr (std::is_pointer_v<Part>) {
      copy(*part);
    } else {
      copy(part);
    }
  }

  template <class... Parts>
  void operator()(const char* /*format*/, Parts&&... parts) const {
    (take(static_cast<Parts&&>(parts)), ...);
  }
};

template <class Class>
void copy_fields_of(const void* from, char* to) {
  const auto* const start = static_cast<const char*>(from);
  field_copier{start, start + sizeof(Class), to}.copy(*static_cast<const Class*>(from));
}
#else
template <class Class>
void copy_fields_of(const void* from, char* to) {
  alignas(Class) char whole[sizeof(Class)];
  __builtin_memcpy(whole, from, sizeof(Class));
#ifndef __clang__
  if constexpr (std::is_trivially_copyable_v<Class>) __builtin_clear_padding(reinterpret_cast<Class*>(whole));
#endif
  __builtin_memcpy(to, whole, sizeof(Class));
}
#endif

template <class T>
constexpr parameter describe_parameter() {
  parameter described{sizeof(T), alignof(T)};
  if constexpr (std::is_pointer_v<T>) {
    described.is_pointer = !std::is_function_v<std::remove_pointer_t<T>>;
    described.points_to_const = std::is_const_v<std::remove_pointer_t<T>>;
  } else if constexpr ((std::is_class_v<T> || std::is_union_v<T>) && !any_pipeline<T> && !any_queue_source<T> &&
                       !any_queue_sink<T> && !is_matrix_view<T> && !any_view<T>) {
    described.copy_fields = copy_fields_of<T>;
  }
  return described;
}

}  // namespace mathdx::detail
