// Checks what a user's function returns for an element.
#pragma once

#include <mathdx/numeric/scale.hpp>

namespace mathdx::detail {

template <class Result>
concept number_like = !std::is_void_v<Result> &&
                      (scalar<std::remove_cvref_t<Result>> || std::is_same_v<std::remove_cvref_t<Result>, bool>);

// Such as a value with its index. It can be mapped and reduced, but not stored.
template <class T>
concept plain_struct = std::is_class_v<T> && std::is_aggregate_v<T> && std::is_trivially_copyable_v<T> && !scalar<T>;

template <class Result>
concept mappable = number_like<Result> || plain_struct<std::remove_cvref_t<Result>>;

// A function's result, as the T that a thread holds.
template <class T, class Result>
MATHDX_DEVICE T held_as(const Result& x) {
  if constexpr (plain_struct<T>) {
    return x;
  } else {
    return convert<T>(x);
  }
}

template <class T>
MATHDX_DEVICE T zero_of() {
  if constexpr (plain_struct<T>) {
    return T{};
  } else {
    return convert<T>(0);
  }
}

// Of `map`.
template <class Result>
constexpr auto mapped_type() {
  using plain = std::remove_cvref_t<Result>;
  if constexpr (!mappable<Result>) {
    misuse<"transform", "the function returns %0, but must return one number; for side effects alone, use for_each",
           plain>{};
    return std::type_identity<float>{};
  } else if constexpr (storable<plain> || plain_struct<plain>) {
    return std::type_identity<plain>{};
  } else {
    return std::type_identity<value_type<kind_of<plain>>>{};
  }
}

// Of `transform`, whose values stay of type T.
template <class T, class Result>
constexpr bool check_transformed() {
  using plain = typename decltype(mapped_type<Result>())::type;
  if constexpr (!mappable<Result>) {
    return false;
  } else if constexpr (plain_struct<plain> || plain_struct<T>) {
    if constexpr (!std::is_same_v<plain, T>)
      misuse<"transform", "the function returns %0, but the values are %1; use map, which gives new values of %0",
             plain, T>{};
    return std::is_same_v<plain, T>;
  } else if constexpr (kind_of<plain>.complex && !kind_of<T>.complex) {
    misuse<"transform", "the function returns %0, a pair, but must return one real number for each element", plain>{};
    return false;
  } else if constexpr (is_floating(kind_of<plain>.part) && !is_floating(kind_of<T>.part)) {
    misuse<"transform",
           "the function returns %0, which transform would round to %1; use map, which gives new values of %0", plain,
           T>{};
    return false;
  } else {
    return true;
  }
}

}  // namespace mathdx::detail
