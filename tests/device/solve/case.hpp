// What a kernel that tests a solver and the host code that judges it tell each other. Neither knows the other's types.
#pragma once

#include <string>

#include <mathdx/core/values.hpp>

namespace solvers {

// The calls that take right-hand sides come first.
enum class call {
  solve,
  transposed,
  conj_transposed,
  right,
  q,
  q_transposed,
  q_conj_transposed,
  inverse,
  own_inverse,  // inverse(), with no tensor
  determinant,
};
inline constexpr int calls_with_b = 7, calls_with_result = 9;

struct call_set {
  unsigned bits = 0;

  constexpr call_set() = default;
  template <class... Others>
  constexpr call_set(call first, Others... others)
      : bits(((1U << static_cast<int>(first)) | ... | (1U << static_cast<int>(others)))) {}
  constexpr bool has(call one) const { return (bits >> static_cast<int>(one) & 1) != 0; }
};

enum class tensors {
  tiles,     // get_tile with the solver's shapes
  foreign,   // tiles in the other arrangement, with more right-hand sides than the descriptor's
  pointers,  // get_layout_gmem_a() and get_layout_gmem_b(ld)
  shared,    // copied through shared()
};
inline constexpr int foreign_columns = 3;

// How the kernel uses its solver. It always stores the factors.
struct recipe {
  call_set calls{};
  tensors through = tensors::tiles;
  bool in_place = false;
  bool gives_size = false;  // to `factor`, which otherwise takes it from the edge
  int idle_threads = 0;
};

struct shape {
  int rows = 0, cols = 0;
};

// A batch in global memory.
struct operand {
  void* data = nullptr;
  shape size;
  mathdx::arrangement order = mathdx::row_major;
  int ld = 1, batch_stride = 0;
};

// What each thread reports, as doubles.
enum report_field { its_problem, its_rank, its_info, its_log_det, its_sign_re, its_sign_im, report_fields };

struct arguments {
  int count = 0;
  bool skips_failures = false;
  const shape* sizes = nullptr;
  operand a, factors, scalars;
  operand b[calls_with_b], results[calls_with_result];
  double* reports = nullptr;
};

enum class factorisation { cholesky, lu, qr, triangular };

struct matrix_class {
  factorisation method = factorisation::lu;
  bool is_complex = false, is_lower = false, has_unit_diagonal = false, pivots = false;

  bool is_triangle() const { return method == factorisation::cholesky || method == factorisation::triangular; }
  bool is_read(int row, int col) const {
    if (row == col) return !has_unit_diagonal;
    return !is_triangle() || is_lower == (row > col);
  }
};

struct solver_case {
  matrix_class of;
  recipe how;
  int m = 0, n = 0, columns = 0;
  mathdx::precision arithmetic, inputs, outputs;
  mathdx::arrangement order_of_a, order_of_b;
  int ld_of_a = 0;
  int problems_per_block = 0, threads_per_problem = 0;
  // Gives the error, if any.
  std::string (*launch)(int blocks, const arguments&) = nullptr;
};

// Runs it on sound matrices, then with failures between them, and then with other sizes and strides.
void check_solver(const solver_case& tested);

}  // namespace solvers
