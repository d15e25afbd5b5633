// Brings the scales of one step, and perhaps its zeros, to their place in the stage.
#pragma once

#include <mathdx/stream/views/staged_factors.hpp>
#include <mathdx/tile/copy_runs.hpp>

namespace mathdx::detail {

// A round takes `Pieces` along k and `Lines` across it in each thread, and the usual step is one round. Its loads all
// go out before claim(), after which the stage may be written. What does not exist gets zeros.
template <bool IsA, bool WithZeros, int Pieces, int Lines, class Reader, int Threads, class Claim>
MATHDX_DEVICE void load_factors(const Reader& from, view_window window, const factor_format& shape, bool has_any,
                                char* stage, copiers<Threads> who, Claim claim) {
  using codes = typename Reader::template factor_codes<true, WithZeros>;
  using scales = staged_factors<typename codes::scale_type, WithZeros>;
  using zeros = staged_factors<typename codes::zero_type, WithZeros>;
  const auto rank = static_cast<int>(who.rank);
  int piece = 0;
  int first = 0;
#pragma nounroll
  do {
    codes loaded[Pieces * Lines];
    bool exists[Pieces * Lines]{};
    if (has_any) [[likely]] {
      MATHDX_UNROLL
      for (int i = 0; i < Pieces * Lines; ++i) {
        if (i >= Lines && piece + i / Lines >= shape.pieces) break;
        const int across = (first + rank + i % Lines * Threads) * shape.grain;
        const int along = (piece + i / Lines) * shape.piece_k;
        const stored_place place = from.locate_apart(
            {window.first.row + (IsA ? across : along), window.first.col + (IsA ? along : across)}, window.end);
        loaded[i] = from.template load_factors<codes>(place);
        exists[i] = place.exists;
      }
    }
    if ((piece | first) == 0) claim();
    MATHDX_UNROLL
    for (int i = 0; i < Pieces * Lines; ++i) {
      if (i >= Lines && piece + i / Lines >= shape.pieces) break;
      const int nth = first + rank + i % Lines * Threads;
      char* const to = stage + shape.offset + (piece + i / Lines) * shape.count * (WithZeros ? 2 : 1) * factor_bytes;
      const auto kept = [&](unsigned staged) MATHDX_LAMBDA {
        staged = exists[i] ? staged : 0;
        ptx::pin(staged);  // or LLVM would make a branch of each
        return staged;
      };
      scales::write(to, nth, nth < shape.count, kept(scales::staged_bits(loaded[i].scale)));
      if constexpr (zeros::exist)
        zeros::write(to + shape.count * factor_bytes, nth, nth < shape.count, kept(zeros::staged_bits(loaded[i].zero)));
    }
    first += Lines * Threads;
    if (first >= shape.count) {
      first = 0;
      piece += Pieces;
    }
  } while (piece < shape.pieces);
}

}  // namespace mathdx::detail
