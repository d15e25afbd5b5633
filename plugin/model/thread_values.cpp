// Works out a term for each thread of a block, or for each block of a small grid.
#include "model/thread_values.hpp"

#include <mathdx/core/architecture.hpp>

namespace mathdx::plugin {
namespace {

constexpr std::array<long long, trial::count> guesses{0, 1, 2, 7, 33, 1000};
constexpr int blocks_tried = 64;
constexpr int side_of_square_grid = 8;

// Unless the block is exact, a launch may add rows of threads, and a kernel that reads their index expects them.
xyz<long long> block_to_try(const kernel& checked) {
  const product_facts* widest = checked.widest_product;
  if (widest == nullptr) return {detail::warp_threads};
  if (widest->launch_threads != widest->block_threads() || widest->pipelined) return {widest->launch_threads};
  xyz<long long> block = widest->block;
  const auto can_double = [&] {
    return !checked.has_exact_block && !widest->static_block_dim && block.z == 1 &&
           2 * block.x * block.y <= detail::max_block_threads;
  };
  if (checked.reads_thread_index.y && block.y == 1 && can_double()) block.y = 2;
  if (checked.reads_thread_index.z && can_double()) block.z = 2;
  return block;
}

long long result_of_operator(BinaryOperatorKind operation, long long x, long long y) {
  constexpr long long unknown = thread_values::unknown;
  if (x != unknown && y != unknown) return calculate(operation, x, y).value_or(unknown);
  const long long other = x != unknown ? x : y;
  if (other == 0 && (operation == BO_Mul || operation == BO_And || operation == BO_LAnd)) return 0;
  return other != unknown && other != 0 && operation == BO_LOr ? 1 : unknown;
}

// Far from every other.
long long address_for(const term* value) { return static_cast<long long>(value->id) << 32; }

}  // namespace

thread_values::thread_values(const kernel& checked, trial tried)
    : kernel_(checked),
      tried_(tried),
      by_lane_(tried.across_blocks ? depends_on::block_index : depends_on::thread),
      block_(block_to_try(checked)),
      lanes_(threads_in_block()) {
  for (const product_facts* own : checked.own_products) {
    if (own->ping_pong) lanes_ = std::max(lanes_, 2 * own->threads);
  }
  if (tried.across_blocks) lanes_ = blocks_tried;
}

int thread_values::grid_width() const { return tried_.cluster_y == 1 ? blocks_tried : side_of_square_grid; }

xyz<long long> thread_values::block_index(int lane) const {
  const int blocks = tried_.cluster_x * tried_.cluster_y;
  const int clusters_in_row = grid_width() / tried_.cluster_x;
  const int cluster = lane / blocks;
  const int rank = lane % blocks;
  return {cluster % clusters_in_row * tried_.cluster_x + rank % tried_.cluster_x,
          cluster / clusters_in_row * tried_.cluster_y + rank / tried_.cluster_x, 0};
}

long long thread_values::at(const term* value, int lane) {
  const values& found = of(value);
  return found[found.size() == 1 ? 0 : lane];
}

llvm::BitVector thread_values::may_be(const term* value, bool truth) {
  llvm::BitVector lanes(lanes_, true);
  if (!differs_by_lane(value)) return lanes;
  const values& found = of(value);
  for (int lane = 0; lane < lanes_; ++lane) {
    if (found[lane] != unknown && (found[lane] != 0) != truth) lanes.reset(lane);
  }
  return lanes;
}

const thread_values::values& thread_values::of(const term* value) {
  SmallVector<const term*> pending{value};
  while (!pending.empty()) {
    const term* next = pending.back();
    const std::size_t waiting = pending.size();
    for (const term* operand : next->operands) {
      if (!known_.contains(operand)) pending.push_back(operand);
    }
    if (pending.size() != waiting) continue;
    pending.pop_back();
    if (!known_.contains(next)) known_.try_emplace(next, compute(next));
  }
  return known_[value];
}

thread_values::values thread_values::compute(const term* value) {
  ++kernel_.work;
  values made(differs_by_lane(value) ? lanes_ : 1);
  SmallVector<const values*> sources;
  for (const term* operand : value->operands) sources.push_back(&known_.find(operand)->second);
  SmallVector<long long> operands(sources.size());
  const bool wraps = value->is(term_kind::arithmetic);
  const unsigned width = wraps ? kernel_.function->getASTContext().getIntWidth(value->type) : 0;
  const bool is_signed = wraps && value->type->isSignedIntegerOrEnumerationType();
  for (std::size_t lane = 0; lane < made.size(); ++lane) {
    for (std::size_t i = 0; i < sources.size(); ++i) operands[i] = (*sources[i])[sources[i]->size() == 1 ? 0 : lane];
    const long long result = compute(value, static_cast<int>(lane), operands);
    made[lane] = wraps && result != unknown ? wrapped(result, width, is_signed).value_or(unknown) : result;
  }
  return made;
}

long long thread_values::guessed() const { return tried_.guess ? guesses[*tried_.guess] : unknown; }

long long thread_values::compute(const term* value, int lane, ArrayRef<long long> operands) const {
  const int thread = tried_.across_blocks ? 0 : lane;
  const auto axis = value->number;
  const auto extent = [&] { return axis == 0 ? block_.x : axis == 1 ? block_.y : block_.z; };
  switch (value->kind) {
    case term_kind::constant: return value->number;
    case term_kind::arithmetic:
      return result_of_operator(static_cast<BinaryOperatorKind>(value->number), operands[0], operands[1]);
    case term_kind::choice: return operands[0] == unknown ? unknown : operands[operands[0] != 0 ? 1 : 2];
    case term_kind::thread_index:
      if (block_.y * block_.z == 1) return axis == 0 ? thread : 0;
      return thread / (axis == 0 ? 1 : axis == 1 ? block_.x : block_.x * block_.y) % extent();
    case term_kind::block_extent: return kernel_.has_exact_block || tried_.guess ? extent() : unknown;
    case term_kind::block_index:
      if (tried_.across_blocks && axis < 2) return axis == 0 ? block_index(lane).x : block_index(lane).y;
      return tried_.guess ? 0 : unknown;  // the first block is the one that a small count splits
    case term_kind::grid_extent:
      if (tried_.across_blocks && axis == 0) return grid_width();
      return axis == 1 && tried_.cluster_y > 1 ? side_of_square_grid : guessed();
    case term_kind::uniform: return guessed();
    case term_kind::thread_rank:
    case term_kind::product_index: {
      const int members = value->product->block_threads();
      if (thread >= members * value->number)
        return value->is(term_kind::thread_rank) && kernel_.has_producer() ? thread : unknown;
      return value->is(term_kind::thread_rank) ? thread % value->product->threads
                                               : thread % members / value->product->threads;
    }
    default: break;
  }
  if (!tried_.guess) return unknown;
  switch (value->kind) {
    case term_kind::counter: return tried_.of_conditions ? unknown : result_of_operator(BO_Add, operands[0], guessed());
    case term_kind::loaded:
      if (!differs_by_lane(value)) return operands[0] == unknown ? unknown : guessed();
      if (!tried_.of_conditions || operands[0] == unknown) return unknown;
      return guesses[static_cast<unsigned long long>(operands[0]) / sizeof(int) % guesses.size()];
    case term_kind::global: return address_for(value);
    case term_kind::offset: return result_of_operator(BO_Add, operands[0], operands[1]);
    case term_kind::field: return operands.size() == 1 ? operands[0] : unknown;
    case term_kind::reserved:
      if (value->product == nullptr || (value->product->scope == per_block && !value->product->has_groups()))
        return address_for(value);
      if (!operands.empty() || thread >= value->product->block_threads()) return unknown;
      return address_for(value) + thread / value->product->threads;
    case term_kind::member:
      if (value->operands[0]->is(term_kind::reserved)) return operands[0];
      return differs_by_lane(value) || operands[0] == unknown ? unknown : guessed();
    case term_kind::matrix_tile:
    case term_kind::part: {
      long long mixed = 0;
      for (const auto [operand, number] : llvm::zip(value->operands, operands)) {
        if (differs_by_lane(operand))
          mixed = result_of_operator(BO_Add, result_of_operator(BO_Mul, mixed, 1000003), number);
      }
      return mixed;
    }
    default: return unknown;
  }
}

}  // namespace mathdx::plugin
