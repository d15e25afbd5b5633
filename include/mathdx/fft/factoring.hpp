// How a length is broken up: the algorithm for it, and the radices of its passes.
#pragma once

#include <cstdint>

#include <mathdx/core/arithmetic.hpp>

namespace mathdx::detail {

constexpr int least_factor(int n) {
  for (int factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return factor;
  }
  return n;
}

struct prime_factors {
  int largest = 1, sum = 0;
  int work = 0;  // instructions for each point of a butterfly, with its twiddles

  constexpr explicit prime_factors(int n) {
    for (; n > 1; n /= largest) {
      largest = least_factor(n);
      sum += largest;
      work += largest == 2 ? 3 : largest + 4;
    }
  }
};

// A butterfly lies in one thread's registers. `words` is the size of a complex value.
constexpr int largest_prime_radix(int words) { return words == 2 ? 31 : 23; }
constexpr int largest_radix(int words) { return 64 / words; }

enum class fft_algorithm : std::uint8_t { radices, rader, bluestein };

struct fft_method {
  fft_algorithm algorithm = fft_algorithm::radices;
  int inner = 1;  // the length that goes through passes
};

// The compiler works out Rader's table, with about a second for so many terms.
inline constexpr int most_rader_terms = 60'000;

constexpr fft_method choose_method(int length, int words) {
  const int largest = prime_factors(length).largest;
  if (largest <= largest_prime_radix(words)) return {fft_algorithm::radices, length};
  if (const prime_factors less(length - 1); largest == length && less.largest <= largest_prime_radix(words) &&
                                            length * (less.sum - less.largest / 2) <= most_rader_terms)
    return {fft_algorithm::rader, length - 1};
  int inner = INT32_MAX;
  for (int odd = 1; odd <= 9; odd += 2) inner = lesser(inner, odd * power_of_two_from(ceil_div(2 * length - 1, odd)));
  return {fft_algorithm::bluestein, inner};
}

constexpr bool have_no_common_factor(int x, int y) { return y == 0 ? x == 1 : have_no_common_factor(y, x % y); }

// The whole power of n's least factor.
constexpr int least_prime_power(int n) {
  const int factor = least_factor(n);
  int power = factor;
  while (factor > 1 && n % (power * factor) == 0) power *= factor;
  return power;
}

// A pass of radix r has length / r butterflies, which `lanes` threads take in rounds.
struct fft_passes {
  int count = 0;
  int radices[20]{};
  int held = 0;  // the most values that a thread has
  int cost = 0;  // in instructions of a thread
  // With coprime radices the passes need no twiddles, but take and leave the points in orders of their own.
  bool are_coprime = false;

  constexpr fft_passes(int length, int lanes, int words, bool takes_any_order)
      : held(ceil_div(length, lanes)), are_coprime(takes_any_order) {
    for (int left = length; are_coprime && left > 1; left /= least_prime_power(left))
      are_coprime = least_prime_power(left) <= greater(largest_radix(words), largest_prime_radix(words));
    if (lanes == 1) add(length, length, lanes);
    for (int left = lanes == 1 ? 1 : length; left > 1; left /= radices[count - 1])
      add(best_radix(left, length, lanes, words), length, lanes);
    if (takes_any_order) return;
    // A pass whose rounds are all full has its values in the order of a signal, which spares an exchange at either end.
    const auto is_full = [&](int nth) { return length % (radices[nth] * lanes) == 0; };
    const auto bring = [&](int to, int from) {
      while (from < count && !is_full(to)) {
        if (is_full(from)) exchange(to, from);
        ++from;
      }
      if (!is_full(to)) cost += 6 * held;
    };
    if (count > 0) bring(0, 1);
    if (count > 1) bring(count - 1, 1);
  }

  // The length of the transforms that are finished before a pass.
  constexpr int done_before(int nth) const {
    int length = 1;
    for (int i = 0; i < nth; ++i) length *= radices[i];
    return length;
  }
  constexpr fft_passes reversed() const {
    fft_passes other = *this;
    for (int i = 0; i < count; ++i) other.radices[i] = radices[count - 1 - i];
    return other;
  }

  // Where the first pass takes a point, and where the last leaves a bin.
  constexpr int point_at(int place, int length) const {
    int point = are_coprime ? 0 : place;
    for (int i = count - 1; are_coprime && i >= 0; place /= radices[i--])
      point += place % radices[i] * (length / radices[i]);
    return point % length;
  }
  constexpr int place_of_bin(int bin) const {
    int place = are_coprime ? 0 : bin;
    for (int i = count - 1; are_coprime && i >= 0; --i) place = place * radices[i] + bin % radices[i];
    return place;
  }

 private:
  constexpr int cost_of(int radix, int work, int length, int lanes) const {
    return ceil_div(length / radix, lanes) * (radix * (work + 6) + (are_coprime ? 10 : 40));
  }
  constexpr int best_radix(int left, int length, int lanes, int words) const {
    int best = are_coprime ? least_prime_power(left) : prime_factors(left).largest;
    long long work = prime_factors(best).work, cost = cost_of(best, static_cast<int>(work), length, lanes);
    const int most = lesser(left, lesser(largest_radix(words) + (are_coprime ? 4 : 0), 2 * ceil_div(length, lanes)));
    for (int radix = 2; radix <= most; ++radix) {
      if (left % radix != 0 || (are_coprime && !have_no_common_factor(radix, left / radix))) continue;
      const int own_work = prime_factors(radix).work, own_cost = cost_of(radix, own_work, length, lanes);
      if (own_work * cost <= work * own_cost) continue;
      best = radix;
      work = own_work;
      cost = own_cost;
    }
    return best;
  }
  constexpr void add(int radix, int length, int lanes) {
    radices[count++] = radix;
    held = greater(held, ceil_div(length / radix, lanes) * radix);
    cost += cost_of(radix, prime_factors(radix).work, length, lanes);
  }
  constexpr void exchange(int i, int j) {
    const int first = radices[i];
    radices[i] = radices[j];
    radices[j] = first;
  }
};

}  // namespace mathdx::detail
