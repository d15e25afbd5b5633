// The syntax tree of a PTX module. Its views point into the module's text.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "support/basics.hpp"

namespace sim::ptx {

enum class space : u8 { generic, global, shared, local, param, constant };

struct term {
  enum kind_type : u8 {
    name,      // a module's variable or function, or a special register
    reg,       // `value` indexes body::register_bytes
    variable,  // `value` indexes body::variables
    label,     // `value` indexes body::statements
    targets,   // `value` indexes body::branch_tables
    integer,
    f32,
    f64,
    sink
  };
  kind_type kind = sink;
  bool negated = false;
  u64 value = 0;
  std::string_view text;
};

struct argument {
  // A group is {a, b}, (a, b) or a|b. An address has its base first and then any tensor coordinates.
  enum shape_type : u8 { single, group, address };
  shape_type shape = single;
  std::vector<term> terms;
  u64 offset = 0;
};

struct location {
  u32 file = 0;
  u32 line = 0;
  auto operator<=>(const location&) const = default;
};

struct statement {
  std::string_view opcode;
  std::optional<term> guard;
  std::vector<argument> arguments;
  std::string_view label;  // the label just before it, if any
  location where;
  location outermost;  // the call that `where` is inlined into, if the compiler says; else `where`
};

// An element of an initializer: a number, or the address of `symbol` plus a number.
struct initial_value {
  u64 value = 0;
  std::string_view symbol;
  int byte = -1;  // if not negative, only this byte of the address
};

struct variable {
  std::string_view name;
  space where = space::global;
  bool external = false;
  bool managed = false;
  u32 alignment = 1;
  u32 element_bytes = 1;
  u64 bytes = 0;
  std::vector<initial_value> initializer;
};

struct function {
  std::string_view name;
  bool is_kernel = false;
  std::vector<variable> results;
  std::vector<variable> parameters;
  u32 max_threads = 0;
  u32 min_blocks = 0;
  u32 max_registers = 0;
  std::optional<extent> required_block;
  std::optional<extent> required_cluster;
  std::size_t body_offset = 0;  // 0 if only declared
};

struct body {
  std::vector<variable> variables;  // results, then parameters, then its own
  std::vector<u8> register_bytes;   // 1 for a predicate; otherwise 4 or more
  std::vector<statement> statements;
  std::vector<std::vector<term>> branch_tables;
};

struct module {
  std::string_view text;
  u32 target = 0;
  bool specific_target = false;
  std::map<std::string_view, variable> variables;
  std::map<std::string_view, function> functions;
  std::map<u32, std::string_view> files;
};

// Both throw a refusal on bad text. Bodies are left until a kernel needs them.
module parse_module(std::string_view text);
body parse_body(const module& owner, const function& header);

class lexer;
std::optional<space> space_named(std::string_view directive);
// 0 if `directive` is no type.
u32 bytes_of_type(std::string_view directive);
// Reads from after the state space to before the ';', ',' or ')'.
variable parse_variable(lexer& input, space where);

}  // namespace sim::ptx
