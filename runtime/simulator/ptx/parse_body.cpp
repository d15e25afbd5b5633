// Parses a function's body, and resolves its names to registers, variables and labels.
#include <charconv>
#include <unordered_map>
#include <utility>

#include "ptx/lexer.hpp"
#include "ptx/syntax.hpp"

namespace sim::ptx {
namespace {

constexpr u32 most_registers = 1U << 22;
constexpr u32 deepest_scope = 256;

class body_parser {
 public:
  body_parser(const module& owner, const function& header) : input_(owner.text, header.body_offset) {
    for (const variable& each : header.results) declare(each);
    for (const variable& each : header.parameters) declare(each);
  }

  body parse() {
    do {
      parse_item();
    } while (current_ != 0);
    for (std::size_t index = 0; index < result_.statements.size(); ++index) {
      statement& each = result_.statements[index];
      if (each.guard) resolve(*each.guard, statement_scopes_[index]);
      for (argument& operand : each.arguments) {
        for (term& part : operand.terms) resolve(part, statement_scopes_[index]);
      }
    }
    for (std::size_t index = 0; index < result_.branch_tables.size(); ++index) {
      for (term& target : result_.branch_tables[index]) resolve(target, table_scopes_[index]);
    }
    return std::move(result_);
  }

 private:
  struct symbol {
    term::kind_type kind;
    u32 index;
    u32 count;  // of a numbered family such as %r<17>; otherwise 0
  };
  struct scope {
    u32 parent = 0;
    u32 depth = 0;
    std::unordered_map<std::string_view, symbol> symbols;
  };

  void define(std::string_view name, term::kind_type kind, std::size_t index, u32 count = 0) {
    scopes_[current_].symbols[name] = {kind, static_cast<u32>(index), count};
  }

  void declare(const variable& declared) {
    define(declared.name, term::variable, result_.variables.size());
    result_.variables.push_back(declared);
  }

  void resolve(term& part, u32 from) const {
    if (part.kind != term::name) return;
    const std::string_view family = part.text.substr(0, part.text.find_last_not_of("0123456789") + 1);
    u32 number = ~0U;
    std::from_chars(family.end(), part.text.end(), number);
    for (u32 index = from;; index = scopes_[index].parent) {
      const auto& symbols = scopes_[index].symbols;
      auto found = symbols.find(family);
      const bool numbered = found != symbols.end() && number < found->second.count;
      if (!numbered) found = symbols.find(part.text);
      if (found != symbols.end() && (numbered || found->second.count == 0)) {
        part.kind = found->second.kind;
        part.value = found->second.index + (numbered ? number : 0);
        return;
      }
      if (index == 0) return;
    }
  }

  void parse_item() {
    if (current_ == 0 && input_.peek() != "{") input_.fail("expected '{'");
    if (input_.accept("{")) {
      if (scopes_[current_].depth == deepest_scope) input_.fail("braces nest too deeply");
      scopes_.push_back({current_, scopes_[current_].depth + 1, {}});
      current_ = scopes_.size() - 1;
    } else if (input_.accept("}")) {
      current_ = scopes_[current_].parent;
    } else if (input_.peek().starts_with('.')) {
      parse_directive(input_.next());
    } else if (!input_.accept(";")) {
      parse_statement();
    }
  }

  void parse_directive(std::string_view directive) {
    if (directive == ".loc") {
      parse_location();
    } else if (directive.starts_with(".reg")) {
      parse_registers(directive == ".reg" ? input_.next() : directive.substr(4));
    } else if (directive == ".branchtargets") {
      define(label_, term::targets, result_.branch_tables.size());
      result_.branch_tables.push_back(parse_terms(";"));
      table_scopes_.push_back(current_);
    } else if (const auto where = space_named(directive)) {
      declare(parse_variable(input_, *where));
    } else if (directive == ".pragma" || directive == ".callprototype" || directive == ".calltargets") {
      input_.skip_past(";");
    } else {
      input_.fail("unknown directive '" + std::string(directive.substr(0, 40)) + "'");
    }
  }

  std::pair<location, u64> parse_position() {
    const location where{static_cast<u32>(input_.number()), static_cast<u32>(input_.number())};
    return {where, input_.number()};
  }

  void parse_location() {
    const auto position = parse_position();
    location outermost = position.first;
    while (input_.accept(",")) {
      if (input_.next() == "inlined_at") {
        const auto caller = parse_position();
        const auto known = outermost_of_.find(caller);
        outermost = known != outermost_of_.end() ? known->second : caller.first;
      } else {
        input_.next();
        if (input_.accept("+")) input_.number();
      }
    }
    outermost_of_[position] = outermost;
    // Line 0 marks code merged from several lines; the line before it is the best guess.
    if (position.first.line == 0) return;
    where_ = position.first;
    outermost_ = outermost;
  }

  void parse_registers(std::string_view type) {
    const u32 bytes = bytes_of_type(type);
    if (bytes == 0) input_.fail("expected a scalar register type");
    do {
      const std::string_view name = input_.next();
      u32 count = 0;
      if (input_.accept("<")) {
        count = input_.number_up_to(most_registers);
        input_.expect(">");
      }
      if (result_.register_bytes.size() > most_registers) input_.fail("there are too many registers");
      define(name, term::reg, result_.register_bytes.size(), count);
      result_.register_bytes.resize(result_.register_bytes.size() + std::max(count, 1U),
                                    type == ".pred" ? 1 : std::max(bytes, 4U));
    } while (input_.accept(","));
  }

  term parse_term() {
    term result;
    result.negated = input_.accept("!");
    if (!input_.at_number()) {
      result.text = input_.next();
      result.kind = result.text == "_" ? term::sink : term::name;
      return result;
    }
    const bool negative = input_.accept("-");
    const std::string_view text = input_.peek();
    if (double decimal = 0; text.find('.') != std::string_view::npos) {
      if (std::from_chars(text.begin(), text.end(), decimal).ptr != text.end()) input_.fail("expected a number");
      input_.next();
      result.kind = term::f64;
      result.value = std::bit_cast<u64>(negative ? -decimal : decimal);
      return result;
    }
    result.kind = term::integer;
    if (text.starts_with("0f") || text.starts_with("0F")) result.kind = term::f32;
    if (text.starts_with("0d") || text.starts_with("0D")) result.kind = term::f64;
    result.value = input_.number();
    if (negative && result.kind == term::integer) result.value = -result.value;
    if (negative && result.kind != term::integer) result.value ^= u64{1} << (result.kind == term::f32 ? 31 : 63);
    return result;
  }

  std::vector<term> parse_terms(std::string_view closer) {
    std::vector<term> terms;
    if (input_.accept(closer)) return terms;
    do {
      terms.push_back(parse_term());
    } while (input_.accept(","));
    input_.expect(closer);
    return terms;
  }

  argument parse_argument() {
    if (input_.accept("{")) return {argument::group, parse_terms("}")};
    if (input_.accept("(")) return {argument::group, parse_terms(")")};
    const bool is_address = input_.accept("[");
    argument result{is_address ? argument::address : argument::single, {parse_term()}};
    while (input_.accept("+") || input_.peek() == "-") result.offset += input_.number();
    if (is_address) {
      if (input_.accept(",")) {
        input_.expect("{");
        for (const term& coordinate : parse_terms("}")) result.terms.push_back(coordinate);
      }
      input_.expect("]");
    } else if (input_.accept("|")) {
      result.shape = argument::group;
      result.terms.push_back(parse_term());
    }
    return result;
  }

  void parse_statement() {
    statement parsed;
    if (input_.accept("@")) parsed.guard = parse_term();
    parsed.opcode = input_.next();
    if (input_.accept(":")) {
      label_ = parsed.opcode;
      define(label_, term::label, result_.statements.size());
      return;
    }
    if (input_.peek() != ";") {
      do {
        parsed.arguments.push_back(parse_argument());
      } while (input_.accept(","));
    }
    input_.expect(";");
    parsed.label = std::exchange(label_, {});
    parsed.where = where_;
    parsed.outermost = outermost_;
    result_.statements.push_back(std::move(parsed));
    statement_scopes_.push_back(current_);
  }

  lexer input_;
  body result_;
  std::vector<scope> scopes_{1};
  u32 current_ = 0;
  std::vector<u32> statement_scopes_;
  std::vector<u32> table_scopes_;
  std::string_view label_;
  location where_;
  location outermost_;
  std::map<std::pair<location, u64>, location> outermost_of_;
};

}  // namespace

body parse_body(const module& owner, const function& header) { return body_parser(owner, header).parse(); }

}  // namespace sim::ptx
