// Brings the scales of one step, and perhaps its zeros, to their place in the stage.
#pragma once

#include <mathdx/abi/view_plan.hpp>
#include <mathdx/stream/views/reader.hpp>
#include <mathdx/tile/copy_runs.hpp>

namespace mathdx::detail {

// A round takes `Pieces` along k and `Lines` across it in each thread. All of its loads go out before its first store,
// so the usual step waits for memory once. What does not exist gets a scale of zero.
template <bool IsA, bool WithZeros, int Pieces, int Lines, class Reader, int Threads>
MATHDX_DEVICE void load_factors(const Reader& from, view_window window, const factor_format& shape, bool has_any,
                                char* stage, copiers<Threads> who) {
  using entry = std::conditional_t<WithZeros, float2, float>;
  auto* const to = reinterpret_cast<entry*>(stage + shape.offset);
  const auto rank = static_cast<int>(who.rank);
  if (!has_any) [[unlikely]] {
#pragma nounroll
    for (int first = 0; first < shape.pieces * shape.count; first += Threads) {
      if (first + rank < shape.pieces * shape.count) to[first + rank] = {};
    }
    return;
  }
#pragma nounroll
  for (int piece = 0; piece < shape.pieces; piece += Pieces) {
#pragma nounroll
    for (int first = 0; first < shape.count; first += Lines * Threads) {
      scale_and_zero<float> found[Pieces * Lines];
      bool exists[Pieces * Lines];
      MATHDX_UNROLL
      for (int i = 0; i < Pieces * Lines; ++i) {
        const int across = (first + rank + i % Lines * Threads) * shape.grain;
        const int along = (piece + i / Lines) * shape.piece_k;
        const stored_place place = from.locate_apart(
            {window.first.row + (IsA ? across : along), window.first.col + (IsA ? along : across)}, window.end);
        found[i] = from.template factors_at<float, true, WithZeros>(place);
        exists[i] = place.exists;
      }
      ptx::pin_memory();
      MATHDX_UNROLL
      for (int i = 0; i < Pieces * Lines; ++i) {
        const int nth = first + rank + i % Lines * Threads;
        ptx::pin(found[i].scale);
        if constexpr (WithZeros) ptx::pin(found[i].zero);
        if (nth >= shape.count || (i >= Lines && piece + i / Lines >= shape.pieces)) continue;
        entry& own = to[(piece + i / Lines) * shape.count + nth];
        if constexpr (WithZeros) {
          own = exists[i] ? float2{found[i].scale, found[i].zero} : float2{};
        } else {
          own = exists[i] ? found[i].scale : 0;
        }
      }
    }
  }
}

}  // namespace mathdx::detail
