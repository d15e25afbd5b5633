// A tile that the user chose. Every thread of the block calls its functions, whatever its role.
#pragma once

#include <mathdx/stream/loops.hpp>
#include <mathdx/stream/tile.hpp>

namespace mathdx {

// A row of A's tiles, or a column of B's, in one batch of that matrix.
struct tile_index {
  long long index, batch;

  constexpr tile_index(detail::whole_number auto nth, detail::whole_number auto in_batch)
      : index(static_cast<long long>(nth)), batch(static_cast<long long>(in_batch)) {}
};

namespace detail {

template <class T>
concept tile_coordinate = whole_number<T> || std::is_same_v<T, tile_index>;

template <class Op, class Pipeline>
class MATHDX_KIND("chosen_tile") chosen_tile : public pipeline_tile<Op, typename Pipeline::c_type> {
  using inputs = inputs_of<Pipeline>;
  using memory_type = stages<Op>;

 public:
  template <class... Where>
  MATHDX_DEVICE chosen_tile(const decltype(Pipeline::state)& state, const memory_type& memory, Where... where)
      : chosen_tile::pipeline_tile(state, memory, {}), loop_(inputs{state}, this->memory()) {
    reset_tile(where...);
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
    const bool exists = batch >= 0 && batch < this->state().work.batches;
    if (exists && !inputs_have(batch, batch)) ptx::trap_matrix_too_small();
    go_to(exists ? origin_at(i, j, batch) : tile_origin{});
    batches_ = {this->batch, this->batch};
    rewind();
  }

  // The same with a batch of each matrix. A's is the group, if there are groups.
  MATHDX_OPERATION("tile.reset_tile")
  MATHDX_DEVICE void reset_tile(tile_index a, tile_index b, long long batch_of_c) {
    const pipeline_state& state = this->state();
    const bool has_group = state.work.row_offsets == nullptr || a.batch < state.work.batches;
    const bool exists = has_group && inputs_have(a.batch, b.batch) && has_batch(state.c, batch_of_c);
    tile_origin at = exists ? origin_at(a.index, b.index, a.batch) : tile_origin{};
    batches_ = {uniform(at.batch), uniform(at.is_empty() ? 0 : static_cast<int>(b.batch))};
    at.batch = at.is_empty() ? 0 : static_cast<int>(batch_of_c);
    go_to(at);
    rewind();
  }
  MATHDX_OPERATION("tile.reset_tile")
  MATHDX_DEVICE void reset_tile(tile_index a, tile_index b) { reset_tile(a, b, a.batch); }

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

  // A matrix that is not batched serves every index.
  static MATHDX_DEVICE bool has_batch(const raw_matrix& matrix, long long batch) {
    return batch >= 0 && batch < (matrix.view.batch_count == 1 ? INT32_MAX : matrix.view.batch_count);
  }
  MATHDX_DEVICE bool inputs_have(long long of_a, long long of_b) const {
    const input_state* const all = this->state().inputs;
    return has_batch(all[0].given, of_a) && has_batch(all[1].given, of_b) &&
           has_batch(all[memory_type::b_count].given, of_b);
  }

  MATHDX_DEVICE tile_origin origin_at(long long i, long long j, long long batch) const {
    constexpr int tile_m = Op::plan.tile.m, tile_n = Op::plan.tile.n;
    constexpr matrix_part triangle = Op::plan.triangle;
    const work_order& work = this->state().work;
    const row_range rows = work.row_offsets == nullptr ? row_range{0, work.size.m} : rows_of_group(work, batch);
    if (!is_within(work, rows)) ptx::trap_group_offsets();
    if (i < 0 || i >= ceil_div(rows.end - rows.begin, tile_m) || j < 0 || j >= ceil_div(work.size.n, tile_n)) return {};
    const tile_origin at =
        origin_of_tile(work, {tile_m, tile_n}, rows, static_cast<int>(i), static_cast<int>(j), static_cast<int>(batch));
    return triangle == matrix_part::whole ? at : within_triangle(triangle, at);
  }

  MATHDX_DEVICE void go_to(const tile_origin& at) {
    this->move_to(
        {uniform(at.row), uniform(at.col), uniform(at.batch), {uniform(at.inside.rows), uniform(at.inside.cols)}});
  }

  MATHDX_DEVICE void rewind() {
    tile_origin in_a = this->origin();
    in_a.batch = batches_.a;
    steps_left_ = this->origin().is_empty() ? 0 : this->state().work.steps;
    if constexpr (device_pass) loop_.begin(in_a, batches_.b, 0, steps_left_);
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

  loop_of_one_tile<Op, inputs> loop_;
  ab<int> batches_;
  int steps_left_ = 0;
};

}  // namespace detail
}  // namespace mathdx
