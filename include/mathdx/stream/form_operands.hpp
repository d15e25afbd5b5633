// Where a form's inputs lie in the stage that it multiplies next.
#pragma once

#include <mathdx/stream/stages.hpp>

namespace mathdx::detail {

// Stacked forms and those of half their rows share a K loop, so the places are run-time values. They are found a step
// ahead, and as WGMMA's descriptors count them, because all that comes between two steps leaves the tensor cores idle.
template <class Form>
class form_operands {
  static constexpr int count = 1 + Form::plan.b_operands();
  static constexpr unsigned unit = max_vector_bytes;
  // Above these bits an address names its block in the cluster, which WGMMA does not take. Threads that read A need
  // them.
  static constexpr unsigned address_mask =
      Form::plan.unit == instruction_family::wgmma && !Form::plan.prepares_a ? 0x3ffff : ~0U;

 public:
  // `consumer` is the caller's.
  MATHDX_DEVICE form_operands(const form_state& form, char* first_stage, unsigned consumer, unsigned stage)
      : stride_(form.stage_bytes / unit) {
    constexpr auto half_of_a = static_cast<unsigned>(Form::plan.own_layout(0).bytes());
    MATHDX_UNROLL
    for (int i = 0; i < count; ++i) {
      const unsigned offset = i > 0 ? form.boxes[i].offset : form.is_stacked ? consumer * half_of_a : 0;
      first_[i] = ((shared_address(first_stage) & address_mask) + offset) / unit;
    }
    move_to(stage);
  }

  template <class... Values>
  MATHDX_DEVICE void multiply_and_move(unsigned next_stage, unsigned warp, Values&... values) {
    multiply<1>(warp, values...);
    move_to(next_stage);
  }

 private:
  MATHDX_DEVICE void move_to(unsigned stage) {
    MATHDX_UNROLL
    for (int i = 0; i < count; ++i) {
      places_[i] = first_[i] + stage * stride_;
      ptx::pin(places_[i]);
    }
  }

  template <int Input>
  MATHDX_DEVICE auto tile() const {
    constexpr format kind = Form::plan.inputs[Input].kind;
    constexpr swizzle layout = Form::plan.own_layout(Input);
    const unsigned place = places_[Input];
    __builtin_assume(place <= address_mask / unit);
    return tile_at<kind, layout>(static_cast<char*>(__cvta_shared_to_generic(place * unit)));
  }

  template <int Input, class Values, class... More>
  MATHDX_DEVICE void multiply(unsigned warp, Values& values, More&... more) const {
    Form::multiply(tile<0>(), tile<Input>(), warp, values);
    if constexpr (sizeof...(More) > 0) multiply<Input + 1>(warp, more...);
  }

  unsigned first_[count]{}, places_[count]{};
  unsigned stride_;
};

}  // namespace mathdx::detail
