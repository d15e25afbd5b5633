// Passes a value of any type between lanes.
#pragma once

#include <mathdx/core/arithmetic.hpp>
#include <mathdx/core/config.hpp>

namespace mathdx::detail {

// shuffle(word) on each word of a value.
template <class T, class Shuffle>
MATHDX_DEVICE T shuffled(T value, Shuffle shuffle) {
  unsigned words[ceil_div(sizeof(T), 4)]{};
  __builtin_memcpy(words, &value, sizeof(T));
  MATHDX_UNROLL
  for (unsigned& word : words) word = shuffle(word);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

}  // namespace mathdx::detail
