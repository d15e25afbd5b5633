// Everything about a product that is known at compile time.
#pragma once

#include <mathdx/kernel/block_extents.hpp>
#include <mathdx/kernel/operations.hpp>
#include <mathdx/layout/storage_calc.hpp>
#include <mathdx/matmul/form_plans.hpp>
#include <mathdx/tile/fragment.hpp>

namespace mathdx::detail {

constexpr abc<int> to_ints(abc<number> values) {
  return {static_cast<int>(values.a), static_cast<int>(values.b), static_cast<int>(values.c)};
}

// `d` is resolved.
constexpr layout_form shared_form(const descriptor& d, operand which) {
  const extents shape = extents_of(tile_of(d), which);
  return {shape.rows,
          shape.cols,
          d.arrangement[which],
          static_cast<int>(d.shared_leading_dimension[which]),
          1,
          static_cast<int>(d.alignment[which]),
          format_of(d, which).bytes()};
}

constexpr layout_form global_form(const descriptor& d, operand which) {
  layout_form shape = shared_form(d, which);
  shape.ld = d.leading_dimension.given() ? static_cast<int>(d.leading_dimension[which])
                                         : extents{shape.rows, shape.cols}.along(shape.order);
  shape.alignment = static_cast<int>(d.global_memory_alignment[which]);
  shape.global = true;
  return shape;
}

// Of operation `Index`, a product with the descriptor `D`, among those of a function.
template <descriptor D, int Index, auto... Ds>
struct traits {
  static constexpr descriptor description = resolve_in(D, operations<Ds...>::template placed_on<target>.block);
  static constexpr mathdx::plan planned = make_plan(D, operations<Ds...>::template placed_on<target>, Index);
  static constexpr mathdx::plan plan(architecture sm) { return make_plan(D, place_all(sm, Ds...), Index); }

  template <class Views>
  using form_table_type = form_table<D, target, Views>;
  // With plain operands.
  static constexpr int form_count = has_forms(D) ? forms_on(D, target).count : 0;

  // Refuses a question whose answer depends on the form.
  template <text Asked, text Instead, class T = bool>
  static constexpr T of_one_form(T answer = {}) {
    if constexpr (has_forms(D)) {
      misuse<"forms", "%0 differs between the forms of a pipeline with no 'size'; %1", words<Asked>, words<Instead>>{};
    }
    return answer;
  }
  template <text Asked, class T>
  static constexpr T of_tile(T answer) {
    return of_one_form<Asked, "in the epilogue ask its tile, which has m, n, rows, cols and block_size">(answer);
  }

  static constexpr int m = of_tile<"m">(tile_of(description).m);
  static constexpr int n = of_tile<"n">(tile_of(description).n);
  static constexpr int k = of_tile<"k">(tile_of(description).k);
  static constexpr mnk<int> size = of_tile<"size">(tile_of(description));
  static constexpr abc<mathdx::precision> precision = D.precision;
  static constexpr mathdx::data_type data_type = description.data_type;
  static constexpr abc<mathdx::arrangement> arrangement = description.arrangement;
  static constexpr ab<bool> conjugate = description.conjugate;
  static constexpr ab<mathdx::transpose_mode> transpose_mode = description.transpose_mode;
  static constexpr abc<int> leading_dimension = of_tile<"leading_dimension">(to_ints(description.leading_dimension));
  static constexpr abc<int> shared_leading_dimension =
      of_tile<"a tile's layout">(to_ints(description.shared_leading_dimension));
  static constexpr abc<int> alignment = to_ints(description.alignment);
  static constexpr abc<int> global_memory_alignment = to_ints(description.global_memory_alignment);
  static constexpr block_extents block_dim = of_tile<"block_dim">(to_block_extents(description.block_dim));
  static constexpr int block_size = of_tile<"block_size">(static_cast<int>(description.block_size.value));
  static constexpr bool static_block_dim = D.static_block_dim;
  static constexpr execution_scope execution = D.execution;
  static constexpr architecture sm = D.sm.given() ? D.sm.value : target;
  static constexpr bool fast_accumulation = D.fast_accumulation;
  static constexpr bool with_pipeline = D.with_pipeline;
  static constexpr int pipeline_depth = of_one_form<"pipeline_depth", "give a 'size' to fix it">(planned.stages);
  static constexpr bool enable_input_streaming = description.enable_input_streaming;
  // Zero where each launch chooses.
  static constexpr mn<int> cluster{static_cast<int>(description.cluster.m), static_cast<int>(description.cluster.n)};
  static constexpr int split_k = static_cast<int>(description.split_k.value);
  static constexpr tile_schedule schedule = of_one_form<"schedule", "give a 'size' to fix it">(D.schedule.value);
  static constexpr bool whole_rows = D.whole_rows;
  static constexpr bool batch_invariant = D.batch_invariant;

  static constexpr matrix_part triangle = D.triangle;
  static constexpr int mantissa_bits = static_cast<int>(D.mantissa_bits.value);
  static constexpr int products_per_block = detail::products_per_block(description);
  static constexpr int max_threads_per_block = place_all(oldest_with<capability::tma>, Ds...).block.launch_threads;
  static constexpr block_extents suggested_block_dim =
      of_tile<"suggested_block_dim">(to_block_extents({suggested_block_size(D)}));
  static constexpr abc<int> suggested_leading_dimension = of_tile<"suggested_leading_dimension">(
      for_operands([](operand which) { return detail::suggested_leading_dimension(with_tile(D, target), which); }));
  static constexpr std::size_t shared_bytes =
      with_pipeline ? greater(plan(oldest_with<capability::tma>).shared_bytes,
                              plan(generic_form(oldest_with<capability::tma>)).shared_bytes)
                    : planned.shared_bytes;

  using a_value_type = value_type<format_of(D, operand::a)>;
  using b_value_type = value_type<format_of(D, operand::b)>;
  using c_value_type = value_type<format_of(D, operand::c)>;

  template <operand Which>
  static constexpr auto dim() {
    constexpr layout_form shape = shared_form(description, Which);
    if constexpr (D.transpose_mode.given() && shape.order == row_major) {
      return tile_dim<shape.cols, shape.rows, col_major>{};
    } else {
      return tile_dim<shape.rows, shape.cols, shape.order>{};
    }
  }
  static constexpr decltype(dim<operand::a>()) a_dim = of_tile<"a_dim">(dim<operand::a>());
  static constexpr decltype(dim<operand::b>()) b_dim = of_tile<"b_dim">(dim<operand::b>());
  static constexpr decltype(dim<operand::c>()) c_dim = of_tile<"c_dim">(dim<operand::c>());
  static constexpr int a_size = of_tile<"a_size">(static_cast<int>(plain_size(description, operand::a)));
  static constexpr int b_size = of_tile<"b_size">(static_cast<int>(plain_size(description, operand::b)));
  static constexpr int c_size = of_tile<"c_size">(static_cast<int>(plain_size(description, operand::c)));

  template <operand Which>
  static constexpr auto global_layout(auto... ld) {
    return make_plain_layout<of_tile<"a tile's layout">(global_form(description, Which))>(ld...);
  }
  template <operand Which>
  static constexpr auto shared_layout(auto... ld) {
    return make_plain_layout<of_tile<"a tile's layout">(shared_form(description, Which))>(ld...);
  }
  template <operand Which>
  static constexpr auto suggested_layout() {
    // Named, because GCC 12 crashes on this call as the alias's argument.
    constexpr layout_form form = of_tile<"a tile's layout">(suggested_form(with_tile(D, target), Which));
    return layout<form>{};
  }
  // Of the tensors that mm.shared() returns.
  template <operand Which>
  static constexpr auto reserved_layout() {
    if constexpr (shares_plain_layouts(D)) {
      constexpr layout_form shape = shared_form(description, Which);
      return layout<layout_form{shape.rows, shape.cols, shape.order, shape.ld, 1, max_vector_bytes,
                                shape.value_bytes}>{};
    } else {
      return suggested_layout<Which>();
    }
  }

  static constexpr auto get_layout_gmem_a(auto... ld) { return global_layout<operand::a>(ld...); }
  static constexpr auto get_layout_gmem_b(auto... ld) { return global_layout<operand::b>(ld...); }
  static constexpr auto get_layout_gmem_c(auto... ld) { return global_layout<operand::c>(ld...); }
  static constexpr auto get_layout_smem_a(auto... ld) { return shared_layout<operand::a>(ld...); }
  static constexpr auto get_layout_smem_b(auto... ld) { return shared_layout<operand::b>(ld...); }
  static constexpr auto get_layout_smem_c(auto... ld) { return shared_layout<operand::c>(ld...); }
  static constexpr auto suggest_layout_smem_a() { return suggested_layout<operand::a>(); }
  static constexpr auto suggest_layout_smem_b() { return suggested_layout<operand::b>(); }
  static constexpr auto suggest_layout_smem_c() { return suggested_layout<operand::c>(); }
  static constexpr auto get_layout_rmem_c() {
    of_tile<"a tile's layout">(true);
    return register_layout<planned.detail.math.tiles, planned.detail.group, triangle_in(planned.detail.operation)>{};
  }
  static constexpr auto suggest_layout_rmem_c() { return get_layout_rmem_c(); }

  // Each argument is a leading dimension or a layout.
  template <class A = int, class B = int>
  static constexpr std::size_t get_shared_storage_size_ab(A a = shared_leading_dimension.a,
                                                          B b = shared_leading_dimension.b) {
    return with_storage<operand::b>(with_storage<operand::a>({}, a), b).get();
  }
  template <class A = int, class B = int, class C = int>
  static constexpr std::size_t get_shared_storage_size(A a = shared_leading_dimension.a,
                                                       B b = shared_leading_dimension.b,
                                                       C c = shared_leading_dimension.c) {
    return with_storage<operand::c>(with_storage<operand::b>(with_storage<operand::a>({}, a), b), c).get();
  }

 private:
  template <operand Which, class Given>
  static constexpr shared_storage_calc with_storage(shared_storage_calc before, Given given) {
    if constexpr (tile_layout<Given>) {
      return before.add(Given::alignment, format_of(D, Which).bytes(), given);
    } else {
      return with_storage<Which>(before, shared_layout<Which>(given));
    }
  }
};

}  // namespace mathdx::detail
