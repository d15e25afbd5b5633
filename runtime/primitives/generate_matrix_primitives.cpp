// Writes the source of one primitive for each form of each row of the instruction table.
#include <fstream>
#include <iostream>
#include <string>

#include <mathdx/matmul/instructions.hpp>

namespace {

using mathdx::instruction;
using mathdx::precision;
namespace detail = mathdx::detail;

std::string ptx_type(precision p) {
  if (p == mathdx::i8) return "s8";
  return p == mathdx::i32 ? "s32" : detail::name_of(p);
}

struct register_type {
  std::string name, constraint;
};

register_type sum_type(const instruction& op) {
  if (op.sum == mathdx::i32) return {"int", "r"};
  return op.sum == mathdx::f64 ? register_type{"double", "d"} : register_type{"float", "f"};
}

// The operands of one asm statement, numbered in the order they are added. Outputs come first.
class operand_list {
 public:
  std::string add(const std::string& constraint, const std::string& value) {
    std::string& list = constraint.front() == '+' ? outputs_ : inputs_;
    list += (list.empty() ? "\"" : ", \"") + constraint + "\"(" + value + ")";
    return "%" + std::to_string(count_++);
  }
  std::string add_array(const std::string& constraint, const std::string& array, int size) {
    std::string names;
    for (int i = 0; i < size; ++i)
      names += (i == 0 ? "" : ",") + add(constraint, array + "[" + std::to_string(i) + "]");
    return "{" + names + "}";
  }
  std::string statement(const std::string& code, const std::string& clobbers = "") const {
    return "  asm volatile(\"" + code + "\" : " + outputs_ + " : " + inputs_ + " : " + clobbers + ");\n";
  }

 private:
  std::string outputs_, inputs_;
  int count_ = 0;
};

std::string shape(const instruction& op, int n) {
  return ".m" + std::to_string(op.m) + "n" + std::to_string(n) + "k" + std::to_string(op.k);
}

std::string types(const instruction& op) {
  return "." + ptx_type(op.sum) + "." + ptx_type(op.a) + "." + ptx_type(op.b);
}

void write_mma(std::ostream& out, int row, const instruction& op) {
  const register_type sum = sum_type(op);
  const register_type input = op.a == mathdx::f64 ? sum : register_type{"unsigned", "r"};
  operand_list operands;
  const std::string acc = operands.add_array("+" + sum.constraint, "sums", op.m / 4);
  const std::string a = operands.add_array(input.constraint, "a", op.m / 8 * detail::registers_along_k(op));
  const std::string b = operands.add_array(input.constraint, "b", detail::registers_along_k(op));
  out << "template <> MATHDX_PRIMITIVE void mma<" << row << ">(" << sum.name << "* sums, const " << input.name
      << "* a, const " << input.name << "* b) {\n"
      << operands.statement("mma.sync.aligned" + shape(op, op.n) + ".row.col" + types(op) + "." + ptx_type(op.sum) +
                            " " + acc + ", " + a + ", " + b + ", " + acc + ";")
      << "}\n";
}

enum class a_source : unsigned char { k_major, m_major, registers };

void write_wgmma(std::ostream& out, int row, const instruction& op, int n, a_source source, bool transpose_b) {
  const bool in_registers = source == a_source::registers;
  const bool transpose_a = source == a_source::m_major;
  operand_list operands;
  std::string arguments = operands.add_array("+" + sum_type(op).constraint, "sums", n / 2);
  arguments += ", " + (in_registers ? operands.add_array("r", "a", 4) : operands.add("l", "a"));
  arguments += ", " + operands.add("l", "b") + ", p";
  if (detail::is_floating(op.sum)) arguments += ", 1, 1";
  if (detail::transposes(op.a)) {
    if (!in_registers) arguments += transpose_a ? ", 1" : ", 0";
    arguments += transpose_b ? ", 1" : ", 0";
  }
  const std::string accumulate = operands.add("r", "static_cast<int>(accumulate)");

  out << "template <> MATHDX_PRIMITIVE void " << (in_registers ? "wgmma_from_registers<" : "wgmma<") << row << ", "
      << n;
  if (!in_registers) out << ", " << transpose_a;
  out << ", " << transpose_b << ">(" << sum_type(op).name << "* sums, "
      << (in_registers ? "const unsigned*" : "std::uint64_t") << " a, std::uint64_t b, bool accumulate) {\n"
      << operands.statement("{ .reg .pred p; setp.ne.b32 p, " + accumulate + ", 0; wgmma.mma_async.sync.aligned" +
                                shape(op, n) + types(op) + " " + arguments + "; }",
                            "\"memory\"")
      << "}\n";
}

void write_wgmma_forms(std::ostream& out, int row, const instruction& op) {
  for (int n = 8; n <= op.n; n += 8) {
    if (!detail::wgmma_takes_n(op, n)) continue;
    if (!detail::transposes(op.a)) {
      write_wgmma(out, row, op, n, a_source::k_major, false);
      if (op.a != mathdx::u8) write_wgmma(out, row, op, n, a_source::registers, false);
      continue;
    }
    for (const a_source source : {a_source::k_major, a_source::m_major, a_source::registers}) {
      for (const bool transpose_b : {false, true}) write_wgmma(out, row, op, n, source, transpose_b);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: generate_matrix_primitives OUTPUT\n";
    return 2;
  }
  std::ofstream out(argv[1]);
  out << std::boolalpha << "#include \"primitive.hpp\"\n\nnamespace mathdx::detail::ptx {\n";
  int row = 0;
  for (const instruction& op : detail::instructions) {
    (op.family == mathdx::instruction_family::mma ? write_mma : write_wgmma_forms)(out, row++, op);
  }
  out << "}\n";
  out.close();
  return out ? 0 : 1;
}
