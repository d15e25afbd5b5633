// The values of a kernel's expressions, as far as they can be known. Equal terms are one object, and mean equal values.
#include "model/terms.hpp"

#include <bit>

namespace mathdx::plugin {

std::optional<long long> calculate(BinaryOperatorKind operation, long long x, long long y) {
  // Unsigned, so that overflow wraps.
  const auto left = static_cast<unsigned long long>(x);
  const auto right = static_cast<unsigned long long>(y);
  if ((operation == BO_Div || operation == BO_Rem) && y <= 0) return std::nullopt;
  if ((operation == BO_Shl || operation == BO_Shr) && right > 63) return std::nullopt;
  switch (operation) {
    case BO_Add: return static_cast<long long>(left + right);
    case BO_Sub: return static_cast<long long>(left - right);
    case BO_Mul: return static_cast<long long>(left * right);
    case BO_Shl: return static_cast<long long>(left << right);
    case BO_Shr: return x >> right;
    case BO_Div: return x / y;
    case BO_Rem: return x % y;
    case BO_And: return x & y;
    case BO_Or: return x | y;
    case BO_Xor: return x ^ y;
    case BO_LT: return x < y;
    case BO_GT: return x > y;
    case BO_LE: return x <= y;
    case BO_GE: return x >= y;
    case BO_EQ: return x == y;
    case BO_NE: return x != y;
    case BO_LAnd: return x != 0 && y != 0;
    case BO_LOr: return x != 0 || y != 0;
    default: return std::nullopt;
  }
}

std::optional<long long> wrapped(long long value, unsigned width, bool is_signed) {
  if (width >= 64) return is_signed || value >= 0 ? std::optional(value) : std::nullopt;
  return is_signed ? llvm::SignExtend64(value, width) : value & ((1LL << width) - 1);
}

const term* root_of(const term* address) {
  while (address->is(term_kind::field) || address->is(term_kind::offset)) address = address->operands[0];
  return address;
}

const term* whole_behind(const term* value) {
  while (value != nullptr && value->is(term_kind::part)) value = value->operands[0];
  return value;
}

bool overlap(const term* x, const term* y) {
  const auto lies_in = [](const term* inner, const term* outer) {
    while (inner != outer && inner->is(term_kind::part)) inner = inner->operands[0];
    return inner == outer;
  };
  return x == y || lies_in(x, y) || lies_in(y, x);
}

const term* terms::make(term wanted) {
  const bool is_symbol = wanted.kind < term_kind::constant;
  const term** known = nullptr;
  if (!is_symbol) {
    SmallVector<std::uintptr_t, 12> fields{static_cast<std::uintptr_t>(wanted.kind),
                                           static_cast<std::uintptr_t>(wanted.number),
                                           std::bit_cast<std::uintptr_t>(wanted.type.getAsOpaquePtr()),
                                           std::bit_cast<std::uintptr_t>(wanted.declaration),
                                           std::bit_cast<std::uintptr_t>(wanted.product),
                                           std::bit_cast<std::uintptr_t>(wanted.source)};
    for (const term* operand : wanted.operands) fields.push_back(operand->id);
    known = &known_[StringRef(reinterpret_cast<const char*>(fields.data()), fields.size_in_bytes())];
    if (*known != nullptr) return *known;
  }
  wanted.id = count();
  wanted.newest_symbol = is_symbol ? wanted.id : 0;
  for (const term* operand : wanted.operands) {
    wanted.depends |= operand->depends;
    wanted.newest_symbol = std::max(wanted.newest_symbol, operand->newest_symbol);
  }
  const term* made = &all_.emplace_back(std::move(wanted));
  if (known != nullptr) *known = made;
  return made;
}

const term* terms::arithmetic(BinaryOperatorKind operation, const term* x, const term* y, QualType type) {
  type = type.getCanonicalType().getUnqualifiedType();
  if (!type->isIntegralOrEnumerationType()) return unknown();
  if (x->is(term_kind::constant) && y->is(term_kind::constant)) {
    std::optional<long long> value = calculate(operation, x->number, y->number);
    if (value) value = wrapped(*value, context_.getIntWidth(type), type->isSignedIntegerOrEnumerationType());
    return value ? constant(*value) : unknown();
  }
  for (const term* operand : {x, y}) {
    if (!operand->is(term_kind::constant)) continue;
    if (operand->number == 0 && (operation == BO_Mul || operation == BO_LAnd)) return operand;
    if (operand->number != 0 && operation == BO_LOr) return constant(1);
  }
  return make({term_kind::arithmetic, operation, {x, y}, type});
}

const term* terms::converted(const term* value, QualType type) {
  return arithmetic(type->isBooleanType() ? BO_NE : BO_Add, value, constant(0), type);
}

const term* terms::offset(const term* address, const term* bytes) {
  if (address->is(term_kind::offset)) {
    bytes = arithmetic(BO_Add, address->operands[1], bytes, context_.LongLongTy);
    address = address->operands[0];
  }
  return bytes == constant(0) ? address : make({term_kind::offset, 0, {address, bytes}});
}

const term* terms::replaced(const term* value, const term* from, const term* to, int depth) {
  if (value == from) return to;
  if (depth == 0 || !value->is(term_kind::arithmetic) || value->newest_symbol < from->id) return value;
  return arithmetic(static_cast<BinaryOperatorKind>(value->number), replaced(value->operands[0], from, to, depth - 1),
                    replaced(value->operands[1], from, to, depth - 1), value->type);
}

}  // namespace mathdx::plugin
