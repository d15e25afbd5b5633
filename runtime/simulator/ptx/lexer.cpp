// The PTX lexer.
#include "ptx/lexer.hpp"

#include <charconv>

namespace sim::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' || c == '%' ||
         c == '.';
}

}  // namespace

lexer::lexer(std::string_view text, std::size_t start) : text_(text), position_(start) { advance(); }

bool lexer::skip_comment() {
  if (text_[position_] != '/' || position_ + 1 == text_.size()) return false;
  const char second = text_[position_ + 1];
  if (second != '/' && second != '*') return false;
  const std::string_view closer = second == '/' ? "\n" : "*/";
  const std::size_t end = text_.find(closer, position_ + 2);
  position_ = end == std::string_view::npos ? text_.size() : end + closer.size();
  return true;
}

void lexer::skip_string() { position_ = std::min(text_.find('"', position_ + 1), text_.size() - 1) + 1; }

void lexer::advance() {
  while (position_ < text_.size()) {
    if (static_cast<u8>(text_[position_]) <= ' ') {
      ++position_;
    } else if (!skip_comment()) {
      break;
    }
  }
  const std::size_t start = position_;
  while (position_ < text_.size()) {
    if (in_word(text_[position_])) {
      ++position_;
    } else if (text_[position_] == ':' && text_.substr(position_, 2) == "::") {
      position_ += 2;
    } else {
      break;
    }
  }
  if (position_ == start && position_ < text_.size()) {
    if (text_[position_] == '"') {
      skip_string();
    } else {
      ++position_;
    }
  }
  token_ = text_.substr(start, position_ - start);
}

std::string_view lexer::next() {
  const std::string_view token = token_;
  if (token.empty()) fail("the text ends early");
  advance();
  return token;
}

bool lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void lexer::expect(std::string_view token) {
  if (!accept(token)) fail("expected '" + std::string(token) + "'");
}

bool lexer::at_number() const { return !token_.empty() && (is_digit(token_[0]) || token_[0] == '-'); }

u64 lexer::number() {
  const bool negative = accept("-");
  std::string_view digits = token_;
  int base = 10;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  if (digits.size() > 1 && digits[0] == '0') {
    base = 8;
    if (!is_digit(digits[1])) {
      base = digits[1] == 'b' || digits[1] == 'B' ? 2 : 16;
      digits.remove_prefix(2);
    }
  }
  u64 value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc{} || end != digits.end()) fail("expected a number");
  advance();
  return negative ? -value : value;
}

u32 lexer::number_up_to(u32 most) {
  const u64 value = number();
  if (value > most) fail(format("a number is above %u", most));
  return value;
}

void lexer::skip_line() {
  position_ = std::min(text_.find('\n', offset()), text_.size());
  advance();
}

void lexer::skip_past(std::string_view token) {
  while (next() != token) {
  }
}

void lexer::skip_braces() {
  if (token_ != "{") fail("expected '{'");
  for (std::size_t depth = 1; depth != 0;) {
    if (position_ == text_.size()) fail("a brace is never closed");
    const char c = text_[position_];
    if (c == '"') {
      skip_string();
    } else if (!skip_comment()) {
      depth += static_cast<int>(c == '{') - static_cast<int>(c == '}');
      ++position_;
    }
  }
  advance();
}

void lexer::fail(const std::string& what) const {
  std::size_t line = 1;
  for (const char c : text_.substr(0, offset())) line += c == '\n' ? 1 : 0;
  throw refusal{format("cannot read line %zu of the program's PTX: %s at '%s'", line, what.c_str(),
                       std::string(token_.substr(0, 40)).c_str())};
}

}  // namespace sim::ptx
