// A descriptor's field: a value, whether it was given, and the key's name carried in the type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <mathdx/core/values.hpp>

namespace mathdx::detail {

// A string literal as a template argument.
template <std::size_t Size>
struct text {
  char chars[Size]{};
  constexpr text(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) chars[i] = literal[i];
  }
};

// A key's name, eight letters to a word. It is part of a descriptor's type, where nvcc cannot spell an array.
struct key_name {
  std::uint64_t first = 0, second = 0, third = 0, fourth = 0;

  constexpr key_name(std::uint64_t x, std::uint64_t y, std::uint64_t z, std::uint64_t w)
      : first(x), second(y), third(z), fourth(w) {}
  template <std::size_t Size>
    requires(Size <= 32)
  constexpr key_name(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) word(i) |= static_cast<std::uint64_t>(literal[i]) << i % 8 * 8;
  }
  constexpr std::uint64_t& word(std::size_t letter) {
    return letter < 8 ? first : letter < 16 ? second : letter < 24 ? third : fourth;
  }
};

struct key_letters {
  char chars[32]{};
  constexpr explicit key_letters(key_name name) {
    char* next = chars;
    const std::uint64_t words[] = {name.first, name.second, name.third, name.fourth};
    for (std::uint64_t word : words) {
      for (; word != 0; word >>= 8) *next++ = static_cast<char>(word);
    }
  }
};

template <key_name Name>
inline constexpr key_letters letters_of{Name};

// Wider than any valid value, so that the rules see absurd numbers unwrapped.
using number = long long;

enum class presence : std::uint8_t { absent, suggested, given, given_as_complex };

// What precision_of gives for a complex type, so that the descriptor knows of it.
struct complex_precision {
  precision part;
  presence state = presence::given_as_complex;

  constexpr operator precision() const { return part; }
};

template <class T>
concept whole_number =
    (std::is_integral_v<T> && !std::is_same_v<T, bool>) || (std::is_enum_v<T> && std::is_convertible_v<T, number>);

template <class T, class Element>
concept element_of = std::is_same_v<T, Element> || (std::is_same_v<Element, number> && whole_number<T>) ||
                     (std::is_same_v<Element, precision> && std::is_same_v<T, complex_precision>);

template <class Element, class T>
constexpr Element to_element(T value) {
  if constexpr (std::is_same_v<Element, number> && std::is_unsigned_v<T> && sizeof(T) >= sizeof(number)) {
    return value > static_cast<T>(INT64_MAX) ? INT64_MAX : static_cast<number>(value);
  } else {
    return static_cast<Element>(value);
  }
}

// The spellings that a key takes besides its full value.
struct spellings {
  bool suggested = false;
  bool one_for_all = false;    // `16` for `{16, 16, 16}`
  bool trailing_ones = false;  // `{64, 2}` for `{64, 2, 1}`
  bool is_list = false;        // of any length up to the arity, and zeros after that
};

// The values of a list. They are fields, because nvcc cannot spell an array in a template argument.
template <class T>
struct list_of {
  T v0{}, v1{}, v2{}, v3{}, v4{}, v5{}, v6{}, v7{}, v8{}, v9{}, v10{}, v11{}, v12{}, v13{}, v14{}, v15{};

  constexpr T operator[](int index) const {
    const T all[] = {v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15};
    return all[index];
  }
  constexpr bool operator==(const list_of&) const = default;
};

inline constexpr int longest_list = sizeof(list_of<char>);

// Keys are aligned alike, because Clang 22 misreads those of a template argument at run time after padding between two.
template <key_name Name, class Element, spellings Takes = spellings{}>
struct alignas(number) scalar_key {
  static constexpr const char* name = letters_of<Name>.chars;
  static constexpr spellings takes = Takes;
  static constexpr int arity = 1;
  using element_type = Element;

  Element value{};
  presence state = presence::absent;

  constexpr scalar_key() = default;
  template <element_of<Element> Given>
  constexpr scalar_key(Given given)
      : value(to_element<Element>(given)),
        state(std::is_same_v<Given, complex_precision> ? presence::given_as_complex : presence::given) {}
  constexpr scalar_key(suggested_t)
    requires(Takes.suggested)
      : state(presence::suggested) {}

#ifdef __NVCC__
  // nvcc spells a template argument member by member for the host compiler.
  constexpr scalar_key(auto held, presence how) : value(static_cast<Element>(held)), state(how) {}
#endif

  constexpr operator Element() const { return value; }
  constexpr bool given() const { return state >= presence::given; }
};

template <key_name Name, template <class> class Tuple, class Element, spellings Takes = spellings{}>
struct alignas(number) tuple_key : Tuple<Element> {
  static constexpr const char* name = letters_of<Name>.chars;
  static constexpr spellings takes = Takes;
  static constexpr int arity = sizeof(Tuple<Element>) / sizeof(Element);
  using element_type = Element;

  presence state = presence::absent;

  constexpr tuple_key() = default;
  template <element_of<Element>... Given>
    requires(sizeof...(Given) == arity ||
             ((Takes.trailing_ones || Takes.is_list) && sizeof...(Given) > 0 && sizeof...(Given) < arity))
  constexpr tuple_key(Given... given)
      : Tuple<Element>{to_element<Element>(given)...},
        state((std::is_same_v<Given, complex_precision> || ...) ? presence::given_as_complex : presence::given) {}
  constexpr tuple_key(element_of<Element> auto all)
    requires(Takes.one_for_all)
      : tuple_key(all, all, all) {}
  constexpr tuple_key(suggested_t)
    requires(Takes.suggested)
      : state(presence::suggested) {}

#ifdef __NVCC__
  constexpr tuple_key(Tuple<Element> held, presence how) : Tuple<Element>(held), state(how) {}
#endif

  // Another product's trait, such as `MM::size`.
  template <element_of<Element> Other>
    requires(!Takes.is_list)
  constexpr tuple_key(const Tuple<Other>& other) : state(presence::given) {
    if constexpr (arity == 2) {
      const auto [first, second] = other;
      *this = tuple_key(first, second);
    } else {
      const auto [first, second, third] = other;
      *this = tuple_key(first, second, third);
    }
  }

  constexpr const Tuple<Element>& value() const { return *this; }
  constexpr bool given() const { return state >= presence::given; }
};

}  // namespace mathdx::detail
