// Parses the top level of a PTX module: variables, function headers and file names.
#include "ptx/lexer.hpp"
#include "ptx/syntax.hpp"

namespace sim::ptx {
namespace {

constexpr u64 largest_variable = u64{1} << 36;

initial_value parse_symbol_address(lexer& input) {
  initial_value result;
  const bool generic = input.accept("generic");
  if (generic) input.expect("(");
  result.symbol = input.next();
  if (generic) input.expect(")");
  if (input.accept("+")) result.value = input.number();
  return result;
}

initial_value parse_initial_value(lexer& input) {
  if (!input.at_number()) return parse_symbol_address(input);
  const u64 number = input.number();
  if (!input.accept("(")) return {number, {}, -1};
  initial_value masked = parse_symbol_address(input);
  masked.byte = std::countr_zero(number) / 8 % 8;
  input.expect(")");
  return masked;
}

std::vector<initial_value> parse_initializer(lexer& input) {
  std::vector<initial_value> values;
  while (input.peek() != ";") {
    if (!input.accept("{") && !input.accept("}") && !input.accept(",")) values.push_back(parse_initial_value(input));
  }
  return values;
}

std::vector<variable> parse_parameters(lexer& input) {
  std::vector<variable> parameters;
  if (!input.accept("(") || input.accept(")")) return parameters;
  do {
    input.expect(".param");
    parameters.push_back(parse_variable(input, space::param));
  } while (input.accept(","));
  input.expect(")");
  return parameters;
}

extent parse_extent(lexer& input) {
  constexpr u32 most = 1024;
  extent result{input.number_up_to(most)};
  if (input.accept(",")) result.y = input.number_up_to(most);
  if (input.accept(",")) result.z = input.number_up_to(most);
  return result;
}

function parse_function(lexer& input, bool is_kernel) {
  function result;
  result.is_kernel = is_kernel;
  result.results = parse_parameters(input);
  result.name = input.next();
  result.parameters = parse_parameters(input);
  while (input.peek() != "{") {
    const std::string_view directive = input.next();
    if (directive == ";") return result;
    if (directive == ".maxntid") result.max_threads = parse_extent(input).count();
    if (directive == ".minnctapersm") result.min_blocks = input.number();
    if (directive == ".maxnreg") result.max_registers = input.number();
    if (directive == ".reqntid") result.required_block = parse_extent(input);
    if (directive == ".reqnctapercluster") result.required_cluster = parse_extent(input);
    if (directive == ".pragma") input.skip_past(";");
  }
  result.body_offset = input.offset();
  input.skip_braces();
  return result;
}

void parse_target(lexer& input, module& result) {
  const std::string_view name = input.peek();
  if (!name.starts_with("sm_") || name.size() > 8) input.fail("expected an architecture");
  for (const char c : name) {
    if (c >= '0' && c <= '9') result.target = (result.target * 10) + (c - '0');
  }
  result.specific_target = name.ends_with('a');
  input.skip_line();
}

void parse_file(lexer& input, module& result) {
  const u32 index = input.number();
  std::string_view name = input.next();
  // DWARF 5 gives the directory first.
  if (input.peek().starts_with('"')) name = input.next();
  if (name.size() < 2) input.fail("expected a file name");
  result.files[index] = name.substr(1, name.size() - 2);
  while (input.accept(",")) input.number();
}

}  // namespace

std::optional<space> space_named(std::string_view directive) {
  if (directive == ".global") return space::global;
  if (directive == ".shared") return space::shared;
  if (directive == ".local") return space::local;
  if (directive == ".param") return space::param;
  if (directive == ".const") return space::constant;
  return std::nullopt;
}

u32 bytes_of_type(std::string_view directive) {
  if (directive == ".pred") return 1;
  if (directive == ".bf16") return 2;
  if (directive == ".f16x2" || directive == ".bf16x2") return 4;
  if (directive.size() < 3 || directive[0] != '.' ||
      std::string_view("bsuf").find(directive[1]) == std::string_view::npos)
    return 0;
  const std::string_view bits = directive.substr(2);
  if (bits == "8") return 1;
  if (bits == "16") return 2;
  if (bits == "32") return 4;
  if (bits == "64") return 8;
  return bits == "128" ? 16 : 0;
}

variable parse_variable(lexer& input, space where) {
  variable result;
  result.where = where;
  u32 alignment = 1;
  u64 count = 1;
  bool typed = false;
  bool pointer = false;
  while (input.peek().starts_with('.')) {
    const std::string_view directive = input.next();
    if (directive == ".align") {
      const u32 stated = input.number_up_to(1U << 16);
      if (!std::has_single_bit(stated)) input.fail("an alignment is not a power of two");
      // After .ptr it describes what is pointed to.
      if (!pointer) alignment = stated;
    } else if (directive == ".attribute") {
      input.expect("(");
      result.managed = input.peek() == ".managed";
      input.skip_past(")");
    } else if (directive == ".v2" || directive == ".v4") {
      count = directive[2] - '0';
    } else if (bytes_of_type(directive) != 0) {
      result.element_bytes = bytes_of_type(directive);
      typed = true;
    }
    pointer = pointer || directive.starts_with(".ptr");
  }
  if (!typed) input.fail("expected a type");
  result.alignment = std::max(alignment, result.element_bytes);
  result.name = input.next();
  while (input.accept("[")) {
    const u64 length = input.peek() == "]" ? 0 : input.number();
    if (__builtin_mul_overflow(count, length, &count) || count > largest_variable) input.fail("an array is too large");
    input.expect("]");
  }
  if (input.accept("=")) result.initializer = parse_initializer(input);
  result.bytes = std::max<u64>(count, result.initializer.size()) * result.element_bytes;
  return result;
}

module parse_module(std::string_view text) {
  module result;
  result.text = text;
  lexer input(text, 0);
  bool external = false;
  while (!input.peek().empty()) {
    const std::string_view directive = input.next();
    if (directive == ".version" || directive == ".address_size") {
      input.next();
    } else if (directive == ".target") {
      parse_target(input, result);
    } else if (directive == ".file") {
      parse_file(input, result);
    } else if (directive == ".section") {
      input.next();
      input.skip_braces();
    } else if (directive == ".pragma") {
      input.skip_past(";");
    } else if (directive == ".alias") {
      const std::string_view alias = input.next();
      input.expect(",");
      const function original = result.functions[input.next()];
      result.functions[alias] = original;
      input.expect(";");
    } else if (directive == ".entry" || directive == ".func") {
      const function parsed = parse_function(input, directive == ".entry");
      if (function& known = result.functions[parsed.name]; known.body_offset == 0) known = parsed;
    } else if (const auto where = space_named(directive)) {
      variable parsed = parse_variable(input, *where);
      parsed.external = external;
      result.variables[parsed.name] = parsed;
      input.expect(";");
    } else if (directive != ".extern" && directive != ".visible" && directive != ".weak" && directive != ".common") {
      input.fail("unknown directive '" + std::string(directive.substr(0, 40)) + "'");
    }
    external = directive == ".extern";
  }
  if (result.target == 0) input.fail("there is no .target");
  return result;
}

}  // namespace sim::ptx
