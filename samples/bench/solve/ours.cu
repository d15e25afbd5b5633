// Our side of the solvers' benchmark.
#include "../batched/entry.hpp"
#include "kernels.hpp"

namespace bench {
namespace {

template <solve_method Method, class T, int N>
void add_row(std::map<std::string, batched_row>& rows, const char* kind) {
  static constexpr auto kernel = solve_batch<suggested_solver<Method, T, N>, T>;
  const auto run = [](const operands& x) {
    constexpr int each = solve_of<kernel>::problems_per_block;
    return launch<kernel>({.grid = (x.count + each - 1) / each, .stream = x.stream}, static_cast<T*>(x.a), x.b, x.info,
                          x.count);
  };
  rows[row_name<T>(kind, N)] = {reinterpret_cast<const void*>(kernel), run};
}

template <solve_method Method, int... Sizes>
void add_rows(std::map<std::string, batched_row>& rows, const char* kind) {
  (add_row<Method, float, Sizes>(rows, kind), ...);
  (add_row<Method, double, Sizes>(rows, kind), ...);
}

}  // namespace

const std::map<std::string, batched_row>& batched_rows() {
  static const auto all = [] {
    std::map<std::string, batched_row> rows;
    add_rows<cholesky, 8, 16, 32, 64, 128>(rows, "cholesky");
    add_rows<qr, 8, 16, 32, 64, 128>(rows, "qr");
    add_rows<lu, 8, 16, 32, 64, 128>(rows, "lu");
    add_rows<triangular, 8, 16, 32, 64, 128>(rows, "trsm");
    return rows;
  }();
  return all;
}

}  // namespace bench
