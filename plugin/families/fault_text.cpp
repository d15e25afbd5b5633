// Puts the headers' faults and mistakes into words.
#include "families/fault_text.hpp"

namespace mathdx::plugin {

std::string expand(std::string_view format, const std::vector<std::string>& arguments) {
  std::string text;
  for (std::size_t i = 0; i < format.size(); ++i) {
    const bool has_next = format[i] == '%' && i + 1 < format.size();
    if (const auto index = has_next ? static_cast<std::size_t>(format[i + 1] - '0') : SIZE_MAX;
        index < arguments.size()) {
      text += arguments[index];
      ++i;
    } else {
      text += format[i];
    }
  }
  return text;
}

std::string message_of(const detail::fault& fault) {
  std::vector<std::string> arguments;
  for (const detail::fault_argument& argument : fault.arguments) {
    arguments.push_back(argument.word != nullptr ? argument.word : std::to_string(argument.value));
  }
  return expand(fault.message, arguments);
}

std::string describe_block(xyz<detail::number> block) {
  const bool flat = block.y == 1 && block.z == 1;
  return std::to_string(block.x) + (flat ? "" : " x " + std::to_string(block.y) + " x " + std::to_string(block.z)) +
         " threads";
}

}  // namespace mathdx::plugin
