// Brings the scales of one step, and perhaps its zeros, to their place in the stage.
#pragma once

#include <mathdx/abi/view_plan.hpp>
#include <mathdx/stream/views/reader.hpp>
#include <mathdx/tile/copy_runs.hpp>

namespace mathdx::detail {

// A round takes `Pieces` along k and `Lines` across it in each thread, and the usual step is one round. Its loads all
// go out before claim(), after which the stage may be written. What does not exist gets a scale of zero.
template <bool IsA, bool WithZeros, int Pieces, int Lines, class Reader, int Threads, class Claim>
MATHDX_DEVICE void load_factors(const Reader& from, view_window window, const factor_format& shape, bool has_any,
                                char* stage, copiers<Threads> who, Claim claim) {
  using codes = typename Reader::template factor_codes<true, WithZeros>;
  using entry = std::conditional_t<WithZeros, float2, float>;
  auto* const to = reinterpret_cast<entry*>(stage + shape.offset);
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
      const int nth = first + rank + i % Lines * Threads;
      const scale_and_zero<float> found = loaded[i].template values<float>();
      float scale = exists[i] ? found.scale : 0;
      float zero = exists[i] ? found.zero : 0;
      // Or LLVM would make a branch of each.
      ptx::pin(scale);
      if constexpr (WithZeros) ptx::pin(zero);
      if (nth >= shape.count || (i >= Lines && piece + i / Lines >= shape.pieces)) continue;
      entry& own = to[(piece + i / Lines) * shape.count + nth];
      if constexpr (WithZeros) {
        own = {scale, zero};
      } else {
        own = scale;
      }
    }
    first += Lines * Threads;
    if (first >= shape.count) {
      first = 0;
      piece += Pieces;
    }
  } while (piece < shape.pieces);
}

}  // namespace mathdx::detail
