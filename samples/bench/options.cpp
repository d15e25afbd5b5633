#include "options.hpp"

#include <CLI/CLI.hpp>

namespace bench {

std::optional<options> parse(int count, char** arguments) {
  options chosen;
  CLI::App app("Checks each kernel's result, then times it beside cuBLAS.", "mathdx-bench");
  app.option_defaults()->take_last();
  app.add_option("--filter", chosen.filter, "Only the rows whose \"PROBLEM KERNEL\" contains a match")
      ->type_name("REGEX");
  app.add_option("--csv", chosen.csv_path,
                 "Also write the figures there, at the end; a failed run replaces no earlier ones")
      ->type_name("FILE");
  app.add_flag_callback("--quick", [&] { chosen.level = effort::quick; }, "Take fewer samples");
  app.add_flag_callback(
      "--smoke", [&] { chosen.level = effort::smoke; }, "Only check, at small sizes; this works under mathdx-sim");
  app.add_flag("--list", chosen.list, "Only name the rows");
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(std::string(error.what()) + "; see --help");
  }
  return chosen;
}

}  // namespace bench
