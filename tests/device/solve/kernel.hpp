// One kernel for any solver and any choice of its calls, so that a configuration is one line of a test.
#pragma once

#include <type_traits>

#include <mathdx/mathdx.hpp>

#include "device/solve/case.hpp"
#include "support/check.hpp"

namespace solvers {

using namespace mathdx;

constexpr arrangement opposite(arrangement order) { return order == row_major ? col_major : row_major; }

// One problem's calls. `InPart` and `OutPart` are the real types that memory holds, or void for the solver's own.
template <class S, recipe R, class InPart, class OutPart>
struct problem_calls {
  template <class Part>
  using part_or_own = std::conditional_t<std::is_void_v<Part>, typename S::real_type, Part>;
  static constexpr bool is_complex = S::data_type == data_type::complex, is_foreign = R.through == tensors::foreign;
  template <class Part>
  using stored = std::conditional_t<is_complex, complex<part_or_own<Part>>, part_or_own<Part>>;
  using input = stored<InPart>;
  using output = stored<OutPart>;
  static constexpr int columns = S::k + (is_foreign ? foreign_columns : 0);

  const arguments& all;
  int index;

  template <class T>
  __device__ T* first_of(const operand& batch) const {
    return static_cast<T*>(batch.data) + index * batch.batch_stride;
  }

  template <class T, class Dim>
  __device__ auto tile_of(const operand& batch, Dim dim, shape inside) const {
    return get_tile(matrix(first_of<T>(batch), inside.rows, inside.cols, batch.order, batch.ld), dim, 0, 0);
  }

  template <class T>
  __device__ auto like_a(const operand& batch, shape inside) const {
    if constexpr (R.through == tensors::pointers) {
      return make_tensor(first_of<T>(batch), S::get_layout_gmem_a());
    } else if constexpr (is_foreign) {
      return tile_of<T>(batch, make_layout<S::m, S::n, opposite(S::arrangement.a)>(), inside);
    } else {
      return tile_of<T>(batch, S::a_dim, inside);
    }
  }

  template <class T, int Length, bool Right>
  __device__ auto like_b(const operand& batch) const {
    constexpr arrangement order = is_foreign ? opposite(S::arrangement.b) : S::arrangement.b;
    if constexpr (is_foreign || (Right && Length != S::m)) {
      constexpr int rows = Right ? columns : Length, cols = Right ? Length : columns;
      return tile_of<T>(batch, make_layout<rows, cols, order>(), batch.size);
    } else if constexpr (Right) {
      return tile_of<T>(batch, S::right_dim, batch.size);
    } else if constexpr (Length != S::m) {
      return tile_of<T>(batch, S::x_dim, batch.size);
    } else if constexpr (R.through == tensors::pointers) {
      return make_tensor(first_of<T>(batch), S::get_layout_gmem_b(batch.ld));
    } else {
      return tile_of<T>(batch, S::b_dim, batch.size);
    }
  }

  template <class Tensor>
  __device__ auto factor_up_to(S s, const Tensor& a, shape size) const {
    if constexpr (!R.gives_size) {
      return s.factor(a);
    } else if constexpr (S::m == S::n && S::method != qr) {
      return s.factor(a, size.rows);
    } else {
      return s.factor(a, size.rows, size.cols);
    }
  }

  __device__ auto factor(S s) const {
    const shape size = all.sizes[index];
    const auto a = like_a<const input>(all.a, R.gives_size ? all.a.size : size);
    if constexpr (R.through == tensors::shared) {
      auto [shared_a, shared_b] = s.shared();
      s.copy(a, shared_a);
      return factor_up_to(s, shared_a, size);
    } else {
      return factor_up_to(s, a, size);
    }
  }

  template <call Call, class... Tensors>
  static __device__ void invoke(const typename S::factors_type& factors, const Tensors&... b_and_x) {
    if constexpr (Call == call::solve) factors.solve(b_and_x...);
    if constexpr (Call == call::transposed) factors.solve_transposed(b_and_x...);
    if constexpr (Call == call::conj_transposed) factors.solve_conj_transposed(b_and_x...);
    if constexpr (Call == call::right) factors.solve_right(b_and_x...);
    if constexpr (Call == call::q) factors.apply_q(b_and_x...);
    if constexpr (Call == call::q_transposed) factors.apply_q_transposed(b_and_x...);
    if constexpr (Call == call::q_conj_transposed) factors.apply_q_conj_transposed(b_and_x...);
  }

  template <call Call, int OfB, int OfX>
  __device__ void apply([[maybe_unused]] S s, const typename S::factors_type& factors) const {
    if constexpr (R.calls.has(Call)) {
      constexpr bool right = Call == call::right;
      constexpr int length = R.in_place ? S::m : OfX, nth = static_cast<int>(Call);
      const auto x = like_b<output, length, right>(all.results[nth]);
      const auto into = [&](const auto& result) {
        if constexpr (R.in_place) {
          invoke<Call>(factors, result);
        } else {
          invoke<Call>(factors, like_b<const input, OfB, right>(all.b[nth]), result);
        }
      };
      if constexpr (R.through == tensors::shared && !right && length == S::m) {
        auto [shared_a, shared_b] = s.shared();
        if constexpr (R.in_place) s.copy(x, shared_b);
        into(shared_b);
        s.copy(padded_view(shared_b), x);
        s.sync();
      } else {
        into(x);
      }
    }
  }

  __device__ void store(const typename S::factors_type& factors) const {
    const auto to = like_a<output>(all.factors, all.factors.size);
    if constexpr (S::method == lu) {
      factors.store(to, first_of<int>(all.scalars));
    } else if constexpr (S::method == qr) {
      factors.store(to, first_of<output>(all.scalars));
    } else {
      factors.store(to);
    }
  }

  __device__ void run(S s, double* report) const {
    constexpr int m = S::m, n = S::n;
    const auto factors = factor(s);
    report[its_problem] = index;
    report[its_rank] = s.thread_rank();
    report[its_info] = factors.info();
    store(factors);
    if (all.skips_failures && !factors.ok()) return;

    apply<call::solve, m, n>(s, factors);
    apply<call::transposed, n, m>(s, factors);
    apply<call::conj_transposed, n, m>(s, factors);
    apply<call::right, n, m>(s, factors);
    apply<call::q, m, m>(s, factors);
    apply<call::q_transposed, m, m>(s, factors);
    apply<call::q_conj_transposed, m, m>(s, factors);
    if constexpr (R.calls.has(call::determinant)) {
      const complex<typename S::real_type> sign(factors.det_sign());
      report[its_log_det] = factors.log_det();
      report[its_sign_re] = sign.real();
      report[its_sign_im] = sign.imag();
    }
    if constexpr (R.calls.has(call::inverse))
      factors.inverse(like_a<output>(all.results[static_cast<int>(call::inverse)], {n, n}));
    if constexpr (R.calls.has(call::own_inverse))
      s.copy(factors.inverse(), tile_of<output>(all.results[static_cast<int>(call::own_inverse)], S::a_dim, {n, n}));
  }
};

template <class Calls, class S>
__device__ void serve(S s, const arguments& all) {
  const int index = blockIdx.x * s.problems_per_block + s.problem_index();
  if (index >= all.count) return;
  const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * blockIdx.x);
  Calls{all, index}.run(s, all.reports + thread * report_fields);
}

template <solve_descriptor D, class Calls>
[[mathdx::solve(s, D)]]
__global__ void with_attribute(const __grid_constant__ arguments all) {
  serve<Calls>(s, all);
}

template <class S, class Calls>
__global__ void without_attribute(const __grid_constant__ arguments all) {
  serve<Calls>(S{}, all);
}

template <auto Kernel, class S, recipe R, class Calls>
void check_kernel() {
  constexpr factorisation method = S::method == cholesky ? factorisation::cholesky
                                   : S::method == lu     ? factorisation::lu
                                   : S::method == qr     ? factorisation::qr
                                                         : factorisation::triangular;
  const auto start = [](int blocks, const arguments& all) -> std::string {
    launch_config config{.grid = blocks};
    if (R.idle_threads > 0) config.block = S::block_size + R.idle_threads;
    const status launched = launch<Kernel>(config, all);
    return launched.ok() ? "" : launched.message();
  };
  check_solver({.of = {method, Calls::is_complex, S::triangle == lower, S::unit_diagonal, S::pivoting},
                .how = R,
                .m = S::m,
                .n = S::n,
                .columns = Calls::columns,
                .arithmetic = S::precision,
                .inputs = precision_of<typename Calls::input>,
                .outputs = precision_of<typename Calls::output>,
                .order_of_a = Calls::is_foreign ? opposite(S::arrangement.a) : S::arrangement.a,
                .order_of_b = Calls::is_foreign ? opposite(S::arrangement.b) : S::arrangement.b,
                .ld_of_a = S::leading_dimension.a,
                .problems_per_block = S::problems_per_block,
                .threads_per_problem = S::threads_per_problem,
                .launch = start});
}

template <solve_descriptor D, recipe R, class InPart = void, class OutPart = void>
void check() {
  using calls = problem_calls<solve_type<D>, R, InPart, OutPart>;
  check_kernel<with_attribute<D, calls>, solve_type<D>, R, calls>();
}

template <solve_descriptor D, recipe R>
void check_without_attribute() {
  using calls = problem_calls<solve_type<D>, R, void, void>;
  check_kernel<without_attribute<solve_type<D>, calls>, solve_type<D>, R, calls>();
}

}  // namespace solvers
