// Splits PTX text into words and punctuation.
#pragma once

#include <string_view>

#include "support/basics.hpp"

namespace sim::ptx {

// A word is a name, a directive, a number or a whole opcode with its modifiers. Errors are thrown as refusals.
class lexer {
 public:
  lexer(std::string_view text, std::size_t start);

  // Empty at the end of the text.
  std::string_view peek() const { return token_; }
  std::string_view next();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  bool at_number() const;
  // An optionally negative integer, or the bits of a 0f or 0d literal.
  u64 number();
  u32 number_up_to(u32 most);

  std::size_t offset() const { return token_.data() - text_.data(); }
  void skip_line();
  void skip_past(std::string_view token);
  // From an opening brace to just after its partner.
  void skip_braces();
  [[noreturn]] void fail(const std::string& what) const;

 private:
  void advance();
  bool skip_comment();
  void skip_string();

  std::string_view text_;
  std::size_t position_;
  std::string_view token_;
};

}  // namespace sim::ptx
