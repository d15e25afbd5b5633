// The decoders of each family of instructions, and the two ways in which they apply a function to a warp.
#pragma once

#include "isa/decoder.hpp"

namespace sim {

action decode_arithmetic(decoder& d);
action decode_integer(decoder& d);
action decode_float(decoder& d);
action decode_float(decoder& d, type as);
action decode_dot(decoder& d);
action decode_byte_difference(decoder& d);
action decode_logic(decoder& d);
action decode_shift(decoder& d);
action decode_bits(decoder& d);
action decode_compare(decoder& d);
action decode_testp(decoder& d);
action decode_select(decoder& d);
action decode_move(decoder& d);
action decode_convert(decoder& d);
action decode_address(decoder& d);
action decode_load(decoder& d);
action decode_store(decoder& d);
action decode_atomic(decoder& d);
action decode_fence(decoder& d);
action decode_control(decoder& d);
action decode_hint(decoder& d);
action decode_call(decoder& d);
action decode_return(decoder& d);
action decode_shuffle(decoder& d);
action decode_vote(decoder& d);
action decode_barrier(decoder& d);
action decode_mbarrier(decoder& d);
action decode_async_copy(decoder& d);
action decode_bulk_copy(decoder& d, bool reduces);
action decode_async_store(decoder& d);
action decode_cluster_copy(decoder& d);
action decode_tensor_map(decoder& d);
action decode_tensor_map_acquire(decoder& d);
action decode_matrix_move(decoder& d);
action decode_mma(decoder& d);
action decode_wmma(decoder& d);
action decode_wgmma(decoder& d);

template <class T>
constexpr type type_of() {
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? f32_type : f64_type;
  return sizeof(T) == 4 ? b32_type : b64_type;
}

// For common instructions: computes all 32 lanes in vector registers, so `function` must accept any values.
template <class Result, class... Inputs, class Function>
action vectorised(decoder& d, Function function) {
  decoder::require(d.argument_count() == sizeof...(Inputs) + 1);
  return [&]<u32... Index>(std::integer_sequence<u32, Index...>) {
    const std::array<operand, sizeof...(Inputs)> inputs{d.in(Index + 1, type_of<Inputs>())...};
    return d.make([function, inputs, result = d.out(0, type_of<Result>())](warp& by) {
      per_lane<Result> values;
      for (u32 lane = 0; lane < warp_size; ++lane) values[lane] = function(by.data<Inputs>(inputs[Index])[lane]...);
      by.commit(result, values);
    });
  }(std::make_integer_sequence<u32, sizeof...(Inputs)>{});
}

// For the rest: one lane at a time, on the registers' bits.
template <class Function, class... Operands>
action lane_by_lane(decoder& d, operand result, Function function, Operands... inputs) {
  return d.make([=](warp& by) {
    for (const u32 lane : each_lane{by.mask}) by.set(result, lane, function(by.get(inputs, lane)...));
  });
}

inline action do_nothing(decoder& d) {
  return d.make([](warp&) {});
}

}  // namespace sim
