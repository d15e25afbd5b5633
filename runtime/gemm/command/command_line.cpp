#include "command_line.hpp"

#include <CLI/CLI.hpp>

namespace command {
namespace {

struct usage_formatter : CLI::Formatter {
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "usage: mathdx-gemm M N K [NAME=VALUE...] [OPTION...]\n";
  }
};

}  // namespace

std::optional<command_line> parse(int count, char** arguments) {
  command_line given;
  CLI::App app(
      "Lists the library's algorithms for an M x K matrix times a K x N one, and times them beside cuBLASLt's first "
      "choice.\nBy default the matrices are bf16, A and D are row_major, and B is col_major.");
  app.formatter(std::make_shared<usage_formatter>());
  app.footer(
      "NAME=VALUE sets an attribute of the operation, the preference or all three layouts, such as activation=gelu,\n"
      "max_algorithms=4, type=f16 or batch_shape=2x8; a.NAME, b.NAME and d.NAME set one layout's.");
  app.add_option("words", given.words)->group("");
  app.add_flag_callback("--no-times", [&] { given.times = false; }, "Only rank the algorithms");
  app.add_option("--tuning", given.tuning_file,
                 "Start from the choices in this file, if it exists, and add the fastest algorithm to it")
      ->type_name("FILE")
      ->take_last()
      ->check([](const std::string& file) { return file.empty() ? "it needs a file" : ""; });
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(std::string(error.what()) + "; see --help");
  }
  return given;
}

}  // namespace command
