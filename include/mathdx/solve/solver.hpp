// The type of the object that [[mathdx::solve]] declares.
#pragma once

#include <mathdx/kernel/attribute.hpp>
#include <mathdx/kernel/operations.hpp>
#include <mathdx/matmul/shared_tensors.hpp>
#include <mathdx/solve/factors.hpp>

namespace mathdx {
namespace detail {

template <int Index, auto... Ds>
struct MATHDX_KIND("product") solver : group_object<solver<Index, Ds...>, solver_plans<Index, Ds...>> {
 private:
  using plans = solver_plans<Index, Ds...>;
  static constexpr solve_plan plan = plans::plan;
  static constexpr solve_descriptor given = plans::description;

 public:
  using typename solver::group_object::threads;
  using value_type = typename problem<plans>::value;
  using real_type = detail::real_type<plan.kind.part>;
  using factors_type = factors<solver, plans>;

  static constexpr int m = plan.m, n = plan.n, k = plan.rhs;
  static constexpr mnk<int> size{m, n, k};
  static constexpr solve_method method = plan.method;
  static constexpr ab<mathdx::arrangement> arrangement = given.arrangement;
  static constexpr ab<int> leading_dimension{
      given.leading_dimension.given() ? static_cast<int>(given.leading_dimension.a)
                                      : extents{m, n}.along(arrangement.a),
      given.leading_dimension.given() ? static_cast<int>(given.leading_dimension.b)
                                      : extents{m, k}.along(arrangement.b)};
  static constexpr matrix_part triangle = !plan.reads_triangle() ? matrix_part::whole : plan.is_lower ? lower : upper;
  static constexpr bool unit_diagonal = plan.has_unit_diagonal, pivoting = plan.pivots;
  static constexpr int problems_per_block = threads::count, threads_per_problem = threads::threads;

  static constexpr tile_dim<m, n, arrangement.a> a_dim{};
  static constexpr tile_dim<m, k, arrangement.b> b_dim{};
  static constexpr tile_dim<n, k, arrangement.b> x_dim{};
  static constexpr tile_dim<k, m, arrangement.b> right_dim{};  // of the one tensor of solve_right
  static constexpr auto get_layout_gmem_a(auto... ld) {
    return make_plain_layout<in_global(n, arrangement.a, leading_dimension.a)>(ld...);
  }
  static constexpr auto get_layout_gmem_b(auto... ld) {
    return make_plain_layout<in_global(k, arrangement.b, leading_dimension.b)>(ld...);
  }

  MATHDX_OPERATION("product.product_index")
  static MATHDX_DEVICE int problem_index() { return static_cast<int>(threads::index()); }

  // A is the place of the factors.
  template <class Deferred = void>
  MATHDX_OPERATION("product.shared")
  static MATHDX_DEVICE auto shared() {
    const problem<plans> own{memory_of_group<plans>(), {}};
    auto a = own.template matrix<m, n>();
    plain_tensor<value_type, m, k, arrangement.b, extents{m, k}.along(arrangement.b)> b(
        reinterpret_cast<value_type*>(own.memory + plan.b_at), {});
    if constexpr (given.shared.value == shared_none) {
      misuse<"shared", "shared() has no tensors with '.shared = shared_none'", solver, Deferred>{};
    } else if constexpr (given.shared.value == shared_ab && !plan.reserves_b) {
      misuse<"shared", "%0 right-hand sides get shared memory only on request; add '.shared = shared_ab', or shared_a",
             value<k>, Deferred>{};
    }
    if constexpr (given.shared.value == shared_a) {
      return lone<decltype(a)>{a};
    } else if constexpr (given.shared.value == shared_b) {
      return lone<decltype(b)>{b};
    } else {
      return pair_of{a, b};
    }
  }

  // Of a tensor or an accumulator, up to its edge, or of its leading rows and columns.
  template <class Source, class... Size>
  [[nodiscard]] MATHDX_OPERATION("product.factor")
  static MATHDX_DEVICE factors_type factor(const Source& a, Size... leading) {
    if constexpr (check_matrix<Source, Size...>()) {
      return {a, size_of(inside_of(a), leading...)};
    } else {
      return {problem<plans>{}.template matrix<m, n>(), {}};
    }
  }

  static MATHDX_DEVICE void begin_kernel() { threads::enter(); }

 private:
  static constexpr layout_form in_global(int cols, mathdx::arrangement order, int ld) {
    return {.rows = m, .cols = cols, .order = order, .ld = ld, .global = true};
  }

  // What is not square at run time, but must be, has zeros for the rest.
  static MATHDX_DEVICE extents size_of(extents inside) {
    const int longer = greater(inside.rows, inside.cols);
    return m == n && method != qr ? extents{longer, longer} : inside;
  }
  static MATHDX_DEVICE extents size_of(extents inside, long long order) { return size_of(inside, order, order); }
  static MATHDX_DEVICE extents size_of(extents /*inside*/, long long rows, long long cols) {
    if (rows < 0 || rows > m || cols < 0 || cols > n) ptx::trap_size_out_of_range();
    return {static_cast<int>(rows), static_cast<int>(cols)};
  }

  template <class Source, class... Size>
  static constexpr bool check_matrix() {
    constexpr int count = sizeof...(Size);
    constexpr bool takes_one = m == n, takes_two = m != n || method == qr;
    if constexpr (!(whole_number<Size> && ...) || count > 2 || (count == 1 && !takes_one) ||
                  (count == 2 && !takes_two)) {
      misuse<
          "size", "after the matrix, factor takes %0",
          std::conditional_t<takes_two, words<"nothing, or its rows and its columns">, words<"nothing, or its order">>,
          Size...>{};
    } else if constexpr (!check_source<"A", Source, extents{m, n}, plan.kind, plans::grouping>()) {
    } else if constexpr (any_fragment<Source>) {
      constexpr matrix_part has = Source::register_layout::triangle;
      if constexpr (has != matrix_part::whole && has != triangle)
        misuse<"triangle", "these values exist only in a triangle, and the solver reads others too", Source>{};
      return has == matrix_part::whole || has == triangle;
    } else {
      return true;
    }
    return false;
  }
};

}  // namespace detail

// The type of the solver that a function's attribute declares, and of one without an attribute.
template <auto Kernel, int Index = 0>
using solve_of = detail::operation_of<Kernel, solve_descriptor, Index>;
template <solve_descriptor D>
using solve_type = detail::operation_type<D>;

}  // namespace mathdx
