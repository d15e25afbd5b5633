// Stockham's passes over a length that has only small factors. They take and leave the points in their natural order.
#pragma once

#include <mathdx/fft/butterflies.hpp>
#include <mathdx/fft/signal.hpp>

namespace mathdx::detail {

// What is added after each `span` values of an exchange, so that the fewest lanes meet in a bank. Lane b writes at
// b / done * span + b % done, and reads at b.
constexpr int padding_of_exchange(const fft_plan& plan, int done, int span) {
  const int banks = 128 / plan.value_bytes(), spans = plan.method.inner / span;
  const bool by_rows = plan.order == row_major;
  int best = 0, least = INT32_MAX;
  for (int padding = 0; padding < banks && plan.method.inner + (spans - 1) * padding <= plan.exchanged(); ++padding) {
    int rounds = 0;
    for (int access = 0; access < 8; ++access) {
      int users[16]{}, most = 0;
      for (int thread = access / 2 * banks; thread < (access / 2 + 1) * banks; ++thread) {
        const int b = by_rows ? thread % plan.lanes : thread / plan.signals;
        const int slot = access % 2 == 0 ? b / done * (span + padding) + b % done : b + b / span * padding;
        const int at = by_rows ? slot + thread / plan.lanes * plan.lanes : slot * plan.signals + thread % plan.signals;
        most = greater(most, ++users[at % banks]);
      }
      rounds += most;
    }
    if (rounds < least) best = padding;
    least = lesser(least, rounds);
    if (least == 8) break;
  }
  return best;
}

template <class Signal, bool Reversed>
inline constexpr fft_passes passes_of = Reversed ? Signal::plan.passes().reversed() : Signal::plan.passes();

// A thread's butterflies of one pass. Butterfly b takes points b, b + count and so on, and the last pass leaves its
// results there too.
template <class Signal, int Nth, bool Reversed = false>
struct fft_pass {
  using value = typename Signal::value;
  static constexpr fft_passes all = passes_of<Signal, Reversed>;
  static constexpr int length = Signal::plan.method.inner, lanes = Signal::lanes;
  static constexpr int radix = all.radices[Nth], done = all.done_before(Nth);
  static constexpr int count = length / radix, rounds = ceil_div(count, lanes);
  static constexpr bool is_natural = count % lanes == 0, is_last = Nth + 1 == all.count;

  value at[rounds][radix];

  // Calls visit(value, i, point). If the pass `is_natural`, that is the thread's `i`th point.
  template <bool Reads = false, class Visit>
  MATHDX_DEVICE void for_each(const Signal& signal, Visit visit) {
    for_each_butterfly<Reads>(signal, [&](int round, unsigned b) MATHDX_LAMBDA {
      MATHDX_UNROLL
      for (int j = 0; j < radix; ++j) visit(at[round][j], round + j * rounds, b + j * count);
    });
  }

  // Runs this pass and the later ones, and gives the last.
  MATHDX_DEVICE auto run(const Signal& signal) {
    MATHDX_UNROLL
    for (int round = 0; round < rounds; ++round) compute(at[round], offset(signal, round));
    if constexpr (is_last) {
      return *this;
    } else {
      using later = fft_pass<Signal, Nth + 1, Reversed>;
      constexpr int span = done * radix, padded = span + padding_of_exchange(Signal::plan, done, span);
      later next{};
      const auto write = [&](int round, unsigned b) MATHDX_LAMBDA {
        MATHDX_UNROLL
        for (int j = 0; j < radix; ++j) signal[b / done * padded + offset(signal, round) + j * done] = at[round][j];
      };
      const auto read = [&](int round, unsigned b) MATHDX_LAMBDA {
        const unsigned first = padded == span ? b : b + b / span * (padded - span);
        MATHDX_UNROLL
        for (int j = 0; j < later::radix; ++j) next.at[round][j] = signal[first + j * (later::count / span * padded)];
      };
      signal.exchange([&]() MATHDX_LAMBDA { for_each_butterfly(signal, write); },
                      [&]() MATHDX_LAMBDA { later::template for_each_butterfly<true>(signal, read); });
      return next.run(signal);
    }
  }

  template <bool Reads = false, class Visit>
  static MATHDX_DEVICE void for_each_butterfly(const Signal& signal, Visit visit) {
    signal.template for_each_point<rounds, count, Reads>(visit);
  }

  // Of a round's butterfly, within its transform.
  static MATHDX_DEVICE unsigned offset(const Signal& signal, int round) {
    const unsigned b = signal.lane() + round * lanes % done;
    return done % lanes == 0 ? b : b % done;
  }

 private:
  static MATHDX_DEVICE void compute(value (&points)[radix], unsigned k) {
    value results[radix];
    if constexpr (done == 1 || all.are_coprime) {
      butterfly<radix>(points, results);
    } else {
      constexpr int levels = __builtin_ctz(power_of_two_from(radix));
      // Every other power is computed afresh, since squaring doubles an error.
      value powers[levels];
      MATHDX_UNROLL
      for (int l = 0; l < levels; ++l) {
        powers[l] = l % 2 != 0 ? powers[l - 1] * powers[l - 1]
                               : unit_root<typename Signal::real>(k << l, done * radix, 8 << l <= radix);
      }
      twiddled_butterfly<radix>(points, results, powers);
    }
    MATHDX_UNROLL
    for (int j = 0; j < radix; ++j) points[j] = results[j];
  }
};

// Of the inner length, in place.
template <class Signal, class T, int Count>
MATHDX_DEVICE void run_passes(const Signal& signal, T (&x)[Count]) {
  constexpr int length = Signal::plan.method.inner;
  fft_pass<Signal, 0> first{};
  if constexpr (first.is_natural) {
    first.for_each(signal, [&](T& z, int i, unsigned) MATHDX_LAMBDA { z = x[i]; });
  } else {
    signal.exchange(
        [&]() MATHDX_LAMBDA {
          signal.template for_each_point<Count, length>([&](int i, unsigned at) MATHDX_LAMBDA { signal[at] = x[i]; });
        },
        [&]() MATHDX_LAMBDA {
          first.template for_each<true>(signal, [&](T& z, int, unsigned at) MATHDX_LAMBDA { z = signal[at]; });
        });
  }
  auto last = first.run(signal);
  if constexpr (decltype(last)::is_natural) {
    last.for_each(signal, [&](T& z, int i, unsigned) MATHDX_LAMBDA { x[i] = z; });
  } else {
    signal.exchange(
        [&]() MATHDX_LAMBDA { last.for_each(signal, [&](T& z, int, unsigned at) MATHDX_LAMBDA { signal[at] = z; }); },
        [&]() MATHDX_LAMBDA {
          signal.template for_each_point<Count, length, true>([&](int i, unsigned at)
                                                                  MATHDX_LAMBDA { x[i] = signal[at]; });
        });
  }
}

// The inverse transform is the forward one between two of these.
template <class Real>
MATHDX_DEVICE complex<Real> with_parts_swapped(complex<Real> z) {
  return {z.imag(), z.real()};
}

}  // namespace mathdx::detail
