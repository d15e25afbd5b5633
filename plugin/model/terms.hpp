// The values of a kernel's expressions, as far as they can be known. Equal terms are one object, and mean equal values.
#pragma once

#include <cstdint>
#include <deque>

#include "model/product_facts.hpp"

namespace mathdx::plugin {

struct event;

enum class term_kind : std::uint8_t {
  // Symbols, each unlike any other. One that is made in a loop or a helper stands for a new value each time.
  unknown,  // with a `source` if it is a queue's tile
  uniform,  // unknown, but the same in all threads; with a `source` if it is a solver's factors
  loaded,   // from the address in its operand
  counter,  // of a loop, which starts at its operand
  object,   // the address of a local variable or a temporary

  constant,
  thread_index,   // `number` is the axis
  block_index,    // likewise
  block_extent,   // likewise
  grid_extent,    // likewise
  thread_rank,    // in `product`, which `number` groups run side by side
  product_index,  // likewise
  arithmetic,     // `number` is the operator
  choice,         // condition, then, else

  // Addresses. A tensor's value is that of its first element.
  global,  // of a variable that is not local
  field,   // of `declaration`, or of the element in its second operand
  offset,  // by some bytes

  record,       // its operands are its fields or elements
  member,       // the value at a `field`
  reserved,     // the tensors of mm.shared(), or without a `product` mm.extra_shared()
  matrix_tile,  // matrix, i, j
  part,         // of the tensor or accumulator in its first operand
  product,      // that `declaration` names
  result,       // the accumulator, vector, queue, turns or tile that `source` gave
};

// What a value depends on, one bit each.
namespace depends_on {
inline constexpr unsigned thread_index = 1, thread_group = 2, block_index = 4, run_time = 8;
inline constexpr unsigned thread = thread_index | thread_group;
}  // namespace depends_on

struct term {
  term_kind kind = term_kind::unknown;
  long long number = 0;
  SmallVector<const term*, 2> operands{};
  QualType type{};
  const Decl* declaration = nullptr;
  const product_facts* product = nullptr;
  const event* source = nullptr;

  unsigned depends = 0;
  unsigned id = 0;             // in the order of making, so operands have lower ones
  unsigned newest_symbol = 0;  // the highest id among the symbols in it

  bool is(term_kind wanted) const { return kind == wanted; }
};

// Nothing where C++ gives no result.
std::optional<long long> calculate(BinaryOperatorKind operation, long long x, long long y);

// The value as an integer type of this width holds it.
std::optional<long long> wrapped(long long value, unsigned width, bool is_signed);

// The variable or temporary that an address lies in, or else the pointer that it comes from.
const term* root_of(const term* address);

// The tensor or accumulator that a part was cut from, or else the term itself. Null stays null.
const term* whole_behind(const term* value);

// Whether two tensors or accumulators surely share an element.
bool overlap(const term* x, const term* y);

class terms {
 public:
  explicit terms(const ASTContext& context) : context_(context) {}

  const term* make(term wanted);
  const term* unknown() { return make({.depends = depends_on::run_time}); }
  const term* constant(long long value) { return make({term_kind::constant, value}); }
  const term* arithmetic(BinaryOperatorKind operation, const term* x, const term* y, QualType type);
  const term* converted(const term* value, QualType type);
  const term* negation(const term* value) { return arithmetic(BO_EQ, value, constant(0), context_.BoolTy); }
  const term* offset(const term* address, const term* bytes);

  // The arithmetic of `value` with `to` in place of `from`.
  const term* replaced(const term* value, const term* from, const term* to, int depth = 6);

  QualType widest_type() const { return context_.LongLongTy; }

  // The id of the next term.
  unsigned count() const { return static_cast<unsigned>(all_.size()) + 1; }

 private:
  const ASTContext& context_;
  std::deque<term> all_;
  llvm::StringMap<const term*> known_;  // by the bytes of their fields
};

}  // namespace mathdx::plugin
