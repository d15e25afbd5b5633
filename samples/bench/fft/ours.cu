// Our side of the FFTs' benchmark.
#include "../batched/entry.hpp"
#include "kernels.hpp"

namespace bench {
namespace {

template <class T, bool Convolves, int N>
void add_row(std::map<std::string, batched_row>& rows) {
  static constexpr auto kernel = transform_batch<suggested_fft<T, N>, T, Convolves>;
  const auto run = [](const operands& x) {
    constexpr int each = fft_of<kernel>::signals_per_block;
    const auto signals = [&](void* data) { return matrix(static_cast<complex<T>*>(data), x.count, N, row_major); };
    return launch<kernel>({.grid = (x.count + each - 1) / each, .stream = x.stream}, signals(x.a),
                          static_cast<const complex<T>*>(x.c), signals(x.b));
  };
  rows[row_name<T>(Convolves ? "convolution" : "fft", N)] = {reinterpret_cast<const void*>(kernel), run};
}

template <class T, bool Convolves, int... Sizes>
void add_rows(std::map<std::string, batched_row>& rows) {
  (add_row<T, Convolves, Sizes>(rows), ...);
}

}  // namespace

const std::map<std::string, batched_row>& batched_rows() {
  static const auto all = [] {
    std::map<std::string, batched_row> rows;
    add_rows<float, false, 8, 16, 60, 64, 100, 128, 210, 256, 343, 400, 512, 1000, 1024, 1536, 2048, 2187, 2401, 3125,
             3360, 4096, 127, 1021>(rows);
    add_rows<double, false, 64, 256, 1000, 1024, 2187, 4096, 127, 1021>(rows);
    add_rows<float, true, 64, 128, 256, 512, 1000, 1024, 2048, 4096>(rows);
    add_rows<double, true, 256, 1024, 4096>(rows);
    return rows;
  }();
  return all;
}

}  // namespace bench
