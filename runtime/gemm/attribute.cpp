#include "attribute.hpp"

#include <algorithm>
#include <charconv>

namespace mathdx::detail::gemm {
namespace {

void require_type(const attribute& of, mathdx_gemm_attribute_type used) {
  static constexpr const char* kinds[] = {"an integer", "a list of integers", "a choice", "text", "a real number"};
  static constexpr const char* suffixes[] = {"_integer", "_integers", "_text or _integer", "_text", "_real"};
  const bool is_choice = of.type == MATHDX_GEMM_ATTRIBUTE_CHOICE;
  if (of.type == used || (is_choice && (used == MATHDX_GEMM_ATTRIBUTE_INTEGER || used == MATHDX_GEMM_ATTRIBUTE_TEXT))) {
    return;
  }
  refuse(of.name, " is ", kinds[of.type], is_choice ? " of " : "", joined(of.choices), ", not ", kinds[used],
         "; use the function that ends in ", suffixes[of.type]);
}

void require_range(const attribute& of, std::int64_t value) {
  if (value >= of.least && value <= of.most) return;
  if (!of.choices.empty())
    refuse(of.name, " is ", value, ", but must be from 0 to ", of.most, ": ", joined(of.choices));
  if (of.most == INT64_MAX) refuse(of.name, " is ", value, ", but must be at least ", of.least);
  refuse(of.name, " is ", value, ", but must be from ", of.least, " to ", of.most);
}

std::int64_t parse_integer(const attribute& of, std::string_view digits) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc{} || end != digits.end()) refuse(of.name, " is '", digits, "', which is no integer");
  return value;
}

}  // namespace

// Not by the locale, in which the capital of i may not be I.
bool same_name(std::string_view x, std::string_view y) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
  return std::ranges::equal(x, y, {}, lower, lower);
}

void attribute::set_integer(std::int64_t value) {
  require_type(*this, MATHDX_GEMM_ATTRIBUTE_INTEGER);
  is_packed = may_be_packed && value == MATHDX_GEMM_PACKED;
  if (!is_packed) require_range(*this, value);
  integer = is_packed ? 0 : value;
}

void attribute::set_list(std::span<const std::int64_t> values) {
  require_type(*this, MATHDX_GEMM_ATTRIBUTE_INTEGERS);
  constexpr std::size_t longest = 64;
  if (values.size() > longest) refuse(name, " has ", values.size(), " values, but may have ", longest);
  for (const std::int64_t value : values) require_range(*this, value);
  list.assign(values.begin(), values.end());
}

void attribute::set_text(std::string_view value) {
  require_type(*this, MATHDX_GEMM_ATTRIBUTE_TEXT);
  if (choices.empty()) {
    text = value;
    return;
  }
  const auto found = std::ranges::find_if(choices, [&](const char* choice) { return same_name(choice, value); });
  if (found == choices.end()) refuse(name, " is '", value, "', but must be one of ", joined(choices));
  integer = found - choices.begin();
}

std::int64_t attribute::get_integer() const {
  require_type(*this, MATHDX_GEMM_ATTRIBUTE_INTEGER);
  return integer;
}

const integers& attribute::get_list() const {
  require_type(*this, MATHDX_GEMM_ATTRIBUTE_INTEGERS);
  return list;
}

std::string attribute::get_text() const {
  require_type(*this, MATHDX_GEMM_ATTRIBUTE_TEXT);
  return choices.empty() ? text : choices[integer];
}

double attribute::get_real() const {
  require_type(*this, MATHDX_GEMM_ATTRIBUTE_REAL);
  return real;
}

std::string attribute::to_word() const {
  if (type == MATHDX_GEMM_ATTRIBUTE_INTEGER) return std::to_string(integer);
  return type == MATHDX_GEMM_ATTRIBUTE_INTEGERS ? joined(list, "x") : get_text();
}

void attribute::set_word(std::string_view word) {
  if (type == MATHDX_GEMM_ATTRIBUTE_INTEGER) return set_integer(parse_integer(*this, word));
  if (type != MATHDX_GEMM_ATTRIBUTE_INTEGERS) return set_text(word);
  integers values;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = word.find('x', start);
    values.push_back(parse_integer(*this, word.substr(start, end - start)));
  }
  set_list(values);
}

attribute integer_attribute(const char* name, std::int64_t value, std::int64_t least, std::int64_t most) {
  return {.name = name, .least = least, .most = most, .integer = value};
}

attribute list_attribute(const char* name, integers values, std::int64_t least) {
  return {.name = name, .type = MATHDX_GEMM_ATTRIBUTE_INTEGERS, .least = least, .list = std::move(values)};
}

attribute choice_attribute(const char* name, name_list choices, std::int64_t value) {
  return {.name = name,
          .type = MATHDX_GEMM_ATTRIBUTE_CHOICE,
          .most = std::ssize(choices) - 1,
          .choices = choices,
          .integer = value};
}

attribute text_attribute(const char* name, std::string value) {
  return {.name = name, .type = MATHDX_GEMM_ATTRIBUTE_TEXT, .text = std::move(value)};
}

attribute real_attribute(const char* name, double value) {
  return {.name = name, .type = MATHDX_GEMM_ATTRIBUTE_REAL, .writable = false, .real = value};
}

attribute read_only(attribute changed) {
  changed.writable = false;
  return changed;
}

attribute& find_attribute(const std::vector<attribute*>& all, std::string_view name, const char* owner) {
  std::vector<const char*> names;
  for (attribute* each : all) {
    if (same_name(each->name, name)) return *each;
    names.push_back(each->name);
  }
  refuse(owner, " has no attribute '", name, "'; it has ", joined(names));
}

}  // namespace mathdx::detail::gemm
