// A system of equations that a kernel makes of a strip of integers, and whose solution is the strip's first columns.
#pragma once

#include <bit>
#include <cstdint>
#include <mathdx/mathdx.hpp>

#include "device/kernels/harness/rounding.hpp"

namespace kernels {

enum class structure : std::uint8_t { general, needs_pivots, hermitian, triangular, unit_triangular };

// One entry of each column outweighs all others together, so the system is well conditioned. B is exact.
template <class T, structure Structure, mathdx::matrix_part Triangle, int M, int N, int K>
struct linear_system {
  mathdx::matrix_view<int> strip;
  int cols = min(N, static_cast<int>(min(strip.rows, strip.cols)));
  int rows = M == N ? cols : static_cast<int>(strip.rows);
  int sides = min(K, static_cast<int>(strip.cols));

  // What the solver is given where the strip has `x`, also in the places that it must ignore.
  __device__ T stored(int x, int row, int col) const {
    const int heavy_row = Structure != structure::needs_pivots ? col : col + 1 < cols ? col + 1 : 0;
    if (row == heavy_row) return T(2 + (col % 3));
    constexpr float light = 0.25F / std::bit_ceil(unsigned{M});
    if constexpr (std::is_arithmetic_v<T>) {
      return light * (x % 4);
    } else {
      return T(light * (x % 3), light * (x / 3 % 3));
    }
  }

  __device__ void fill_matrix(auto solver, const auto& a) const {
    for_each(solver, rows, cols, [&](int row, int col) { a(row, col) = stored(strip(row, col), row, col); });
  }

  // B = op(A) X
  template <mathdx::transpose_mode Op>
  __device__ void fill_sides(auto solver, const auto& b) const {
    for_each(solver, rows, K, [&](int row, int side) {
      b(row, side) = sum(side < sides ? cols : 0, [&](int j) {
        const T a = Op == mathdx::non_transposed ? entry(row, j) : entry(j, row);
        return (Op == mathdx::conj_transposed ? conjugated(a) : a) * (unit<T>() * T(strip(j, side)));
      });
    });
  }

  __device__ void write(auto solver, const auto& x, int info, mathdx::matrix_view<int> to) const {
    for_each(solver, cols, sides,
             [&](int row, int side) { to(row, side) = info == 0 ? nearest_integer(T(x(row, side))) : not_an_integer; });
  }

  __device__ auto times(const auto& inverse, const auto& b) const {
    return [&](int row, int side) { return sum(cols, [&](int j) { return inverse(row, j) * b(j, side); }); };
  }

 private:
  __device__ T entry(int row, int col) const {
    if (Structure == structure::unit_triangular && row == col) return T(1);
    const bool is_ignored = Triangle == mathdx::lower ? row < col : Triangle == mathdx::upper && row > col;
    if (!is_ignored) return stored(strip(row, col), row, col);
    return Structure == structure::hermitian ? conjugated(stored(strip(col, row), col, row)) : T(0);
  }

  static __device__ T conjugated(T x) {
    if constexpr (std::is_arithmetic_v<T>) {
      return x;
    } else {
      return conj(x);
    }
  }

  static __device__ T sum(int count, auto term) {
    T total(0);
#pragma nounroll
    for (int j = 0; j < count; ++j) total += term(j);
    return total;
  }

  static __device__ void for_each(auto solver, int height, int width, auto visit) {
    const int rank = solver.thread_rank();
    if (rank >= solver.threads_per_problem) return;
#pragma nounroll
    for (int at = rank; at < height * width; at += solver.threads_per_problem) visit(at / width, at % width);
  }
};

}  // namespace kernels
