// Values as raw bits, and aligned runs of them, which is how the library moves every type.
#pragma once

#include <cstdint>

#include <mathdx/core/config.hpp>
#include <mathdx/numeric/types.hpp>

namespace mathdx::detail {

#ifdef __NVCC__
using vector128 = uint4;
#else
using vector128 = std::uint32_t __attribute__((vector_size(16)));
#endif

template <int Bytes>
using bits = nth_type<__builtin_ctz(Bytes), std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, vector128>;

template <format F>
struct element {
  using element_tag = void;
  static constexpr format kind = F;
  bits<bytes_of(F.part)> parts[F.complex ? 2 : 1];
};

// Nothing deduces a template argument of class type: nvcc 13.5 cannot, if the value was once a member of another.
template <class T>
concept is_element = requires { typename T::element_tag; };

template <format F, int Count>
struct run {
  element<F> values[Count];
};

// Unlike std::bit_cast, this takes CUDA's half types, which are not trivially copyable everywhere.
template <class To, class From>
MATHDX_HOST_DEVICE To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  // A cast of the source would hide its alignment, and a value in memory would then be read byte by byte.
  // NOLINTNEXTLINE(bugprone-undefined-memory-manipulation,bugprone-bitwise-pointer-cast)
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

template <int Bytes>
struct __attribute__((may_alias)) memory_word {
  bits<Bytes> value;
};

// One access of the whole of T, which must be aligned to its size.
template <class T>
MATHDX_HOST_DEVICE T load_aligned(const void* address) {
  const bits<sizeof(T)> word = static_cast<const memory_word<sizeof(T)>*>(address)->value;
  return same_bits<T>(word);
}

template <class T>
MATHDX_HOST_DEVICE void store_aligned(void* address, const T& value) {
#if defined(__NVCC__) && defined(__CUDA_ARCH__)
  // nvcc would take this store apart into words.
  if constexpr (sizeof(T) == sizeof(uint4)) {
    if (__isGlobal(address)) return __stwb(static_cast<uint4*>(address), same_bits<uint4>(value));
  }
#endif
  static_cast<memory_word<sizeof(T)>*>(address)->value = same_bits<bits<sizeof(T)>>(value);
}

// A put takes an aligned run to its address. This one replaces what is there.
struct plain_put {
  static constexpr bool needs_pairs = false;

  template <class Run>
  MATHDX_HOST_DEVICE void operator()(void* address, const Run& values) const {
    store_aligned(address, values);
  }
};

// Loads and stores a run, whose imaginary parts may lie `plane` parts after the real ones.
template <class Run, bool Planar>
MATHDX_HOST_DEVICE Run load_run(const void* address, long long plane) {
  if constexpr (Planar) {
    Run whole;
    using part = std::remove_reference_t<decltype(whole.values[0].parts[0])>;
    constexpr int count = sizeof(Run) / sizeof(part) / 2;
    struct parts {
      part at[count];
    };
    MATHDX_UNROLL
    for (int nth = 0; nth < 2; ++nth) {
      const auto read = load_aligned<parts>(static_cast<const part*>(address) + nth * plane);
      MATHDX_UNROLL
      for (int i = 0; i < count; ++i) whole.values[i].parts[nth] = read.at[i];
    }
    return whole;
  } else {
    return load_aligned<Run>(address);
  }
}

template <bool Planar, class Run, class Put = plain_put>
MATHDX_HOST_DEVICE void store_run(void* address, long long plane, const Run& whole, Put put = {}) {
  if constexpr (Planar) {
    using part = std::remove_cvref_t<decltype(whole.values[0].parts[0])>;
    MATHDX_UNROLL
    for (int nth = 0; nth < 2; ++nth) {
      part parts[sizeof(Run) / sizeof(part) / 2];
      MATHDX_UNROLL
      for (unsigned i = 0; i < sizeof(parts) / sizeof(part); ++i) parts[i] = whole.values[i].parts[nth];
      put(static_cast<part*>(address) + nth * plane, parts);
    }
  } else {
    put(address, whole);
  }
}

template <bool Conjugate, class Element>
MATHDX_HOST_DEVICE Element conjugated_if(Element value) {
  static_assert(!Conjugate || is_floating(Element::kind.part), "the lowest integer has no negative");
  using part = bits<bytes_of(Element::kind.part)>;
  if constexpr (Conjugate && Element::kind.complex)
    value.parts[1] ^= static_cast<part>(part{1} << (8 * sizeof(part) - 1));
  return value;
}

}  // namespace mathdx::detail
