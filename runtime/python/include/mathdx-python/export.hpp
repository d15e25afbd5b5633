// Fills in <mathdx-python/exported.hpp>, as describe_argument and describe_kernel would on the host. mathdx-jit
// instantiates `kernel_export` and `type_export`, and copies their constants out.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <mathdx/mathdx.hpp>

#include <mathdx/core/shield.hpp>
// The program's macros are hidden from here on.
#include <mathdx-python/exported.hpp>

namespace mathdx::python {

// The compiler replaces its address by the kernel's name.
template <auto Kernel>
inline constexpr char symbol = 0;

// In a call from which templates are deduced, an argument that has no type of its own.
struct untyped {
  template <class T>
  operator T() const;
};

template <class T>
using bare = std::remove_cv_t<T>;

template <class View>
__host__ constexpr operand_type type_of_view() {
  using stored = typename View::stored_type;
  using scaling = typename View::scaling_type;
  operand_type made{.stored = element_of<bare<stored>>(),
                    .is_planar = detail::storage_of<stored>::is_planar,
                    .is_const = !View::is_writable,
                    .is_ordered = detail::any_ordered_view<View>,
                    .scale_block = {scaling::rows, scaling::cols},
                    .scales = element_of<typename scaling::scale_type>(),
                    .zeros = element_of<typename scaling::zero_type>()};
  [&]<detail::map_kind... Kinds>(detail::map_chain<Kinds...>) {
    ((made.maps[made.map_count++] = Kinds), ...);
  }(typename View::maps_type{});
  return made;
}

template <class Name>
inline constexpr operand_type type_of_input = type_of_view<typename detail::named_view<Name>::type>();

template <class Stored, detail::format Kind>
__host__ constexpr const void* repack_symbol() {
  if constexpr (detail::names_view<Stored>) {
    return nullptr;
  } else if constexpr (detail::format_in<Stored>.complex == Kind.complex) {
    return &symbol<&detail::repack<detail::format_in<Stored>, Kind, detail::storage_of<Stored>::is_planar>>;
  } else {
    return nullptr;  // the kernel's use of the pipeline has drawn an error
  }
}

template <class Output>
__host__ constexpr const void* add_sums_symbol() {
  if constexpr (detail::any_ordered_view<Output>) {
    return &symbol<&detail::add_sums<detail::format_in<typename Output::stored_type>.part>>;
  } else {
    return nullptr;
  }
}

template <auto Kernel, class Operations>
using plans_of = detail::plans_on<detail::target, Operations, detail::views_of_kernel<Kernel>>;

template <auto Kernel, class Operations>
inline constexpr detail::placed_kernel placed = plans_of<Kernel, Operations>::kernel();

template <auto Kernel, class Operations, class... Params>
__host__ constexpr detail::kernel_description describe(void (* /*kernel*/)(Params...)) {
  detail::kernel_description made{&symbol<Kernel>, &symbol<&detail::probe<Kernel, 0>>, nullptr,
                                  &placed<Kernel, Operations>, 1};
  if constexpr ((detail::any_pipeline<Params> || ...) &&
                ((detail::is_matrix_view<Params> || detail::any_view<Params>) || ...))
    made.probe_of_views = &symbol<&detail::probe<Kernel, 1>>;
  return made;
}

template <class A, class B, precision Byte = i8, class Verdict = detail::verdict_job, class Join = detail::join_job>
__host__ constexpr detail::slice_kernels slice_symbols() {
  using namespace detail;
  if constexpr (format_in<A>.complex || format_in<B>.complex) {
    return {};  // the kernel's use of the pipeline has drawn an error
  } else {
    return {{{&symbol<&measure_lines<format_in<A>>>, &symbol<&cut_lines<format_in<A>>>},
             {&symbol<&measure_lines<format_in<B>>>, &symbol<&cut_lines<format_in<B>>>}},
            describe<&multiply_slices<Byte>, typename slice_product<Byte>::products>(&multiply_slices<Byte>),
            &symbol<&give_verdict<Verdict>>,
            &symbol<&join_slices<Join>>};
  }
}

template <class Name>
__host__ constexpr void note_sides(pipeline_type& /*made*/, std::type_identity<Name> /*a*/) {}
template <class Name, class... Sides>
__host__ constexpr void note_sides(pipeline_type& made, std::type_identity<detail::stepped<Name, Sides...>> /*a*/) {
  made.side_count = 0;
  ((made.sides[made.side_count++] = element_of<Sides>()), ...);
}

// A kernel's pipeline, which has so many before it.
template <auto Kernel, int Earlier, class Pipeline>
struct pipeline_export {
  using a_type = typename detail::without_steps<typename Pipeline::a_type>::type;
  using b_type = typename Pipeline::b_type;
  using c_type = typename Pipeline::c_type;
  using order = typename Pipeline::order_type;
  using products = detail::products_of<Kernel>;
  static constexpr int index = detail::operation_of_pipeline(products::template placed_on<detail::target>, Earlier);

  static __host__ constexpr detail::operation_plan find_plan() {
    if constexpr (index >= 0) {
      // For its refusal of pipelines that one attribute cannot serve.
      static_cast<void>(&detail::describe_argument<Kernel, Earlier, Pipeline>);
      return plans_of<Kernel, products>::template at<index>;
    } else {
      return {};
    }
  }
  static constexpr detail::operation_plan plan = find_plan();

  static __host__ constexpr pipeline_type find_type() {
    pipeline_type made{.inputs = {type_of_input<a_type>, type_of_input<b_type>},
                       .is_view = {detail::names_view<a_type>, detail::names_view<b_type>, detail::any_view<c_type>},
                       .arrangements = plan.arrangements,
                       .has_output = !std::is_void_v<c_type>,
                       .reads_views = Pipeline::reads_views,
                       .is_summed = order::range == detail::k_range::summed,
                       .pairs = order::pairs,
                       .state_bytes = sizeof(detail::state_for<Pipeline::reads_views, c_type, 1>)};
    made.inputs.a.has_col_groups = order::range == detail::k_range::grouped;
    made.inputs.a.awaits = order::awaits.a;
    made.inputs.b.awaits = order::awaits.b;
    if constexpr (!std::is_void_v<c_type>) made.output = type_of_input<c_type>;
    made.output.is_const = false;
    note_sides(made, std::type_identity<typename Pipeline::a_type>{});
    if constexpr (plan.mantissa_bits > 0 && !Pipeline::reads_views) made.slices = slice_symbols<a_type, b_type>();
    return made;
  }
  static constexpr pipeline_type type = find_type();

  static __host__ constexpr parameter_type parameter() {
    parameter_type made{parameter_kind::pipeline, sizeof(Pipeline), alignof(Pipeline)};
    made.pipeline = &type;
    made.described.add_sums = add_sums_symbol<c_type>();
    if constexpr (index >= 0) {
      made.described.repack = {repack_symbol<a_type, plan.inputs[0].kind>(),
                               repack_symbol<b_type, plan.inputs[1].kind>()};
    }
    return made;
  }
};

template <class T>
__host__ constexpr parameter_type type_of() {
  using namespace detail;
  parameter_type made{parameter_kind::other, sizeof(T), alignof(T)};
  argument& described = made.described;
  if constexpr (any_queue_source<T>) {
    made.kind = parameter_kind::source;
    made.operand = type_of_input<typename T::name>;
    described = {.source_of = T::serves,
                 .sharers = T::sharers,
                 .stage = {T::stage, T::stage_kind},
                 .repack = {repack_symbol<typename T::name, T::stage_kind>()}};
  } else if constexpr (any_join_parameter<T>) {
    made.kind = parameter_kind::joins;
    made.part_bytes = part_header_bytes + T::value_bytes;
  } else if constexpr (any_queue_sink<T>) {
    made.kind = parameter_kind::sink;
    made.operand = {.stored = {T::sink_kind, coding::plain}, .is_const = false};
    described = {.is_matrix = true, .is_written = true, .stage = {T::stage, T::sink_kind}};
  } else if constexpr (is_matrix_view<T>) {
    using stored = std::remove_pointer_t<decltype(T::data)>;
    made.kind = parameter_kind::matrix;
    made.operand = type_of_view<operand_view<stored>>();
    made.operand.is_const = std::is_const_v<stored>;
    described = {.is_matrix = true, .is_written = !std::is_const_v<stored>};
  } else if constexpr (any_view<T>) {
    made.kind = parameter_kind::view;
    made.operand = type_of_view<T>();
    described = {.is_view_written = T::is_writable, .may_hide_pointers = true, .add_sums = add_sums_symbol<T>()};
  } else if constexpr (std::is_pointer_v<T> && !std::is_function_v<std::remove_pointer_t<T>>) {
    using pointee = std::remove_pointer_t<T>;
    made.kind = parameter_kind::pointer;
    made.operand = {.stored = element_of<bare<pointee>>(), .is_const = std::is_const_v<pointee>};
    if constexpr (requires { alignof(pointee); }) made.pointee_alignment = alignof(pointee);
    described.may_hide_pointers = !storable<pointee>;
  } else if constexpr (std::is_enum_v<T>) {
    made = type_of<std::underlying_type_t<T>>();
  } else if constexpr (storable<T> || std::is_same_v<T, bool>) {
    made.kind = parameter_kind::number;
    made.operand.stored = element_of<T>();
  } else {
    described.may_hide_pointers = std::is_class_v<T>;
  }
  return made;
}

template <class T>
struct type_export {
  static constexpr auto value = type_of<bare<T>>();
};

template <auto Kernel, class Param, int EarlierPipelines>
__host__ constexpr parameter_type type_of_parameter() {
  if constexpr (detail::any_pipeline<Param>) {
    return pipeline_export<Kernel, EarlierPipelines, Param>::parameter();
  } else {
    return type_of<Param>();
  }
}

// One more, so that the array exists for a kernel without parameters.
template <parameter_type (*... Find)()>
inline constexpr parameter_type parameters[] = {Find()..., {}};

template <auto Kernel, class... Params>
__host__ constexpr exported_kernel export_kernel(void (*kernel)(Params...)) {
  const parameter_type* const types = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return parameters<&type_of_parameter<Kernel, Params, detail::pipelines_before<Params...>(Index)>...>;
  }(std::index_sequence_for<Params...>{});
  return {describe<Kernel, detail::products_of<Kernel>>(kernel), &symbol<&detail::wait_for_cycles<long long>>, types,
          detail::is_bodyless<Kernel>};
}

template <auto Kernel>
struct kernel_export {
  static constexpr auto value = export_kernel<Kernel>(Kernel);
};

}  // namespace mathdx::python
// And back.
#include <mathdx/core/shield.hpp>  // NOLINT(readability-duplicate-include)
