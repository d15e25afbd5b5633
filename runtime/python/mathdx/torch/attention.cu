// The attention samples, with the tiles that the operator takes on the GPU that this is compiled for.
#include <attention/backward.hpp>
#include <attention/forward.hpp>

using namespace sample;

// From the tiles for a few tokens, to those for long sequences that fill the GPU.
template <class T, int Head>
using tiny_tiles = forward_tiles<T, Head, 64, std::min(8192 / Head, 64)>;
template <class T, int Head>
using small_tiles = forward_tiles<T, Head, 64, 8192 / Head>;
template <class T, int Head>
using large_tiles =
    std::conditional_t<Head == 64 || compiles_usual_tiles, usual_forward_tiles<T, Head>, small_tiles<T, Head>>;
template <class T, int Head>
using medium_tiles = std::conditional_t<Head == 64, forward_tiles<T, 64, 128, 128>, large_tiles<T, Head>>;

template <class T, int Head>
using gradient_tiles = std::conditional_t<compiles_usual_tiles, backward_tiles<T, Head, Head == 256 ? 64 : 128>,
                                          backward_tiles<T, Head, 64, 128 / Head, 64>>;

// What a launch must know of them.
struct tiling {
  int head;
  int tiny_rows, small_rows, medium_rows, large_rows;
  bool has_gradients;
  int gradient_keys, gradient_parts;
};

template <int Head>
constexpr tiling tiling_of{.head = Head,
                           .tiny_rows = tiny_tiles<__half, Head>::qk.size.m,
                           .small_rows = small_tiles<__half, Head>::qk.size.m,
                           .medium_rows = medium_tiles<__half, Head>::qk.size.m,
                           .large_rows = large_tiles<__half, Head>::qk.size.m,
                           .has_gradients = compiles_usual_tiles || Head < 256,
                           .gradient_keys = gradient_tiles<__half, Head>::kq.size.m,
                           .gradient_parts = gradient_tiles<__half, Head>::parts};

constexpr tiling tilings[] = {tiling_of<64>, tiling_of<128>, tiling_of<256>};
constexpr int rows_in_scratch = scratch_rows, statistics_of_row = statistics;
