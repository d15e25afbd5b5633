// A tile that the user chose. Every thread of the block calls its functions, whatever its role.
#pragma once

#include <mathdx/stream/multistage.hpp>
#include <mathdx/stream/specialised_loop.hpp>
#include <mathdx/stream/tile.hpp>

namespace mathdx::detail {

template <class Op, class Pipeline>
class MATHDX_KIND("chosen_tile") chosen_tile : public pipeline_tile<Op, typename Pipeline::c_type> {
  using inputs = pipeline_inputs<Pipeline>;
  using memory_type = stages<Op>;

 public:
  MATHDX_DEVICE chosen_tile(const pipeline_state& state, const memory_type& memory, long long i, long long j,
                            long long batch = 0)
      : chosen_tile::pipeline_tile(state, memory, {}), loop_(inputs{state}, this->memory()) {
    reset_tile(i, j, batch);
  }
  chosen_tile(const chosen_tile&) = delete;
  chosen_tile& operator=(const chosen_tile&) = delete;
  MATHDX_DEVICE ~chosen_tile() {
    if constexpr (device_pass) {
      loop_.drain();
      __syncthreads();
    }
  }

  // A tile outside the product adds nothing and stores nothing. With groups, `i` counts from the group's first row.
  MATHDX_OPERATION("tile.reset_tile")
  MATHDX_DEVICE void reset_tile(long long i, long long j, long long batch = 0) {
    const work_order& work = this->state().work;
    tile_origin at;
    if (batch >= 0 && batch < work.batches) {
      const row_range rows = work.row_offsets == nullptr ? row_range{0, work.size.m} : rows_of_group(work, batch);
      if (!is_within(work, rows)) ptx::trap_group_offsets();
      if (i >= 0 && i < ceil_div(rows.end - rows.begin, Op::plan.tile.m) && j >= 0 &&
          j < ceil_div(work.size.n, Op::plan.tile.n)) {
        at = origin_of_tile(work, {Op::plan.tile.m, Op::plan.tile.n}, rows, static_cast<int>(i), static_cast<int>(j),
                            static_cast<int>(batch));
      }
    }
    this->move_to(
        {uniform(at.row), uniform(at.col), uniform(at.batch), {uniform(at.inside.rows), uniform(at.inside.cols)}});
    rewind();
  }

  // The steps of the tile's k that are left.
  MATHDX_DEVICE int k_steps() const { return steps_left_; }

  // acc += A B over what is left of k, or over its next `steps` steps. Two B operands take two accumulators.
  template <class... Args>
  MATHDX_OPERATION("tile.execute")
  MATHDX_DEVICE void execute(Args&&... args) { run(args...); }

 private:
  // Whatever the user's indices came from, ptxas must know that a warp agrees, or it uses no uniform registers.
  static MATHDX_DEVICE int uniform(int value) {
    return memory_type::by_tma && device_pass ? static_cast<int>(from_first_lane(value)) : value;
  }

  MATHDX_DEVICE void rewind() {
    steps_left_ = this->origin().is_empty() ? 0 : this->state().work.steps;
    if constexpr (device_pass) loop_.begin(this->origin(), 0, steps_left_);
  }

  template <class Acc>
  static constexpr bool is_own_accumulator = requires(Acc& acc, typename Op::accumulator_type own) {
    requires std::is_same_v<decltype(fragment_of(acc)), decltype(own.get_results())>;
  };

  template <class... Acc>
  MATHDX_DEVICE void add(long long steps, Acc&... acc) {
    if constexpr (sizeof...(Acc) != memory_type::b_count || !(is_own_accumulator<Acc> && ...)) {
      misuse<"execute",
             "a tile's execute takes %0 of this product's accumulators, not const, and then may take a number of steps",
             value<memory_type::b_count>>{};
    } else if constexpr (device_pass) {
      const auto count = static_cast<int>(clamped<long long>(steps, 0, steps_left_));
      (place_at(acc, this->origin()), ...);
      loop_.multiply(count, fragment_of(acc)...);
      steps_left_ -= count;
    }
  }

  template <class... Acc>
  MATHDX_DEVICE void run(Acc&... acc) {
    add(steps_left_, acc...);
    rewind();
  }
  template <class Acc, whole_number Steps>
  MATHDX_DEVICE void run(Acc& acc, Steps& steps) {
    run_steps(steps, acc);
  }
  template <class Acc, class Second, whole_number Steps>
  MATHDX_DEVICE void run(Acc& acc, Second& second, Steps& steps) {
    run_steps(steps, acc, second);
  }

  template <class... Acc>
  MATHDX_DEVICE void run_steps(long long steps, Acc&... acc) {
    if constexpr (memory_type::step_k != Op::plan.tile.k) {
      misuse<"execute", "counting steps needs a tile whose k is whole instructions: %0, not %1",
             value<memory_type::step_k>, value<Op::plan.tile.k>>{};
    } else {
      add(steps, acc...);
    }
  }

  std::conditional_t<memory_type::by_tma, specialised_loop<Op, inputs>, multistage_loop<Op, inputs>> loop_;
  int steps_left_ = 0;
};

}  // namespace mathdx::detail
