// The checks that attention makes on the host, before it launches anything.
#pragma once

#include <algorithm>
#include <cctype>

#include "problem.hpp"

namespace sample {

// Places then stay within an int, wherever the window is.
constexpr int most_tokens = 1 << 28;

inline status refusal(const std::string& message) { return {status_code::invalid_argument, message}; }

// `launch` numbers a kernel's arguments, which the caller knows by these names.
inline status with_names(const status& given, std::initializer_list<const char*> names) {
  std::string message = given.message();
  int number = 0;
  for (const char* const name : names) {
    const std::string numbered = "argument " + std::to_string(++number);
    for (auto at = message.find(numbered); at != std::string::npos; at = message.find(numbered, at + 1)) {
      if (std::isdigit(message[at + numbered.size()]) == 0) message.replace(at, numbered.size(), name);
    }
  }
  return {given.code(), message};
}

inline bool is_usable_scale(float scale) { return scale == 0 || (scale >= 0x1p-64F && scale <= 0x1p64F); }
constexpr const char* usable_scales = "the scale must be from 2^-64 to 2^64, or 0 for the usual one";

inline std::string shape_in_words(long long rows, long long cols, long long batches) {
  return std::to_string(batches) + " batches of " + std::to_string(rows) + " x " + std::to_string(cols);
}

template <class T, class Other>
status check_like(const char* name, matrix_view<T> given, const char* other_name, matrix_view<Other> other) {
  if (given.rows == other.rows && given.cols == other.cols && given.batch_count == other.batch_count) return {};
  return refusal(name + (" is " + shape_in_words(given.rows, given.cols, given.batch_count)) + ", but must be " +
                 shape_in_words(other.rows, other.cols, other.batch_count) + ", as " + other_name + " is");
}

template <class T>
status check_tokens(const std::string& name, matrix_view<T> given, const tokens& of, int sequences) {
  const long long batches = 1LL * of.heads * (of.starts != nullptr ? 1 : sequences);
  if (of.longest < 0) return refusal("the tokens of " + name + " need their `longest` length");
  if (of.longest > most_tokens || given.rows > most_tokens)
    return refusal(name + " has " + std::to_string(given.rows) + " rows and a longest sequence of " +
                   std::to_string(of.longest) + ", but both must be from 0 to " + std::to_string(most_tokens));
  if (of.starts == nullptr && of.longest > given.rows)
    return refusal(name + " has " + std::to_string(given.rows) + " rows, but its longest sequence has " +
                   std::to_string(of.longest));
  if (given.batch_count == batches) return {};
  return refusal(name + " has " + std::to_string(given.batch_count) + " batches, but needs " + std::to_string(batches) +
                 (of.starts != nullptr ? ", one for each head" : ", one for each head of each sequence"));
}

// Also fills in the usual scale. A kernel for `Head` serves narrower heads too.
template <int Head, class T, class Out>
status check_attention(attention_problem& p, const attention_tensors<T, Out>& t) {
  static_assert(Head == 64 || Head == 128 || Head == 256,
                "Head must be 64, 128 or 256; each serves narrower heads too");
  const long long size = t.q.cols;
  if (size < 1 || size > Head) {
    const char* const wider = size > 128 ? "; use Head = 256" : "; use Head = 128";
    return refusal("the head size is " + std::to_string(size) + ", but this kernel serves 1 to " +
                   std::to_string(Head) + (size < 1 || size > 256 ? "" : wider));
  }
  if (p.sequences < 0 || p.keys.heads < 1 || p.queries.heads < 1 || p.queries.heads % p.keys.heads != 0) {
    return refusal("there are " + std::to_string(p.sequences) + " sequences, " + std::to_string(p.queries.heads) +
                   " heads of queries and " + std::to_string(p.keys.heads) +
                   " of keys, but none may be negative, and the heads of keys must divide the others");
  }
  if (1LL * p.sequences * p.queries.heads > (1LL << 30) / (std::max(p.queries.longest, p.keys.longest) / 32 + 1))
    return refusal("sequences x heads x the longest sequence must be below 2^35; pass fewer sequences at a time");
  if (!is_usable_scale(p.scale)) return refusal(usable_scales);
  if (p.scale == 0) p.scale = 1 / std::sqrt(static_cast<float>(size));
  p.mask = {std::clamp(p.mask.before, -most_tokens, window::endless),
            std::clamp(p.mask.after, -most_tokens, window::endless)};
  if (t.k.cols != size)
    return refusal("k has " + std::to_string(t.k.cols) + " columns, but q has " + std::to_string(size));
  for (const status& each :
       {check_tokens("q", t.q, p.queries, p.sequences), check_tokens("k", t.k, p.keys, p.sequences),
        check_like("v", t.v, "k", t.k), check_like("o", t.o, "q", t.q)}) {
    if (!each.ok()) return each;
  }
  return {};
}

}  // namespace sample
